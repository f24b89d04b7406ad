"""Sorting more entries than should be in memory as separate strings."""

import zlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import islice

from autocomplete.index.entries import END

_RUN = 16_384
_BLOCK = 256


def sort_in_batches(entries: Iterable[str]) -> Iterator[list[str]]:
    """Yield the entries in order, a batch at a time.

    Sorted runs wait as small compressed blocks, so the peak stays near the finished trie's size.
    Blocks are opened in order of their first entry: all that sorts before the next one is final.
    """
    source = iter(entries)
    blocks: list[tuple[str, bytes]] = []
    runs = 0
    while run := sorted(islice(source, _RUN)):
        if not runs and len(run) < _RUN:
            yield run
            return
        runs += 1
        for start in range(0, len(run), _BLOCK):
            packed = END.join(run[start : start + _BLOCK]).encode()
            blocks.append((run[start], zlib.compress(packed, 1)))
    blocks.sort(reverse=True)
    waiting: list[str] = []
    while blocks:
        for _ in range(min(len(blocks), max(runs, 64))):
            waiting += zlib.decompress(blocks.pop()[1]).decode().split(END)
        waiting.sort()
        final = bisect_left(waiting, blocks[-1][0]) if blocks else len(waiting)
        yield waiting[:final]
        del waiting[:final]
