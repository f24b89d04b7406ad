"""The tables as the newest migration leaves them. Only migrations create them.

Every key leads with the collection, and no row depends on another collection's, so that the tables
can be distributed by it. Times are whole seconds since 1970. The columns called "revision"
hold a change number (see `store/change.py`), except in `seeds` and `compatible`, where they hold
the id of an Alembic revision.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    ColumnElement,
    Index,
    MetaData,
    Table,
    Text,
    bindparam,
    literal_column,
    text,
    true,
)

PREFIX = "autocomplete_"
VERSION_TABLE = "autocomplete_version"

metadata = MetaData()

# These are literals and not parameters, so that planners see that a query may use a partial index.
ZERO = literal_column("0", BigInteger)
EMPTY = literal_column("''", Text)

# Keys sort by code point, as in Python and SQLite. A locale's rules could change under an index.
_Key = Text().with_variant(Text(collation="C"), "postgresql")


def _key(name: str) -> Column[str]:
    return Column(name, _Key, primary_key=True)


def _number(name: str) -> Column[int]:
    return Column(name, BigInteger, nullable=False)


def _table(name: str, *parts: Any) -> Table:
    """Declare a table under our prefix. SQLite stores its rows in the order of their keys."""
    return Table(PREFIX + name, metadata, *parts, sqlite_with_rowid=False)


def in_collection(table: Table) -> ColumnElement[bool]:
    """Return the condition that a row belongs to the collection in the parameter `name`."""
    return table.c.collection == bindparam("name")


collections = _table(
    "collections",
    _key("collection"),
    Column("matching", Text, nullable=False),
    Column("settings", Text, nullable=False),  # JSON; see store/stored_settings.py.
    Column("replaced", Text, nullable=False),  # JSON; the values that migrations overwrote.
    Column("secret", Text, nullable=False),  # Keys the hashes of visitors and of bodies.
    _number("revision"),
    _number("batch"),  # The newest change's random id.
    _number("policy"),  # The rules version: a random id that changes whenever the rules do.
    Column("tidy_at", BigInteger),  # When housekeeping is due; null while it has nothing to do.
    Column("totals", Text),  # JSON; see store/totals.py.
    Column("changed_at", BigInteger),  # Tells a poll of many collections where to look first.
    Column("added_settings", Text),
    # Null unless it is private. Release 1.0 does not count it up, and so cannot write there.
    Column("fence", BigInteger),
    Column("template", Text),  # Only in the row of "default"; see store/catalog.py.
    CheckConstraint("fence = revision", name="autocomplete_collections_fence"),
    Index("autocomplete_collections_changed", "changed_at"),
)

# A row with no count and no pin is a tombstone.
sentences = _table(
    "sentences",
    _key("collection"),
    _key("key"),
    Column("text", Text),  # Null when it equals the key.
    _number("seeded"),
    _number("learned"),
    _number("visitors"),
    Column("pinned", Boolean, nullable=False),
    Column("spellings", Text),  # JSON, text to votes; null while there is only one.
    _number("created_at"),
    _number("used_at"),
    _number("revision"),
    # These six are null unless they are used.
    Column("approved", Boolean),
    Column("results", BigInteger),
    Column("details", Text),  # JSON; see model/details.py.
    Column("insight", Text),  # JSON; see model/daily_stats.py.
    Column("receipts", Text),  # JSON; see model/stored_sentence.py.
    Column("sensitive", Boolean),  # True if the text may be that. It only finds the candidates.
    # The parts of the learned count that are not the owner's own; see model/details.py.
    Column("from_visitors", BigInteger, nullable=False, server_default="0"),
    Column("from_logs", BigInteger, nullable=False, server_default="0"),
    # The condition always holds. It keeps planners with stale statistics from using this index
    # for a look-up by key, which would scan the collection. It is no "> 0", which SQLite would
    # take for the start of the range to read. The other indexes follow suit.
    Index(
        "autocomplete_sentences_feed",
        "collection",
        "revision",
        sqlite_where=text("revision <> 0"),
        postgresql_where=text("revision <> 0"),
    ),
)

_row = sentences.c
VOUCHED = (_row.seeded > ZERO) | _row.pinned
"""The condition that an admin has seeded or pinned a sentence."""
LEARNED_ONLY = (_row.seeded == ZERO) & (_row.learned > ZERO) & ~_row.pinned
NO_RESULTS = _row.results == ZERO
SENSITIVE = _row.sensitive.is_not(None)
LISTED = _row.created_at != ZERO
"""The condition that a row is no tombstone. A query needs it to use the listing indexes."""


def _listing_index(name: str, where: ColumnElement[bool], *descending: Any) -> Index:
    """Declare a partial index for the admin's lists, in descending order and then by key."""
    columns = [_row.collection, *(each.desc() for each in descending), _row.key]
    return Index(f"{PREFIX}sentences_{name}", *columns, sqlite_where=where, postgresql_where=where)


# A sentence is in only one of the first two indexes, so that a commit updates only one of them.
_listing_index("vouched", LISTED & VOUCHED, (_row.seeded + _row.learned).self_group())
_listing_index("learned", LISTED & LEARNED_ONLY, _row.learned)
_listing_index("newest", LISTED, _row.created_at, _row.revision)
_listing_index("pinned", LISTED & _row.pinned, (_row.seeded + _row.learned).self_group())
_listing_index("without_results", LISTED & NO_RESULTS, (_row.seeded + _row.learned).self_group())
# SQLite uses this index only if it holds every column of the query.
Index(
    f"{PREFIX}sentences_sensitive",
    *(_row.collection, _row.key, _row.sensitive),
    sqlite_where=SENSITIVE,
    postgresql_where=SENSITIVE,
)

