"""Recognising personal data, links and secrets, which the guard never suggests."""
