"""Texts, sentences, ranking, visibility and settings. Pure: no SQL, no threads, no files."""
