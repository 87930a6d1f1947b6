"""Relations among residents and with users: friendships, familiarity, news and secrets."""
