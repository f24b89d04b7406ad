"""Running SQL inside one transaction, on either kind of database.

Rows travel as one JSON value in each direction. That makes a thousand rows one statement, and it
spares a busy process the drivers' habit of giving up the GIL for every row.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sqlalchemy import Boolean, Column, Connection, Table, Text, text

from autocomplete.errors import InvalidInputError

Row = list[Any]
CHUNK = 1000
"""The most sentences that one revision of a long job changes, so that live commits get a turn."""

to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode
_statement = lru_cache(maxsize=512)(text)


@dataclass(frozen=True, eq=False)
class Sql:
    """Where the two dialects' SQL differs."""

    pack: str
    elements: str
    field: Callable[[int, Column[Any]], str]
    probe: str
    position: str


def _postgres_field(index: int, column: Column[Any]) -> str:
    if isinstance(column.type, Text):
        return f"(e.value->>{index})"
    return f"CAST(e.value->>{index} AS {'boolean' if isinstance(column.type, Boolean) else 'int8'})"


_DIALECTS = {
    "sqlite": Sql(
        pack="SELECT json_group_array(json_array({columns})) FROM ({query}) AS t",
        elements="json_each(:rows) AS e",
        field=lambda index, _: f"json_extract(e.value, '$[{index}]')",
        probe="CROSS JOIN {table} AS t WHERE {match}",
        position="instr",
    ),
    "postgresql": Sql(
        pack="SELECT CAST(json_agg(json_build_array({columns})) AS text) FROM ({query}) AS t",
        elements="jsonb_array_elements(CAST(CAST(:rows AS text) AS jsonb)) AS e",
        field=_postgres_field,
        # LIMIT keeps the planner from turning the probes into a scan of the collection.
        probe=", LATERAL (SELECT * FROM {table} AS t WHERE {match} LIMIT 1) AS t",
        position="strpos",
    ),
}


def check_dialect(name: str) -> Sql:
    if name not in _DIALECTS:
        raise InvalidInputError(
            f'The database kind "{name}" is not supported. Use sqlite:///FILE or postgresql://...'
        )
    return _DIALECTS[name]


@lru_cache(maxsize=64)
def _lookup(sql: Sql, table: Table, columns: str) -> str:
    keys = list(table.primary_key)[1:]
    match = " AND ".join(f"t.{key.name} = {sql.field(i, key)}" for i, key in enumerate(keys))
    probe = sql.probe.format(table=table.name, match=f"t.collection = :collection AND {match}")
    return sql.pack.format(columns=columns, query=f"SELECT t.* FROM {sql.elements} {probe}")


@lru_cache(maxsize=64)
def _upsert(sql: Sql, table: Table) -> str:
    columns = list(table.c)[1:]
    fields = ", ".join(sql.field(i, column) for i, column in enumerate(columns))
    updates = ", ".join(f"{c.name} = excluded.{c.name}" for c in columns if not c.primary_key)
    return (
        f"INSERT INTO {table.name} ({', '.join(table.c.keys())})"
        f" SELECT CAST(:collection AS text), {fields} FROM {sql.elements} WHERE true"
        f" ON CONFLICT ({', '.join(table.primary_key.columns.keys())}) DO UPDATE SET {updates}"
    )


class Transaction:
    """SQL strings here are the package's own; users' text goes only into parameters."""

    def __init__(self, connection: Connection, keep_alive: Callable[[], None] = lambda: None):
        self.connection = connection
        self.sql = check_dialect(connection.dialect.name)
        self.keep_alive = keep_alive

    def run(self, statement: str, **parameters: Any) -> Any:
        self.keep_alive()
        return self.connection.execute(_statement(statement), parameters)

    def select(self, columns: str, source: str, **parameters: Any) -> list[Row]:
        """`SELECT columns FROM source`, for plain column names."""
        query = f"SELECT {columns} FROM {source}"
        return self._unpack(self.sql.pack.format(columns=columns, query=query), parameters)

    def lookup(
        self, table: Table, columns: str, collection: str, keys: Sequence[Sequence[Any]]
    ) -> list[Row]:
        """The rows with these primary keys, which leave the collection out."""
        if not keys:
            return []
        parameters = {"collection": collection, "rows": to_json(keys)}
        return self._unpack(_lookup(self.sql, table, columns), parameters)

    def upsert(self, table: Table, collection: str, rows: Sequence[Sequence[Any]]) -> None:
        """Write whole rows, in the table's column order without the collection."""
        if rows:
            self.run(_upsert(self.sql, table), collection=collection, rows=to_json(rows))

    def remove(self, table: Table, collection: str, keys: Sequence[Sequence[Any]]) -> int:
        """Delete the rows whose primary keys start with these values. Returns how many."""
        if not keys:
            return 0
        columns = list(table.primary_key)[1 : 1 + len(keys[0])]
        fields = ", ".join(self.sql.field(i, column) for i, column in enumerate(columns))
        result = self.run(
            f"DELETE FROM {table.name} WHERE collection = :collection"
            f" AND ({', '.join(column.name for column in columns)})"
            f" IN (SELECT {fields} FROM {self.sql.elements})",
            collection=collection,
            rows=to_json(keys),
        )
        return int(result.rowcount)

    def _unpack(self, statement: str, parameters: dict[str, Any]) -> list[Row]:
        rows: list[Row] = json.loads(self.run(statement, **parameters).scalar() or "[]")
        return rows
