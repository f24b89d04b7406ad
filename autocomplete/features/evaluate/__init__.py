"""Comparing settings by replaying a log of searches."""
