"""Building a segment: the immutable index of all that a collection shows at one time."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from autocomplete.core.entries import Entry, FeedRow
from autocomplete.core.hooks import hooks
from autocomplete.core.index import arrays, keyed_texts, segment_entries
from autocomplete.core.index.arrays import Array
from autocomplete.core.rules import Rules, index_entries_of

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

    built, by_id = _build_scope(entries(), rules, None)
    built["without_results"] = np.sort(np.array(without_results, np.uint64))
    ids = by_id.argsort() if positions else by_id
    ids_by_tag = {tag: ids[own] for tag, own in positions.items()}
    built["tagged"] = np.concatenate([np.empty(0, np.uint32), *ids_by_tag.values()]).astype(
        np.uint32
    )
    ends = accumulate(map(len, ids_by_tag.values()), initial=0)
    bounds = dict(zip(ids_by_tag, pairwise(ends), strict=True))
    while by_tag:
        tag, tag_entries = by_tag.popitem()
        built[TAG + tag] = arrays.of_bytes(build_tag(tag_entries, rules, ids_by_tag[tag]))
    settings = json.dumps(rules.settings.stored_values())
    facts = {"settings": settings, "epoch": ranking.epoch, "timed": timed, "tagged": bounds}
    return arrays.pack({**(header or {}), **facts}, built)


def build_tag(entries: list[Entry], rules: Rules, collection_ids: Array) -> bytes:
    """Return the bytes of one tag's index. `collection_ids` has each entry's id without the tag."""
    return arrays.pack({}, _build_scope(entries, rules, collection_ids)[0])


def _build_scope(
    entries: Iterable[Entry], rules: Rules, collection_ids: Array | None
) -> tuple[dict[str, Array], Array]:
    """Return a scope's arrays, and for each of its ids the position of that entry."""
    if not rules.settings.matchers:  # Then no list of the entries is needed, which saves memory.
        return segment_entries.build("sentences", entries)
    kept = list(entries)
    built, by_id = segment_entries.build("sentences", kept)
    for searcher in hooks().searcher:
        built |= searcher.build(kept, by_id, rules, collection_ids)
    if rules.is_catalogue and collection_ids is None:
        built |= keyed_texts.build([kept[at] for at in by_id.tolist()])
    return built, by_id
