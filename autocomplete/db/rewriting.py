"""Reading and writing many rows in a schema revision, whatever columns a table has at that point.

Released revisions use this, so its behaviour must stay as it is.
"""

import json
from collections import namedtuple
from collections.abc import Iterable, Iterator
from typing import Any

from alembic.operations import Operations
from sqlalchemy import Column, ColumnElement, MetaData, Table, Text, inspect, select, tuple_

from autocomplete.db.schema import PREFIX
from autocomplete.db.transaction import Transaction, to_json

Row = dict[str, Any]
"""A row's values by column, without the collection."""

_PAGE = 10_000


class StoredRows:
    """The rows of one of our tables, with the columns that the database has right now."""

    def __init__(self, op: Operations, name: str) -> None:
        self._tx, found, name = Transaction(op.get_bind()), inspect(op.get_bind()), PREFIX + name
        # A text's collation is left out, since Postgres refuses it in some casts of parameters.
        types = {
            each["name"]: Text() if isinstance(each["type"], Text) else each["type"]
            for each in found.get_columns(name)
        }
        key = found.get_pk_constraint(name)["constrained_columns"]
        names = dict.fromkeys([*key, *types])
        columns = (Column(each, types[each], primary_key=each in key) for each in names)
        self.table = Table(name, MetaData(), *columns)
        self.c = self.table.c
        self._kind: Any = namedtuple("Row", list(names)[1:])  # type: ignore[misc]

    def pages(self, collection: str, *where: ColumnElement[bool]) -> Iterator[list[Row]]:
        """Yield the collection's rows that meet the conditions, in the order of their keys."""
        key = list(self.table.primary_key)[1:]
        own = select(*self.c[1:]).where(self.c.collection == collection, *where)
        query = first = own.order_by(*key).limit(_PAGE)
        while rows := self._tx.rows(query, self._kind):
            yield [row._asdict() for row in rows]
            if len(rows) < _PAGE:
                return
            query = first.where(tuple_(*key) > rows[-1][: len(key)])

    def every(self, collection: str, *where: ColumnElement[bool]) -> list[Row]:
        return [row for page in self.pages(collection, *where) for row in page]

    def put(self, collection: str, rows: Iterable[Row]) -> None:
        """Insert the rows, or overwrite those with the same keys. A missing column is null."""
        whole = [self._kind._make(map(row.get, self._kind._fields)) for row in rows]
        if len(self.c) == len(self.table.primary_key):
            self._tx.insert(self.table, collection, whole)
        else:
            self._tx.upsert(self.table, collection, whole)


def stored_settings(op: Operations) -> dict[str, Row]:
    """Return the values in the column `settings` of each collection, by its name."""
    row = StoredRows(op, "collections").c
    found = op.get_bind().execute(select(row.collection, row.settings))
    return {name: json.loads(settings) for name, settings in found}


def unpacked(stored: str | None) -> Row:
    """Return the JSON object in a column that may be null."""
    return json.loads(stored) if stored else {}


def packed(values: Row) -> str | None:
    """Return the JSON for a column that is null while it would hold an empty object."""
    return to_json(values) if values else None
