"""Checking the sentences and counts that a program hands over."""

from collections.abc import Iterable, Iterator, Mapping

from autocomplete.errors import InvalidInputError
from autocomplete.model.text import Matching, check_count

Counts = Mapping[str, int] | Iterable[tuple[str, int]]


def clean_counts(rows: Counts, matching: Matching) -> Iterator[tuple[str, int]]:
    """Clean texts with their counts, leaving out counts of zero. An error names the row."""
    for number, row in enumerate(rows.items() if isinstance(rows, Mapping) else rows, 1):
        try:
            if isinstance(row, str) or not hasattr(row, "__len__") or len(row) != 2:
                raise InvalidInputError("Give a pair of a text and a count.")
            text, count = matching.clean(row[0]), check_count(row[1], minimum=0)
        except InvalidInputError as error:
            raise InvalidInputError(f"Row {number}: {error}") from None
        if count:
            yield text, count
