"""One collection in this process: an index, and how far into the feed it is."""

import threading
from collections.abc import Callable, Collection, Iterable
from itertools import islice

from sqlalchemy import ColumnElement

from autocomplete.clock import Clock
from autocomplete.db.transaction import CHUNK, Transaction
from autocomplete.model.blocks import ANYTHING
from autocomplete.model.index_entries import NOTHING, IndexEntries, index_entries_of
from autocomplete.model.sentences import FeedRow
from autocomplete.model.visibility import Rules
from autocomplete.replicas import segment_header
from autocomplete.replicas.limits import ReplicaLimits
from autocomplete.replicas.segments import Segment
from autocomplete.results import Suggestion
from autocomplete.search.collection_index import CollectionIndex, Tags
from autocomplete.store import feed, lists
from autocomplete.store.change import Change
from autocomplete.store.checkpoints import FeedPosition
from autocomplete.store.collection_rows import CollectionRow
from autocomplete.store.feed import ChangeRow
from autocomplete.store.sentence_rows import HAS_TAGS_OR_PIN, below_threshold, may_hold

_ROWS_PER_TURN = 250  # A commit waits for the lock no longer than this many rows take.


class Replica:
    """Hidden sentences are not in it at all.

    Rows reach it in two ways: from the feed, and, ahead of the feed, from this process's own
    writes. Both carry absolute counts and the number of their change, and the newest wins.
    """

    def __init__(
        self, segment: Segment, lock: threading.Lock, limits: ReplicaLimits, clock: Clock
    ) -> None:
        self.name = segment.origin.collection
        self.origin = segment.origin
        self.stamp = segment.stamp
        self.rules = segment.rules
        _ = self.rules.query_parser
        self.index = CollectionIndex(segment.rules.matching, segment.arrays)
        self.cursor = segment.origin.position
        self.used = True
        self.lost = False
        """The feed cannot bring it up to date; it answers only until it is replaced."""
        self.lacking = False
        """It has left some of the feed to the next segment. It hides all that it should."""
        self._lock = lock
        self._limits = limits
        self._rules_version = segment.collection_row.rules_version
        self._rules_changed = False
        self._adopting = False
        self._ahead: dict[str, int] = {}  # The numbers of rows applied beyond the cursor.
        self._own: dict[
            FeedPosition, FeedPosition
        ] = {}  # Own writes beyond the cursor, each with the one before.
        self._committed_rows = 0  # How many rows commits have written since the segment.
        self._overlay_due_since: float | None = None
        self._clock = clock
        self._timed = {row.key: (at, row) for at, row in self.index.timed_rows()}
        self._next_time = 0.0 if self._timed else None  # No later than any of those.

    def suggest(
        self,
        typed: str,
        limit: int,
        narrowed: Collection[str] | None,
        tags: Tags = (),
        prefer: Tags = (),
    ) -> list[Suggestion]:
        self.used = True
        if self._next_time is not None:
            self.keep_time()
        if self.rules.is_plain and narrowed is None and not (tags or prefer):
            return self.index.starting_with(typed, limit)
        settings = self.rules.settings
        kinds: Collection[str] = settings.matches if settings.enabled else ()
        if narrowed is not None:
            kinds = [kind for kind in kinds if kind in narrowed]
        found = self.index.suggest(typed, limit, kinds, self.rules, tags, prefer)
        if not settings.show_counts:
            for suggestion in found:
                suggestion.count = None
        return found

    def keep_time(self) -> None:
        """Start and end the pins that are due. That needs no database."""
        if self._next_time is not None and (now := self._clock()) >= self._next_time:
            with self._lock:
                for at, row in list(self._timed.values()):
                    if at <= now:
                        self._set(row, self._showing(row, self.rules))
                self._next_time = min((at for at, _ in self._timed.values()), default=None)

    @property
    def is_whole(self) -> bool:
        """Whether it answers as the database did at the cursor, with every kind of match."""
        return not (self.lost or self.lacking) and self.index.serves(self.rules.settings)

    @property
    def is_ahead_of_its_file(self) -> bool:
        return self.stamp is not None and self.cursor != self.origin.position

    def needs_segment(self, now: float) -> bool:
        if self.lost or self.lacking or self._rules_changed:
            return True
        if self.is_ahead_of_its_file and self.origin.is_older_than(
            self._limits.rewrite_seconds, now
        ):
            return True
        ranking, size = self.index.ranking, self.index.frozen_size
        if abs(now - ranking.epoch) > self._limits.epoch_seconds(ranking.half_life, size):
            return True
        return self._is_overlay_due(now)

    def _is_overlay_due(self, now: float) -> bool:
        """Return True if the overlay's size calls for a new segment now.

        Commits never stop on a busy site, so a rebuild that only they call for is put off for
        `rebuild_delay`. Other changes, and commits beyond their allowance, get one at once.
        """
        size = self.index.frozen_size
        threshold = self._limits.overlay_due(size)
        if self.index.changes < threshold:
            return False
        if self._changes_beyond_allowance() >= threshold:
            return True
        if self._overlay_due_since is None:
            self._overlay_due_since = now
        # The clock may have been set back, which must not prolong the delay without bound.
        return abs(now - self._overlay_due_since) >= self._limits.rebuild_delay(size)

    def _changes_beyond_allowance(self) -> int:
        """Return the overlay's size, less the rows that the allowance for commits covers."""
        allowance = self._limits.commit_allowance(self.index.frozen_size)
        return self.index.changes - min(self._committed_rows, allowance)

    def is_behind(self, newest_id: int) -> bool:
        return not self.lost and (newest_id != self.cursor.id or bool(self._own))

    def own_positions(self) -> list[FeedPosition]:
        """Call before opening the snapshot for `catch_up`, so that the snapshot must hold them."""
        return list(self._own)

    def apply_own(self, change: Change) -> bool:
        """Show a durable write of this process. False if that takes more: the feed or a segment."""
        if change.batch.size > CHUNK and not change.commits:
            return False  # The feed applies it in turns, so that commits get the lock between.
        with self._lock:
            # The change that brought new rules is shown only once they have been adopted.
            if change.rules_version != self._rules_version or (
                self._adopting and not change.commits
            ):
                return False
            if self.lost:
                self._ahead.clear()  # Its numbers belong to another history.
            elif change.position.number <= self.cursor.number:
                return not self._is_bulk(change.batch) or not self.lacking
            else:
                self._own[change.position] = change.previous
            if change.commits:
                self._committed_rows += change.batch.size
            may_wait = self._is_bulk(change.batch) and self._is_full()
            self._apply(change.feed_rows(), lambda row: may_wait)
        return not may_wait

    def catch_up(
        self, tx: Transaction, collection_row: CollectionRow, own: list[FeedPosition]
    ) -> None:
        """Apply all that the snapshot holds beyond the cursor."""
        batches = feed.changes_after(tx, self.name, self.cursor, own)
        cut_short = self._adopting  # By an outage or a fork: some rows follow the old rules.
        if collection_row.rules_version != self._rules_version:
            self._adopt(tx, lists.rules(tx, collection_row), collection_row.rules_version)
        if batches is None or cut_short:
            self.lost, self._adopting = True, False
            return
        with self._lock:
            self._committed_rows += sum(
                batch.size for batch in batches if batch.commits and batch.position not in self._own
            )
        urgent = {batch.revision for batch in batches if not self._is_bulk(batch)}

        def may_wait(row: FeedRow) -> bool:
            return self._is_full(2 if row.revision in urgent else 1)

        self._apply_pages(feed.rows_after(tx, self.name, self.cursor.number), may_wait)
        with self._lock:
            self._move_to(collection_row.position)

    def pass_own(self) -> None:
        """Move over the own writes that directly follow the cursor. That needs no database."""
        with self._lock:
            cursor = self.cursor
            for position, previous in sorted(self._own.items()):
                if previous == cursor:
                    cursor = position
            self._move_to(cursor)

    def _move_to(self, cursor: FeedPosition) -> None:
        self.cursor = cursor
        self._own = {
            position: at for position, at in self._own.items() if position.number > cursor.number
        }
        self._ahead = {key: at for key, at in self._ahead.items() if at > cursor.number}

    def _is_bulk(self, batch: ChangeRow) -> bool:
        return not batch.commits and batch.size >= self._limits.bulk_rows

    def _is_full(self, times: int = 1) -> bool:
        limit = times * self._limits.overlay_full(self.index.frozen_size)
        return self._changes_beyond_allowance() >= limit

    def _adopt(self, tx: Transaction, new: Rules, rules_version: int) -> None:
        """Hide first. What comes to light has to be read from the database."""
        old = self.rules
        _ = new.query_parser  # Made now, so that no look-up waits for it.
        with self._lock:
            self.rules, self._rules_version, self._adopting = new, rules_version, True
            self._rules_changed = segment_header.digest(new) != self.origin.rules
        required_substrings = new.blocklist.required_substrings(beyond=old.blocklist)
        self._hide_blocked(
            required_substrings - {ANYTHING}
        )  # These take a moment, and the rest seconds.
        self._hide_blocked(required_substrings & {ANYTHING})

        def differs(row: FeedRow) -> bool:
            now = self._clock()
            return self._showing(row, old, now) != self._showing(row, new, now)

        def is_unblocked(row: FeedRow) -> bool:
            return old.blocklist.find(row.text or row.key) is not None and differs(row)

        if old.thresholds != new.thresholds:
            below_either = below_threshold(old.settings) | below_threshold(new.settings)
            self._reapply(tx, below_either, differs)
            self._reapply(tx, HAS_TAGS_OR_PIN, differs)
        if required_substrings := old.blocklist.required_substrings(beyond=new.blocklist):
            self._reapply(tx, may_hold(tx.backend, required_substrings), is_unblocked)
        self._adopting = False

    def _reapply(
        self, tx: Transaction, where: ColumnElement[bool], is_due: Callable[[FeedRow], bool]
    ) -> None:
        pages = (list(filter(is_due, rows)) for rows in feed.scan(tx, self.name, FeedRow, where))
        self._apply_pages(pages, lambda row: self._is_full(), again=True)

    def _hide_blocked(self, required_substrings: Collection[str]) -> None:
        if not required_substrings:
            return
        rules = self.rules
        suspects = self.index.holding(required_substrings)
        blocked = (entry.key for entry in suspects if rules.blocklist.find(entry.text))
        while keys := list(islice(blocked, _ROWS_PER_TURN)):
            with self._lock:
                for key in keys:
                    self._hide(key, NOTHING)

    def _apply_pages(
        self,
        pages: Iterable[list[FeedRow]],
        may_wait: Callable[[FeedRow], bool],
        *,
        again: bool = False,
    ) -> None:
        for rows in pages:
            for start in range(0, len(rows), _ROWS_PER_TURN):
                with self._lock:
                    self._apply(rows[start : start + _ROWS_PER_TURN], may_wait, again=again)

    def _apply(
        self, rows: list[FeedRow], may_wait: Callable[[FeedRow], bool], *, again: bool = False
    ) -> None:
        """Skips rows older than those applied, and the very same ones unless `again`."""
        for row in rows:
            applied = self._ahead.get(row.key, 0)
            if row.revision < applied or (row.revision == applied and not again):
                continue
            showing = self._showing(row, self.rules)
            if showing.entry and may_wait(row):
                self.lacking = True
                continue
            if row.revision > self.cursor.number:
                self._ahead[row.key] = row.revision
            self._set(row, showing)

    def _showing(self, row: FeedRow, rules: Rules, now: float | None = None) -> IndexEntries:
        return index_entries_of(row, rules, self.index.ranking, now or self._clock())

    def _set(self, row: FeedRow, showing: IndexEntries) -> None:
        if showing.changes_at is not None:
            self._timed[row.key] = showing.changes_at, row
            self._next_time = 0
        elif self._timed:
            self._timed.pop(row.key, None)
        if showing.entry:
            self.index.set(row.key, showing)
        else:
            self._hide(row.key, showing)

    def _hide(self, key: str, showing: IndexEntries) -> None:
        if "tail" in self.index.settings.matches and self._is_full() and self.index.get(key):
            self.index.give_up_tails()
            self.lacking = True
        self.index.set(key, showing)
