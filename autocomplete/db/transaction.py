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
"""A primary key or its first columns, in either case without the collection."""

CHUNK = 1000
"""The most rows that one transaction of a long job changes, so that live commits get a turn."""

ON_ERASURE = "autocomplete_on_erasure"
"""The execution option under which an engine of ours holds the function to call after an erasure.

The engine holds it so that a transaction which only joins a connection, as a seed's does, finds it.
"""

to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def select_rows(table: Table, kind: type[NamedTuple]) -> Query:
    """Return a query for the columns that are the fields of `kind`.

    It selects the rows of the collection that the parameter `name` gives.
    """
    return select(*(table.c[name] for name in kind._fields)).where(in_collection(table))


def keys_in(backend: type[Backend], key: Column[Any], parameter: str) -> ColumnElement[bool]:
    """Return the condition that the key is in the parameter, which is JSON like [["a"], ["b"]]."""
    return key.op("IN", is_comparison=True)(_elements(backend, [key], parameter))


_Columns = tuple[Table, tuple[str, ...]]
_Deferred = dict[_Columns, list[Key]]


class Wanted(NamedTuple):
    """The rows that `Transaction.prefetch` is to read from one table, by collection and key."""

    table: Table
    kind: type[NamedTuple]
    keys: Mapping[str, Sequence[Key]]


class _Fetched(NamedTuple):
    """The keys that were prefetched from one table of one collection, and the rows found."""

    keys: frozenset[Key]
    rows: list[Any]


class Transaction:
    """An open transaction, with statements that read and write many rows at once.

    It neither begins nor commits anything; whoever provides the connection does. `keep_alive` is
    called before each statement, so that a long read can renew its timeout.
    """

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

    def note_erasure(self, at: float) -> None:
        """Report that this write removes the last rows of a text that was erased at that time.

        An SQLite file that we own is then vacuumed later. In any other database nothing happens.
        """
        on_erasure = self.connection.get_execution_options().get(ON_ERASURE)
        if on_erasure:
            on_erasure(at)

    def run(self, statement: Executable, /, **parameters: Any) -> Any:
        """Execute a statement with these parameters, and return SQLAlchemy's result."""
        self.keep_alive()
        return self.connection.execute(statement, parameters)

    def rows(self, query: Query, kind: type[R], /, **parameters: Any) -> list[R]:
        """Return all rows of the query as named tuples, after fetching them as one JSON value."""
        return list(map(kind._make, self._unpack(_packed(self.backend, query), parameters)))

    def lookup(self, table: Table, kind: type[R], collection: str, keys: Sequence[Key]) -> list[R]:
        """Return the rows that have these primary keys, in no particular order.

        If `prefetch` has read exactly these keys, the first such call needs no statement.
        """
        if not keys:
            return []
        fetched = self._fetched.pop((table, collection), None)
        if fetched and fetched.keys == frozenset(keys):
            return fetched.rows
        query = _lookup(self.backend, table, kind._fields)
        return self.rows(query, kind, name=collection, rows=to_json(keys))

    def starting_with(
        self, table: Table, kind: type[R], collection: str, keys: Sequence[Key]
    ) -> list[R]:
        """Return the rows whose primary keys start with these values, in no particular order."""
        if not keys:
            return []
        query = _starting_with(self.backend, table, kind, len(keys[0]))
        return self.rows(query, kind, name=collection, rows=to_json(keys))

    def upsert(
        self, table: Table, collection: str, rows: Sequence[NamedTuple], width: int | None = None
    ) -> None:
        """Insert the rows, or update those whose primary keys exist.

        With a `width`, only that many leading fields are written. Within `batching`, the write is
        put off until the end.
        """
        if not rows:
            return
        names = rows[0]._fields[:width]
        cells = [row[:width] for row in rows] if width else rows
        if self._deferred is not None:
            waiting = self._deferred.setdefault((table, ("collection", *names)), [])
            waiting += [(collection, *row) for row in cells]
        else:
            self.run(_upsert(self.backend, table, names), name=collection, rows=to_json(cells))

    def insert(
        self, table: Table, collection: str, rows: Sequence[NamedTuple], **common: object
    ) -> None:
        """Insert new rows. `common` gives further columns, which have one value in all of them."""
        if rows:
            statement = _insert(self.backend, table, rows[0]._fields, tuple(common))
            self.run(statement, name=collection, rows=to_json(rows), **common)

    @contextmanager
    def batching(self) -> Iterator[None]:
        """Put off all upserts until the block ends, so that each table needs one statement.

        This saves round trips when a transaction writes to many collections. Reads within the block
        do not see the upserts.
        """
        deferred: _Deferred = {}
        self._deferred = deferred
        try:
            yield
        finally:
            self._deferred, self._fetched = None, {}
        for (table, names), rows in deferred.items():
            self.run(_upsert(self.backend, table, names), rows=to_json(rows))

    def run_last(self, update: Update, values: list[dict[str, Any]]) -> None:
        """Run the transaction's final update, once for each set of values.

        Within `batching`, the pending upserts join that statement if the database allows it.
        """
        if self._deferred and self.backend.chains_writes:
            rows = {f"rows_{n}": to_json(each) for n, each in enumerate(self._deferred.values())}
            self.run(_chained(self.backend, update, *self._deferred), **values.pop(), **rows)
            self._deferred.clear()
        if values:
            self.connection.execute(update, values)

    def prefetch(self, *wanted: Wanted) -> None:
        """Read in one statement what later calls of `lookup` will ask for.

        Outside `batching` this does nothing, and each look-up runs its own statement.
        """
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
        """Delete the rows whose primary keys start with these values, and return how many."""
        if not keys:
            return 0
        statement = _remove(self.backend, table, len(keys[0]))
        return int(self.run(statement, name=collection, rows=to_json(keys)).rowcount)

    def remove_some(self, table: Table, collection: str, *where: Any, **parameters: Any) -> int:
        """Delete up to `CHUNK` of the rows that meet the conditions, and return how many."""
        key = list(table.primary_key)[1:]
        query = select(*key).where(in_collection(table), *where).limit(CHUNK)
        keys = self._unpack(_packed(self.backend, query), {"name": collection, **parameters})
        return self.remove(table, collection, keys)

    def remove_some_starting_with(self, table: Table, collection: str, keys: Sequence[Key]) -> bool:
        """Delete up to `CHUNK` rows whose keys start like this. Return True if that was all."""
        if not keys:
            return True
        where = starts_with(self.backend, table, len(keys[0]))
        return self.remove_some(table, collection, where, rows=to_json(keys)) < CHUNK

    def _unpack(self, statement: Executable, parameters: dict[str, Any]) -> list[list[Any]]:
        rows: list[list[Any]] = json.loads(self.run(statement, **parameters).scalar() or "[]")
        return rows


