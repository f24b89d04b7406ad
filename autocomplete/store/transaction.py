"""Running SQL inside one transaction, on either kind of database.

Many rows travel as one JSON value, in each direction. That makes a thousand rows one statement,
and it spares a busy process the drivers' habit of giving up the GIL for every row. On this side a
row is a named tuple whose fields are columns.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias, TypeVar

from sqlalchemy import (
    Connection,
    Executable,
    Select,
    Table,
    TextClause,
    column,
    select,
    text,
    tuple_,
)

from autocomplete.clock import Clock, system_clock
from autocomplete.store.backends import backend_for
from autocomplete.store.backends.interface import Backend
from autocomplete.store.schema import in_collection

R = TypeVar("R", bound=NamedTuple)

Query: TypeAlias = "Select[*tuple[Any, ...]]"
Key = Sequence[Any]
"""A primary key, or its beginning, without the collection."""

CHUNK = 1000
"""The most rows that one transaction of a long job changes, so that live commits get a turn."""

to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def select_rows(table: Table, kind: type[NamedTuple]) -> Query:
    """The columns that `kind` names, in the collection that the parameter `name` gives."""
    return select(*(table.c[name] for name in kind._fields)).where(in_collection(table))


class Transaction:
    def __init__(
        self,
        connection: Connection,
        clock: Clock = system_clock,
        keep_alive: Callable[[], None] = lambda: None,
    ) -> None:
        self.connection = connection
        self.backend = backend_for(connection.dialect.name)
        self.clock = clock
        self.keep_alive = keep_alive

    def now(self) -> int:
        return int(self.clock())

    def run(self, statement: Executable, /, **parameters: Any) -> Any:
        self.keep_alive()
        return self.connection.execute(statement, parameters)

    def rows(self, query: Query, kind: type[R], /, **parameters: Any) -> list[R]:
        return list(map(kind._make, self._unpack(_packed(self.backend, query), parameters)))

    def lookup(self, table: Table, kind: type[R], collection: str, keys: Sequence[Key]) -> list[R]:
        """The rows with these primary keys."""
        if not keys:
            return []
        query = _lookup(self.backend, table, kind._fields)
        return self.rows(query, kind, name=collection, rows=to_json(keys))

    def upsert(self, table: Table, collection: str, rows: Sequence[NamedTuple]) -> None:
        if rows:
            statement = _upsert(self.backend, table, rows[0]._fields)
            self.run(statement, name=collection, rows=to_json(rows))

    def remove(self, table: Table, collection: str, keys: Sequence[Key]) -> int:
        """Delete the rows whose primary keys start with these values. Returns how many."""
        if not keys:
            return 0
        statement = _remove(self.backend, table, len(keys[0]))
        return int(self.run(statement, name=collection, rows=to_json(keys)).rowcount)

    def remove_some(self, table: Table, collection: str, *where: Any, **parameters: Any) -> int:
        """Delete up to a chunk of the rows that meet the conditions. Returns how many."""
        key = list(table.primary_key)[1:]
        query = select(*key).where(in_collection(table), *where).limit(CHUNK)
        keys = self._unpack(_packed(self.backend, query), {"name": collection, **parameters})
        return self.remove(table, collection, keys)

    def _unpack(self, statement: Executable, parameters: dict[str, Any]) -> list[list[Any]]:
        rows: list[list[Any]] = json.loads(self.run(statement, **parameters).scalar() or "[]")
        return rows


@contextmanager
def joining(connection: Connection) -> Iterator[Transaction]:
    """Write on a host's own connection."""
    tx = Transaction(connection)
    with tx.backend.join(connection):
        yield tx


@lru_cache(maxsize=256)
def _packed(backend: type[Backend], query: Query) -> Query:
    return select(backend.pack(query.subquery()))


@lru_cache(maxsize=64)
def _lookup(backend: type[Backend], table: Table, names: tuple[str, ...]) -> Query:
    key = list(table.primary_key)[1:]
    match = [f"t.{each.name} = {backend.field(index, each)}" for index, each in enumerate(key)]
    probe = backend.probe.format(
        table=table.name, match=" AND ".join(["t.collection = :name", *match])
    )
    found = text(f"SELECT {', '.join(f't.{n}' for n in names)} FROM {backend.elements} {probe}")
    return select(found.columns(*map(column, names)).subquery())


@lru_cache(maxsize=64)
def _upsert(backend: type[Backend], table: Table, names: tuple[str, ...]) -> TextClause:
    fields = ", ".join(backend.field(index, table.c[name]) for index, name in enumerate(names))
    key = table.primary_key.columns.keys()
    updates = ", ".join(f"{name} = excluded.{name}" for name in names if name not in key)
    return text(
        f"INSERT INTO {table.name} (collection, {', '.join(names)})"
        f" SELECT CAST(:name AS text), {fields} FROM {backend.elements} WHERE true"
        f" ON CONFLICT ({', '.join(key)}) DO UPDATE SET {updates}"
    )


@lru_cache(maxsize=64)
def _remove(backend: type[Backend], table: Table, length: int) -> Executable:
    key = list(table.primary_key)[1 : 1 + length]
    fields = ", ".join(backend.field(index, each) for index, each in enumerate(key))
    listed = text(f"(SELECT {fields} FROM {backend.elements})")
    return table.delete().where(in_collection(table), tuple_(*key).op("IN")(listed))
