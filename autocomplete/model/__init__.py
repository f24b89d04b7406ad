"""The rules of the product: texts, counts, ranking, visibility and settings.

This package is pure. It runs no SQL, starts no threads and opens no files, so every other layer can
use it, and its tests need no database.
"""
