"""Checking the parts of a workbook while openpyxl reads them, since it has no limits of its own."""

import zipfile
from contextlib import suppress
from typing import IO, Any
from xml.parsers import expat

from autocomplete.errors import InvalidInputError
from autocomplete.features.files.input_file import MAX_LINE

MAX_HELD_ELEMENTS = 100_000
"""openpyxl holds all of a part's XML elements in memory, apart from finished rows and texts."""

_RELEASED = ("row", "si")
_BLOCK = 2**16


class CheckedArchive(zipfile.ZipFile):
    """A workbook's archive, whose parts raise InvalidInputError once they are past a limit."""

    def open(self, name: Any, *arguments: Any, **options: Any) -> Any:
        return _CheckedPart(super().open(name, *arguments, **options), str(name))


class _CheckedPart:
    """One file of the archive, which is parsed a little ahead of whoever reads it."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self._stream, self._name = stream, name
        self._held = self._bytes_since_a_tag = 0
        self._held_before: list[int] = []
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.EntityDeclHandler = lambda *_: self._refuse("declares entities")

    def __enter__(self) -> "_CheckedPart":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stream.close()

    def read(self, size: int = -1) -> bytes:
        if size < 0:
            return b"".join(iter(lambda: self.read(_BLOCK), b""))
        block = self._stream.read(size)
        with suppress(expat.ExpatError):  # openpyxl reports broken XML, and may read an image.
            self._parser.Parse(block)
            self._bytes_since_a_tag += len(block)
        if self._bytes_since_a_tag > MAX_LINE:
            self._refuse(f"has a tag or a text of over {MAX_LINE:,} bytes")
        return block

    def _start(self, name: str, _: object) -> None:
        if name.rpartition(":")[2] in _RELEASED:
            self._held_before.append(self._held)
        self._held, self._bytes_since_a_tag = self._held + 1, 0
        if self._held > MAX_HELD_ELEMENTS:
            where = "in one row" if self._held_before else "beside its rows, such as styles"
            self._refuse(f"has over {MAX_HELD_ELEMENTS:,} XML elements {where}")

    def _end(self, name: str) -> None:
        if name.rpartition(":")[2] in _RELEASED:
            self._held = self._held_before.pop()

    def _refuse(self, problem: str) -> None:
        raise InvalidInputError(f"its part {self._name} {problem}. Save the sheet as CSV")
