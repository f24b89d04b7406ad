"""Each user's latest searches."""

from sqlalchemy import Column, Text

from autocomplete.db.schema import key_column, new_table, number_column, partial_index

recent = new_table(
    "recent",
    key_column("person"),
    Column("searches", Text, nullable=False),  # JSON; see latest.py.
    number_column("oldest_at"),
    partial_index("recent_age", "oldest_at", where="oldest_at <> 0"),
    expires=True,
)
