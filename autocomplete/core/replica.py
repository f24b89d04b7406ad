"""One collection in this process: its index, and its position in the feed."""

import threading
from collections.abc import Callable, Collection, Iterable
from itertools import islice
from typing import NamedTuple

from autocomplete.clock import Clock
from autocomplete.core import collection_rows, feed, scans
from autocomplete.core.change import Change
from autocomplete.core.collection_rows import CollectionRow, FeedPosition
from autocomplete.core.entries import FeedRow
from autocomplete.core.feed import ChangeRow
from autocomplete.core.index import segment_header
from autocomplete.core.index.arrays import Arrays
from autocomplete.core.index.collection_index import NO_TAGS, CollectionIndex, TagOptions
from autocomplete.core.index.segment_header import FileStamp, SegmentHeader
from autocomplete.core.limits import ReplicaLimits
from autocomplete.core.rules import ANYTHING, NOTHING, IndexEntries, Rules, Screen, index_entries_of
from autocomplete.db.transaction import CHUNK, Transaction
from autocomplete.results import Suggestion


class Segment(NamedTuple):
    """An immutable index of a collection, with what a replica needs to start from it."""

    arrays: Arrays
    header: SegmentHeader
    collection_row: CollectionRow
    """A state of the collection whose rules are the segment's."""
    rules: Rules
    stamp: FileStamp | None
    """The state of its cache file, or None if the segment is only in this process's memory."""


_ROWS_PER_LOCK = 250
"""How many rows are applied while the lock is held once. It bounds how long a commit waits."""


