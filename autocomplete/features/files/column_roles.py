"""Choosing a table's text, count, date and visitor columns, or refusing where that is in doubt."""

import re
from collections import Counter
from collections.abc import Sequence

from autocomplete.errors import InvalidInputError
from autocomplete.features.files import known_layouts
from autocomplete.features.files.columns import (
    Cells,
    Layout,
    column_kinds,
    filled,
    normalize,
    width,
)
from autocomplete.features.files.dates import are_timestamps
from autocomplete.features.files.known_layouts import (
    COUNT_NAMES,
    DATE_NAMES,
    NOT_A_COUNT,
    TEXT_NAMES,
)
from autocomplete.features.files.options import ReadOptions
from autocomplete.features.files.values import Kind, kind_of, shown

_FIGURE = re.compile(r"\W*(?:n/?a|nan|null|\d[\W\d]*(?:ms|[kms])?)?\W*", re.IGNORECASE)
"""Matches a report's cell that is no plain number, such as `<0.1`, `$1.20`, `1.2K` or `n/a`."""


def choose_columns(
    header: Cells | None, rows: Sequence[Cells], options: ReadOptions, first_line: int = 0
) -> Layout:
    """Decide which columns hold the text, the count, the date and the visitor.

    Each role goes to the column that the options name, or else to one with a known name, or else to
    the only one whose values fit. Raises InvalidInputError if that leaves a doubt.

    `rows` are the first rows of data, and `first_line` is the line on which they start.
    """
    columns = _Columns(header, rows)
    is_counted = options.count_column != "none" and not options.is_word_list
    known_layout = known_layouts.by_names(columns.names)
    count = None
    text = columns.pick(options.text_column, "--text-column", TEXT_NAMES)
    if text is not None and options.text_column is None:
        columns.check_named_text(text)
    if is_counted:
        known = [name for name in COUNT_NAMES if not columns.may_describe_a_product(name)]
        count = columns.pick(options.count_column, "--count-column", known, text)
    visitor = columns.pick(options.visitor_column, "--visitor-column", ())
    if header and is_counted and count is None:
        first_row = next(filter(filled, rows), [])[: columns.size]
        shaped = known_layouts.by_shape("\t".join(map(str, first_row)))
        if shaped.shape and text in (None, shaped.shape.text_at):
            known_layout, text, count = shaped, shaped.shape.text_at, shaped.shape.count_at
    if text is None:
        text = columns.guess_text(taken={count, visitor})
    is_dated = options.date_column != "none"
    date = columns.pick(
        options.date_column if is_dated else None, "--date-column", DATE_NAMES, text
    )
    if date is None:
        date = next(iter(columns.holding(["date"], taken={text})), None)
    if is_counted and count is None:
        count = columns.guess_count(text, {text, date, visitor}, options)
    date = date if is_dated else None
    return Layout(text, count, date, header, first_line, columns.size, visitor, known_layout)


