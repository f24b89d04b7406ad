"""Finding the row that names a table's columns, below any title or preamble."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile

from autocomplete.features.files.column_roles import choose_columns
from autocomplete.features.files.columns import (
    Cells,
    Layout,
    NumberedRow,
    column_kinds,
    filled,
    normalize,
    width,
)
from autocomplete.features.files.known_layouts import COUNT_NAMES, TEXT_NAMES
from autocomplete.features.files.options import ReadOptions
from autocomplete.features.files.values import kind_of

_NO_VALUE = re.compile(r"\W*(?:n/?a|nan|null|none|inf|infinity|#.*|.*\d.*|)\W*", re.IGNORECASE)


def find_layout(sample: Sequence[NumberedRow], options: ReadOptions) -> Layout:
    """Decide from a table's first rows where its data starts, and what its columns hold."""
    if (position := find_header(sample, options)) is not None:
        number, header = sample[position]
        return choose_columns(
            header, [cells for _, cells in sample[position + 1 :]], options, number + 1
        )
    usual = usual_cell_count(sample)
    body = list(sample)
    while body and filled(body[0][1]) < min(usual, 2):
        if len(body) > 1 and len(body[0][1]) > 1 and filled(body[0][1]) and filled(body[1][1]) > 1:
            break  # Right above the data and with its separator: a row that lacks its count.
        del body[0]
    if not usual or not body:
        return Layout()
    if len(body) > 2 and filled(body[0][1]) == 1 < usual and find_layout(body[1:], options).header:
        del body[0]  # It was a title after all.
    (number, first), rows = body[0], [cells for _, cells in body]
    if usual > 1 and _is_unknown_header(first, rows[1:]):
        return choose_columns(first, rows[1:], options, number + 1)
    return choose_columns(None, rows, options, number)


def find_header(sample: Sequence[NumberedRow], options: ReadOptions) -> int | None:
    """Return the position in the sample of a row with a column name that we know or were given."""
    usual, fallback = usual_cell_count(sample), None
    for position, (_, cells) in enumerate(sample[:50]):
        texts = names_text(cells, options)
        counts = _names_any(cells, COUNT_NAMES, options.count_column)
        if texts and counts and filled(cells) > 1:
            return position
        if not ((texts or counts) and _is_wordy(cells)):
            continue
        # In a single column, a header is the first row, or follows a title and an empty row.
        placed = usual > 1 or not position or (position < 6 and not filled(sample[position - 1][1]))
        below = [row for _, row in sample[position + 1 : position + 6] if filled(row)]
        if placed and filled(cells) + _unnamed_columns(cells, below, options) >= usual:
            fallback = position if fallback is None or usual == 1 else fallback
    return fallback


def names_text(cells: Cells, options: ReadOptions) -> bool:
    """Return True if these cells, taken as a header, name a column of searches."""
    return _names_any(cells, TEXT_NAMES, options.text_column)


def usual_cell_count(sample: Sequence[NumberedRow]) -> int:
    """Return how many cells a row of data fills. The later rows decide, as titles come first."""
    sizes = [size for _, cells in sample if (size := filled(cells))]
    late = Counter(sizes[len(sizes) // 2 :])
    return max(late, key=lambda size: (late[size], size), default=0)


def _names_any(cells: Cells, known: list[str], asked: str | None) -> bool:
    """Return True if a cell holds one of the known names, or the name that the user gave."""
    own = [normalize(asked)] if asked and not asked.isdecimal() else []
    return not {*known, *own}.isdisjoint(map(normalize, cells))


def _is_wordy(cells: Cells) -> bool:
    """Return True if no cell holds a number or a date."""
    return all(kind_of(cell) in ("text", "empty") for cell in cells)


def _unnamed_columns(header: Cells, below: Sequence[Cells], options: ReadOptions) -> int:
    """Count the columns that have data below an empty cell of the header, as pandas' index does.

    A title is followed by empty cells too. So those at the end do not count, and none count if
    the next row names the searches itself.
    """
    if not below or (names_text(below[0], options) and _is_wordy(below[0])):
        return 0
    size = width(header)
    kinds = column_kinds(below, size)
    return sum(kind_of(header[at]) == "empty" and kinds[at] != "empty" for at in range(size))


def _is_unknown_header(first: Cells, rows: Sequence[Cells]) -> bool:
    """Return True if the first row is a header, although we know none of its names.

    That shows in words above a column of numbers or dates, or in an empty cell above row numbers.
    """
    if not rows or not _is_wordy(first):
        return False
    index = len(list(takewhile(lambda cell: kind_of(cell) == "empty", first)))
    columns = list(zip(first, column_kinds(rows, len(first)), strict=True))
    names = [cell for cell, kind in columns[index:] if kind in ("number", "date")]
    if names:
        return filled(first) > 1 and not any(_NO_VALUE.fullmatch(str(n or "")) for n in names)
    numbers = [str(cells[0]).strip()[:20] for cells in rows if filled(cells)]
    if not index or not all(map(str.isdecimal, numbers)):
        return False
    # Counts, of which the first is missing, would not start from 0 or rise all the way.
    rising = len(numbers) > 2 and all(a < b for a, b in pairwise(map(int, numbers)))
    return rising or ("0" in numbers and len(set(numbers)) == len(numbers))
