"""The users' recent searches."""

from sqlalchemy import (
    Column,
    Index,
    Text,
    text,
)

from autocomplete.db.schema import key_column, new_table, number_column

# Each user's latest searches.
recent = new_table(
    "recent",
    key_column("collection"),
    key_column("person"),
    Column("searches", Text, nullable=False),  # JSON; see store/recent.py.
    number_column("oldest_at"),
    Index(
        "autocomplete_recent_age",
        "collection",
        "oldest_at",
        sqlite_where=text("oldest_at <> 0"),
        postgresql_where=text("oldest_at <> 0"),
    ),
)
