"""One HTTP connection of `serve`: uvicorn's, with a short way for answers that are in memory.

Making an ASGI task costs several look-ups, so a suggestion is written from the parser's callback.
The rest is what uvicorn's parser leaves undone: it sets no limit on a request's head, refuses raw
UTF-8 in an address, loses the body of a request that offers an upgrade, and takes trailers for
headers.
"""

import asyncio
import string
from typing import Any
from urllib.parse import quote_from_bytes

import httptools
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from autocomplete.log import report
from autocomplete.web.gateway import Gateway, add_headers
from autocomplete.web.replies import Reply

MAX_HEAD = 256 * 1024
IDLE_SECONDS = 120
"""For a request's head to arrive. Longer than load balancers keep an idle connection."""
DRAIN_SECONDS = 2
"""For a last request on an idle connection, once the worker has been told to end."""

_LOOK_SECONDS = 10
_READ_BY_A_SHORTCUT = (b"origin", b"authorization")


class Connection(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        gateway: Any = self.app
        assert isinstance(gateway, Gateway)
        self._shortcut = gateway.shortcuts.suggest
        self._unsent: list[bytes] = []
        self._before_head_ends = True
        self._for_the_app = False
        self._unparsed = 0  # Bytes since the last that belonged to a body or ended a head.
        self._idle = 0  # Seconds. One slow timer costs less than one for each request.
        self._timer = self.loop.call_later(_LOOK_SECONDS, self._close_if_idle)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def shutdown(self) -> None:
        """To close it now would drop a request that is on its way. Its next answer closes it."""
        self.server_state.lame_duck = True
        self.retire(DRAIN_SECONDS)
        self.loop.call_later(DRAIN_SECONDS, super().shutdown)

    def _is_answering(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _close_if_idle(self) -> None:
        self._idle = 0 if self._is_answering() else self._idle + _LOOK_SECONDS
        if self._idle > IDLE_SECONDS:
            self.transport.abort()
        else:
            self._timer = self.loop.call_later(_LOOK_SECONDS, self._close_if_idle)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        if self._before_head_ends and not data.isascii():
            line, end, rest = data.partition(b"\r\n")
            data = quote_from_bytes(line, string.printable).encode() + end + rest
        self._unparsed += len(data)
        try:
            while data:
                data = self._parse(data)
        except httptools.HttpParserError:
            self.send_400_response("The request is not valid HTTP/1.1.")
        if self._unparsed > MAX_HEAD and not self.transport.is_closing():
            self.send_400_response(f"The headers are over {MAX_HEAD // 1024} KiB. Send fewer.")

    def _parse(self, data: bytes) -> bytes:
        """Returns what is left to parse: a request that offers an upgrade, without the offer."""
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            kept = [b"%s: %s" % header for header in self.headers if header[0] != b"upgrade"]
            if len(kept) == len(self.headers):  # CONNECT.
                raise httptools.HttpParserError from None
            version = self.parser.get_http_version().encode()
            line = b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, version)
            self.parser = httptools.HttpRequestParser(self)
            return b"\r\n".join([line, *kept, b"", data[upgrade.args[0] :]])
        return b""

    def on_headers_complete(self) -> None:
        self._before_head_ends = self._for_the_app = False
        self._unparsed = self._idle = 0
        if self.parser.should_upgrade():
            return
        if answer := self._answer_at_once():
            self._write(answer)
        else:
            super().on_headers_complete()
            self._for_the_app, self.headers = True, []  # Trailers go here, and nobody reads them.

    def _answer_at_once(self) -> Reply | None:
        parser = self.parser
        stays_open = parser.should_keep_alive() and parser.get_http_version() == "1.1"
        is_last = not stays_open or self.server_state.lame_duck
        if is_last or self._is_answering() or self.flow.write_paused:
            return None
        path, _, query = self.url.decode().partition("?")
        method = parser.get_method().decode()
        environ = {"REQUEST_METHOD": method, "PATH_INFO": path, "QUERY_STRING": query}
        for header in self.headers:
            if header[0] in _READ_BY_A_SHORTCUT:
                add_headers(environ, [header])
        try:
            return None if "#" in query else self._shortcut(environ)
        except Exception as error:  # The parser would call it a bad request.
            report("A suggestion failed.", error)
            return None

    def _write(self, answer: Reply) -> None:
        lines = [STATUS_LINE[answer.status]]
        for header in self.server_state.default_headers:
            lines.append(b"%s: %s\r\n" % header)
        own = "\r\n".join(map(": ".join, answer.headers)).encode("latin-1")
        is_pipelined = bool(self._unsent)
        self._unsent += [*lines, own, b"\r\n\r\n", answer.body]
        if is_pipelined:
            self._send()  # So that the transport can tell when the client stops reading.
        else:
            # After the other connections' turns. Look-ups that follow each other find their code
            # in the processor's cache, and so do writes.
            self.loop.call_soon(self._send)

    def _send(self) -> None:
        if self._unsent and not self.transport.is_closing():
            self.transport.write(b"".join(self._unsent))
        self._unsent.clear()

    def eof_received(self) -> None:
        self._send()

    def send_400_response(self, msg: str) -> None:
        self._send()
        super().send_400_response(msg)

    def on_body(self, body: bytes) -> None:
        self._unparsed = 0
        if self._for_the_app:
            super().on_body(body)

    def on_message_complete(self) -> None:
        self._before_head_ends = True
        if self._for_the_app:
            super().on_message_complete()
