"""Commits that are written in the background, also through an outage."""
