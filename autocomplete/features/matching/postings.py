"""Postings, and the set operations on them.

A *posting* says that a term stands at some position of some sentence. It is one integer: the
sentence's id, followed by eight bits for the position. So sorted postings are in the order of the
ids, which in a segment is the order of rank, and the next word's posting is simply one more.

Every array here is sorted. Those that meet must have the same type, or numpy would convert the
larger one on every search.
"""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from autocomplete.core.index.arrays import Array

POSITION_BITS = 8
_POSITION = 2**POSITION_BITS - 1
MAX_POSTINGS = 65_536
"""No step sorts or walks through more postings of one word or prefix than these, which are its
best. That bounds the time of a look-up, and takes effect from about a million sentences on.
"""


def best_in_order(unsorted: Array) -> Array:
    """Return the lowest `MAX_POSTINGS` of these postings, sorted."""
    if len(unsorted) > MAX_POSTINGS:
        unsorted = np.partition(unsorted, MAX_POSTINGS)[:MAX_POSTINGS]
    return np.sort(unsorted)


def union(arrays: Sequence[Array], empty: Array) -> Array:
    """Return all the values of the arrays in order, with any repeats, or else `empty`."""
    filled = [*filter(len, arrays)]
    if len(filled) <= 1:
        return filled[0] if filled else empty
    values = np.concatenate(filled)
    values.sort()
    return values


def intersection(one: Array, other: Array) -> Array:
    """Return the values that both arrays hold, in time that depends on the shorter one."""
    short, long = (one, other) if len(one) < len(other) else (other, one)
    return short[long.take(long.searchsorted(short), mode="clip") == short] if len(short) else short


def following(earlier: Array, later: Array) -> Array:
    """Return those of the later postings that directly follow one of the earlier ones."""
    if len(earlier) <= len(later):
        return intersection(earlier[:MAX_POSTINGS] + 1, later)
    return intersection(earlier, later[:MAX_POSTINGS] - 1) + 1


def before(postings: Array, cutoff: int) -> Array:
    """Return the postings of the sentences whose id is below the cut-off."""
    return postings[: bisect_left(postings.data, cutoff << POSITION_BITS)]


def below_position(postings: Array, position: int) -> Array:
    """Return the postings that stand before this position of their sentence."""
    return postings.compress((postings & _POSITION) < position)


def ids_below_position(ids: Array, postings: Array, position: int) -> Array:
    """Return those of the ids whose first posting, which must exist, is before the position."""
    return ids.compress((_first_postings(ids, postings) & _POSITION) < position)


def ids_of(postings: Array) -> Array:
    """Return the id of each posting. An id repeats if its sentence has several."""
    return postings >> POSITION_BITS


def ids_among(ids: Array, postings: Array, times: int) -> Array:
    """Return those of the ids that have at least so many of the postings."""
    if times == 1 and len(postings) < len(ids):
        return intersection(ids_of(postings), ids)
    places = postings.searchsorted(ids << POSITION_BITS)
    if times > 1:
        places += times - 1
    return ids.compress(ids_of(postings.take(places, mode="clip")) == ids)


def ids_with_two_places(ids: Array, one: Array, other: Array) -> Array:
    """Return those of the ids for which the two arrays together hold two different positions.

    Each of the ids must have a posting in both arrays.
    """
    first = np.minimum(_first_postings(ids, one), _first_postings(ids, other))
    last = np.maximum(_last_postings(ids, one), _last_postings(ids, other))
    return ids.compress(first != last)


def _first_postings(ids: Array, postings: Array) -> Array:
    """Return each id's first posting, or one of another id if it has none."""
    return postings.take(postings.searchsorted(ids << POSITION_BITS), mode="clip")


def _last_postings(ids: Array, postings: Array) -> Array:
    afters: Array = postings.searchsorted((ids + 1) << POSITION_BITS)
    return postings.take(afters - 1)
