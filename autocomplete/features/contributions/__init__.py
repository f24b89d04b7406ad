"""Imports, seeds and sources: adding rows to a collection, and taking them back."""
