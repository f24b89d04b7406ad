"""A collection's whole index, which joins the prefix index and the matchers.

This package builds segments from rows, and answers look-ups. It never queries the database.
"""
