"""One HTTP connection of `serve`: uvicorn's, with the guarantees that uvicorn does not give.

This module uses uvicorn's internals. Before accepting another version of uvicorn, compare it with
`uvicorn/protocols/http/httptools_impl.py`, and run tests/system/test_connections.py.
"""

import asyncio
import re
from typing import cast

import httptools
from uvicorn.protocols.http.flow_control import FlowControl
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from autocomplete.log import log, report
from autocomplete.server.framing import BadRequestError, Framer
from autocomplete.server.gateway import Gateway
from autocomplete.web.headers import add_headers
from autocomplete.web.replies import Reply

IDLE_SECONDS = 120
"""How long a client may take to send a head, or read none of an answer.

It is longer than load balancers keep an idle connection.
"""
DRAIN_SECONDS = 2
"""How long a stopping worker keeps an idle connection, in case a request is on its way."""
STALLED_SECONDS = 20
"""Replaces `IDLE_SECONDS` in a stopping worker, so that no client can keep it alive for long."""

_CHECK_SECONDS = 5
_VALID_HOST = re.compile(rb"[\w.:\[\]%~!$&'()*+,;=-]*")
_FAST_PATH_HEADERS = frozenset(
    b"authorization forwarded host origin referer via x-forwarded-for x-real-ip".split()
)


class _HoldableFlow(FlowControl):
    """uvicorn's flow control, with a pause of reading that uvicorn itself cannot end.

    uvicorn resumes reading whenever the app asks for a body or finishes an answer. Each of those
    would let in a further read's worth of pipelined requests.
    """

    is_held = False

    def hold(self) -> None:
        self.is_held = True
        self.pause_reading()

    def release(self) -> None:
        self.is_held = False
        self.resume_reading()

    def resume_reading(self) -> None:
        if not self.is_held:
            super().resume_reading()


