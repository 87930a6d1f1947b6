"""Replies with no model. Start at `replier.py`, which has the answer for each of the reader's topics.

An answer is a phrase from `data/phrases.toml`, filled in from the resident's state, its log, its sheet or
what the user told it. So a misread question gets an answer that is beside the point, but never a false one.
"""
