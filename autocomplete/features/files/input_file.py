"""Opening a user's file as bytes, text or lines, with limits that keep memory use bounded."""

import codecs
import gzip
import hashlib
import io
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import webencodings

from autocomplete.errors import InvalidInputError

PathOrFile = str | os.PathLike[str] | IO[bytes]

MAX_LINE = 2**20
MAX_EXPANSION = 200
FREE_EXPANSION = 32 * 2**20  # Up to this size, any ratio is fine.

_BLOCK = 2**16


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    """Raise InvalidInputError if compressed data grows enough to be a decompression bomb."""
    if unpacked > max(FREE_EXPANSION, MAX_EXPANSION * packed):
        raise InvalidInputError(
            f"{name} unpacks to over {MAX_EXPANSION} times its size, which is the limit. "
            "If it is genuine, unpack it, or save it as CSV, first."
        )


class InputFile:
    """An uncompressed file that can be read more than once, and by several iterators in turn.

    Get one from `open_input`. While text is read, `on_progress` is called with the bytes done and
    the bytes in all.
    """

    def __init__(self, name: str, stream: IO[bytes], encoding: str | None) -> None:
        self.name = name
        self.suffix = Path(name.lower().removesuffix(".gz")).suffix
        self.stream = stream
        self.size = stream.seek(0, os.SEEK_END)
        self.on_progress: Callable[[int, int], None] = lambda done, total: None
        try:
            b"a".decode(encoding or "utf-8", "ignore")
        except LookupError:
            raise InvalidInputError(
                f'Unknown encoding "{encoding}". Give --encoding a name such as windows-1252.'
            ) from None
        self._digest = ""
        self._encoding = webencodings.Encoding("", codecs.lookup(encoding or "utf-8"))

    def starts_with(self, magic: bytes) -> bool:
        self.stream.seek(0)
        return self.stream.read(len(magic)) == magic

    def digest(self) -> str:
        """Return the SHA-256 of the file's uncompressed bytes."""
        if not self._digest:
            self.stream.seek(0)
            digest = hashlib.sha256()
            while block := self.stream.read(_BLOCK):
                digest.update(block)
            self._digest = digest.hexdigest()
        return self._digest

    def blocks(self) -> Iterator[bytes]:
        """Yield the bytes in blocks. It seeks before each, as other iterators share the stream."""
        position = 0
        while self.stream.seek(position) < self.size and (block := self.stream.read(_BLOCK)):
            position += len(block)
            self.on_progress(position, self.size)
            yield block

    def text(self) -> Iterator[str]:
        """Yield the decoded text in chunks. A byte-order mark overrides the given encoding.

        Raises InvalidInputError, which names the line, at bytes that cannot be decoded.
        """
        line = 1
        try:
            for chunk in webencodings.iter_decode(self.blocks(), self._encoding, "strict")[0]:
                line += chunk.count("\n")
                yield chunk
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object[: error.start].count(b"\n")
            raise InvalidInputError(
                f"{self.name}, line {line}: this is not {self._encoding.codec_info.name} text. "
                "Name the file's encoding, as in --encoding windows-1252."
            ) from None

    def start(self) -> str:
        """Return enough of the text to tell its format. It may end within a line."""
        return next(self.text(), "")

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line, with its number and its line ending. Only CR and LF end a line.

        Raises InvalidInputError at a line that is longer than `MAX_LINE`.
        """
        number, rest = 1, ""
        for chunk in self.text():
            lines = io.StringIO(rest + chunk, newline="").readlines()
            if len(lines[0]) > MAX_LINE:
                raise InvalidInputError(
                    f"{self.name}, line {number}: the line is over the limit of {MAX_LINE:,} "
                    "characters. Check that this is the right file."
                )
            rest = "" if lines[-1].endswith("\n") else lines.pop()
            yield from enumerate(lines, number)
            number += len(lines)
        if rest:
            yield number, rest


def _opened(path: PathOrFile, stack: ExitStack) -> IO[bytes]:
    """Return the bytes at a path. Only a file that is opened here is closed with the stack."""
    if not isinstance(path, str | os.PathLike):
        return path
    return sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))


def name_of(path: PathOrFile) -> str:
    """Return what messages call the file. Bytes of its name that are not UTF-8 are replaced."""
    if path == "-":
        return "standard input"
    name = path if isinstance(path, str | os.PathLike) else str(getattr(path, "name", "the file"))
    return os.fspath(name).encode(errors="replace").decode()


@contextmanager
def open_input(path: PathOrFile, encoding: str | None) -> Iterator[InputFile]:
    """Open a path or a binary file for reading. The path `-` is standard input.

    Gzip is recognised by its content. It is unpacked into a temporary file, and a pipe is copied
    into one, because readers go over a file several times. Raises InvalidInputError if the file
    cannot be read or the encoding is unknown.
    """
    name = name_of(path)
    with ExitStack() as stack:
        try:
            stream = _opened(path, stack)
            if not stream.seekable():
                pipe = stream
                stream = stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(pipe, stream)
            file = InputFile(name, stream, encoding)
            if file.starts_with(b"\x1f\x8b"):
                unpacked = stack.enter_context(tempfile.TemporaryFile())
                stream.seek(0)
                with gzip.open(stream) as packed:
                    while block := packed.read(_BLOCK):
                        unpacked.write(block)
                        check_expansion(name, stream.tell(), unpacked.tell())
                file = InputFile(name, unpacked, encoding)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InvalidInputError(f"{name} is a damaged gzip file. Fetch it again.") from None
        except OSError as error:
            raise InvalidInputError(f"Cannot read {name}: {error.strerror}.") from None
        yield file
