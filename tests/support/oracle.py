"""What the service must answer, worked out by brute force and without its code.

It knows enough folding for Latin letters with accents.
"""

import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, field


def fold(text: str) -> str:
    letters = unicodedata.normalize("NFD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def edits_to_prefix(typed: str, text: str) -> int:
    """The full optimal-string-alignment table, and the least of its last row."""
    rows = [list(range(len(text) + 1))]
    for i, a in enumerate(typed, 1):
        rows.append([i])
        for j, b in enumerate(text, 1):
            best = min(rows[i - 1][j] + 1, rows[i][j - 1] + 1, rows[i - 1][j - 1] + (a != b))
            if i > 1 and j > 1 and a == text[j - 2] and b == typed[i - 2]:
                best = min(best, rows[i - 2][j - 2] + 1)
            rows[i].append(best)
    return min(rows[-1])


@dataclass
class Entry:
    seeded: int = 0
    learned: int = 0
    pinned: bool = False
    visitors: Counter[str] = field(default_factory=Counter)

    @property
    def count(self) -> int:
        return self.seeded + self.learned


class Oracle:
    """A `folded` collection of clean, lower-case texts."""

    def __init__(self) -> None:
        self.entries: defaultdict[str, Entry] = defaultdict(Entry)
        self.blocks: set[tuple[str, bool]] = set()
        self.min_count = self.min_visitors = 1
        self.max_per_visitor: int | None = None

    def commit(self, text: str, count: int = 1, visitor: str | None = None) -> int:
        entry = self.entries[text]
        if visitor and (self.min_visitors > 1 or self.max_per_visitor):
            if self.max_per_visitor:
                count = max(min(count, self.max_per_visitor - entry.visitors[visitor]), 0)
            entry.visitors[visitor] += count
        entry.learned += count
        return entry.count

    def delete(self, text: str) -> None:
        self.entries.pop(text, None)

    def set_count(self, text: str, count: int) -> None:
        self.entries[text] = Entry(seeded=count, pinned=self.entries[text].pinned)

    def forget(self, visitor: str) -> None:
        for entry in self.entries.values():
            entry.learned -= entry.visitors.pop(visitor, 0)

    def counts(self) -> dict[str, int]:
        return {text: e.count for text, e in self.entries.items() if e.count or e.pinned}

    def blocked(self, text: str) -> bool:
        return any(
            block == text if exact else f" {fold(block)} " in f" {fold(text)} "
            for block, exact in self.blocks
        )

    def visible(self) -> list[tuple[str, int]]:
        """Best first."""

        def passes(e: Entry) -> bool:
            enough = e.learned >= self.min_count and max(len(e.visitors), 1) >= self.min_visitors
            return e.pinned or e.seeded > 0 or enough

        shown = [(t, e) for t, e in self.entries.items() if passes(e) and not self.blocked(t)]
        shown.sort(key=lambda each: (not each[1].pinned, -each[1].count, fold(each[0]), each[0]))
        return [(text, entry.count) for text, entry in shown]

    def suggest(self, typed: str, limit: int = 3) -> list[tuple[str, int]]:
        return [each for each in self.visible() if fold(each[0]).startswith(fold(typed))][:limit]

    def words(self, typed: str) -> list[tuple[str, int]]:
        return [each for each in self.visible() if typed and f" {fold(typed)}" in fold(each[0])]

    def typos(self, typed: str) -> list[tuple[str, int]]:
        allowed = 2 if len(typed) >= 8 else 1 if len(typed) >= 4 else 0
        scored = [(edits_to_prefix(fold(typed), fold(each[0])), each) for each in self.visible()]
        return [each for n in range(1, allowed + 1) for edits, each in scored if edits == n]

    def tails(self, typed: str) -> list[str]:
        endings: Counter[str] = Counter()
        for text, count in self.visible():
            words = text.split(" ")
            for start in range(1, len(words)):
                endings[" ".join(words[start:])] += count or 1
        whole = [(text, n + 2**53 * self.entries[text].pinned) for text, n in self.visible()]
        words, found = typed.split(" "), []
        for start in range(len(words) - (words[-1] == "")):
            end = fold(" ".join(words[start:]))
            known = [*endings.items(), *(whole if start else ())]
            for text, _ in sorted(known, key=lambda each: (-each[1], fold(each[0]), each[0])):
                if fold(text).startswith(end) and fold(text) != end:
                    found.append(" ".join(words[:-1] + text.split(" ")[len(words) - 1 - start :]))
        return [text for text in found if not self.blocked(text)]

    def suggest_all(self, typed: str, limit: int, kinds: list[str]) -> list[tuple[str, str]]:
        """Texts with their kind of match."""
        by_kind = {
            "prefix": lambda: [text for text, _ in self.suggest(typed, limit)],
            "word": lambda: [text for text, _ in self.words(typed)],
            "typo": lambda: [text for text, _ in self.typos(typed)],
            "tail": lambda: self.tails(typed),
        }
        vocabulary = {word for text, _ in self.visible() for word in fold(text).split(" ")}
        known = vocabulary.issuperset(fold(typed).split(" ")[:-1])
        found: dict[str, str] = {}
        for kind in ("prefix", "word", *(("tail", "typo") if known else ("typo", "tail"))):
            for text in by_kind[kind]() if kind in kinds else ():
                if kind != "tail" or fold(text) not in map(fold, found):
                    found.setdefault(text, kind)
        return list(found.items())[:limit]
