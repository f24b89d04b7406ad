"""JSON and JSON Lines. A document is streamed, one list item or mapping entry at a time."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, islice
from typing import Any

from autocomplete.errors import InvalidInputError
from autocomplete.files import columns
from autocomplete.files.columns import SAMPLE, Cells, Layout, ReadOptions, Table
from autocomplete.files.exports import TEXT_NAMES
from autocomplete.files.source import MAX_LINE, Source
from autocomplete.files.values import shown

MAX_DEPTH = 100
_LONGEST_NUMBER = 5000  # Only a number can be cut short and still be valid.

_Items = Iterator[tuple[int, Any]]
_Walk = Iterator[tuple[int, tuple[str, ...], bool, Any]]
_SPACE = re.compile(r"\s+")
_BRACKETS = re.compile(r'"(?:[^"\\]|\\.)*+"|([\[\]{}])')
_decode = json.JSONDecoder().raw_decode


def _too_deep(line: int) -> InvalidInputError:
    return InvalidInputError(f"line {line} is nested deeper than the limit of {MAX_DEPTH} levels")


def _read_value(text: str, start: int, line: int) -> tuple[Any, int | None]:
    """And where it ends; None if it is not valid."""
    try:
        value, end = _decode(text, start)
    except RecursionError:
        raise _too_deep(line) from None
    except ValueError:
        return None, None
    if text.count("[", start, end) + text.count("{", start, end) > MAX_DEPTH:
        steps = (1 if b in "[{" else -1 for b in _BRACKETS.findall(text, start, end) if b)
        if max(accumulate(steps), default=0) > MAX_DEPTH:
            raise _too_deep(line)
    return value, end


def looks_like_json(source: Source) -> bool:
    return bool(re.match(r'\s*(?:\{\s*["}]|\[\s*[\[{"\]])', source.start()))


def is_json_lines(source: Source) -> bool:
    """Most of its first lines are whole values."""
    try:
        filled = (line for _, line in source.lines() if line.strip())
        lines = list(islice(columns.take_sample(filled, len), 20))
    except InvalidInputError:  # A line past the limit. A document may be one line of any length.
        return source.suffix in (".jsonl", ".ndjson") and source.start().lstrip()[:1] != "["
    whole = [not isinstance(_read_line(1, line), Exception) for line in lines]
    return len(lines) > 1 and (whole[0] or sum(whole) > len(lines) / 2) and lines[0].strip() != "["


def _read_line(number: int, line: str) -> Any:
    value, end = _read_value(line := line.strip(), 0, number)
    return value if end == len(line) else InvalidInputError("this is not valid JSON")


def read_json_lines(source: Source, options: ReadOptions) -> Table:
    def items() -> _Items:
        return ((n, _read_line(n, line)) for n, line in source.lines() if line.strip())

    return _table("JSON Lines", items, options)


def list_items(source: Source) -> _Items:
    """With their lines' numbers; none unless the document is a list."""
    if re.match(r"\s*\[", source.start()):
        yield from ((line, item) for line, _, _, item in _Stream(source).walk())


def read_json(source: Source, options: ReadOptions) -> Table:
    """A list, the one list of searches inside an object, or a mapping of text to count."""
    lists: dict[tuple[str, ...], Any] = {}  # The first item of each.
    fields: dict[str, Any] = {}
    for _, path, in_list, value in _Stream(source).walk():
        if in_list and len(lists) < SAMPLE:
            lists.setdefault(path, value)
            if not path:
                break
        elif not in_list and len(fields) < SAMPLE:
            fields[path[-1] if len(path) == 1 else ""] = value

    def items(wanted: tuple[str, ...] | None) -> _Items:
        for line, path, in_list, value in _Stream(source).walk():
            if wanted is None:
                yield line, [path[-1], value]
            elif in_list and path == wanted:
                yield line, value

    one_row = any(isinstance(v, str) and _is_text_name(key, options) for key, v in fields.items())
    if one_row and (not lists or source.suffix in (".jsonl", ".ndjson")):
        return _table("one JSON object", lambda: iter([(1, fields)]), options)
    if not lists:
        if "" in fields and len({path[:-1] for _, path, _, _ in _Stream(source).walk()}) > 1:
            raise InvalidInputError("it holds no list, and is no mapping of text to count")
        return Table(
            "a JSON mapping", Layout(0, None if options.uncounted else 1, width=2), items(None)
        )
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
    return _table(f"a JSON list{where}", lambda: items(paths[0]), options)


