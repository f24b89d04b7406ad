"""One collection in memory: its index, and the rules that decide what the index holds."""

import threading
from collections.abc import Collection, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice

from autocomplete.index.search import PINNED, Index, Item
from autocomplete.results import Suggestion
from autocomplete.rules.blocks import Blocklist, telltale
from autocomplete.rules.settings import CollectionSettings
from autocomplete.store import catalog, feed, heads
from autocomplete.store.change import Change
from autocomplete.store.feed import Mark
from autocomplete.store.records import FeedRow, below_threshold
from autocomplete.store.transaction import Transaction
from autocomplete.text import MAX_COUNT

_ROWS_PER_TURN = 250  # A commit waits for the lock no longer than this many rows take.


def _read_ahead(pages: Iterator[list[FeedRow]]) -> Generator[list[FeedRow]]:
    """The database prepares the next page, on another core, while we fold this one."""
    rows = next(pages, None)
    with ThreadPoolExecutor(1, "autocomplete-reader") as reader:
        while rows and len(rows) == feed.PAGE:
            following = reader.submit(next, pages, None)
            yield rows
            rows = following.result()
    yield rows or []


class Cache:
    """Sentences below a threshold are not in memory at all; blocked ones wait beside the index.

    Rows reach it in two ways: from the feed, and, ahead of the feed, from this process's own
    writes. Both carry absolute counts and their revision, and the newest wins.
    """

    def __init__(self, tx: Transaction, name: str, lock: threading.Lock) -> None:
        head = heads.one(tx, name)
        self.name = name
        self.matching = head.text_rules
        self.settings = head.parsed_settings
        self.policy: int = head.policy
        self.cursor = head.mark
        self.lost = False
        """The feed cannot bring it up to date; it answers only until it is rebuilt."""
        self._lock = lock
        self._adopting = False
        self._blocklist = Blocklist(head.text_rules, catalog.blocks(tx, name))
        self._blocked: dict[str, Item] = {}
        self._ahead: dict[str, int] = {}  # The revisions of rows applied beyond the cursor.
        self._own: list[Mark] = []  # The marks of own writes beyond the cursor.
        self._built_for = head.parsed_settings.matches
        with closing(_read_ahead(feed.scan(tx, name, FeedRow))) as pages:
            items = (item for rows in pages for item in self._items(rows) if item[2])
            self.index = Index(head.text_rules, items)

    def finish(self) -> "Cache":
        """The part of building that needs no database."""
        self.index.add_kinds(self._built_for)
        return self

    @property
    def needs_rebuild(self) -> bool:
        return self.lost or self._built_for != self.settings.matches

    def suggest(self, typed: str, limit: int, narrowed: Collection[str] | None) -> list[Suggestion]:
        settings = self.settings
        kinds: Collection[str] = settings.matches if settings.enabled else ()
        if narrowed is not None:
            kinds = [kind for kind in kinds if kind in narrowed]
        by_prefix = "prefix" in kinds
        found = self.index.starting_with(typed, limit) if by_prefix else []
        if len(found) < limit and (len(kinds) > 1 or not by_prefix):
            self.index.fill(found, typed, limit, kinds, self._blocklist.find)
        if not settings.show_counts:
            for suggestion in found:
                suggestion.count = None
        return found

    def is_behind(self, newest_batch: int) -> bool:
        return not self.lost and (newest_batch != self.cursor.id or bool(self._own))

    def own_marks(self) -> list[Mark]:
        """Call before opening the snapshot for `catch_up`, so that the snapshot must hold them."""
        return list(self._own)

    def apply_own(self, change: Change) -> bool:
        """Show a durable write of this process. False if only the feed can: the rules changed."""
        number = change.mark.number
        with self._lock:
            if change.policy != self.policy:
                return False
            if self.lost:
                self._ahead.clear()  # Its revisions belong to another history.
            elif number <= self.cursor.number:
                return True
            else:
                self._own.append(change.mark)
            self._apply([FeedRow(*row[:6], row.revision) for row in change.rows])
        return True

    def catch_up(self, tx: Transaction, own: list[Mark]) -> None:
        """Apply all that the snapshot holds beyond the cursor."""
        head = heads.one(tx, self.name)
        settings = head.parsed_settings
        pages = feed.changes(tx, self.name, self.cursor, own)
        cut_short = self._adopting  # By an outage or a fork: some rows follow the old rules.
        if head.policy != self.policy and head.text_rules is self.matching:
            self._adopting = True
            self._adopt_rules(tx, head, settings)
            self._adopting = False
        if pages is None or cut_short:
            self.lost = True
            return
        self._apply_pages(pages)
        with self._lock:
            self.cursor = head.mark
            newest = head.mark.number
            self._own = [mark for mark in self._own if mark.number > newest]
            self._ahead = {key: at for key, at in self._ahead.items() if at > newest}

    def _adopt_rules(self, tx: Transaction, head: heads.Head, new: CollectionSettings) -> None:
        old = self.settings
        before, blocks = self._blocklist.blocks, frozenset(catalog.blocks(tx, self.name))
        blocklist = self._blocklist if blocks == before else Blocklist(self.matching, blocks)
        with self._lock:
            self.settings, self._blocklist, self.policy = new, blocklist, head.policy
        if (old.min_count, old.min_visitors) != (new.min_count, new.min_visitors):
            either = below_threshold(old) | below_threshold(new)
            self._apply_pages(feed.scan(tx, self.name, FeedRow, either), again=True)
        if added := blocks - before:
            suspects = self.index.items_holding({telltale(b, self.matching) for b in added})
            self._recheck(key for key, text, _ in suspects if blocklist.find(text))
        if before - blocks:
            self._recheck(list(self._blocked))

    def _recheck(self, keys: Iterable[str]) -> None:
        remaining = iter(keys)
        while some := list(islice(remaining, _ROWS_PER_TURN)):
            with self._lock:
                items = filter(None, (self._blocked.get(k) or self.index.get(k) for k in some))
                self.index.update([self._unless_blocked(item) for item in items])

    def _apply_pages(self, pages: Iterable[list[FeedRow]], *, again: bool = False) -> None:
        for rows in pages:
            for start in range(0, len(rows), _ROWS_PER_TURN):
                with self._lock:
                    self._apply(rows[start : start + _ROWS_PER_TURN], again=again)

    def _apply(self, rows: list[FeedRow], *, again: bool = False) -> None:
        """Skip rows older than those applied, and the very same ones unless `again`."""
        ahead, cursor = self._ahead, self.cursor.number
        rows = [row for row in rows if row[-1] + again > ahead.get(row[0], 0)]
        ahead.update((row[0], row[-1]) for row in rows if row[-1] > cursor)
        self.index.update(self._items(rows))

    def _items(self, rows: list[FeedRow]) -> Iterator[Item]:
        """Each row starts with key, text, seeded, learned, visitors and pinned."""
        unmet = self.settings.unmet_threshold
        screening = bool(self._blocklist.blocks or self._blocked)
        for row in rows:
            key, text, seeded, learned, visitors, pinned = row[:6]
            weight = seeded + learned
            if weight > MAX_COUNT:
                weight = MAX_COUNT
            if pinned:
                weight += PINNED
            elif not seeded and unmet(seeded, learned, visitors, pinned):
                weight = 0
            item = key, text or key, weight
            yield self._unless_blocked(item) if screening else item

    def _unless_blocked(self, item: Item) -> Item:
        key, text, weight = item
        if weight and self._blocklist.find(text):
            self._blocked[key] = item
            return key, text, 0
        self._blocked.pop(key, None)
        return item
