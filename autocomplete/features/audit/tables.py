"""The audit trail, which outlasts its collection."""

from sqlalchemy import Boolean, Column, Text

from autocomplete.db.schema import key_column, new_table, number_key_column, partial_index

audit = new_table(
    "audit",
    number_key_column("at"),  # In microseconds.
    number_key_column("id"),
    Column("actor", Text, nullable=False),
    Column("via", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("detail", Text, nullable=False),  # JSON.
    Column("key", Text),  # The key of the sentence that the entry is about, if any.
    Column("learned", Boolean),  # True if visitors may have written that sentence.
    Column("dropped", Boolean),  # Null until the collection is dropped.
    outlasts=True,
)

# Who had searched for the sentence that an entry is about.
audit_visitors = new_table(
    "audit_visitors",
    number_key_column("at"),
    number_key_column("id"),
    key_column("visitor"),
    partial_index("audit_visitors_visitor", "visitor", where="visitor <> ''"),
)
