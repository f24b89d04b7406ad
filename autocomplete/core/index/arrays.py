"""A format for named arrays and a JSON header in one buffer, which is read without copying.

The buffer holds, in order: eight magic bytes, a checksum of all that follows it, the length of the
table of contents, that table as JSON, and the arrays. Each array starts at a multiple of eight
bytes.
"""

import json
import mmap
import struct
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

Array = NDArray[Any]
Buffer = bytes | mmap.mmap

_MAGIC = b"autocomp"
_START = struct.Struct("<8sQQ")
_CHECKED_FROM = 16
_ALIGNMENT = 8


class DamagedError(ValueError):
    """The bytes are not what `pack` returned."""


class _Section(NamedTuple):
    """Where one array is: its offset in bytes, its number of items, and their numpy type code."""

    offset: int
    length: int
    dtype: str


def narrow(values: Iterable[int] | Array) -> Array:
    """Return the non-negative integers as an array of the smallest type that holds them all."""
    array = values if isinstance(values, np.ndarray) else np.fromiter(values, np.uint64)
    return array.astype(np.min_scalar_type(int(array.max(initial=0))))


def of_bytes(data: bytes) -> Array:
    return np.frombuffer(data, np.uint8)


def pack(header: Mapping[str, Any], arrays: Mapping[str, Array]) -> bytes:
    """Return one buffer with the header and the arrays, which `Arrays` can read."""
    sections, parts, offset = {}, [], 0
    for name, array in arrays.items():
        sections[name] = _Section(offset, array.size, array.dtype.char)
        padding = -array.nbytes % _ALIGNMENT
        parts += [np.ascontiguousarray(array).data, memoryview(bytes(padding))]
        offset += array.nbytes + padding
    contents = json.dumps({"header": header, "sections": sections}).encode()
    contents += b" " * (-len(contents) % _ALIGNMENT)
    checksum = xxhash.xxh3_64(len(contents).to_bytes(8, "little") + contents)
    for part in parts:
        checksum.update(part)
    return b"".join([_START.pack(_MAGIC, checksum.intdigest(), len(contents)), contents, *parts])


class Arrays:
    """A read-only view of a buffer that `pack` made. The buffer may be a mapped file."""

    def __init__(self, buffer: Buffer, start: int = 0) -> None:
        """Read the table of contents at `start`, or raise DamagedError.

        `verify` checks the rest.
        """
        self.buffer = buffer
        try:
            magic, self._checksum, length = _START.unpack_from(buffer, start)
            if magic != _MAGIC:
                raise ValueError
            self._base: int = start + _START.size + length
            contents = json.loads(buffer[start + _START.size : self._base])
            self.header: dict[str, Any] = contents["header"]
            self._sections = {name: _Section(*each) for name, each in contents["sections"].items()}
        except (struct.error, ValueError, LookupError, TypeError, OverflowError):
            raise DamagedError from None

    def verify(self) -> None:
        """Raise DamagedError if the checksum is wrong. This reads the whole buffer."""
        with memoryview(self.buffer) as view, view[_CHECKED_FROM:] as checked:
            if xxhash.xxh3_64_intdigest(checked) != self._checksum:
                raise DamagedError

    def offset(self, name: str) -> int:
        """Return where the named array starts in the buffer."""
        return self._base + self._sections[name].offset

    def nested(self, name: str) -> "Arrays | None":
        """Return the arrays that are packed inside the named array, or None if it is missing."""
        return Arrays(self.buffer, self.offset(name)) if name in self._sections else None

    def array(self, name: str) -> Array:
        """Return the named array as a numpy view of the buffer."""
        section = self._sections[name]
        return np.frombuffer(self.buffer, section.dtype, section.length, self.offset(name))

    def numbers(self, name: str) -> Any:
        """Return the named array as a memoryview, which reads single items several times faster."""
        section, start = self._sections[name], self.offset(name)
        end = start + section.length * np.dtype(section.dtype).itemsize
        view: Any = memoryview(self.buffer)
        return view[start:end].cast(section.dtype)
