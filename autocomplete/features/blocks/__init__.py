"""Blocks, which hide sentences by their words, and the words that are allowed."""
