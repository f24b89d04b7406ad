"""Building a segment: the immutable index of all that a collection shows at one time."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import xxhash

from autocomplete.index import arrays
from autocomplete.matching.analysis import analyser
from autocomplete.matching.dictionary import SegmentDictionary
from autocomplete.model.index_entries import index_entries_of
from autocomplete.model.sentences import Entry, FeedRow
from autocomplete.model.visibility import Rules
from autocomplete.search import scope_index

TAG = "tag:"
"""The start of the name of an array that holds one tag's index, packed like a small segment."""


def hashed(key: str) -> int:
    """Return the hash under which a segment remembers a key without storing its text."""
    return xxhash.xxh3_64_intdigest(key.encode())


def build(rows: Iterable[FeedRow], rules: Rules, header: Mapping[str, Any] | None = None) -> bytes:
    """Return the bytes of a segment of these rows, as they rank at the epoch of the rules.

    The segment's header holds `header`, the settings, that epoch, and the rows whose pin is yet to
    start or end.
    """
    timed, without_results = [], []
    by_tag: dict[str, list[Entry]] = {}
    ranking = rules.ranking

    def entries() -> Iterator[Entry]:
        for row in rows:
            entry, tagged, is_without_results, changes_at = index_entries_of(
                row, rules, ranking, ranking.epoch
            )
            if entry:
                yield entry
            if tagged:
                for tag, tag_entry in tagged.items():
                    by_tag.setdefault(tag, []).append(tag_entry)
            if is_without_results:
                without_results.append(hashed(row.key))  # A hidden text is never written.
            if changes_at is not None:
                timed.append((changes_at, row))

    built, ranked = scope_index.build(entries(), rules)
    if "words" in rules.settings.matchers:
        built |= SegmentDictionary.build(ranked, analyser(rules.matching, rules.languages))
    collection_ids = {entry.key: id_ for id_, entry in enumerate(ranked) if entry.tags}
    del ranked  # Packing copies all the arrays, and is the peak of memory.
    built["without_results"] = np.sort(np.array(without_results, np.uint64))
    while by_tag:
        tag, tag_entries = by_tag.popitem()
        built[TAG + tag] = arrays.of_bytes(build_tag(tag_entries, rules, collection_ids))
    settings = rules.settings.model_dump_json(exclude_defaults=True)
    facts = {"settings": settings, "epoch": ranking.epoch, "timed": timed}
    return arrays.pack({**(header or {}), **facts}, built)


def build_tag(entries: list[Entry], rules: Rules, collection_ids: Mapping[str, int]) -> bytes:
    """Return the bytes of one tag's index. `collection_ids` has each key's id without the tag."""
    built, ranked = scope_index.build(entries, rules)
    if "words" in rules.settings.matchers:
        built |= scope_index.members(ranked, collection_ids)
    return arrays.pack({}, built)