class _Columns:
    """The columns of a table, with their normalised names and the kinds of value that they hold."""

    def __init__(self, header: Cells | None, rows: Sequence[Cells]) -> None:
        self.size = size = width(header) if header else _usual_width(rows)
        self.names = [normalize(cell) for cell in header[:size]] if header else [""] * size
        self._header, self._rows, self._kinds = header, rows, column_kinds(rows, size)
        self._choices = ", ".join(
            shown(header[i]) if header and kind_of(header[i]) != "empty" else str(i + 1)
            for i in range(size)
        )
        is_catalogue = any(map(known_layouts.CATALOGUE_COLUMN.fullmatch, self.names))
        self._is_of_searches = not is_catalogue and not set(self.names).isdisjoint(TEXT_NAMES)

    def pick(
        self, asked: str | None, flag: str, known: Sequence[str], taken: int | None = None
    ) -> int | None:
        """Return the column that the option `flag` asked for, or else the best known name's."""
        if asked is None:
            free = [None if index == taken else name for index, name in enumerate(self.names)]
            return next((free.index(name) for name in known if name in free), None)
        if self._header and asked in self._header[: self.size]:
            return self._header.index(asked)
        if normalize(asked) and normalize(asked) in self.names:
            return self.names.index(normalize(asked))
        if asked.isdecimal() and 1 <= int(asked) <= self.size:
            return int(asked) - 1
        raise InvalidInputError(
            f"there is no column {shown(asked)}. Give {flag} one of: {self._choices}"
        )

    def holding(self, kinds: list[Kind], taken: set[int | None]) -> list[int]:
        """Return the columns that hold one of these kinds of value, and are not yet taken."""
        return [i for i, kind in enumerate(self._kinds) if kind in kinds and i not in taken]

    def guess_text(self, taken: set[int | None]) -> int:
        """Return the only column that can hold the searches, or ask for `--text-column`."""
        free = self.holding(["text", "number", "empty"], taken)
        if self._header:  # Numbers under a name that we do not know are some report's figures.
            free = [i for i in free if self._has_words(i) and self.names[i] not in COUNT_NAMES]
        wordy = [i for i in free if any(kind_of(r[i]) == "text" for r in self._rows if i < len(r))]
        # Numbers are searches, such as postcodes, only where nothing else could be.
        lone = free if len(free) == 1 else []
        candidates = [i for i in free if self._kinds[i] == "text"] or wordy or lone
        if len(candidates) != 1:
            raise self._unclear_text()
        return candidates[0]

    def _has_words(self, index: int) -> bool:
        cells = (row[index] for row in self._rows if index < len(row))
        return any(
            kind_of(cell) == "text" and not _FIGURE.fullmatch(str(cell)[:80]) for cell in cells
        )

    def check_named_text(self, text: int) -> None:
        """Refuse numbers under a name such as "queries", which may as well say how many there were.

        The same goes for any name if a first column without one has words. That is how pandas
        before version 2 saves `value_counts()`: the name is above the counts.
        """
        is_misplaced = not self.names[0] and self._kinds[0] == "text"
        is_a_figure = self.names[text].endswith("s") and self.size > 1 and not self._has_words(text)
        if self._kinds[text] == "number" and (is_misplaced or is_a_figure):
            raise self._unclear_text()

    def may_describe_a_product(self, name: str) -> bool:
        """Return True for a name such as "weight", which is a count only in a table of searches."""
        return not self._is_of_searches and known_layouts.PRODUCT_NUMBER.fullmatch(name) is not None

    def guess_count(self, text: int, taken: set[int | None], options: ReadOptions) -> int | None:
        """Return the only column that can hold counts, or None if no column can.

        If it may as well hold something else, or has rivals, this asks for `--count-column`.
        """
        extras = filter(None, [options.tag_columns, options.data_columns, options.results_column])
        asked = set(map(normalize, ",".join(extras).split(","))) - {""}
        numbers = [
            i
            for i in self.holding(["number"], taken)
            if asked.isdisjoint([self.names[i], str(i + 1)])
            and not (self._header and NOT_A_COUNT.fullmatch(self.names[i]))
        ]
        if not numbers:
            return None
        has_index = self._header and known_layouts.INDEX_COLUMN.fullmatch(self.names[0])
        unexplained = self.holding(["text", "number", "date"], taken | {0 if has_index else None})
        if len(unexplained) > 1 or self._may_hold_other_numbers(numbers[0], text):
            raise InvalidInputError(
                "it is unclear which column holds the counts. "
                f'Give --count-column one of: {self._choices}; or "none" to count each row once'
            )
        return numbers[0]

    def _may_hold_other_numbers(self, index: int, text: int) -> bool:
        """Return True if the column looks like a product's measure, times, or row numbers."""
        name = self.names[index]
        if self.may_describe_a_product(name) or known_layouts.TIME_COLUMN.fullmatch(name):
            return True
        cells = [row[index] for row in self._rows if index < len(row)]
        written = [str(cell).strip() for cell in cells]
        is_numbering = any(
            written == [str(start + step) for step in range(len(cells))] for start in (0, 1)
        )
        return are_timestamps(cells) or (is_numbering and len(cells) >= 5 and index < text)

    def _unclear_text(self) -> InvalidInputError:
        return InvalidInputError(
            "it is unclear which column holds the searches. "
            f"Give --text-column one of: {self._choices}"
        )


def _usual_width(rows: Sequence[Cells]) -> int:
    """Return the width of a table without a header: the commonest, or the first row's if wider."""
    [(usual, _)] = Counter(filter(None, map(width, rows))).most_common(1)
    return max(usual, width(rows[0]))
