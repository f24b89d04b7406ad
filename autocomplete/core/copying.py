"""Copying a whole database: a backup of a live SQLite file, or a move to another database."""

import os
import tempfile
from collections import namedtuple
from itertools import groupby
from pathlib import Path

from sqlalchemy import Table, func, select

from autocomplete.core import tables
from autocomplete.core.sentence_rows import ALIVE
from autocomplete.db import migrate, schema
from autocomplete.db.database import Database
from autocomplete.db.transaction import CHUNK, Transaction
from autocomplete.errors import ConflictError


def backup(database: Database, target: Path) -> None:
    """Write a snapshot of an SQLite database to a new file, which appears once it is whole.

    This works at every schema revision, so it can precede an upgrade. Raises ConflictError if the
    file exists.
    """
    if target.exists():
        raise ConflictError(f"{target} exists already. Remove it, or choose another name.")
    with tempfile.TemporaryDirectory(dir=target.parent) as folder, database.read() as tx:
        migrate.require_tables(tx)
        partial = Path(folder, "partial")
        database.backend.back_up(tx.connection, partial)
        os.replace(partial, target)


def copy(source: Database, target: Database) -> int:
    """Copy one snapshot of a database in one transaction, and return the number of sentences.

    Raises ConflictError if anything has been written to the target before.
    """
    with target.exclusive() as out:
        migrate.upgrade(out)
        if migrate.is_used(out):
            raise ConflictError(f"The database {target.name} is in use. Copy to an empty one.")
        with source.read(timeout=600) as tx:
            for table in schema.by_collection():
                _copy_table(table, tx, out)
            for revision in migrate.applied_seeds(tx):
                migrate.record_seed(out, revision, applied=True)
        listed = tables.sentences.c.collection.in_(select(tables.collections.c.collection))
        return int(out.run(select(func.count()).where(listed, ALIVE)).scalar_one())


def _copy_table(table: Table, tx: Transaction, out: Transaction) -> None:
    """Replace the rows of a table in `out` with those in `tx`, a chunk at a time."""
    out.run(table.delete())
    kind = namedtuple("kind", table.c.keys()[1:])  # type: ignore[misc]
    query = select(table).order_by(table.c.collection).execution_options(yield_per=CHUNK)
    for rows in tx.run(query).partitions():
        tx.keep_alive()
        for name, own in groupby(rows, key=lambda row: row.collection):
            out.upsert(table, name, [kind._make(row[1:]) for row in own])
