"""The tables for scheduled jobs and for each user's inbox."""
