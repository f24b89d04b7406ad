"""Running SQL inside one transaction, on either kind of database.

Many rows travel as one JSON value, in each direction. That makes a thousand rows one statement,
and it spares a busy process the drivers' habit of giving up the GIL for every row. On this side a
row is a named tuple whose fields are columns.
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias, TypeVar

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Executable,
    Select,
    Table,
    TextClause,
    Update,
    column,
    select,
    text,
    tuple_,
)

from autocomplete.clock import Clock, system_clock
from autocomplete.db.backends import backend_for
from autocomplete.db.backends.interface import Backend
from autocomplete.db.schema import in_collection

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


def keys_in(backend: type[Backend], key: Column[Any], parameter: str) -> ColumnElement[bool]:
    """Return the condition that the key is in the parameter, which is JSON like [["a"], ["b"]]."""
    return key.op("IN", is_comparison=True)(_elements(backend, [key], parameter))


_Columns = tuple[Table, tuple[str, ...]]
_Deferred = dict[_Columns, list[Key]]


class Wanted(NamedTuple):
    """Rows of a table, by collection and key."""

    table: Table
    kind: type[NamedTuple]
    keys: Mapping[str, Sequence[Key]]


class _Fetched(NamedTuple):
    keys: frozenset[Key]
    rows: list[Any]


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
        self._fetched: dict[tuple[Table, str], _Fetched] = {}
        self._deferred: _Deferred | None = None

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
        fetched = self._fetched.pop((table, collection), None)
        if fetched and fetched.keys == frozenset(keys):
            return fetched.rows
        query = _lookup(self.backend, table, kind._fields)
        return self.rows(query, kind, name=collection, rows=to_json(keys))

    def upsert(
        self, table: Table, collection: str, rows: Sequence[NamedTuple], width: int | None = None
    ) -> None:
        """With a `width`, only so many of the rows' fields are written."""
        if not rows:
            return
        names, cells = rows[0]._fields[:width], [row[:width] for row in rows] if width else rows
        if self._deferred is not None:
            waiting = self._deferred.setdefault((table, ("collection", *names)), [])
            waiting += [(collection, *row) for row in cells]
        else:
            self.run(_upsert(self.backend, table, names), name=collection, rows=to_json(cells))

    def insert(
        self, table: Table, collection: str, rows: Sequence[NamedTuple], **common: object
    ) -> None:
        """New rows. `common` has the values of further columns, the same for all."""
        if rows:
            statement = _insert(self.backend, table, rows[0]._fields, tuple(common))
            self.run(statement, name=collection, rows=to_json(rows), **common)

    @contextmanager
    def batching(self) -> Iterator[None]:
        """Upserts wait until the end, so that those of all collections can go together."""
        deferred: _Deferred = {}
        self._deferred = deferred
        try:
            yield
        finally:
            self._deferred, self._fetched = None, {}
        for (table, names), rows in deferred.items():
            self.run(_upsert(self.backend, table, names), rows=to_json(rows))

    def run_last(self, update: Update, values: list[dict[str, Any]]) -> None:
        """Once for each set of values. While batching, the upserts go with it if they can."""
        if self._deferred and self.backend.chains_writes:
            rows = {f"rows_{n}": to_json(each) for n, each in enumerate(self._deferred.values())}
            self.run(_chained(self.backend, update, *self._deferred), **values.pop(), **rows)
            self._deferred.clear()
        if values:
            self.connection.execute(update, values)

    def prefetch(self, *wanted: Wanted) -> None:
        """While batching, read in one statement what the next `lookup`s will ask for."""
        asked = [each for each in wanted if any(each.keys.values())]
        if self._deferred is None or not asked:
            return
        rows = {
            f"rows_{n}": to_json([(name, *key) for name, own in each.keys.items() for key in own])
            for n, each in enumerate(asked)
        }
        columns = [(each.table, ("collection", *each.kind._fields)) for each in asked]
        answers = self.run(_lookups(self.backend, *columns), **rows).one()
        for (table, kind, keys), answer in zip(asked, answers, strict=True):
            for name, own in keys.items():
                self._fetched[table, name] = _Fetched(frozenset(own), [])
            for name, *values in json.loads(answer or "[]"):
                self._fetched[table, name].rows.append(kind._make(values))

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
def _lookups(backend: type[Backend], *columns: _Columns) -> Query:
    found = (_lookup(backend, *each, f"rows_{n}") for n, each in enumerate(columns))
    return select(*(_packed(backend, each).scalar_subquery() for each in found))


@lru_cache(maxsize=64)
def _chained(backend: type[Backend], update: Update, *columns: _Columns) -> Update:
    upserts = (_upsert(backend, *each, f"rows_{n}") for n, each in enumerate(columns))
    return update.add_cte(*(each.columns().cte() for each in upserts))


@lru_cache(maxsize=64)
def _lookup(
    backend: type[Backend], table: Table, names: tuple[str, ...], rows: str = "rows"
) -> Query:
    """The collection is the parameter `name`, unless it is among the columns; likewise below."""
    key = list(table.primary_key)[0 if "collection" in names else 1 :]
    match = [f"t.{each.name} = {backend.field(index, each)}" for index, each in enumerate(key)]
    match += [] if "collection" in names else ["t.collection = :name"]
    probe = backend.probe.format(table=table.name, match=" AND ".join(match))
    elements = backend.elements.format(rows=rows)
    found = text(f"SELECT {', '.join(f't.{n}' for n in names)} FROM {elements} {probe}")
    return select(found.columns(*map(column, names)).subquery())


@lru_cache(maxsize=64)
def _insert(
    backend: type[Backend],
    table: Table,
    names: tuple[str, ...],
    common: tuple[str, ...] = (),
    rows: str = "rows",
) -> TextClause:
    values = {name: backend.field(index, table.c[name]) for index, name in enumerate(names)}
    values.setdefault("collection", "CAST(:name AS text)")
    values |= {name: f"CAST(:{name} AS {table.c[name].type})" for name in common}
    return text(
        f"INSERT INTO {table.name} ({', '.join(values)})"
        f" SELECT {', '.join(values.values())} FROM {backend.elements.format(rows=rows)}"
    )


@lru_cache(maxsize=64)
def _upsert(
    backend: type[Backend], table: Table, names: tuple[str, ...], rows: str = "rows"
) -> TextClause:
    key = table.primary_key.columns.keys()
    updates = ", ".join(f"{name} = excluded.{name}" for name in names if name not in key)
    return text(
        f"{_insert(backend, table, names, rows=rows).text} WHERE true"
        f" ON CONFLICT ({', '.join(key)}) DO UPDATE SET {updates}"
    )


@lru_cache(maxsize=64)
def _remove(backend: type[Backend], table: Table, length: int) -> Executable:
    key = list(table.primary_key)[1 : 1 + length]
    return table.delete().where(
        in_collection(table), tuple_(*key).op("IN")(_elements(backend, key))
    )


def _elements(
    backend: type[Backend], columns: Sequence[Column[Any]], parameter: str = "rows"
) -> TextClause:
    fields = ", ".join(backend.field(index, each) for index, each in enumerate(columns))
    return text(f"(SELECT {fields} FROM {backend.elements.format(rows=parameter)})")
