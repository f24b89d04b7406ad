"""What imports, seeds and sources have added."""

from sqlalchemy import (
    Column,
    Text,
)

from autocomplete.db.schema import key_column, new_table, number_column

imports = new_table(
    "imports",
    key_column("collection"),
    key_column("digest"),
    number_column("done"),  # Rows written so far.
    Column("reading", Text),  # JSON; how the file was read. Null in the rows of release 1.0.
)


sources = new_table(
    "sources",
    key_column("collection"),
    key_column("source"),
    number_column("sentences"),
    number_column("replaced_at"),
)
# Each source's share of each of its sentences.
sourced = new_table(
    "sourced",
    key_column("collection"),
    key_column("source"),
    key_column("key"),
    Column("share", Text, nullable=False),  # JSON; see store/shares.py.
)
