"""A sorted list of distinct texts that is searched in place, within a segment's arrays."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from autocomplete.core.index.arrays import Array, Arrays, narrow, of_bytes

_BLOCK = 32
"""The texts in one block. Only each block's first is on the heap."""
_BETWEEN, _AFTER_ALL = b"\0", b"\xff"


def build(name: str, texts: Sequence[str]) -> dict[str, Array]:
    """Return the arrays for sorted texts. The first must be empty, so that any text has a block."""
    blocks = [
        "\0".join(["", *texts[at : at + _BLOCK]]).encode() for at in range(0, len(texts), _BLOCK)
    ]
    return {
        f"{name}.blocks": of_bytes(b"".join([*blocks, _BETWEEN, _AFTER_ALL])),
        f"{name}.offsets": narrow(accumulate(map(len, blocks), initial=0)),
        f"{name}.firsts": of_bytes("\0".join(texts[::_BLOCK]).encode()),
    }


class SortedTexts:
    """Reads what `build` has made. A text's *number* is its place in the list."""

    def __init__(self, arrays: Arrays, name: str) -> None:
        self._buffer, self._base = arrays.buffer, arrays.offset(f"{name}.blocks")
        self._offsets = arrays.numbers(f"{name}.offsets")
        self._firsts = arrays.array(f"{name}.firsts").tobytes().split(_BETWEEN)

    def _block(self, number: int) -> bytes:
        """Return the block's texts, each between two zero bytes."""
        base, offsets = self._base, self._offsets
        return self._buffer[base + offsets[number] : base + offsets[number + 1] + 1]

    def __getitem__(self, number: int) -> str:
        block, at = divmod(number, _BLOCK)
        return self._block(block).split(_BETWEEN, at + 2)[at + 1].decode()

    def number_of(self, text: str) -> int | None:
        """Return the text's number, or None if it is not in the list."""
        block = bisect_right(self._firsts, key := text.encode()) - 1
        texts = self._block(block)
        at = texts.find(_BETWEEN + key + _BETWEEN)
        return None if at < 0 else block * _BLOCK + texts.count(_BETWEEN, 0, at)

    def numbers_starting_with(self, prefix: str) -> range:
        """Return the numbers of the texts that start with the prefix, which must not be empty."""
        block = bisect_right(self._firsts, key := prefix.encode()) - 1
        last = bisect_right(self._firsts, key + _AFTER_ALL, block) - 1
        texts, needle = self._block(block), _BETWEEN + key
        at = texts.find(needle)
        first = block * _BLOCK + (_BLOCK if at < 0 else texts.count(_BETWEEN, 0, at))
        if last == block:
            return range(first, first + texts.count(needle))
        return range(first, last * _BLOCK + self._block(last).count(needle))

    def starting_with(self, prefix: str) -> list[str]:
        """Return the texts that start with the prefix, in order, apart from the empty one."""
        first = bisect_right(self._firsts, key := prefix.encode()) - 1
        after = bisect_right(self._firsts, key + _AFTER_ALL, first)
        base, offsets = self._base, self._offsets
        texts = self._buffer[base + offsets[first] : base + offsets[after]].decode().split("\0")
        return [text for text in texts if text and text.startswith(prefix)]
