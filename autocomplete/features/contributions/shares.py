"""A source's *share* of a sentence, which is what the source's latest rows say about it.

It is stored as one text, so that a replacement finds what has changed by comparing texts. The
source may hold less than its share, as after `set_count`, and its receipt says how much.
"""

import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from autocomplete.core.counts import Contribution, Tally
from autocomplete.db.transaction import to_json
from autocomplete.features.contributions.imported_rows import ImportedRow


class _Share(NamedTuple):
    """A source's counts for one sentence by spelling and by tag, with its data and results."""

    spellings: dict[str, int]
    tags: dict[str, int]
    data: str = ""
    results: int | None = None


def _parsed(key: str, share: str) -> _Share:
    """Return the share. A bare number is the count of a sentence that is spelt as its key."""
    return _Share({key: int(share)}, {}) if share.isdecimal() else _Share(*json.loads(share))


def contribution_of(key: str, share: str, origin: str) -> Contribution:
    """Return what the share adds to its sentence."""
    spellings, tags, data, results = _parsed(key, share)
    return Contribution(
        seeded=sum(spellings.values()),
        tags={tag: Tally(seeded=count) for tag, count in tags.items()},
        key=key,
        text=max(spellings, key=spellings.__getitem__),
        spellings=spellings,
        data=data,
        results=results,
        origin=origin,
    )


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
        _Share(dict(sorted(spellings.items())), dict(sorted(tags.items())), data, results)
    )


def without_tag(key: str, share: str, tag: str) -> str:
    """Return the share without a dropped tag, so that a replacement which has it adds it anew."""
    parsed = _parsed(key, share)
    return share if parsed.tags.pop(tag, None) is None else to_json(parsed)
