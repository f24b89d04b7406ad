"""Reading text files that have one search on each line, perhaps beside a count or a time."""

import re
from typing import NamedTuple

from autocomplete.errors import InvalidInputError
from autocomplete.features.files.columns import Cells, Layout, Lines, Table
from autocomplete.features.files.dates import are_timestamps
from autocomplete.features.files.options import ReadOptions
from autocomplete.features.files.raw_logs import are_raw_lines


class LineFormat(NamedTuple):
    """A format without a separator, in which a regular expression splits each line into cells."""

    description: str
    line: re.Pattern[str]
    """Matches a whole line. Its groups are the cells."""
    layout: Layout
    mismatch: str = ""
    """The error message for a line that does not match."""

    def read(self, lines: Lines) -> Table:
        rows = ((number, self._split(line.rstrip("\r\n"))) for number, line in lines)
        return Table(self.description, self.layout, rows)

    def _split(self, line: str) -> Cells | InvalidInputError:
        if found := self.line.fullmatch(line):
            return list(found.groups(""))
        return InvalidInputError(self.mismatch) if line.strip() else []


PLAIN = LineFormat("one search a line", re.compile("(.*)"), Layout())
_UNIQ = LineFormat(
    "uniq -c output",
    re.compile(r" *(\d+)(?: (.*))?"),
    Layout(count=0, text=1, width=2),
    "the line starts with no count",
)
_FREQUENCIES = LineFormat(
    "a frequency list",
    re.compile(r"([^\t]*[^\s,;|]) +(\d{1,18}) *"),
    Layout(text=0, count=1, width=2),
    "the line ends in no count",
)
_TIMESTAMPED = LineFormat(
    "a log with times",
    re.compile(r"\[?(\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.+Z-]*)\]? +(?![\s,;|]|UTC|[AP]M|[+-]\d)(.*)"),
    Layout(date=0, text=1, width=2),
    "the line starts with no time",
)
_BY_FORMAT = {"lines": PLAIN, "uniq": _UNIQ, "frequencies": _FREQUENCIES}


def detect(texts: list[str], named: str, options: ReadOptions) -> LineFormat | None:
    """Return the format of a file's first filled lines, or None if it may as well be a table.

    Raises InvalidInputError if it is unclear whether the numbers on the lines are counts.
    """
    if options.format:
        return _BY_FORMAT.get(options.format)
    # A log's lines often start or end with a number, which is no count.
    may_have_counts = not options.is_word_list and not are_raw_lines(texts)
    if may_have_counts and named not in ("csv", "tsv") and _is_uniq(texts):
        return _UNIQ
    if may_have_counts and not options.text_column and _is_frequencies(texts):
        return _FREQUENCIES
    stamped = list(filter(_TIMESTAMPED.line.fullmatch, texts))
    return _TIMESTAMPED if 2 * len(stamped) > len(texts) else None


def _is_uniq(texts: list[str]) -> bool:
    """Return True if the lines start with padded counts, as `uniq -c` writes them."""
    counted = [text for text in texts if _UNIQ.line.fullmatch(text) and "\t" not in text]
    if 2 * len(counted) > len(texts) and any(re.match(r" +\d+ ", text) for text in counted):
        return True
    if counted == texts and any(" " in text for text in counted):
        raise _unclear("every line starts with a number", "uniq")
    return False


def _is_frequencies(texts: list[str]) -> bool:
    """Return True if the lines are distinct texts that end in counts, the highest first.

    Searches end in numbers too, as `phone 15` does, but hardly ever all of them. If nearly all do
    and the numbers do not look like sorted counts, this raises InvalidInputError.
    """
    found = [each.groups() for each in map(_FREQUENCIES.line.fullmatch, texts) if each]
    words, counts = {word for word, _ in found}, [int(count) for _, count in found]
    if len(found) < max(3, 0.9 * len(texts)) or len(words) < 0.9 * len(found):
        return False
    if re.search("[,;|\t]", texts[0]):
        return False
    if len(counts) >= 5 and counts == sorted(counts, reverse=True) and not are_timestamps(counts):
        return True
    raise _unclear("the lines end in numbers", "frequencies")


def _unclear(cause: str, format: str) -> InvalidInputError:
    return InvalidInputError(
        f"{cause}. Pass --format {format} if those are counts, "
        "or --format lines if they are searches"
    )
