"""Errors, the clock, and the result types that every layer shares."""
