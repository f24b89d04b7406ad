"""Hooks into the host application's own ORM and migrations."""
