"""The blocks and the allowed words."""

from sqlalchemy import Boolean, Column, Text

from autocomplete.db.schema import key_column, new_table

blocks = new_table(
    "blocks",
    key_column("key"),
    Column("exact", Boolean, primary_key=True),
    Column("text", Text, nullable=False),
    Column("erased", Boolean),  # True once a learned sentence with this text has been erased.
)

allowed = new_table("allowed", key_column("key"), Column("text", Text, nullable=False))
