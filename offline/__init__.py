"""All that stands in for a language model. Only the wiring in `app/` imports it."""
