"""Cutting the bytes of a connection into pieces that never reach past the end of a request.

The HTTP parser cannot be paused: it parses all that it is given, however many requests that is,
and it accepts a head of any size. Given these pieces, it takes one request at a time, and the
result does not depend on how the network divided the bytes into packets.

The parser remains the judge of what is valid HTTP. Nothing here interprets a request.
"""

import re
import string
from urllib.parse import quote_from_bytes

MAX_HEAD = 256 * 1024
"""The most bytes in a request's head, in its trailers, or in the line that starts a chunk."""

# These accept a bare line feed, so that the parser gets such a request at once, and refuses it.
_LINE_END = re.compile(rb"\n")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_CHUNK_SIZE = re.compile(rb"[0-9a-fA-F]+")
_UPGRADE_HEADER = re.compile(rb"\n(?i:upgrade):")


class BadRequestError(Exception):
    """A request is refused before it reaches a route. The message is meant for the client."""


class Framer:
    """The bytes that one connection has received and that its parser has not yet been given.

    The owner calls `start_body` when the parser has accepted a head, and `end_request` when it has
    reached the end of the request.
    """

    def __init__(self) -> None:
        self.buffer = bytearray()
        self.in_body = False
        self._remaining = 0  # Bytes that are still to come of the body, or of its current chunk.
        # For each kind of end, how far the buffer has been searched for it without success. This
        # keeps a head that arrives byte by byte from being searched from its start each time.
        self._searched: dict[re.Pattern[bytes], int] = {}

    def start_body(self, content_length: int) -> None:
        """Expect a body of this length. With a length of 0, a body can only be a chunked one."""
        self.in_body, self._remaining = True, content_length

    def end_request(self) -> None:
        """Expect the head of the next request."""
        self.in_body = False

    def next_piece(self) -> bytes:
        """Remove and return a whole head or a part of a body, or nothing if more must arrive first.

        Raises BadRequestError for a head or for trailers that are over `MAX_HEAD`.
        """
        if not self.in_body:
            return self._next_head()
        if not self._remaining:
            self._remaining = self._next_chunk_length()
        piece = self._take(self._remaining)
        self._remaining -= len(piece)
        return piece

    def _next_head(self) -> bytes:
        """Return the next head, in a form that the parser accepts, once all of it has arrived."""
        if not self.buffer[:1].isupper():
            # Some clients send a line break after a body.
            self.buffer = self.buffer.lstrip(b"\r\n")
            if not self.buffer[:1].isupper():
                # No method starts so. It may be a TLS handshake, in which no blank line will come.
                return self._take(1)
        head = self._take(self._length_through(_BLANK_LINE))
        if not head.isascii():
            # curl sends an address as it was typed, and the parser refuses raw UTF-8 there.
            line, line_end, headers = head.partition(b"\n")
            head = quote_from_bytes(line, string.printable).encode() + line_end + headers
        # Java offers an upgrade to HTTP/2 by default. A server may ignore the offer, but the
        # parser would skip the body of such a request, so it must not recognise the header.
        return _UPGRADE_HEADER.sub(b"\nIgnored-Upgrade:", head)

    def _next_chunk_length(self) -> int:
        """Return the length of the next chunk with its framing, or 0 if that is not yet known."""
        line_length = self._length_through(_LINE_END)
        digits = _CHUNK_SIZE.match(self.buffer, 0, line_length)
        if digits is None:
            return line_length  # The line is incomplete, or the parser will refuse it.
        if size := int(digits[0], 16):
            return line_length + size + len(b"\r\n")
        return self._length_through(_BLANK_LINE)  # The last chunk, with any trailers.

    def _length_through(self, end: re.Pattern[bytes]) -> int:
        """Return the number of bytes up to and including `end`, or 0 if it has not arrived."""
        if found := end.search(self.buffer, self._searched.get(end, 0), MAX_HEAD):
            return found.end()
        if len(self.buffer) >= MAX_HEAD:
            raise BadRequestError(f"The headers are over {MAX_HEAD // 1024} KiB. Send fewer.")
        self._searched[end] = max(len(self.buffer) - 2, 0)  # An end may have begun to arrive.
        return 0

    def _take(self, length: int) -> bytes:
        piece = bytes(self.buffer[:length])
        if piece:
            del self.buffer[:length]
            self._searched.clear()
        return piece
