"""Reading CSV, TSV and the like: finding a file's separator, and what its quotes mean."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, dropwhile, groupby, islice

from autocomplete.errors import InvalidInputError
from autocomplete.features.files import columns, headers, line_formats
from autocomplete.features.files.column_roles import choose_columns
from autocomplete.features.files.columns import Cells, Layout, Lines, NumberedRow, Table
from autocomplete.features.files.input_file import InputFile
from autocomplete.features.files.known_layouts import TEXT_NAMES
from autocomplete.features.files.options import ReadOptions
from autocomplete.features.files.values import kind_of

DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
_COMMENT = re.compile(r'"?#(?:[ ,;\t\r\n]|$)')
_COUNTED = re.compile(r"([^\t]+)\t[0-9]+")
_QUOTED = re.compile(r' *"(?:[^"]|"")*" *')
_NOTHING = ",; \t\r\n"
_MAX_LINES_IN_A_CELL = 130  # As many as a text of the greatest length can fill.


def is_counted_list(file: InputFile) -> bool:
    """Return True if the file starts with lines of a text, a tab and a count, as our TSV does.

    That is stronger evidence than the look of the first text, which may resemble JSON, a line of a
    log or a header.
    """
    lines = re.split("[\r\n]+", file.start())[: columns.SAMPLE][:-1]
    found = [_COUNTED.fullmatch(line) for line in lines if line]
    return all(found) and any(kind_of(each[1]) == "text" for each in found if each)


def read_counted_list(file: InputFile, options: ReadOptions) -> Table:
    """Read lines of a text, a tab and a count, none of which is a header."""
    sample = columns.take_sample(file.lines(), lambda line: len(line[1]))
    rows = [cells for _, cells in _split(sample, "\t", quoting=False)]
    layout = choose_columns(None, rows, replace(options, text_column="1"))
    return _delimited(file.lines(), "\t", tsv_uses_quoting(sample, file), layout)


def _delimited(lines: Lines, delimiter: str, quoting: bool, layout: Layout) -> Table:
    description = f"separated by {DELIMITERS[delimiter]}" + ("" if quoting else ", quotes literal")
    return Table(description, layout, _split(lines, delimiter, quoting), delimiter)


def read_text_file(file: InputFile, named: str, options: ReadOptions) -> Table:
    """Read a text file as a table or as a list. `named` is its given format, or its suffix."""
    remaining = file.lines() if options.format == "lines" else _one_table(file, options)
    sample = columns.take_sample(remaining, lambda line: len(line[1]))
    lines = chain(sample, remaining)
    texts = [line.rstrip("\r\n") for _, line in sample if line.strip()]
    if texts and texts[0].count("\0") > 1:
        raise InvalidInputError("this is not text, or is UTF-16 without a mark. Pass --encoding")
    if texts and not options.format and re.match(r"(?i)\s*<(!doctype|html|\?xml)", texts[0]):
        raise InvalidInputError(
            "this is a web page or XML, not a list of searches. Export it again"
        )
    if line_format := line_formats.detect(texts, named, options):
        return line_format.read(lines)
    if delimiter := _find_delimiter(sample, options, named):
        quoting = delimiter != "\t" or tsv_uses_quoting(sample, file)
        layout = headers.find_layout(list(_split(sample, delimiter, quoting)), options)
        return _delimited(lines, delimiter, quoting, layout)
    if named in ("csv", "tsv") or options.text_column or options.count_column:
        layout = headers.find_layout(list(map(_single_cell, sample)), options)
        return Table("one column", layout, map(_single_cell, lines), ",")
    return line_formats.PLAIN.read(lines)


def _one_table(file: InputFile, options: ReadOptions) -> Iterator[tuple[int, str]]:
    """Return the lines of the table to read, which is usually the whole file.

    Google Analytics 4 saves several tables in one file, each after some comments. Of such a file,
    this returns the first table whose header names searches.
    """
    in_table = False  # Inside a table, a line that starts with "#" is a search.

    def is_comment(line: tuple[int, str]) -> bool:
        nonlocal in_table
        found = not in_table and bool(_COMMENT.match(line[1]))
        in_table = not found and bool(line[1].strip(_NOTHING))
        return found

    if _COMMENT.match(file.start()):
        for lines in (group for skip, group in groupby(file.lines(), is_comment) if not skip):
            table = dropwhile(lambda line: not line[1].strip(_NOTHING), lines)
            header = next(table, (0, ""))
            cells = re.split("[,;\t]", header[1])
            if len(cells) > 1 and headers.names_text(cells, options):
                return chain([header], table)
    return file.lines()


def _single_cell(line: tuple[int, str]) -> NumberedRow:
    """Read a line as a row of one cell, without the quotes that a spreadsheet put around it."""
    text = line[1].rstrip("\r\n")
    bare = text.rstrip(",;")
    if _QUOTED.fullmatch(bare):
        return line[0], [bare.strip()[1:-1].replace('""', '"')]
    return line[0], [text if bare else ""]


def _find_delimiter(sample: list[tuple[int, str]], options: ReadOptions, named: str) -> str | None:
    """Return the separator of the sampled lines, or None if they have one column.

    A separator that gives a known header wins. Failing that, it is one that gives most rows a
    number or a date. Raises InvalidInputError if there seem to be columns but nothing tells which
    holds the searches.
    """
    allowed = {"tsv": "\t", "csv": ";|,"}.get(options.format or "", "\t;|,")
    splits = {each: list(_split(sample, each, quoting=True)) for each in allowed}
    for rows in splits.values():
        if 2 * sum(len(cells) > columns.MAX_COLUMNS for _, cells in rows) >= len(rows) > 0:
            number, cells = max(rows, key=lambda row: len(row[1]))
            columns.check_width(len(cells), number)
    for delimiter, rows in splits.items():
        position = headers.find_header(rows, options)
        if position is not None and len(rows[position][1]) > 1:
            return delimiter
    doubtful = None
    for delimiter, rows in splits.items():
        body = [cells for _, cells in rows if columns.filled(cells)]
        wide = [cells for cells in body if len(cells) > 1]
        # Searches hold commas too, so a file that is not called a table needs more evidence.
        declared = delimiter == "\t" or named in ("csv", "tsv") or options.text_column
        if not wide or (
            len(wide) < (0.5 if declared else 0.75) * len(body) and not _ends_wide(body)
        ):
            continue
        kinds = columns.column_kinds(wide, min(max(map(len, wide)), 100))
        if "number" in kinds or "date" in kinds or options.text_column:
            return delimiter
        doubtful = doubtful or (delimiter if declared else None)
    if doubtful and headers.find_header(list(map(_single_cell, sample)), options) is None:
        first = next(number for number, cells in splits[doubtful] if len(cells) > 1)
        raise InvalidInputError(
            f"line {first} and others have several columns, but no header or counts that are "
            "numbers. Pass --text-column, or --format lines if each line is one search"
        )
    return None


def _ends_wide(body: list[Cells]) -> bool:
    """Return True if the rows look like a short table under a long preamble of single cells."""
    wide = [len(cells) > 1 for cells in body]
    return sum(wide) >= 3 and wide == sorted(wide)


def tsv_uses_quoting(sample: list[tuple[int, str]], file: InputFile) -> bool:
    """Return True if the quotes in this TSV file are quoting, and not part of the texts.

    Quotes in TSV are literal, unless the file shows that its writer quoted cells, as a spreadsheet
    does.
    """
    if any('""' in chunk for chunk in file.text()):
        doubled = (line.rstrip("\r\n").split("\t") for _, line in file.lines() if '""' in line)
        if any(
            '""' in c.strip()[1:-1] and _QUOTED.fullmatch(c) for cells in doubled for c in cells
        ):
            return True
    literal = list(_split(sample, "\t", quoting=False))
    header_positions = (0, headers.find_header(literal, ReadOptions()))
    for position, ((_, line), (_, cells)) in enumerate(zip(sample, literal, strict=True)):
        for cell in filter(_QUOTED.fullmatch, cells):
            inner = cell.strip()[1:-1]
            header = position in header_positions and columns.normalize(inner) in TEXT_NAMES
            counted = kind_of(inner) == "number" and all(map(_QUOTED.fullmatch, cells))
            if header or counted or ("," in inner and line.endswith("\r\n")):
                return True
    return any(
        "\t" in cell or "\n" in cell
        for _, cells in _split(sample, "\t", quoting=True)
        for cell in cells
        if len(cells) > 1
    )


def _parse(text: str, delimiter: str) -> list[str]:
    return next(csv.reader([text], delimiter=delimiter, strict=True, skipinitialspace=True))


def _split(lines: Lines, delimiter: str, quoting: bool) -> Iterator[NumberedRow]:
    """Split each line into cells.

    Each line is parsed by itself, so a stray quote harms no other row. Only a line that fails to
    parse may take in the following lines, as a cell with line breaks does.
    """
    if not quoting:
        yield from ((number, line.rstrip("\r\n").split(delimiter)) for number, line in lines)
        return
    remaining = iter(lines)
    lookahead: deque[tuple[int, str]] = deque()
    all_quoted = None
    while True:
        line = lookahead.popleft() if lookahead else next(remaining, None)
        if line is None:
            return
        number, text = line[0], line[1].rstrip("\r\n")
        cells = text.split(delimiter)
        if all_quoted is None:
            all_quoted = len(cells) > 1 and all(map(_QUOTED.fullmatch, cells))
        if '"' in text or delimiter + " " in text:
            try:
                cells = _parse(text, delimiter)
            except csv.Error as error:
                if "field limit" in str(error):
                    raise InvalidInputError(
                        f"line {number} has a cell over the limit of {csv.field_size_limit():,} "
                        "characters. Save only the columns of the searches and their counts"
                    ) from None
                lookahead.extend(islice(remaining, max(_MAX_LINES_IN_A_CELL - len(lookahead), 0)))
                cells = _parse_unclosed(line[1], lookahead, delimiter, all_quoted) or cells
        yield number, cells


def _parse_unclosed(
    line: str, lookahead: deque[tuple[int, str]], delimiter: str, all_quoted: bool
) -> list[str] | None:
    """Parse a line with an unclosed quote, or return None if that cannot be done.

    Following lines are joined to it, and removed from `lookahead`, only if they do not look like
    rows of their own.
    """
    with suppress(csv.Error):
        return _parse(re.sub(rf'" +(?=[{delimiter}]|$)', '"', line.rstrip("\r\n")), delimiter)
    parts = [line]
    for _, following in lookahead:
        parts.append(following)
        if following.count('"') % 2:
            break
    with suppress(csv.Error):
        cells = _parse("".join(parts), delimiter)
        whole = [part.count(delimiter) >= len(cells) - 1 for part in parts]
        if all_quoted or not (any(whole[1:-1]) or (whole[0] and whole[-1])):
            for _ in parts[1:]:
                lookahead.popleft()
            return cells
    return None
