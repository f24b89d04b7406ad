"""Helpers for an existing Citus cluster, which is named by its coordinator's URL."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import psycopg
from sqlalchemy import make_url

from autocomplete.db import migrate
from autocomplete.db.database import Database

SHARDS = 4


def run(url: str, statement: str, *parameters: object) -> list[Any]:
    """Run one statement in a transaction of its own, and return its rows."""
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement.encode(), parameters or None)
        return cursor.fetchall() if cursor.description else []


@cache
def is_coordinator(url: str) -> bool:
    """Return True if the URL names a Postgres database that has the Citus extension."""
    is_postgres = url.startswith("postgres")
    return is_postgres and bool(run(url, "SELECT 1 FROM pg_extension WHERE extname = 'citus'"))


@contextmanager
def new_schema(server_url: str, *, distributed: bool = True) -> Iterator[str]:
    """Give the URL of a new schema, and drop the schema afterwards.

    It takes the place of a new database, which would have to be created on every node.
    """
    name = f"test_{uuid.uuid4().hex}"
    options = {"options": f"-csearch_path={name}"}
    url = make_url(server_url).update_query_dict(options).render_as_string(False)
    run(server_url, f"CREATE SCHEMA {name}")
    try:
        if distributed:
            with Database(url) as database, database.exclusive() as tx:
                migrate.upgrade(tx)
                tx.backend.distribute(tx.connection, SHARDS)
        yield url
    finally:
        run(server_url, f"DROP SCHEMA {name} CASCADE")


def move_shard(url: str, collection: str, mode: str = "force_logical") -> None:
    """Move the collection's shard to another node, with the shards that are colocated with it."""
    [(shard, source, target)] = run(
        url,
        "SELECT shardid, here.nodeid, other.nodeid FROM pg_dist_placement"
        " JOIN pg_dist_node AS here USING (groupid), pg_dist_node AS other"
        " WHERE shardid ="
        " get_shard_id_for_distribution_column('autocomplete_collections', %s::text)"
        " AND shardstate = 1 AND other.shouldhaveshards AND other.groupid <> here.groupid LIMIT 1",
        collection,
    )
    run(url, "CALL citus_cleanup_orphaned_resources()")  # What an earlier move has left there.
    run(url, f"SELECT citus_move_shard_placement({shard}, {source}, {target}, '{mode}')")
