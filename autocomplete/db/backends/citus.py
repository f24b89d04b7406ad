"""Postgres with Citus: each table is split by collection, and a collection lives on one node."""

from sqlalchemy import Connection, text

from autocomplete.db.schema import PREFIX
from autocomplete.errors import InvalidInputError

# The first setting uses one connection to each node, and so sees one snapshot of it. The second
# passes our timeouts on to the nodes.
SETTINGS = (
    "SET LOCAL citus.multi_shard_modify_mode = sequential;"
    " SET LOCAL citus.propagate_set_commands = local;"
)

_COLLECTIONS = f"{PREFIX}collections"
_IS_INSTALLED = text("SELECT true FROM pg_extension WHERE extname = 'citus'")
# NULL where no node is listed at all. Then Citus puts the shards on the coordinator.
_TAKES_SHARDS = text("SELECT bool_or(isactive AND shouldhaveshards) FROM pg_dist_node")
_LOCAL = text(
    "SELECT name FROM unnest(CAST(:names AS text[])) AS name"
    " WHERE to_regclass(name) IS NOT NULL AND NOT EXISTS ("
    "SELECT FROM pg_dist_partition WHERE logicalrelid = to_regclass(name) AND partmethod = 'h')"
)
# The database is asked, because during a migration its tables are not those that the code declares.
_BY_COLLECTION = text(
    "SELECT table_name FROM information_schema.columns WHERE table_schema = current_schema()"
    " AND starts_with(table_name, :prefix) AND column_name = 'collection' ORDER BY table_name"
).bindparams(prefix=PREFIX)
_FIRST = text(
    "SELECT create_distributed_table(:name, 'collection', colocate_with => 'none',"
    " shard_count => CAST(:shards AS integer))"
)
_BESIDE = text("SELECT create_distributed_table(:name, 'collection', colocate_with => :first)")
# Citus leaves the old rows there, where no delete would ever reach them.
_EMPTY_THE_COORDINATOR = text("SELECT truncate_local_data_after_distributing_table(:name)")


def _local(connection: Connection, names: list[str]) -> list[str]:
    """Return the names of those tables that exist and are not yet distributed."""
    return list(connection.execute(_LOCAL, {"names": names}).scalars())


def is_distributed(connection: Connection) -> bool:
    """Return True if Citus is installed and our tables have been distributed."""
    if not connection.execute(_IS_INSTALLED).first():
        return False
    has_tables = connection.dialect.has_table(connection, _COLLECTIONS)
    return has_tables and not _local(connection, [_COLLECTIONS])


def distribute(connection: Connection, shards: int | None = None) -> int:
    """Distribute our tables by collection, and return how many were not yet distributed.

    They are colocated, so a change stays on one node. Raises InvalidInputError if the database has
    no Citus, or no node that takes shards.
    """
    if not connection.execute(_IS_INSTALLED).first():
        raise InvalidInputError(
            'This database has no Citus. Run "CREATE EXTENSION citus" on its coordinator and its '
            "nodes, and add the nodes."
        )
    pending = _local(connection, list(connection.execute(_BY_COLLECTION).scalars()))
    if pending and connection.execute(_TAKES_SHARDS).scalar() is False:
        raise InvalidInputError(
            "This Citus has no node that takes shards. Add one with citus_add_node(), then run "
            "this again."
        )
    if _COLLECTIONS in pending:
        connection.execute(_FIRST, {"name": _COLLECTIONS, "shards": shards})
    for name in pending:
        if name != _COLLECTIONS:
            connection.execute(_BESIDE, {"name": name, "first": _COLLECTIONS})
    for name in pending:
        connection.execute(_EMPTY_THE_COORDINATOR, {"name": name})
    return len(pending)
