"""Reminders, tasks and check-ins: the tools that schedule them, and what happens when they fall due."""
