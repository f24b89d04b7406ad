"""Building a segment: the immutable index of all that a collection shows at one time."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from autocomplete.core.entries import Entry, FeedRow
from autocomplete.core.index import arrays, keyed_texts
from autocomplete.core.index.arrays import Array
from autocomplete.core.rules import Rules, index_entries_of
from autocomplete.features.matching import scope_index, tag_filters
from autocomplete.features.matching.analysis import analyser
from autocomplete.features.matching.dictionary import SegmentDictionary

TAG = "tag:"
"""The start of the name of an array that holds one tag's index, packed like a small segment."""


def build(rows: Iterable[FeedRow], rules: Rules, header: Mapping[str, Any] | None = None) -> bytes:
    """Return the bytes of a segment of these rows, as they rank at the epoch of the rules.

    The segment's header holds `header`, the settings, that epoch, the places of the tags' ids, and
    the rows whose pin is yet to start or end.
    """
    timed, without_results = [], []
    by_tag: dict[str, list[Entry]] = {}
    positions: dict[str, list[int]] = {}  # Where each tag's sentences come among all entries.
    ranking = rules.ranking

    def entries() -> Iterator[Entry]:
        position = 0
        for row in rows:
            entry, tagged, is_without_results, changes_at = index_entries_of(
                row, rules, ranking, ranking.epoch
            )
            if entry:
                for tag in entry.tags.split(",") if entry.tags else ():
                    positions.setdefault(tag, []).append(position)
                position += 1
                yield entry
            if tagged:
                for tag, tag_entry in tagged.items():
                    by_tag.setdefault(tag, []).append(tag_entry)
            if is_without_results:
                without_results.append(keyed_texts.hashed(row.key))  # No hidden text is written.
            if changes_at is not None:
                timed.append((changes_at, row))

    built, ranked, by_id = scope_index.build(entries(), rules)
    if "words" in rules.settings.matchers:
        built |= SegmentDictionary.build(ranked, analyser(rules.matching, rules.languages))
    if rules.is_catalogue:
        built |= keyed_texts.build(ranked)
    del ranked  # Packing copies all the arrays, and is the peak of memory.
    built["without_results"] = np.sort(np.array(without_results, np.uint64))
    ids = by_id.argsort() if positions else by_id
    ids_by_tag = {tag: ids[own] for tag, own in positions.items()}
    tagged_ids, bounds = tag_filters.build(ids_by_tag)
    built |= tagged_ids
    while by_tag:
        tag, tag_entries = by_tag.popitem()
        built[TAG + tag] = arrays.of_bytes(build_tag(tag_entries, rules, ids_by_tag[tag]))
    settings = json.dumps(rules.settings.stored_values())
    facts = {"settings": settings, "epoch": ranking.epoch, "timed": timed, "tagged": bounds}
    return arrays.pack({**(header or {}), **facts}, built)


def build_tag(entries: list[Entry], rules: Rules, collection_ids: Array) -> bytes:
    """Return the bytes of one tag's index. `collection_ids` has each entry's id without the tag."""
    built, _, by_id = scope_index.build(entries, rules)
    if "words" in rules.settings.matchers:
        built |= scope_index.members(collection_ids[by_id])
    return arrays.pack({}, built)
