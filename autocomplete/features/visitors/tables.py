"""The visitors' records."""

from sqlalchemy import (
    Boolean,
    Column,
    Index,
    Text,
    text,
    true,
)

from autocomplete.db.schema import key_column, new_table, number_column

# The visitors' records.
visits = new_table(
    "visits",
    key_column("collection"),
    key_column("key"),
    key_column("visitor"),
    Column("spellings", Text, nullable=False),  # JSON, text to what the visitor added.
    number_column("used_at"),
    # Whether the sentence's number of visitors includes this one.
    Column("counted", Boolean, nullable=False, server_default=true()),
    Column("effects", Text),  # JSON; see store/visits.py.
    Index(
        "autocomplete_visits_visitor",
        "collection",
        "visitor",
        sqlite_where=text("visitor <> ''"),
        postgresql_where=text("visitor <> ''"),
    ),
    Index(
        "autocomplete_visits_age",
        "collection",
        "used_at",
        sqlite_where=text("used_at <> 0"),
        postgresql_where=text("used_at <> 0"),
    ),
)


# Which values of visitor_secret the visitors' records were made with.
secrets = new_table(
    "secrets", key_column("collection"), key_column("fingerprint"), number_column("used_at")
)
