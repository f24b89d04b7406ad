"""Reading JSON and JSON Lines as a table."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from autocomplete.errors import InvalidInputError
from autocomplete.features.files import columns, headers, own_export
from autocomplete.features.files.column_roles import choose_columns
from autocomplete.features.files.columns import SAMPLE, Cells, Layout, Table
from autocomplete.features.files.dates import are_timestamps
from autocomplete.features.files.input_file import InputFile
from autocomplete.features.files.json_stream import JsonStream, read_value
from autocomplete.features.files.known_layouts import OURS, TEXT_NAMES
from autocomplete.features.files.options import ReadOptions
from autocomplete.features.files.values import shown

_Items = Iterator[tuple[int, Any]]


def looks_like_json(file: InputFile) -> bool:
    """Return True if the file starts like a JSON object or list."""
    return bool(re.match(r'\s*(?:\{\s*["}]|\[\s*[\[{"\]])', file.start()))


def is_json_lines(file: InputFile) -> bool:
    """Return True if the file has several lines, and the first or most are whole JSON values."""
    try:
        filled = (line for _, line in file.lines() if line.strip())
        lines = list(islice(columns.take_sample(filled, len), 20))
    except InvalidInputError:  # A line past the limit. A document may be one line of any length.
        return file.suffix in (".jsonl", ".ndjson") and file.start().lstrip()[:1] != "["
    whole = [not isinstance(read_line(1, line), Exception) for line in lines]
    return len(lines) > 1 and (whole[0] or sum(whole) > len(lines) / 2) and lines[0].strip() != "["


def read_line(number: int, line: str) -> Any:
    """Return the JSON value on a line. For invalid JSON, return the error instead of raising it."""
    line = line.strip()
    value, end = read_value(line, 0, number)
    return value if end == len(line) else InvalidInputError("this is not valid JSON")


def read_json_lines(file: InputFile, options: ReadOptions) -> Table:
    """Read a file with one JSON value on each line. A line that is not valid is a bad row."""

    def items() -> _Items:
        return ((n, read_line(n, line)) for n, line in file.lines() if line.strip())

    return _table("JSON Lines", items, file, options)


def list_items(file: InputFile) -> _Items:
    """Yield the items of a JSON list with their line numbers, or nothing for another document."""
    if re.match(r"\s*\[", file.start()):
        yield from ((line, item) for line, _, _, item in JsonStream(file).walk())


def read_json(file: InputFile, options: ReadOptions) -> Table:
    """Read a list, the list of searches in an object, one row, or a mapping of text to count."""
    lists: dict[tuple[str, ...], Any] = {}  # The first item of each.
    fields: dict[str, Any] = {}
    for _, path, in_list, value in JsonStream(file).walk():
        if in_list and len(lists) < SAMPLE:
            lists.setdefault(path, value)
            if not path:
                break
        elif not in_list and len(fields) < SAMPLE:
            fields[path[-1] if len(path) == 1 else ""] = value

    def items(wanted: tuple[str, ...] | None) -> _Items:
        for line, path, in_list, value in JsonStream(file).walk():
            if wanted is None:
                yield line, [path[-1], value]
            elif in_list and path == wanted:
                yield line, value

    if _is_one_row(fields, lists, file, options):
        row = JsonStream(file).whole()
        return _table("one JSON object", lambda: iter([(1, row)]), file, options)
    if not lists:
        if "" in fields and len({path[:-1] for _, path, _, _ in JsonStream(file).walk()}) > 1:
            raise InvalidInputError("it holds no list, and is no mapping of text to count")
        return Table("a JSON mapping", _mapping_layout(items(None), options), items(None))
    paths = list(lists)
    if len(paths) > 1:
        paths = [
            path
            for path, first in lists.items()
            if isinstance(first, dict) and any(_is_text_name(key, options) for key in first)
        ]
    if len(paths) != 1:
        names = ", ".join(shown(".".join(path)) for path in islice(lists, 10))
        raise InvalidInputError(
            f"it holds several lists ({names}). Give --text-column a key that only one of them "
            "has, or save that list by itself"
        )
    where = f" at {shown('.'.join(paths[0]))}" if paths[0] else ""
    return _table(f"a JSON list{where}", lambda: items(paths[0]), file, options)


def _is_one_row(
    fields: dict[str, Any], lists: Iterable[tuple[str, ...]], file: InputFile, options: ReadOptions
) -> bool:
    """Return True if the document is a single search, and no wrapper around a list of them.

    `fields` are its plain values, and `lists` are the paths of the lists in it.
    """
    if options.text_column == "input" and ("input",) in lists:
        return True
    if not any(isinstance(v, str) and _is_text_name(key, options) for key, v in fields.items()):
        return False

    def belongs_to_a_row(path: tuple[str, ...]) -> bool:
        is_in_data = path[0] == "data" and len(path) > 1 and "text" in fields
        return is_in_data or columns.normalize(path[0]) == "tags" or path[0] in own_export.FIELDS

    return file.suffix in (".jsonl", ".ndjson") or all(map(belongs_to_a_row, lists))


def _mapping_layout(entries: _Items, options: ReadOptions) -> Layout:
    """Take a mapping's values as the counts, unless they are not wanted or look like times."""
    if options.is_word_list or options.count_column == "none":
        return Layout(text=0, width=2)
    first_values = (value for _, (_, value) in islice(entries, SAMPLE))
    if options.count_column is None and are_timestamps(first_values):
        raise InvalidInputError(
            "its numbers look like times. Pass --count-column none to count each text once, "
            "or --count-column 2 if they are counts"
        )
    return Layout(text=0, count=1, width=2)


