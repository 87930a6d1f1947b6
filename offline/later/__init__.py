"""Reads requests for reminders and scheduled tasks when there is no model."""
