"""Encoders, the router and the client of the language model."""
