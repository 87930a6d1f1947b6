"""The one user name that stands for many people."""

ANONYMOUS = "anonymous"
"""The user name that the server gives to a caller who names no user."""