class Connection(HttpToolsProtocol):
    """An HTTP/1.1 connection that takes one request at a time.

    The next request is parsed only when the client is reading its answers and the previous one
    is written. Until then nothing more is read, so pipelining takes a bounded amount of memory.
    A client that closes its sending side still gets its answers, and a request whose `Host` is
    missing, repeated or malformed is refused.

    A suggestion that needs only memory is answered here, since an ASGI task for it would cost
    several look-ups. Every other request goes to the `Gateway`.
    """

    flow: _HoldableFlow

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.flow = _HoldableFlow(transport)
        self._gateway = cast(Gateway, self.app)
        self._framer = Framer()
        self._fast_answer = b""  # An answer of the fast path that is about to be written.
        self._is_draining = False
        self._idle_seconds = 0
        self._unsent_bytes = 0  # The size of the transport's write buffer at the last check.
        # One slow timer costs less than a timer for each request.
        self._timer = self.loop.call_later(_CHECK_SECONDS, self._abort_if_stalled)
        if self._gateway.is_stopping:  # uvicorn may have shut the other connections down already.
            self.shutdown()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _app_is_answering(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    # Reading requests

    def data_received(self, data: bytes) -> None:
        self._framer.buffer += data
        self._parse()

    def _parse(self) -> None:
        """Feed the parser until the input runs out, or until the next request has to wait."""
        self._unset_keepalive_if_required()
        framer = self._framer
        try:
            while framer.buffer and not self.transport.is_closing():
                is_busy = self._fast_answer or self._app_is_answering() or self.flow.write_paused
                if is_busy and not framer.in_body:
                    self.flow.hold()
                    return
                if not (piece := framer.next_piece()):
                    return
                self.parser.feed_data(piece)
        except BadRequestError as error:
            self._refuse(str(error))
        except httptools.HttpParserError as error:
            cause = error.__context__  # The parser wraps what its callbacks raise.
            is_ours = isinstance(cause, BadRequestError)
            self._refuse(str(cause) if is_ours else "The request is not valid HTTP/1.1.")

    def _parse_held_requests(self) -> None:
        if self.flow.is_held and not self.transport.is_closing():
            self.flow.release()
            self._parse()

    def on_headers_complete(self) -> None:
        """Check the head, and then answer the request at once or pass it to the app."""
        if self.parser.should_upgrade():  # The framer hides every other kind of upgrade.
            raise BadRequestError("This server is not a proxy, and does not take CONNECT.")
        hosts, content_length = [], 0
        for name, value in self.headers:
            if name == b"host":
                hosts.append(value)
            elif name == b"content-length":
                content_length = int(value)
        version = self.parser.get_http_version()
        has_valid_host = len(hosts) == 1 and _VALID_HOST.fullmatch(hosts[0])
        if not has_valid_host and (hosts or version != "1.0"):
            raise BadRequestError("Send exactly one Host header, with a host name or an address.")
        self._idle_seconds = 0
        stays_open = version == "1.1" and self.parser.should_keep_alive() and not self._is_draining
        if stays_open and (answer := self._try_fast_path()):
            self._fast_answer = self._encode(answer)
            # Writing after the other connections' look-ups keeps each kind of work in the
            # processor's cache, and gives a client that pipelines no more turns than any other.
            self.loop.call_soon(self._finish_fast_answer)
        else:
            super().on_headers_complete()
            self.headers = []  # The parser adds trailers to this list, and the app must see none.
        self._framer.start_body(content_length)

    def on_body(self, body: bytes) -> None:
        if self._app_is_answering():
            super().on_body(body)

    def on_message_complete(self) -> None:
        self._framer.end_request()
        if self._app_is_answering():
            super().on_message_complete()

    # Writing answers

    def _try_fast_path(self) -> Reply | None:
        """Return the answer if this is a request for suggestions that needs only memory."""
        path, _, query = self.url.decode().partition("?")
        if "#" in query:  # uvicorn knows how to remove a fragment.
            return None
        method = self.parser.get_method().decode()
        environ = {"REQUEST_METHOD": method, "PATH_INFO": path, "QUERY_STRING": query}
        environ["REMOTE_ADDR"] = self.client[0] if self.client else ""
        add_headers(environ, [each for each in self.headers if each[0] in _FAST_PATH_HEADERS])
        try:
            return self._gateway.try_fast_path(environ)
        except Exception as error:  # The parser would report it as the client's mistake.
            report("A suggestion failed.", error)
            return None

    def _encode(self, answer: Reply) -> bytes:
        lines = [STATUS_LINE[answer.status]]
        for header in self.server_state.default_headers:
            lines.append(b"%s: %s\r\n" % header)
        headers = "\r\n".join(map(": ".join, answer.headers)).encode("latin-1")
        return b"".join([*lines, headers, b"\r\n\r\n", answer.body])

    def _write_fast_answer(self) -> None:
        answer, self._fast_answer = self._fast_answer, b""
        if answer and not self.transport.is_closing():
            self.transport.write(answer)

    def _finish_fast_answer(self) -> None:
        self._write_fast_answer()
        self._parse_held_requests()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._idle_seconds = 0
        self._parse_held_requests()

    def resume_writing(self) -> None:
        super().resume_writing()
        self.loop.call_soon(self._parse_held_requests)  # The transport is in mid-write now.

    # Closing

    def _refuse(self, message: str) -> None:
        """Close the connection, with a 400 unless the faulty request already has an answer."""
        self._write_fast_answer()
        awaits_answer = self._app_is_answering() and not self.cycle.response_started
        if self._app_is_answering():
            self.cycle.disconnected = True  # The app must not write after this.
        if awaits_answer or not self._framer.in_body:
            self.send_400_response(message)
        else:
            self.transport.close()

    def eof_received(self) -> bool:  # type: ignore[override]
        """Keep the connection open for the answer to a whole request, by returning True.

        No further request can be waiting, since nothing is read while one is held.
        """
        self._write_fast_answer()
        if self._framer.in_body or self._framer.buffer:
            self._refuse("The request was cut off. Send it again.")
        elif self._app_is_answering():
            self.cycle.keep_alive = False
            return True
        return False

    def shutdown(self) -> None:
        """Close the connection with its next answer, or after `DRAIN_SECONDS` without a request.

        uvicorn would close an idle connection at once, and so drop a request that is on its way.
        """
        self._is_draining = True
        self._idle_seconds = 0
        self.retire(DRAIN_SECONDS)
        self.loop.call_later(DRAIN_SECONDS, self._close_if_unused)

    def _close_if_unused(self) -> None:
        if not self._framer.buffer:  # Otherwise a request has begun to arrive.
            super().shutdown()

    def _abort_if_stalled(self) -> None:
        """End the connection if it has waited too long for its client. The app has no limit."""
        unsent = self.transport.get_write_buffer_size()
        waits_for_app = self._app_is_answering() and not self.flow.write_paused
        is_active = waits_for_app or unsent != self._unsent_bytes
        self._idle_seconds = 0 if is_active else self._idle_seconds + _CHECK_SECONDS
        self._unsent_bytes = unsent
        limit = STALLED_SECONDS if self._is_draining else IDLE_SECONDS
        if self._idle_seconds <= limit:
            self._timer = self.loop.call_later(_CHECK_SECONDS, self._abort_if_stalled)
            return
        if unsent:
            log.warning("An answer was cut off: its client read none of it for %d s.", limit)
        elif self._framer.buffer:
            log.warning("A request was cut off: its client did not finish it in %d s.", limit)
        self.transport.abort()
