"""The prefix index: an immutable trie, an overlay of changes, and the files that hold tries.

This package knows nothing of the database, or of the looser kinds of match.
"""
