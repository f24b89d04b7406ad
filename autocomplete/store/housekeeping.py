"""Trimming bookkeeping and pruning sentences, in steps that keep the lock only briefly."""

import time
from collections import Counter
from collections.abc import Sequence

from autocomplete.store import edits, schema
from autocomplete.store.catalog import Head
from autocomplete.store.commits import IDEMPOTENCY_SECONDS
from autocomplete.store.records import ALIVE, LEARNED_ONLY
from autocomplete.store.revision import Revision
from autocomplete.store.transaction import CHUNK, Row, Transaction

DAY = 86_400
DAYS_KEPT = 90


def claim(tx: Transaction, head: Head, interval: float) -> bool:
    """Take this round of a collection's housekeeping, unless another process has."""
    now = int(time.time())
    return bool(
        tx.run(
            "UPDATE autocomplete_collections SET tidy_at = :next"
            " WHERE collection = :name AND tidy_at <= :now",
            name=head.name,
            now=now,
            next=now + int(interval),
        ).rowcount
    )


def trim_some(tx: Transaction, head: Head, feed_retention: float) -> bool:
    """Remove a chunk of expired bookkeeping. Returns whether there may be more."""
    name, now, settings = head.name, int(time.time()), head.settings
    # The collection's lock, without a new revision.
    tx.run("UPDATE autocomplete_collections SET tidy_at = tidy_at WHERE collection = :n", n=name)
    more = _trim_feed(tx, name, int(now - feed_retention))
    tokens = _older(tx, "token", "idempotency", "created_at", name, now - IDEMPOTENCY_SECONDS)
    tx.remove(schema.idempotency, name, tokens)
    expiry = int(now - settings.visitor_days * DAY)
    visits = _older(tx, "key, visitor", "visits", "used_at", name, expiry)
    tx.remove(schema.visits, name, visits)
    # Otherwise one patient visitor could count as several. The sentence stays hidden, so no
    # follower needs to hear of it.
    for key, _ in visits if settings.min_visitors > 1 else ():
        tx.run(
            "UPDATE autocomplete_sentences SET visitors = visitors - 1 WHERE collection = :name"
            " AND key = :key AND visitors > 0 AND visitors < :min_visitors",
            name=name,
            key=key,
            min_visitors=settings.min_visitors,
        )
    if settings.retention_days is None:
        tx.run(
            "UPDATE autocomplete_collections SET tidy_at = NULL WHERE collection = :n"
            " AND NOT EXISTS (SELECT 1 FROM autocomplete_idempotency WHERE collection = :n)"
            " AND NOT EXISTS (SELECT 1 FROM autocomplete_visits WHERE collection = :n)"
            " AND revision ="
            " (SELECT min(revision) FROM autocomplete_batches WHERE collection = :n)",
            n=name,
        )
    return more or CHUNK in (len(tokens), len(visits))


def _older(tx: Transaction, key: str, table: str, column: str, name: str, before: int) -> list[Row]:
    return tx.select(
        key,
        f"autocomplete_{table} WHERE collection = :name"
        f" AND {column} <> 0 AND {column} < :before LIMIT {CHUNK}",
        name=name,
        before=before,
    )


def _trim_feed(tx: Transaction, name: str, before: int) -> bool:
    """The oldest batch that stays is the horizon: a follower at or after it has missed nothing."""
    batches = sorted(
        tx.select(
            "revision, size, commits, created_at",
            f"autocomplete_batches WHERE collection = :name ORDER BY revision LIMIT {CHUNK}",
            name=name,
        )
    )
    last, rows = 0, 0
    while last + 1 < len(batches) and batches[last + 1][3] <= before and rows < 10 * CHUNK:
        last += 1
        rows += batches[last][1]
    if not last:
        return False
    span = {"name": name, "first": batches[0][0], "last": batches[last][0]}
    tx.run(
        "DELETE FROM autocomplete_sentences WHERE collection = :name AND revision <> 0"
        f" AND revision > :first AND revision <= :last AND NOT {ALIVE}",
        **span,
    )
    tx.run("DELETE FROM autocomplete_batches WHERE collection = :name AND revision < :last", **span)
    per_day: Counter[int] = Counter()
    for _, _, commits, created_at in batches[:last]:
        per_day[created_at // DAY] += commits
    for day, commits in tx.lookup(schema.days, "day, commits", name, [(day,) for day in per_day]):
        per_day[day] += commits
    tx.upsert(schema.days, name, list((+per_day).items()))
    tx.run(
        "DELETE FROM autocomplete_days WHERE collection = :name AND day < :day",
        name=name,
        day=before // DAY - DAYS_KEPT,
    )
    return True


def prunable(tx: Transaction, head: Head) -> list[Row]:
    """Keys and revisions of some sentences to remove: the expired, else those beyond the cap."""
    settings, most = head.settings, 100 * CHUNK
    mine = "autocomplete_sentences WHERE collection = :name"
    if settings.retention_days is not None and (
        expired := tx.select(
            "key, revision",
            f"{mine} AND {LEARNED_ONLY} AND used_at < :before LIMIT {most}",
            name=head.name,
            before=int(time.time() - settings.retention_days * DAY),
        )
    ):
        return expired
    if settings.max_sentences is None:
        return []
    total = tx.run(f"SELECT count(*) FROM {mine} AND {ALIVE}", name=head.name).scalar_one()
    return tx.select(
        "key, revision",
        f"{mine} AND {LEARNED_ONLY} ORDER BY learned, used_at, revision, key LIMIT :excess",
        name=head.name,
        excess=max(min(total - settings.max_sentences, most), 0),
    )


def prune_some(revision: Revision, candidates: Sequence[Row]) -> int:
    """Remove the candidates that nobody has touched since they were chosen."""
    records = revision.load(key for key, _ in candidates)
    untouched = [records[key] for key, seen in candidates if records[key].revision == seen]
    edits.erase(revision, untouched)
    return len(untouched)
