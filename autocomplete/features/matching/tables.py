"""The synonyms."""

from sqlalchemy import Column, Text

from autocomplete.db.schema import new_table, number_key_column

# The newest generation is in force. The others are what migrations have replaced.
synonyms = new_table(
    "synonyms",
    number_key_column("generation"),
    Column("groups", Text, nullable=False),  # JSON.
)
