"""What the declarations of all tables share. Only migrations create the tables.

The core and each feature declare theirs in a `tables.py`. Every key leads with the collection, and
no row depends on another collection's, so that the tables can be distributed by it. Times are whole
seconds since 1970 unless a comment says otherwise.
"""

from functools import cache
from importlib import import_module
from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    ColumnElement,
    Index,
    MetaData,
    Table,
    Text,
    bindparam,
    literal_column,
    text,
)

from autocomplete.installed import feature_modules

PREFIX = "autocomplete_"
VERSION_TABLE = "autocomplete_version"
MICROSECONDS = 1_000_000

metadata = MetaData()

# These are literals and not parameters, so that planners see that a query may use a partial index.
ZERO = literal_column("0", BigInteger)
EMPTY = literal_column("''", Text)

# Keys sort by code point, as in Python and SQLite. A locale's rules could change under an index.
_Key = Text().with_variant(Text(collation="C"), "postgresql")


def key_column(name: str) -> Column[str]:
    return Column(name, _Key, primary_key=True)


def number_key_column(name: str) -> Column[int]:
    return Column(name, BigInteger, primary_key=True, autoincrement=False)


def number_column(name: str) -> Column[int]:
    return Column(name, BigInteger, nullable=False)


def new_table(name: str, *parts: Any, expires: bool = False, outlasts: bool = False) -> Table:
    """Declare a table whose key starts with the column `collection`.

    Its rows are copied with the database, and removed with their collection unless it `outlasts`
    that. If it `expires`, housekeeping keeps visiting a collection while that has rows in it.
    """
    info = {"expires": expires, "outlasts": outlasts}
    columns = key_column("collection"), *parts
    return Table(PREFIX + name, metadata, *columns, info=info, sqlite_with_rowid=False)


def partial_index(name: str, *columns: str, where: str) -> Index:
    """Declare an index of a collection's rows, which only a query that repeats `where` can use.

    The condition may hold for every row. It then keeps planners with stale statistics from using
    the index for a look-up by key, which would scan the collection. Write "<> 0" and not "> 0",
    which SQLite would take for the start of the range to read.
    """
    conditions: dict[str, Any] = {"sqlite_where": text(where), "postgresql_where": text(where)}
    return Index(PREFIX + name, "collection", *columns, **conditions)


def in_collection(table: Table) -> ColumnElement[bool]:
    """Return the condition that a row belongs to the collection in the parameter `name`."""
    return table.c.collection == bindparam("name")


# Which of an admin's seed revisions have been applied. One may touch several collections.
seeds = Table(PREFIX + "seeds", metadata, key_column("revision"), sqlite_with_rowid=False)


@cache
def by_collection() -> list[Table]:
    """Return the tables whose rows each belong to one collection, also those of every feature."""
    import_module("autocomplete.core.tables")
    feature_modules("tables")
    return [table for table in metadata.tables.values() if "collection" in table.c]
