"""Showing and erasing all that is held on one person."""
