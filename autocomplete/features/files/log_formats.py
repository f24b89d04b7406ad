"""Parsers for the access logs that are plain text, with one request on each line."""

import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import unquote

from autocomplete.features.files.addresses import ADDRESS


class Request(NamedTuple):
    """One request of an access log. A field that the log does not hold is empty."""

    line: str
    """The request line, such as `GET /search?q=oak HTTP/1.1`, or only its target."""
    status: str
    address: str
    """The client's address as it was logged, so possibly with a port or with proxies."""
    agent: str
    time: str


NO_REQUEST = "a line without a request"
"""The reason to skip a line that belongs to the format, such as a directive or a notice."""

Parser = Callable[[str], Request | str | None]
"""Turns a line into its request, into `NO_REQUEST`, or into None if it is of another format."""

_BYTE_ESCAPE = re.compile(r"\\x([0-9A-Fa-f]{2})")


def _quoted(name: str) -> str:
    """Return a pattern for a field in double quotes, whose content becomes the named group."""
    return rf'"(?P<{name}>(?:[^"\\]|\\.)*)"'


# A virtual host or syslog's prefix may come before the client's IP address. The client may also be
# a host name, or a list of forwarded addresses.
_COMBINED = re.compile(
    rf"(?:(?:[^\s\[]\S* +){{0,8}}?(?=(?:{ADDRESS.pattern})[, ]))?"
    r"(?P<address>\S+?(?:, [^\s,]+)*) \S+ [^\[]+ \[(?P<time>[^\]]+)\] "
    rf"{_quoted('line')} (?P<status>\d{{3}}) \S+(?: {_quoted('referrer')} {_quoted('agent')})?"
)
# An application load balancer starts the line with the type of request; a classic one does not.
# The first of the two statuses is the one that the client received.
_LOAD_BALANCER = re.compile(
    r"(?:[a-z0-9]+ )?(?P<time>\d{4}-\d\d-\d\dT\S+) \S+ (?P<address>\S+):\d+ \S+ (?:-?[\d.]+ ){3}"
    rf"(?P<status>\d+|-) \S+ \d+ \d+ {_quoted('line')}(?: {_quoted('agent')})?"
)
# Syslog may put a prefix in front, and cuts a long line short before its closing quote. The user
# agent is among the captured headers in braces, if it is logged at all.
_HAPROXY = re.compile(
    r"(?:\S+ +){0,8}?(?P<address>\S+):\d+ \[(?P<time>[^\]]+)\] \S+ \S+ (?:[-+]?\d+/){4}\+?\d+ "
    r"(?P<status>-?\d+) \+?\d+ \S+ \S+ \S{4} \S+ \d+/\d+ (?:\{(?P<agent>[^}]*)\} )?(?:\{[^}]*\} )?"
    r'"(?:(?P<line>[^"]*)")?'
)
_HAPROXY_NOTICE = re.compile(r"(?:\S+ +){0,8}?(?:haproxy\[\d+\]: |\S+:\d+ \[[^\]]+\] \S+/\S+: )")
# Envoy's default format has no client address but the X-Forwarded-For header.
_ENVOY = re.compile(
    rf"\[(?P<time>[^\]]+)\] {_quoted('line')} (?P<status>\d+) \S+ \d+ \d+ \S+ \S+ "
    rf"{_quoted('address')} {_quoted('agent')}"
)


def _parser_of(pattern: re.Pattern[str], notice: re.Pattern[str] | None = None) -> Parser:
    """Make a parser from a pattern whose groups are named after the fields of `Request`.

    `notice` matches the lines that the server writes to the same log about other things.
    """

    def parse(line: str) -> Request | str | None:
        line = line.strip()
        found = pattern.match(line)
        if not found:
            return NO_REQUEST if notice and notice.match(line) else None
        request = Request(*(found[name] or "" for name in Request._fields))
        return request._replace(line=_BYTE_ESCAPE.sub(r"%\1", request.line))

    return parse


class _W3CParser:
    """Parses the W3C extended format, which IIS and CloudFront write.

    A `#Fields` directive names the fields of the lines below it, and a later one may change them.
    So an instance must be given the lines of one file, in order.
    """

    _DIRECTIVE = re.compile(r"#(Fields|Version|Software|Remark|(?:Start-|End-)?Date):(.*)")

    def __init__(self) -> None:
        self._names: list[str] = []

    def __call__(self, line: str) -> Request | str | None:
        line = line.strip()
        if directive := self._DIRECTIVE.match(line):
            if directive[1] == "Fields":
                self._names = directive[2].lower().split()
            return NO_REQUEST
        cells = line.split("\t" if "\t" in line else " ")
        if len(cells) != len(self._names):
            return None
        return self._request(dict(zip(self._names, cells, strict=True)))

    @staticmethod
    def _request(fields: dict[str, str]) -> Request | None:
        """Build the request from a line's fields. Return None if it lacks a target or a status."""
        is_cloudfront = "x-edge-location" in fields

        def field(name: str) -> str:
            value = fields.get(name, "-")
            if value == "-":
                return ""
            # CloudFront percent-encodes what it logs, so `%20` in a URL is written as `%2520`.
            return value.replace("%25", "%") if is_cloudfront else value

        if "sc-status" not in fields or fields.keys().isdisjoint(["cs-uri", "cs-uri-query"]):
            return None
        target = field("cs-uri") or f"{field('cs-uri-stem') or '/'}?{field('cs-uri-query')}"
        agent = field("cs(user-agent)")
        return Request(
            line=f"{field('cs-method')} {target}".lstrip(),
            status=field("sc-status"),
            address=field("c-ip"),
            agent=unquote(agent) if is_cloudfront else agent.replace("+", " "),
            time=f"{field('date')} {field('time')}".strip(),
        )


def new_parsers() -> list[Parser]:
    """Return a parser for each format, ready for the first line of a file."""
    return [
        _parser_of(_COMBINED),
        _W3CParser(),
        _parser_of(_LOAD_BALANCER),
        _parser_of(_HAPROXY, _HAPROXY_NOTICE),
        _parser_of(_ENVOY),
    ]