tags = _table("tags", _key("collection"), _key("tag"), _number("created_at"))

# The feed: one row for each recent change, with its number ("revision") and its id ("batch").
batches = _table(
    "batches",
    _key("collection"),
    Column("revision", BigInteger, primary_key=True, autoincrement=False),
    _number("batch"),
    _number("size"),  # How many sentences the change wrote.
    _number("commits"),
    _number("created_at"),
)

days = _table(
    "days",
    _key("collection"),
    Column("day", BigInteger, primary_key=True, autoincrement=False),
    _number("commits"),  # Those of the changes that have left the feed.
)

idempotency = _table(
    "idempotency",
    _key("collection"),
    _key("token"),
    Column("fingerprint", Text, nullable=False),
    Column("counts", Text, nullable=False),  # JSON; the first answer's counts.
    _number("created_at"),
    Index(
        "autocomplete_idempotency_age",
        "collection",
        "created_at",
        sqlite_where=text("created_at <> 0"),
        postgresql_where=text("created_at <> 0"),
    ),
)

# The visitors' records.
visits = _table(
    "visits",
    _key("collection"),
    _key("key"),
    _key("visitor"),
    Column("spellings", Text, nullable=False),  # JSON, text to what the visitor added.
    _number("used_at"),
    # Whether the sentence's number of visitors includes this one.
    Column("counted", Boolean, nullable=False, server_default=true()),
    Column("effects", Text),  # JSON; see store/visits.py.
    Index(
        "autocomplete_visits_visitor",
        "collection",
        "visitor",
        sqlite_where=text("visitor <> ''"),
        postgresql_where=text("visitor <> ''"),
    ),
    Index(
        "autocomplete_visits_age",
        "collection",
        "used_at",
        sqlite_where=text("used_at <> 0"),
        postgresql_where=text("used_at <> 0"),
    ),
)

# Each user's latest searches.
recent = _table(
    "recent",
    _key("collection"),
    _key("person"),
    Column("searches", Text, nullable=False),  # JSON; see store/recent.py.
    _number("oldest_at"),
    Index(
        "autocomplete_recent_age",
        "collection",
        "oldest_at",
        sqlite_where=text("oldest_at <> 0"),
        postgresql_where=text("oldest_at <> 0"),
    ),
)

blocks = _table(
    "blocks",
    _key("collection"),
    _key("key"),
    Column("exact", Boolean, primary_key=True),
    Column("text", Text, nullable=False),
    Column("erased", Boolean),  # True once a learned sentence with this text has been erased.
)

allowed = _table("allowed", _key("collection"), _key("key"), Column("text", Text, nullable=False))

# The newest generation is in force. The others are what migrations have replaced.
synonyms = _table(
    "synonyms",
    _key("collection"),
    Column("generation", BigInteger, primary_key=True, autoincrement=False),
    Column("groups", Text, nullable=False),  # JSON.
)

imports = _table(
    "imports",
    _key("collection"),
    _key("digest"),
    _number("done"),  # Rows written so far.
    Column("reading", Text),  # JSON; how the file was read. Null in the rows of release 1.0.
)

sources = _table(
    "sources", _key("collection"), _key("source"), _number("sentences"), _number("replaced_at")
)
# Each source's share of each of its sentences.
sourced = _table(
    "sourced",
    _key("collection"),
    _key("source"),
    _key("key"),
    Column("share", Text, nullable=False),  # JSON; see store/shares.py.
)

# Which values of visitor_secret the visitors' records were made with.
secrets = _table("secrets", _key("collection"), _key("fingerprint"), _number("used_at"))

# The feed positions of cache files that are older than the feed, but can still be caught up.
checkpoints = _table(
    "checkpoints",
    _key("collection"),
    Column("revision", BigInteger, primary_key=True, autoincrement=False),
    _number("batch"),
    _number("horizon"),  # The feed's oldest change when the checkpoint was last known to hold.
)

# Collections that are gone, but whose rows are still being removed.
dropped = _table("dropped", _key("collection"), _number("dropped_at"))

# Collections that were dropped permanently, which only the operator may make again.
retired = _table("retired", _key("collection"), _number("dropped_at"))

# The audit trail, which outlasts its collection; see store/audit.py.
audit = _table(
    "audit",
    _key("collection"),
    Column("at", BigInteger, primary_key=True, autoincrement=False),  # In microseconds.
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("actor", Text, nullable=False),
    Column("via", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("detail", Text, nullable=False),  # JSON.
    Column("key", Text),  # The key of the sentence that the entry is about, if any.
    Column("visitors", Text),  # The hashes of that sentence's visitors, with spaces between them.
    Column("dropped", Boolean),  # Null until the collection is dropped.
    Column("learned", Boolean),  # True if visitors may have written that sentence.
)

# Which of an admin's seed revisions have been applied. One may touch several collections.
seeds = _table("seeds", _key("revision"))

# Older code may run on this schema if both their revisions are listed here.
compatible = _table("compatible", _key("revision"))

BY_COLLECTION = [table for table in metadata.tables.values() if "collection" in table.c]
"""The tables whose rows each belong to one collection."""
