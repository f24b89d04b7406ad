"""Alembic revisions of the schema, installed as `autocomplete.migrations`."""
