"""The number of commits on each day.

It is summed from the feed's changes. When those are trimmed, it moves to a table of its own.
"""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import func, select

from autocomplete.clock import DAY
from autocomplete.core.feed import ChangeRow
from autocomplete.core.tables import daily_commits, feed_changes
from autocomplete.db.schema import in_collection
from autocomplete.db.transaction import Transaction, select_rows

DAYS_KEPT = 90


class _Day(NamedTuple):
    """The number of commits on one day."""

    day: int
    commits: int


_ALL = select_rows(daily_commits, _Day).union_all(
    select((feed_changes.c.created_at // DAY).label("day"), func.sum(feed_changes.c.commits))
    .where(in_collection(feed_changes))
    .group_by("day")
)


def keep(tx: Transaction, collection: str, trimmed: Iterable[ChangeRow]) -> None:
    """Add the commits of changes that leave the feed to their days, and drop expired days."""
    today = tx.now() // DAY
    per_day: Counter[int] = Counter()
    for change in trimmed:
        per_day[min(change.created_at // DAY, today)] += change.commits
    for row in tx.lookup(daily_commits, _Day, collection, [(day,) for day in per_day]):
        per_day[row.day] += row.commits
    tx.upsert(
        daily_commits, collection, [_Day(day, commits) for day, commits in (+per_day).items()]
    )
    old = daily_commits.delete().where(
        in_collection(daily_commits), daily_commits.c.day < today - DAYS_KEPT
    )
    tx.run(old, name=collection)


def commits_per_day(tx: Transaction, collection: str) -> dict[str, int]:
    """Return the number of commits by ISO date in UTC, for the recent days that had any."""
    today = tx.now() // DAY
    per_day: Counter[int] = Counter()
    for day, commits in tx.run(_ALL, name=collection):
        per_day[min(day, today)] += int(commits)
    return {
        datetime.fromtimestamp(day * DAY, UTC).date().isoformat(): commits
        for day, commits in sorted((+per_day).items())
        if day > today - DAYS_KEPT
    }
