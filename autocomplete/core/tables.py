"""The tables of the core."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    ColumnElement,
    Index,
    Text,
    text,
)

from autocomplete.db.schema import PREFIX, ZERO, key_column, new_table, number_column

collections = new_table(
    "collections",
    key_column("collection"),
    Column("matching", Text, nullable=False),
    Column("settings", Text, nullable=False),  # JSON; see store/stored_settings.py.
    Column("replaced", Text, nullable=False),  # JSON; the values that migrations overwrote.
    Column("secret", Text, nullable=False),  # Keys the hashes of visitors and of bodies.
    number_column("revision"),
    number_column("batch"),  # The newest change's random id.
    number_column("policy"),  # The rules version: a random id that changes whenever the rules do.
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
sentences = new_table(
    "sentences",
    key_column("collection"),
    key_column("key"),
    Column("text", Text),  # Null when it equals the key.
    number_column("seeded"),
    number_column("learned"),
    number_column("visitors"),
    Column("pinned", Boolean, nullable=False),
    Column("spellings", Text),  # JSON, text to votes; null while there is only one.
    number_column("created_at"),
    number_column("used_at"),
    number_column("revision"),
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


# The feed: one row for each recent change, with its number ("revision") and its id ("batch").
batches = new_table(
    "batches",
    key_column("collection"),
    Column("revision", BigInteger, primary_key=True, autoincrement=False),
    number_column("batch"),
    number_column("size"),  # How many sentences the change wrote.
    number_column("commits"),
    number_column("created_at"),
)


days = new_table(
    "days",
    key_column("collection"),
    Column("day", BigInteger, primary_key=True, autoincrement=False),
    number_column("commits"),  # Those of the changes that have left the feed.
)


idempotency = new_table(
    "idempotency",
    key_column("collection"),
    key_column("token"),
    Column("fingerprint", Text, nullable=False),
    Column("counts", Text, nullable=False),  # JSON; the first answer's counts.
    number_column("created_at"),
    Index(
        "autocomplete_idempotency_age",
        "collection",
        "created_at",
        sqlite_where=text("created_at <> 0"),
        postgresql_where=text("created_at <> 0"),
    ),
)


# The feed positions of cache files that are older than the feed, but can still be caught up.
checkpoints = new_table(
    "checkpoints",
    key_column("collection"),
    Column("revision", BigInteger, primary_key=True, autoincrement=False),
    number_column("batch"),
    number_column(
        "horizon"
    ),  # The feed's oldest change when the checkpoint was last known to hold.
)


# Collections that are gone, but whose rows are still being removed.
dropped = new_table("dropped", key_column("collection"), number_column("dropped_at"))


# Collections that were dropped permanently, which only the operator may make again.
retired = new_table("retired", key_column("collection"), number_column("dropped_at"))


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