def _is_text_name(key: str, options: ReadOptions) -> bool:
    names = [columns.normalize(options.text_column)] if options.text_column else TEXT_NAMES
    return columns.normalize(key) in names


def _table(description: str, items: Callable[[], _Items], options: ReadOptions) -> Table:
    """Objects give a table with their keys as header; lists and strings give one without."""
    first = columns.take_sample(items(), lambda numbered: len(str(numbered[1])))
    sample = [(number, item) for number, item in first if not isinstance(item, Exception)]
    keys = list({key: None for _, item in sample if isinstance(item, dict) for key in item})
    for number, item in sample:
        columns.check_width(len(keys or _as_cells(item)), number)
    if keys:
        rows = [[item.get(key) for key in keys] for _, item in sample if isinstance(item, dict)]
        layout = columns.choose_columns(keys, rows, options)
    else:
        layout = columns.find_layout([(1, _as_cells(item)) for _, item in sample], options)
    # A pretty-printed list is not one row a line, so a header row is known by its content.
    layout = replace(layout, first_line=0)
    uncounted = layout.count is None and options.count_column is None and not options.uncounted

    def to_cells(item: Any) -> Cells | InvalidInputError:
        if isinstance(item, InvalidInputError):
            return item
        if isinstance(item, dict) != bool(keys):
            return InvalidInputError("this item is not of the same kind as the others")
        if not keys:
            return _as_cells(item)
        if keys[layout.text] not in item and item:
            return InvalidInputError(f"the key {shown(keys[layout.text])} is missing")
        if uncounted and "count" in item:
            return InvalidInputError("this item has a count, though the first ones have none")
        return Fields([item.get(key) for key in keys], item)

    return Table(description, layout, ((line, to_cells(item)) for line, item in items()))


def _as_cells(item: Any) -> Cells:
    return item if isinstance(item, list) else [item]


class Fields(list[Any]):
    """The cells of an object, and the object, whose other keys our own export uses."""

    def __init__(self, cells: Iterable[Any], item: dict[str, Any]) -> None:
        super().__init__(cells)
        self.item = item


class _Stream:
    def __init__(self, source: Source) -> None:
        self._chunks = source.text()
        self._text, self._at, self._line = "", 0, 1

    def walk(self) -> _Walk:
        """Line, path, whether it is a list's item, and value; for all items and plain fields."""
        if self._peek():
            yield from self._container(())
        if self._peek():
            raise self._invalid()

    def _container(self, path: tuple[str, ...]) -> _Walk:
        if len(path) > MAX_DEPTH:
            raise _too_deep(self._line)
        closing = "]" if self._take("[{") == "[" else "}"
        if self._peek() == closing:
            self._take(closing)
            return
        while True:
            self._peek()
            line = self._line
            if closing == "]":
                yield line, path, True, self._value()
            else:
                if not isinstance(key := self._value(), str):
                    raise self._invalid()
                self._take(":")
                if self._peek() in ("[", "{"):
                    yield from self._container((*path, key))
                else:
                    yield line, (*path, key), False, self._value()
            if self._take("," + closing) == closing:
                return

    def _advance(self, end: int) -> None:
        self._line += self._text.count("\n", self._at, end)
        self._at = end

    def _has_over(self, characters: int) -> bool:
        """Read until there are more than so many in hand."""
        while len(self._text) - self._at <= characters and (chunk := next(self._chunks, "")):
            self._text, self._at = self._text[self._at :] + chunk, 0
        return len(self._text) - self._at > characters

    def _peek(self) -> str:
        while self._has_over(0) and (space := _SPACE.match(self._text, self._at)):
            self._advance(space.end())
        return self._text[self._at : self._at + 1]

    def _take(self, expected: str) -> str:
        if not (found := self._peek()) or found not in expected:
            raise self._invalid()
        self._at += 1
        return found

    def _value(self) -> Any:
        for wanted in (_LONGEST_NUMBER, MAX_LINE):
            may_go_on = self._has_over(wanted)
            value, end = _read_value(self._text, self._at, self._line)
            if end is not None:
                self._advance(end)
                return value
            if not may_go_on:
                raise self._invalid()
        raise InvalidInputError(
            f"the value at line {self._line} is not valid JSON, "
            f"or is over the limit of {MAX_LINE:,} characters"
        )

    def _invalid(self) -> InvalidInputError:
        return InvalidInputError(
            f"line {self._line} is not valid JSON. Fix it, or name another --format"
        )
