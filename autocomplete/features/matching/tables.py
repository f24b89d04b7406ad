"""The synonyms."""

from sqlalchemy import (
    BigInteger,
    Column,
    Text,
)

from autocomplete.db.schema import key_column, new_table

# The newest generation is in force. The others are what migrations have replaced.
synonyms = new_table(
    "synonyms",
    key_column("collection"),
    Column("generation", BigInteger, primary_key=True, autoincrement=False),
    Column("groups", Text, nullable=False),  # JSON.
)
