"""Copying a whole database: a backup of a live SQLite file, or a move to another database."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from sqlalchemy import select

from autocomplete.errors import ConflictError, InvalidInputError
from autocomplete.store import catalog, migrate, schema
from autocomplete.store.database import Database
from autocomplete.store.records import ALIVE
from autocomplete.store.transaction import CHUNK


def backup(database: Database, target: Path) -> None:
    """The file appears only once it is whole."""
    if database.engine.dialect.name != "sqlite":
        raise InvalidInputError(
            'Only SQLite is backed up this way. Use pg_dump, or "autocomplete db copy".'
        )
    if target.exists():
        raise ConflictError(f"{target} exists already. Remove it, or choose another name.")
    with tempfile.TemporaryDirectory(dir=target.parent) as folder, database.read() as tx:
        partial = Path(folder, "partial")
        source: Any = tx.connection.connection.driver_connection
        with closing(sqlite3.connect(partial)) as copy:
            source.backup(copy)
        os.replace(partial, target)


def copy(source: Database, target: Database) -> int:
    """Copy one snapshot in one transaction. Returns the number of sentences."""
    with target.exclusive() as out:
        migrate.upgrade(out)
        if catalog.is_used(out):
            raise ConflictError(f"The database {target.name} is in use. Copy to an empty one.")
        with source.read(patience=600) as tx:
            for table in schema.BY_COLLECTION:
                out.connection.execute(table.delete())
                query = select(table).order_by(table.c.collection)
                result = tx.connection.execute(query.execution_options(yield_per=CHUNK))
                for rows in result.partitions():
                    tx.keep_alive()
                    for name in {row[0] for row in rows}:
                        out.upsert(table, name, [row[1:] for row in rows if row[0] == name])
            for revision in migrate.applied_seeds(tx):
                migrate.record_seed(out, revision, applied=True)
        count = out.run(f"SELECT count(*) FROM autocomplete_sentences WHERE {ALIVE}")
        return int(count.scalar_one())
