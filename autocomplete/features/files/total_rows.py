"""Telling a report's total or remainder from a search for the same word."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from autocomplete.features.files.known_layouts import LABELS, PLACEHOLDERS, REMAINDERS, KnownLayout
from autocomplete.features.files.rows import Row

_MAX_SUSPECTS = 20
_LONGEST_LABEL = max(map(len, LABELS))


class _Suspect(NamedTuple):
    """A row with one of the labels. It is judged once the whole file has been read."""

    row: Row
    rows_before: int
    previous_count: int


def without_totals(
    report: Iterable[Row], layout: KnownLayout, left_out: Callable[[Row], None]
) -> Iterator[Row]:
    """Yield the rows of a report, except its totals and remainders, which go to `left_out`.

    A row with a label such as "Total" is held back until the end, when its place and its count can
    be compared with the others. If it proves to be a search, it is yielded last.
    """
    suspects: list[_Suspect] = []
    rows = total = previous = 0  # These count only the rows without a label.
    for row in report:
        labelled = len(row.text) <= _LONGEST_LABEL and row.text.lower() in LABELS
        if labelled and not row.guarded and len(suspects) < _MAX_SUSPECTS:
            suspects.append(_Suspect(row, rows, previous))
        else:
            rows, total, previous = rows + 1, total + row.times, row.times
            yield row

    def is_summary(suspect: _Suspect) -> bool:
        label, count = suspect.row.text.lower(), suspect.row.times
        first, last = suspect.rows_before == 0, suspect.rows_before == rows
        capital = suspect.row.text != label  # Reports capitalise their labels; few visitors do.
        if label in PLACEHOLDERS:
            return True
        if label in REMAINDERS:
            # A remainder comes last, and is out of place in a report sorted by count.
            is_expected = layout.ends_in_remainder or count > suspect.previous_count
            return last and capital and rows > 0 and is_expected
        lesser = sum(other.row.times for other in suspects if other.row.times < count)
        if count in (total, total + lesser) and (first or last):
            return capital or rows > 1
        # A report that lists only its top rows still totals them all.
        return capital and rows > 0 and count > total and (last or (first and "total" in label))

    for suspect in suspects:
        if is_summary(suspect):
            left_out(suspect.row)
        else:
            yield suspect.row