def _is_text_name(key: str, options: ReadOptions) -> bool:
    names = [columns.normalize(options.text_column)] if options.text_column else TEXT_NAMES
    return columns.normalize(key) in names


def _table(
    description: str, items: Callable[[], _Items], file: InputFile, options: ReadOptions
) -> Table:
    """Make a table of JSON items. Objects give their keys as its header; other items give none."""
    if options.text_column == "input":
        items = partial(_completions, items, options)
    first = columns.take_sample(items(), lambda numbered: len(str(numbered[1])))
    sample = [(number, item) for number, item in first if not isinstance(item, Exception)]
    keys = list({key: None for _, item in sample if isinstance(item, dict) for key in item})
    for number, item in sample:
        columns.check_width(len(keys or _as_cells(item)), number)
    if keys:
        rows = [[item.get(key) for key in keys] for _, item in sample if isinstance(item, dict)]
        if own_export.are_rows([item for _, item in sample], file):
            # Its times are part of the history that it restores, and are not dates of searches.
            undated = replace(options, date_column=options.date_column or "none")
            layout = replace(choose_columns(keys, rows, undated), known=OURS)
        else:
            layout = choose_columns(keys, rows, options)
    else:
        layout = headers.find_layout([(1, _as_cells(item)) for _, item in sample], options)
    # A pretty-printed list is not one row a line, so a header row is known by its content.
    layout = replace(layout, first_line=0)
    uncounted = layout.count is None and options.count_column is None and not options.is_word_list

    def to_cells(item: Any) -> Cells | InvalidInputError | str:
        if isinstance(item, InvalidInputError):
            return item
        if isinstance(item, dict) != bool(keys):
            return InvalidInputError("this item is not of the same kind as the others")
        if not keys:
            return _as_cells(item)
        if keys[layout.text] not in item and item:
            return InvalidInputError(f"the key {shown(keys[layout.text])} is missing")
        if isinstance(item.get("input"), _LaterWords):
            return "words of the first input"
        if uncounted and "count" in item:
            return InvalidInputError("this item has a count, though the first ones have none")
        return ObjectCells([item.get(key) for key in keys], item)

    return Table(description, layout, ((line, to_cells(item)) for line, item in items()))


class _LaterWords(str):
    """An input that only repeats words of the first one, so that those find its document."""


def _completions(items: Callable[[], _Items], options: ReadOptions) -> _Items:
    """Yield an item for each input of Elasticsearch's completions, whose weight is 1 by default."""
    for line, item in items():
        if not (isinstance(item, dict) and "input" in item):
            yield line, item
            continue
        if options.count_column == "weight" and item.get("weight") is None:
            item["weight"] = 1
        inputs = item["input"] if isinstance(item["input"], list) else [item["input"]]
        first = set(str(inputs[:1] and inputs[0]).casefold().split())
        for at, text in enumerate(inputs):
            is_repeat = at and first.issuperset(str(text).casefold().split())
            yield line, item | {"input": _LaterWords(text) if is_repeat else text}


def _as_cells(item: Any) -> Cells:
    return item if isinstance(item, list) else [item]


class ObjectCells(list[Any]):
    """The cells of a JSON object, together with the object.

    The header has only the keys of the first objects, so a later object's other keys are read from
    `item`.
    """

    def __init__(self, cells: Iterable[Any], item: dict[str, Any]) -> None:
        super().__init__(cells)
        self.item = item
