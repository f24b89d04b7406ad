"""The tables of the core."""

from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, ColumnElement, Index, Text

from autocomplete.db.schema import (
    PREFIX,
    ZERO,
    key_column,
    new_table,
    number_column,
    number_key_column,
    partial_index,
)

TOTALS = (
    "since",
    "sentences",
    "below_threshold",
    "highest_below_threshold",
    "pinned",
    "no_results",
    "seeded",
    "learned",
)
"""The fields of `totals.Totals`. Each has a column whose name starts with "total_"."""


def _count(name: str) -> Column[int]:
    return Column(name, BigInteger, nullable=False, server_default="0")


collections = new_table(
    "collections",
    Column("matching", Text, nullable=False),
    Column("settings", Text, nullable=False),  # JSON; those that differ from their defaults.
    Column("replaced", Text, nullable=False),  # JSON; the values that migrations overwrote.
    Column("secret", Text, nullable=False),  # Keys the hashes of visitors and of bodies.
    number_column("change_number"),
    number_column("change_id"),
    number_column("rules_version"),
    Column("tidy_at", BigInteger),  # When housekeeping is due; null while it has nothing to do.
    Column("changed_at", BigInteger),  # Tells a poll of many collections where to look first.
    Column("template", Text),  # Only in the row of "default"; see lifecycle.py.
    *(_count(f"total_{name}") for name in TOTALS),
    Index("autocomplete_collections_changed", "changed_at"),
    outlasts=True,
)

# A row with no count and no pin is a tombstone.
sentences = new_table(
    "sentences",
    key_column("key"),
    Column("text", Text),  # Null when it equals the key.
    number_column("seeded"),
    number_column("learned"),
    number_column("visitors"),
    _count("from_visitors"),
    _count("from_logs"),
    Column("pinned", Boolean, nullable=False),
    Column("spellings", Text),  # JSON, text to votes; null while there is only one.
    number_column("first_used_at"),
    number_column("last_used_at"),
    number_column("change_number"),
    # The rest are null unless they are used.
    Column("approved", Boolean),
    Column("results", BigInteger),
    Column("hidden", Boolean),
    Column("pin_start", BigInteger),  # In microseconds, like the end.
    Column("pin_end", BigInteger),
    Column("details", Text),  # JSON; see details.py.
    Column("sensitive", Boolean),  # True if the text may be that. It only finds the candidates.
    partial_index("sentences_feed", "change_number", where="change_number <> 0"),
    # SQLite uses this index only if it holds every column of the query.
    partial_index("sentences_sensitive", "key", "sensitive", where="sensitive IS NOT NULL"),
)

_row = sentences.c
VOUCHED = (_row.seeded > ZERO) | _row.pinned
"""The condition that an admin has seeded or pinned a sentence."""
LEARNED_ONLY = (_row.seeded == ZERO) & (_row.learned > ZERO) & ~_row.pinned
NO_RESULTS = (_row.results == ZERO) | _row.hidden.is_not(None)
SENSITIVE = _row.sensitive.is_not(None)
TIMED_PIN = _row.pin_start.is_not(None) | _row.pin_end.is_not(None)
LISTED = _row.first_used_at != ZERO
"""The condition that a row is no tombstone. A query needs it to use the listing indexes."""


def _listing_index(name: str, where: ColumnElement[bool], *descending: Any) -> Index:
    """Declare a partial index for the admin's lists, in descending order and then by key."""
    columns = [_row.collection, *(each.desc() for each in descending), _row.key]
    return Index(f"{PREFIX}sentences_{name}", *columns, sqlite_where=where, postgresql_where=where)


# A sentence is in only one of the first two indexes, so that a commit updates only one of them.
_listing_index("vouched", LISTED & VOUCHED, (_row.seeded + _row.learned).self_group())
_listing_index("learned", LISTED & LEARNED_ONLY, _row.learned)
_listing_index("newest", LISTED, _row.first_used_at, _row.change_number)
_listing_index("pinned", LISTED & _row.pinned, (_row.seeded + _row.learned).self_group())
_listing_index("without_results", LISTED & NO_RESULTS, (_row.seeded + _row.learned).self_group())

feed_changes = new_table(
    "changes",
    number_key_column("change_number"),
    number_column("change_id"),
    number_column("size"),  # How many sentences the change wrote.
    number_column("commits"),
    number_column("created_at"),
)

# The commits of the changes that have left the feed.
daily_commits = new_table("daily_commits", number_key_column("day"), number_column("commits"))

idempotency = new_table(
    "idempotency",
    key_column("token"),
    Column("fingerprint", Text, nullable=False),
    Column("counts", Text, nullable=False),  # JSON; the first answer's counts.
    number_column("created_at"),
    partial_index("idempotency_age", "created_at", where="created_at <> 0"),
    expires=True,
)

# The feed positions of cache files that are older than the feed, but can still be caught up.
checkpoints = new_table(
    "checkpoints", number_key_column("change_number"), number_column("change_id")
)

# Collections that are gone, but whose rows are still being removed.
dropped = new_table("dropped", number_column("dropped_at"), outlasts=True)

# Collections that were dropped permanently, which only the operator may make again.
retired = new_table("retired", number_column("dropped_at"), outlasts=True)
