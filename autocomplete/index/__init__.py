"""Segments, the overlay, cache files and the kinds of match. It knows no database."""
