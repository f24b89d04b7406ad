"""The tables as the newest migration leaves them. Only migrations create them.

Every key leads with the collection, and no row depends on another collection's, so that the tables
can be distributed by it. Times are whole seconds since 1970. The columns called "revision"
hold a change number (see `store/change.py`), except in `seeds` and `compatible`, where they hold
the id of an Alembic revision.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    ColumnElement,
    MetaData,
    Table,
    Text,
    bindparam,
    literal_column,
)

from autocomplete.installed import feature_modules

PREFIX = "autocomplete_"
VERSION_TABLE = "autocomplete_version"

metadata = MetaData()

# These are literals and not parameters, so that planners see that a query may use a partial index.
ZERO = literal_column("0", BigInteger)
EMPTY = literal_column("''", Text)

# Keys sort by code point, as in Python and SQLite. A locale's rules could change under an index.
_Key = Text().with_variant(Text(collation="C"), "postgresql")


def key_column(name: str) -> Column[str]:
    return Column(name, _Key, primary_key=True)


def number_column(name: str) -> Column[int]:
    return Column(name, BigInteger, nullable=False)


def new_table(name: str, *parts: Any) -> Table:
    """Declare a table under our prefix. SQLite stores its rows in the order of their keys."""
    return Table(PREFIX + name, metadata, *parts, sqlite_with_rowid=False)


def in_collection(table: Table) -> ColumnElement[bool]:
    """Return the condition that a row belongs to the collection in the parameter `name`."""
    return table.c.collection == bindparam("name")


# Which of an admin's seed revisions have been applied. One may touch several collections.
seeds = new_table("seeds", key_column("revision"))

# Older code may run on this schema if both their revisions are listed here.
compatible = new_table("compatible", key_column("revision"))


def by_collection() -> list[Table]:
    """Return the tables whose rows each belong to one collection, also those of every feature."""
    feature_modules("tables")
    return [table for table in metadata.tables.values() if "collection" in table.c]
