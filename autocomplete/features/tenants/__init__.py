"""Signed tokens, which give a customer access to their own collections."""
