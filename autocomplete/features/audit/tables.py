"""The audit trail."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Text,
)

from autocomplete.db.schema import key_column, new_table

# The audit trail, which outlasts its collection; see store/audit.py.
audit = new_table(
    "audit",
    key_column("collection"),
    Column("at", BigInteger, primary_key=True, autoincrement=False),  # In microseconds.
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("actor", Text, nullable=False),
    Column("via", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("detail", Text, nullable=False),  # JSON.
    Column("key", Text),  # The key of the sentence that the entry is about, if any.
    Column("visitors", Text),  # The hashes of that sentence's visitors, with spaces between them.
    Column("dropped", Boolean),  # Null until the collection is dropped.
    Column("learned", Boolean),  # True if visitors may have written that sentence.
)