@contextmanager
def joining(connection: Connection) -> Iterator[Transaction]:
    """Give a transaction that writes on a host's own connection.

    The host commits it, unless the connection is in autocommit mode.
    """
    tx = Transaction(connection)
    with tx.backend.join(connection):
        yield tx


@lru_cache(maxsize=256)
def _packed(backend: type[Backend], query: Query) -> Query:
    """Return a query whose only value is all rows of this query, as JSON."""
    return select(backend.pack(query.subquery()))


@lru_cache(maxsize=64)
def _lookups(backend: type[Backend], *columns: _Columns) -> Query:
    """Return one query for several look-ups. The keys of the nth are the parameter `rows_n`."""
    found = (_lookup(backend, *each, f"rows_{n}") for n, each in enumerate(columns))
    return select(*(_packed(backend, each).scalar_subquery() for each in found))


@lru_cache(maxsize=64)
def _chained(backend: type[Backend], update: Update, *columns: _Columns) -> Update:
    """Return the update with upserts in its WITH clause. The nth reads the parameter `rows_n`."""
    upserts = (_upsert(backend, *each, f"rows_{n}") for n, each in enumerate(columns))
    return update.add_cte(*(each.columns().cte() for each in upserts))


@lru_cache(maxsize=64)
def _lookup(
    backend: type[Backend], table: Table, names: tuple[str, ...], rows: str = "rows"
) -> Query:
    """Return a query for these columns of the rows whose keys are in the JSON parameter `rows`.

    The collection is the parameter `name`. If it is among the columns, each key starts with its own
    collection instead.
    """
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
    """Return a statement that inserts the rows of the JSON parameter `rows`.

    Each column in `common` is a parameter of its own. The collection is the parameter `name`,
    unless it is among the columns.
    """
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
    """Return the statement of `_insert`, extended to update the rows that exist already."""
    key = table.primary_key.columns.keys()
    updates = ", ".join(f"{name} = excluded.{name}" for name in names if name not in key)
    return text(
        f"{_insert(backend, table, names, rows=rows).text} WHERE true"
        f" ON CONFLICT ({', '.join(key)}) DO UPDATE SET {updates}"
    )


@lru_cache(maxsize=64)
def _remove(backend: type[Backend], table: Table, length: int) -> Executable:
    """Return a statement that deletes rows by the first `length` columns of their keys."""
    return table.delete().where(in_collection(table), starts_with(backend, table, length))


@lru_cache(maxsize=64)
def _starting_with(
    backend: type[Backend], table: Table, kind: type[NamedTuple], length: int
) -> Query:
    return select_rows(table, kind).where(starts_with(backend, table, length))


def starts_with(backend: type[Backend], table: Table, length: int) -> ColumnElement[bool]:
    """Return the condition that the first columns of a key are in the JSON parameter `rows`."""
    key = list(table.primary_key)[1 : 1 + length]
    return tuple_(*key).op("IN", is_comparison=True)(_elements(backend, key))


def _elements(
    backend: type[Backend], columns: Sequence[Column[Any]], parameter: str = "rows"
) -> TextClause:
    """Return a subquery that unpacks a JSON parameter into values for these columns."""
    fields = ", ".join(backend.field(index, each) for index, each in enumerate(columns))
    return text(f"(SELECT {fields} FROM {backend.elements.format(rows=parameter)})")
