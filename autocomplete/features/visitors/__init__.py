"""Visitors' records, by which a collection counts, caps and forgets those who search."""
