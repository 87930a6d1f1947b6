"""The wiring of the graphs."""
