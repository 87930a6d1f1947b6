"""Fits the networks whose weights ship in `language/data/`. Run it with `make fit`."""
