"""Run a plan, whether the model or a local planner wrote it."""
