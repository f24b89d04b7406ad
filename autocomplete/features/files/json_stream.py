"""Parsing JSON within limits, and a large document one list item or field at a time."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from autocomplete.errors import InvalidInputError
from autocomplete.features.files.input_file import MAX_LINE, InputFile

MAX_DEPTH = 200
"""The deepest nesting allowed. It leaves room for a row around a sentence's deepest data."""
_LONGEST_NUMBER = 5000  # Only a number can be cut short and still be valid.

_Walk = Iterator[tuple[int, tuple[str, ...], bool, Any]]
_SPACE = re.compile(r"\s+")
_BRACKETS = re.compile(r'"(?:[^"\\]|\\.)*+"|([\[\]{}])')
_decode = json.JSONDecoder().raw_decode


def _too_deep(line: int) -> InvalidInputError:
    return InvalidInputError(f"line {line} is nested deeper than the limit of {MAX_DEPTH} levels")


def read_value(text: str, start: int, line: int) -> tuple[Any, int | None]:
    """Return the value that begins at `start`, and its end, which is None if it is invalid."""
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


class JsonStream:
    """Reads one JSON document, once, holding only a part of it in memory."""

    def __init__(self, file: InputFile) -> None:
        self._chunks = file.text()
        self._text, self._at, self._line = "", 0, 1

    def whole(self) -> Any:
        """Return the document as one value. It may be as long as a line."""
        self._peek()
        return self._value()

    def walk(self) -> _Walk:
        """Yield `(line, path, is_list_item, value)` for each list item and each plain field.

        The path is the keys that lead to the list or the field. Objects are entered, but a list's
        item is given whole. Raises InvalidInputError where the JSON is invalid.
        """
        if self._peek():
            yield from self._container(())
        if self._peek():
            raise self._invalid()

    def _container(self, path: tuple[str, ...]) -> _Walk:
        """Walk the list or object that starts at the current position."""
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

    def _buffer_more_than(self, characters: int) -> bool:
        """Read on until more than this many characters are buffered. Return False at the end."""
        while len(self._text) - self._at <= characters and (chunk := next(self._chunks, "")):
            self._text, self._at = self._text[self._at :] + chunk, 0
        return len(self._text) - self._at > characters

    def _peek(self) -> str:
        """Skip white space, and return the next character, or "" at the end of the file."""
        while self._buffer_more_than(0) and (space := _SPACE.match(self._text, self._at)):
            self._advance(space.end())
        return self._text[self._at : self._at + 1]

    def _take(self, expected: str) -> str:
        """Consume and return the next character, which must be one of those in `expected`."""
        if not (found := self._peek()) or found not in expected:
            raise self._invalid()
        self._at += 1
        return found

    def _value(self) -> Any:
        """Consume and return the next value. The buffer grows only if a short one is not enough."""
        for wanted in (_LONGEST_NUMBER, MAX_LINE):
            may_go_on = self._buffer_more_than(wanted)
            value, end = read_value(self._text, self._at, self._line)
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