class Replica:
    """A collection's visible sentences in memory. Hidden sentences are not in its index at all.

    Rows reach it in two ways: from the feed, and, ahead of the feed, from this process's own
    changes. Both carry absolute counts and their change number, and the newest wins. Whatever
    changes the index holds the registry's lock. Look-ups take it only to start or end a pin.
    """

    def __init__(
        self, segment: Segment, lock: threading.Lock, limits: ReplicaLimits, clock: Clock
    ) -> None:
        self.name = segment.header.collection
        self.header = segment.header
        self.stamp = segment.stamp
        self.rules = segment.rules
        self.index = CollectionIndex(segment.rules.matching, segment.arrays)
        self._plain_rules = self._if_plain(self.rules)
        self.position = segment.header.position
        self.recently_used = True
        self.needs_reload = False
        """True if the feed cannot bring it up to date. It answers only until it is replaced."""
        self.has_deferred_rows = False
        """True if it has left additions to the next segment. It still hides all that it should."""
        self._lock = lock
        self._limits = limits
        self._rules_version = segment.collection_row.rules_version
        self._rules_changed = False
        self._adopting_rules = False
        # For each row that was applied ahead of the feed position, its change number.
        self._applied_ahead: dict[str, int] = {}
        # For each own change beyond the feed position, the position of the change before it.
        self._own_changes: dict[FeedPosition, FeedPosition] = {}
        self._committed_rows = 0  # How many rows commits have written since the segment.
        self._overlay_due_since: float | None = None
        self._clock = clock
        self._timed_pins = {row.key: (at, row) for at, row in self.index.timed_rows()}
        self._next_pin_time = 0.0 if self._timed_pins else None  # No pin changes before this.

    def _if_plain(self, rules: Rules) -> Rules | None:
        """Prepare for the rules, and return them if they ask only for the best prefix matches."""
        needs_searcher = self.index.searcher.prepare(rules)
        return rules if rules.settings.allows_plain_lookup and not needs_searcher else None

    def suggest(
        self,
        typed: str,
        limit: int,
        narrowed: Collection[str] | None,
        options: TagOptions = NO_TAGS,
    ) -> list[Suggestion]:
        """Return the best suggestions for the typed text, without querying the database.

        `narrowed` limits the kinds of match to some of those that the collection has switched on.
        """
        self.recently_used = True
        if self._next_pin_time is not None:
            self.update_timed_pins()
        if self.rules is self._plain_rules and narrowed is None and options is NO_TAGS:
            return self.index.starting_with(typed, limit)
        settings = self.rules.settings
        kinds: Collection[str] = settings.matches if settings.enabled else ()
        if narrowed is not None:
            kinds = [kind for kind in kinds if kind in narrowed]
        found = self.index.searcher.suggest(typed, limit, kinds, self.rules, options)
        if not settings.show_counts:
            for suggestion in found:
                suggestion.count = None
        return found

    def update_timed_pins(self) -> None:
        """Start and end the pins whose time has come. That needs no database."""
        if self._next_pin_time is not None and (now := self._clock()) >= self._next_pin_time:
            with self._lock:
                for at, row in list(self._timed_pins.values()):
                    if at <= now:
                        self._set(row, self._index_entries(row, self.rules))
                self._next_pin_time = min((at for at, _ in self._timed_pins.values()), default=None)

    @property
    def is_complete(self) -> bool:
        """True if it answers as the database did at its feed position, in every kind of match."""
        return not (self.needs_reload or self.has_deferred_rows) and self.index.serves(
            self.rules.settings
        )

    @property
    def is_ahead_of_its_file(self) -> bool:
        """True if it has a cache file, and has applied changes that the file does not hold."""
        return self.stamp is not None and self.position != self.header.position

    def needs_segment(self, now: float) -> bool:
        """Return True if a new segment should be built now.

        That is so if this replica is incomplete, the rules have changed, its cache file is old and
        behind, the half-life has made its ranks drift, or its overlay has grown large.
        """
        if self.needs_reload or self.has_deferred_rows or self._rules_changed:
            return True
        if self.is_ahead_of_its_file and self.header.is_older_than(
            self._limits.rewrite_seconds, now
        ):
            return True
        ranking, size = self.index.ranking, self.index.segment_size
        if abs(now - ranking.epoch) > self._limits.epoch_seconds(ranking.half_life, size):
            return True
        return self._is_overlay_due(now)

    def _is_overlay_due(self, now: float) -> bool:
        """Return True if the overlay's size calls for a new segment now.

        Commits never stop on a busy site, so a rebuild that only they call for is put off for
        `rebuild_delay`. Other changes, and commits beyond their allowance, get one at once.
        """
        size = self.index.segment_size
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
        allowance = self._limits.commit_allowance(self.index.segment_size)
        return self.index.changes - min(self._committed_rows, allowance)

    def is_behind(self, newest_id: int) -> bool:
        """Return True if reading the feed would advance it, or confirm its own changes."""
        return not self.needs_reload and (newest_id != self.position.id or bool(self._own_changes))

    def own_positions(self) -> list[FeedPosition]:
        """Return the positions of the own changes that lie beyond the feed position.

        Call this before opening the snapshot for `catch_up`. That snapshot must then hold them all,
        unless the database was restored.
        """
        return list(self._own_changes)

    def apply_own(self, change: Change) -> bool:
        """Show a durable change of this process.

        Return False if that takes the feed or a segment.
        """
        if change.change_row.size > CHUNK and not change.commits:
            return False  # The feed applies it in parts, so commits get the lock in between.
        with self._lock:
            # The change that brought new rules is shown only once they have been adopted.
            if change.rules_version != self._rules_version or (
                self._adopting_rules and not change.commits
            ):
                return False
            if self.needs_reload:
                self._applied_ahead.clear()  # Those change numbers may predate a restore.
            elif change.position.number <= self.position.number:
                return not self._is_bulk(change.change_row) or not self.has_deferred_rows
            else:
                self._own_changes[change.position] = change.previous
            if change.commits:
                self._committed_rows += change.change_row.size
            may_defer = self._is_bulk(change.change_row) and self._is_full()
            self._apply(change.feed_rows(), lambda row: may_defer)
        return not may_defer

    def catch_up(
        self, tx: Transaction, collection_row: CollectionRow, own: list[FeedPosition]
    ) -> None:
        """Apply the rules and the rows that the snapshot holds beyond the feed position.

        If the feed no longer reaches back to that position, or lacks one of the `own` changes, it
        sets `needs_reload` instead of applying rows.
        """
        changes = feed.changes_after(tx, self.name, self.position, own)
        # If an outage or a fork interrupted the last adoption, some rows follow the old rules.
        was_interrupted = self._adopting_rules
        if collection_row.rules_version != self._rules_version:
            self._adopt_rules(
                tx, collection_rows.rules_of(tx, collection_row), collection_row.rules_version
            )
        if changes is None or was_interrupted:
            self.needs_reload, self._adopting_rules = True, False
            return
        with self._lock:
            self._committed_rows += sum(
                record.size
                for record in changes
                if record.commits and record.position not in self._own_changes
            )
        urgent = {record.change_number for record in changes if not self._is_bulk(record)}

        def may_defer(row: FeedRow) -> bool:
            return self._is_overflowing() if row.change_number in urgent else self._is_full()

        self._apply_pages(feed.rows_after(tx, self.name, self.position.number), may_defer)
        with self._lock:
            self._move_to(collection_row.position)

    def advance_over_own_changes(self) -> None:
        """Move the feed position over the own changes that directly follow it, without a query."""
        with self._lock:
            reached = self.position
            for position, previous in sorted(self._own_changes.items()):
                if previous == reached:
                    reached = position
            self._move_to(reached)

    def _move_to(self, position: FeedPosition) -> None:
        """Set the feed position, and forget what was noted about own changes up to it."""
        self.position = position
        self._own_changes = {
            own: previous
            for own, previous in self._own_changes.items()
            if own.number > position.number
        }
        self._applied_ahead = {
            key: number for key, number in self._applied_ahead.items() if number > position.number
        }

    def _is_bulk(self, record: ChangeRow) -> bool:
        return not record.commits and record.size >= self._limits.bulk_rows

    def _is_full(self) -> bool:
        """Return True if the overlay is so large that bulk changes wait for the next segment."""
        limit = self._limits.overlay_full(self.index.segment_size)
        return self._changes_beyond_allowance() >= limit

    def _is_overflowing(self) -> bool:
        """Return True if the overlay is so large that all additions from the feed wait."""
        limit = self._limits.overlay_overflowing(self.index.segment_size)
        return self._changes_beyond_allowance() >= limit

    def _adopt_rules(self, tx: Transaction, new: Rules, rules_version: int) -> None:
        """Switch to new rules without waiting for a segment.

        What can be found in memory is hidden first. The other sentences that a screen or a
        threshold affects are read from the database.
        """
        old, name = self.rules, self.name
        plain_rules = self._if_plain(new)
        with self._lock:
            self.rules, self._rules_version, self._adopting_rules = new, rules_version, True
            self._plain_rules = plain_rules
            self._rules_changed = segment_header.digest(new) != self.header.rules
        screens = list(zip(new.screens, old.screens, strict=True))
        for screen, earlier in screens:
            substrings = screen.newly_hidden(earlier)
            # Searching for substrings takes a moment, but checking every sentence takes seconds.
            self._hide_screened(screen, substrings - {ANYTHING})
            self._hide_screened(screen, substrings & {ANYTHING})

        def differs(row: FeedRow) -> bool:
            now = self._clock()
            return self._index_entries(row, old, now) != self._index_entries(row, new, now)

        for screen, earlier in screens:
            self._reapply(screen.to_judge_again(tx, name, earlier), differs)
        if old.thresholds != new.thresholds:
            self._reapply(
                scans.below_either_threshold(tx, name, old.settings, new.settings), differs
            )
            self._reapply(scans.with_tags_or_pin(tx, name), differs)
        self._adopting_rules = False

    def _reapply(
        self, pages: Iterable[list[FeedRow]], is_affected: Callable[[FeedRow], bool]
    ) -> None:
        """Apply those of the rows again that the new rules affect."""
        affected = (list(filter(is_affected, rows)) for rows in pages)
        self._apply_pages(affected, lambda row: self._is_full(), force=True)

    def _hide_screened(self, screen: Screen, substrings: Collection[str]) -> None:
        """Hide the sentences that hold one of the substrings and that the screen hides."""
        if not substrings:
            return
        suspects = self.index.entries_containing(substrings)
        hidden = (entry.key for entry in suspects if screen.hides(entry.text, True))
        while keys := list(islice(hidden, _ROWS_PER_LOCK)):
            with self._lock:
                for key in keys:
                    self._hide(key, NOTHING)

    def _apply_pages(
        self,
        pages: Iterable[list[FeedRow]],
        may_defer: Callable[[FeedRow], bool],
        *,
        force: bool = False,
    ) -> None:
        """Apply the rows a few at a time, and release the lock in between."""
        for rows in pages:
            for start in range(0, len(rows), _ROWS_PER_LOCK):
                with self._lock:
                    self._apply(rows[start : start + _ROWS_PER_LOCK], may_defer, force=force)

    def _apply(
        self, rows: list[FeedRow], may_defer: Callable[[FeedRow], bool], *, force: bool = False
    ) -> None:
        """Put the rows into the index.

        The caller holds the lock. A row is skipped if a newer version of it has been applied, or
        the same version unless `force` is set. A visible row for which `may_defer` is true is left
        to the next segment. A removal never is.
        """
        for row in rows:
            applied = self._applied_ahead.get(row.key, 0)
            if row.change_number < applied or (row.change_number == applied and not force):
                continue
            index_entries = self._index_entries(row, self.rules)
            if index_entries.entry and may_defer(row):
                self.has_deferred_rows = True
                continue
            if row.change_number > self.position.number:
                self._applied_ahead[row.key] = row.change_number
            self._set(row, index_entries)

    def _index_entries(self, row: FeedRow, rules: Rules, now: float | None = None) -> IndexEntries:
        """Return what the index should hold of the row under these rules."""
        return index_entries_of(row, rules, self.index.ranking, now or self._clock())

    def _set(self, row: FeedRow, index_entries: IndexEntries) -> None:
        """Show or hide the row's sentence, and note when its pin next starts or ends."""
        if index_entries.changes_at is not None:
            self._timed_pins[row.key] = index_entries.changes_at, row
            self._next_pin_time = 0
        elif self._timed_pins:
            self._timed_pins.pop(row.key, None)
        if index_entries.entry:
            self.index.set(row.key, index_entries)
        else:
            self._hide(row.key, index_entries)

    def _hide(self, key: str, index_entries: IndexEntries) -> None:
        """Remove a sentence from the index.

        If that takes memory and the overlay is full, the searcher does less until the next segment.
        """
        searcher = self.index.searcher
        if searcher.hiding_takes_memory and self._is_full() and self.index.get(key):
            searcher.save_memory()
            self.has_deferred_rows = True
        self.index.set(key, index_entries)
