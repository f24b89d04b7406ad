"""What the service must answer, worked out by brute force and without its code.

It knows enough folding for Latin letters with accents.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tests.support.language_model import fold
from tests.support.matching import Matcher


@dataclass
class Tally:
    """The counts of a sentence, either overall or under one tag."""

    seeded: int = 0
    learned: int = 0
    approved: bool = False
    visitors: Counter[str] = field(default_factory=Counter)
    earlier_visitors: int = 0
    """The number of visitors whose records are gone. Later ones may be the same people."""

    @property
    def people(self) -> int:
        return max(len(self.visitors), self.earlier_visitors)

    @property
    def count(self) -> int:
        return self.seeded + self.learned


@dataclass
class Entry(Tally):
    """All that the oracle knows of one sentence."""

    pinned: bool = False
    in_season: bool = True
    tags: defaultdict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    data: dict[str, Any] | None = None
    reports: list[tuple[str | None, int | None]] = field(default_factory=list)
    """Each report of results, oldest first, with its visitor if they are on record."""
    picks: Counter[str | None] = field(default_factory=Counter)

    @property
    def results(self) -> int | None:
        return self.reports[-1][1] if self.reports else None


class Oracle:
    """Models a `folded` collection of clean, lower-case texts.

    A test makes the same calls on this and on the service, and compares their answers.
    """

    def __init__(self) -> None:
        self.entries: defaultdict[str, Entry] = defaultdict(Entry)
        self.blocks: set[tuple[str, bool]] = set()
        self.min_count = self.min_visitors = 1
        self.max_per_visitor: int | None = None

    def commit(
        self,
        text: str,
        count: int = 1,
        visitor: str | None = None,
        tags: Iterable[str] = (),
        results: int | None = None,
        picked: int | None = None,
    ) -> int:
        """Count a search as far as the visitor's cap allows, and return the sentence's count."""
        entry = self.entries[text]
        visitor = visitor if self.min_visitors > 1 or self.max_per_visitor else None
        if visitor and self.max_per_visitor:
            count = max(min(count, self.max_per_visitor - entry.visitors[visitor]), 0)
        for tally in [entry, *(entry.tags[tag] for tag in tags)] if count else ():
            tally.learned += count
            if visitor:
                tally.visitors[visitor] += count
        entry.picks[visitor] += count if picked else 0
        if results is not None:
            entry.reports.append((visitor, results))
        return entry.count

    def stored(self, text: str) -> Entry:
        """Return the sentence's entry, or a throwaway one if the sentence is not stored."""
        return self.entries[text] if text in self.counts() else Entry()

    def set_results(self, text: str, results: int | None) -> None:
        self.stored(text).reports.append((None, results))

    def approve(self, text: str, approved: bool = True) -> None:
        for tally in [self.stored(text), *self.stored(text).tags.values()]:
            tally.approved = approved

    def pin(self, text: str, pinned: bool = True, in_season: bool = True) -> None:
        self.entries[text].pinned, self.entries[text].in_season = pinned, in_season
        self._tidy(text)

    def delete(self, text: str) -> None:
        self.entries.pop(text, None)

    def set_count(self, text: str, count: int) -> bool:
        """Replace the counts with a seeded one, or return False if that is refused.

        The searches under the tags that wait stay as a learned part, without their records.
        """
        old = self.entries[text]
        waiting = {tag: own for tag, own in old.tags.items() if count and not self._passes(own)}
        if waiting and count == 1:
            return False
        learned = min(max(own.learned for own in waiting.values()), count - 1) if waiting else 0
        new = replace(old, seeded=count - learned, learned=learned, visitors=Counter())
        new.tags, new.picks, new.reports = defaultdict(Tally), Counter(), [(None, old.results)]
        for tag, tally in old.tags.items():
            if tag in waiting:
                new.tags[tag].learned = min(tally.learned, learned)
                new.tags[tag].earlier_visitors = min(tally.people, learned)
            elif count:
                new.tags[tag].seeded = max(new.seeded * tally.count // old.count, 1)
        self.entries[text] = new
        self._tidy(text)
        return True

    def forget(self, visitor: str) -> None:
        """Take back the visitor's counts, picks and reports of results."""
        for text, entry in list(self.entries.items()):
            for tally in [entry, *entry.tags.values()]:
                tally.learned -= tally.visitors.pop(visitor, 0)
            entry.picks.pop(visitor, 0)
            entry.reports = [report for report in entry.reports if report[0] != visitor]
            self._tidy(text)

    def _tidy(self, text: str) -> None:
        """Drop the sentence's empty tags, and the sentence too if it has no count or pin."""
        entry = self.entries[text]
        for tag in [tag for tag, tally in entry.tags.items() if not tally.count]:
            del entry.tags[tag]
        if not (entry.count or entry.pinned):
            self.delete(text)

    def counts(self) -> dict[str, int]:
        return {text: e.count for text, e in self.entries.items() if e.count or e.pinned}

    def blocked(self, text: str) -> bool:
        """Return True if an exact block equals the text, or it holds a blocked phrase."""
        return any(
            block == text if exact else f" {fold(block)} " in f" {fold(text)} "
            for block, exact in self.blocks
        )

    def _passes(self, tally: Tally) -> bool:
        """Return True if these counts are seeded, approved or above the thresholds."""
        common = tally.learned >= self.min_count and max(tally.people, 1) >= self.min_visitors
        return tally.seeded > 0 or common or (tally.approved and tally.learned > 0)

    def _pinned(self) -> set[str]:
        return {text for text, entry in self.entries.items() if entry.pinned and entry.in_season}

    def visible(self, tags: Sequence[str] = ()) -> list[tuple[str, int]]:
        """Return the texts that may be suggested with their counts, best first.

        With `tags`, a text has its highest count under any of them that passes the thresholds.
        """
        shown, pinned = [], self._pinned()
        for text, entry in self.entries.items():
            if (text in pinned or self._passes(entry)) and not self._is_unwanted(text):
                own = [t.count for tag, t in entry.tags.items() if tag in tags and self._passes(t)]
                shown += [(text, max(own))] if own else [] if tags else [(text, entry.count)]
        return sorted(shown, key=lambda e: (e[0] not in pinned, -e[1], fold(e[0]), e[0]))

    def _is_unwanted(self, text: str) -> bool:
        return self.blocked(text) or (text in self.entries and self.entries[text].results == 0)

    def suggest(
        self, typed: str, limit: int = 3, tags: Sequence[str] = ()
    ) -> list[tuple[str, int]]:
        """Return the expected prefix matches, each as a text with its count."""
        return [e for e in self.visible(tags) if fold(e[0]).startswith(fold(typed))][:limit]

    def suggest_all(
        self, typed: str, limit: int, kinds: list[str], ranking: str = "count", tag: str = ""
    ) -> list[tuple[str, str]]:
        """Return the expected matches of these kinds, each as a text with its kind of match."""
        matcher = Matcher(
            self.visible([tag] if tag else ()), self._pinned(), ranking, self.visible()
        )
        return list(matcher.suggest(typed, limit, kinds, self._is_unwanted))
