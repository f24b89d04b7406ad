"""Deciding whether the rows that cannot be read stop an import, and what to advise then."""

import re

from autocomplete.errors import InvalidInputError
from autocomplete.features.files.columns import SAMPLE, Table
from autocomplete.features.files.options import ReadOptions

_MAX_PROBLEMS_LISTED = 10


class BadRows:
    """Counts the good and the bad rows of one reading of a file.

    Skipping bad rows is safe advice only where they are the exception. So the first bad row does
    not stop the reading at once: some more rows are tried, to see which kind prevails.
    """

    def __init__(self, file_name: str, table: Table, options: ReadOptions) -> None:
        self._file_name, self._table, self._options = file_name, table, options
        self.good = 0
        self.bad = 0
        self.problems: list[str] = []
        """What is wrong with the first few bad rows, each with its file and line."""
        self.is_refused = False
        """Whether the file will be refused, so that no further row may be passed on."""
        self._rows_at_refusal = 0

    def add(self, line: int, error: InvalidInputError) -> None:
        """Count a bad row. The error's own advice is dropped, since it is not meant for a file."""
        self.bad += 1
        if len(self.problems) < _MAX_PROBLEMS_LISTED:
            problem = re.split(r"\. [A-Z]", str(error))[0].rstrip(".")
            where = f"{self._file_name}, line {line}"
            self.problems.append(f"{where}: {problem[0].lower()}{problem[1:]}.")
        if not (self._options.skip_bad_rows or self.is_refused):
            self.is_refused, self._rows_at_refusal = True, self.good + self.bad

    def has_seen_enough(self) -> bool:
        """Return True once enough rows after the first bad one have been tried."""
        return self.good + self.bad >= self._rows_at_refusal + SAMPLE

    def check(self) -> None:
        """Raise InvalidInputError if a bad row may not be skipped, or if every row was bad."""
        if self.is_refused or (self.bad and not self.good):
            raise InvalidInputError(f"{self.problems[0]} {self._advice()}")

    def _advice(self) -> str:
        """Say what to do next, naming only options that the running command has."""
        options, layout = self._options, self._table.layout
        if self.good >= self.bad:
            return (
                "Fix the row." if options.is_word_list else "Fix the row or pass --skip-bad-rows."
            )
        if self.bad == 1:
            extent, advice = "It is the only row.", "Fix it"
        else:
            extent = f"{self.bad:,} of the {self.good + self.bad:,} rows that were tried are bad."
            advice = "Fix the file"
        has_columns = layout.width > 1 and (layout.header or self._table.delimiter)
        if has_columns and not options.query_parameter:
            flags = "--text-column" if options.is_word_list else "--text-column and --count-column"
            advice += f", or choose the columns with {flags} (now: {layout.describe()})"
            if layout.date is not None and (options.date_column or options.needs_dates):
                advice += ". To ignore the dates, pass --date-column none"
        return f"{extent} {advice}."
