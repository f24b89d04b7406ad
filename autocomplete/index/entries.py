"""How a trie's entries are packed into strings.

An entry is its fields joined by FIELD: first the searched text, last the shown text and the
weight. All but those two make its *slot*, which is unique in a trie. A leaf is entries between
END marks. Text never holds these characters, and they sort below all that it can hold.

Strings cost a fraction of the memory of objects, are searched at C speed, and give the garbage
collector nothing to walk.
"""

from collections.abc import Callable, Iterable

END = "\0"
FIELD = "\1"

Rank = Callable[[str], tuple[int, str]]
"""A sort key that puts the best entry first."""


def make_slot(folded: str, key: str) -> str:
    """Slots sort by folded text, then by key, though a key equal to the folded text is left out."""
    if key == folded:
        return f"{folded}\1\3\1"
    return f"{folded}\1\2{key}\1" if key < folded else f"{folded}\1\4{key}\1"


def make_entry(folded: str, key: str, text: str, weight: int) -> str:
    return f"{make_slot(folded, key)}{'' if text == folded else text}\1{weight}"


def read_entry(entry: str) -> tuple[str, str, str, int]:
    """The arguments of `make_entry`."""
    folded, key, text, weight = entry.split(FIELD)
    return folded, key[1:] or folded, text or folded, int(weight)


def slot_of(entry: str) -> str:
    return entry.rsplit(FIELD, 2)[0] + FIELD


def weight_of(entry: str) -> int:
    return int(entry.rpartition(FIELD)[2])


def by_weight(entry: str) -> tuple[int, str]:
    return -int(entry.rpartition(FIELD)[2]), entry


def pack(entries: Iterable[str]) -> str:
    joined = END.join(entries)
    return f"\0{joined}\0" if joined else END


def unpack(leaf: str) -> list[str]:
    return leaf.split(END)[1:-1]
