"""A source's *share* of a sentence, which is what the source's latest rows say about it.

A share is the source's receipt, and is also what the next replacement is compared with.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from autocomplete.core.change import Change
from autocomplete.core.counts import Contribution, Tally
from autocomplete.db.transaction import Transaction, select_rows, to_json
from autocomplete.features.contributions import tables
from autocomplete.features.contributions.imported_rows import ImportedRow

_SOURCE = "source "


class Share(NamedTuple):
    """A source's counts for one sentence by spelling and by tag, with its data and results."""

    spellings: dict[str, int]
    tags: dict[str, int]
    data: str = ""
    results: int | None = None


class ShareRow(NamedTuple):
    """A share as it is stored. `share_of` makes the text in the field `share`."""

    source: str
    key: str
    share: str

    def parsed(self) -> Share:
        """Return the share. A bare number is the count of a sentence that is spelt as its key."""
        if self.share.isdecimal():
            return Share({self.key: int(self.share)}, {})
        return Share(*json.loads(self.share))

    def contribution(self) -> Contribution:
        """Return what the share adds to its sentence."""
        spellings, tags, data, results = self.parsed()
        return Contribution(
            seeded=sum(spellings.values()),
            tags={tag: Tally(seeded=count) for tag, count in tags.items()},
            key=self.key,
            text=max(spellings, key=spellings.__getitem__),
            spellings=spellings,
            data=data,
            results=results,
            origin=_SOURCE + self.source,
        )


class SourceRow(NamedTuple):
    """A source's name, its number of shares, and when it was last replaced."""

    source: str
    sentences: int
    replaced_at: int


SOURCES = select_rows(tables.sources, SourceRow).order_by(tables.sources.c.source)


def share_of(key: str, rows: Sequence[ImportedRow]) -> str:
    """Return the stored form of the rows' share. Equal shares give equal texts.

    For most sentences that is only the count.
    """
    if len(rows) == 1 and not rows[0].extras and rows[0].text == key:
        return str(rows[0].seeded + rows[0].learned)
    spellings: Counter[str] = Counter()
    tags: Counter[str] = Counter()
    data, results = "", None
    for row in rows:
        spellings[row.text] += row.seeded + row.learned
        tags += Counter(row.tag_counts())
        if row.extras:
            data = row.extras.data or data
            results = results if row.extras.results is None else row.extras.results
    return to_json(
        Share(dict(sorted(spellings.items())), dict(sorted(tags.items())), data, results)
    )


def of_sentences(tx: Transaction, name: str, keys: Collection[str]) -> list[ShareRow]:
    """Return every source's share of these sentences, in the order of the sources' names."""
    if not keys:
        return []
    wanted = [(row.source, key) for row in tx.rows(SOURCES, SourceRow, name=name) for key in keys]
    return sorted(tx.lookup(tables.source_shares, ShareRow, name, wanted))


def by_sentence(change: Change, keys: Collection[str]) -> dict[str, list[ShareRow]]:
    """Return those shares by the sentence's key. A sentence without any gives an empty list."""
    grouped: dict[str, list[ShareRow]] = defaultdict(list)
    for row in of_sentences(change.tx, change.collection, keys):
        grouped[row.key].append(row)
    return grouped


def release(tx: Transaction, name: str, keys: Collection[str]) -> None:
    """Remove the shares of sentences that are gone, so that a replacement adds them anew."""
    if rows := of_sentences(tx, name, keys):
        tx.remove(tables.source_shares, name, [(row.source, row.key) for row in rows])
        gone = Counter(row.source for row in rows)
        sources = tx.rows(SOURCES, SourceRow, name=name)
        sizes = [each._replace(sentences=each.sentences - gone[each.source]) for each in sources]
        tx.upsert(tables.sources, name, sizes)


def remove_tag(change: Change, keys: Collection[str], tag: str) -> None:
    """Remove a dropped tag from the shares, so that a replacement which has it adds it anew."""
    changed = []
    for row in of_sentences(change.tx, change.collection, keys):
        if (share := row.parsed()).tags.pop(tag, None) is not None:
            changed.append(row._replace(share=to_json(share)))
    change.tx.upsert(tables.source_shares, change.collection, changed)
