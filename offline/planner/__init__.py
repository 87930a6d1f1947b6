"""Makes plans with no language model."""
