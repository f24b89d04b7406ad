"""Web servers' logs: common, combined, and JSON with an object for each request."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from autocomplete.errors import InvalidInputError
from autocomplete.files import documents
from autocomplete.files.columns import Cells, Layout, ReadOptions, Table, normalize
from autocomplete.files.exports import LOG_KEYS, TEXT_NAMES
from autocomplete.files.source import Source
from autocomplete.model.text import FOLDED

UNFINISHED = "an unfinished last line"

_SAMPLE = 20
_QUOTED = r'"((?:[^"\\]|\\.)*)"'
_COMBINED = re.compile(
    rf"(?:\S+ )??(\S+?)(?:, \S+)* \S+ [^\[]+ \[([^\]]+)\] {_QUOTED} (\d{{3}}) \S+"
    rf"(?: {_QUOTED} {_QUOTED})?"
)
_ESCAPE = re.compile(r"\\x([0-9A-Fa-f]{2})")
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
_LOCAL_TIME = re.compile(rf"(\d\d)/({'|'.join(_MONTHS)})/(\d{{4}}):(\S+) ?(\S*)")
_TARGET = re.compile(r"(?:([A-Z]+) )?((?:https?://|/)\S*)(?: HTTP/\S+)?")


class _Request(NamedTuple):
    line: str
    """As `GET /search?q=oak HTTP/1.1`, or only the middle of that."""
    status: str
    address: str
    agent: str
    time: str


_Parse = Callable[[str], _Request | None]


def _parse_combined(line: str) -> _Request | None:
    if not (found := _COMBINED.match(line.strip())):
        return None
    address, time, request, status, _, agent = found.groups("")
    return _Request(_ESCAPE.sub(r"%\1", request), status, address, agent, time)


def _flat(item: dict[str, Any], depth: int = 3) -> Iterator[tuple[str, str]]:
    for key, value in item.items():
        value = value[0] if isinstance(value, list) and value else value
        if isinstance(value, dict):
            yield from _flat(value, depth - 1) if depth else ()
        elif value not in (None, "", "-"):
            yield _normal(key), str(value)


_normal = lru_cache(maxsize=1000)(normalize)


def _parse_json(line: str) -> _Request | None:
    try:
        return _from_json(json.loads(line))
    except (ValueError, RecursionError):
        return None


def _from_json(item: Any) -> _Request | None:
    # A catalogue may have a url and a status too. But then it has a text, which is no query string.
    if not isinstance(item, dict) or any(
        _normal(key) in TEXT_NAMES and value not in (None, "", "-") and "=" not in str(value)
        for key, value in item.items()
    ):
        return None
    flat = dict(_flat(item))
    got = {
        part: next((flat[key] for key in keys.split() if key in flat), "")
        for part, keys in LOG_KEYS.items()
    }
    status = got["status"].removesuffix(".0")
    if not (re.fullmatch(r"\d{3}|0", status) and flat.keys() & set(LOG_KEYS["target"].split())):
        return None
    target = got["target"]
    if " " not in target:
        target += "" if "?" in target else f"?{got['query'].removeprefix('?')}"
        target = f"{got['method']} {target}".lstrip()
    return _Request(target, status, got["address"], got["agent"], got["time"])


def _are_requests(sample: list[_Request | None]) -> bool:
    requests = [each for each in sample if each and _TARGET.fullmatch(each.line)]
    return bool(requests) and 4 * len(requests) >= len(sample)


def _find_parser(source: Source) -> _Parse | None:
    """By the first lines."""
    sample = list(islice(filter(str.strip, re.split("[\r\n]+", source.start())), _SAMPLE))
    parsers = (_parse_combined, _parse_json)
    return next((parse for parse in parsers if _are_requests(list(map(parse, sample)))), None)


def _is_listed(source: Source) -> bool:
    """As one JSON list, which is how Google Cloud's logs are downloaded."""
    sample: list[_Request | None] = []
    with suppress(InvalidInputError):  # Whichever reader takes the file reports that.
        for _, item in islice(documents.list_items(source), _SAMPLE):
            sample.append(_from_json(item))
    return _are_requests(sample)


def is_one(source: Source) -> bool:
    return _is_listed(source) or _find_parser(source) is not None


def read(source: Source, options: ReadOptions) -> Table:
    header = [f"{options.query_parameter}=", "time", "address"]
    layout = Layout(text=0, date=1, visitor=2, header=header, width=len(header))

    def cells(request: _Request | None) -> Cells | InvalidInputError | str:
        if request is None:
            return InvalidInputError("this is no request of an access log")
        return _search_in(request, options)

    if _is_listed(source):
        rows = ((number, cells(_from_json(item))) for number, item in documents.list_items(source))
        return Table("an access log", layout, rows, is_by_line=False)
    parse = _find_parser(source)
    if parse is None and any(line.strip() for _, line in source.lines()):
        raise InvalidInputError(
            "this is no common, combined or JSON access log. Leave --query-parameter out"
        )

    def cells_of_line(line: str) -> Cells | InvalidInputError | str:
        if not (parse and line.strip()):
            return []
        request = parse(line)
        return cells(request) if request or line.endswith(("\n", "\r")) else UNFINISHED

    return Table("an access log", layout, ((n, cells_of_line(line)) for n, line in source.lines()))


def _search_in(request: _Request, options: ReadOptions) -> Cells | str:
    """Its text, time and address; or the reason to skip it."""
    found = _TARGET.fullmatch(request.line)
    try:
        url = urlsplit(found[2] if found and found[1] in (None, "GET", "POST") else "")
        pairs = parse_qsl(url.query, errors="surrogateescape")
        typed = next((value for name, value in pairs if name == options.query_parameter), None)
        path = url.path.rstrip("/")
        # Without a path, all are taken but our own route, which has every keystroke.
        wanted = options.search_path
        is_search = not path.endswith("/suggest") if wanted is None else path == wanted.rstrip("/")
        if typed is None or not is_search:
            return "no search"
        FOLDED.clean(typed)
    except ValueError:  # Scanners send anything, and that must not stop a nightly job.
        return "no usable search"
    if not (request.status.startswith("2") or request.status == "304"):
        return "not successful"
    return (
        "a crawler" if _is_crawler(request.agent) else [typed, _iso(request.time), request.address]
    )


@lru_cache(maxsize=10_000)
def _is_crawler(agent: str) -> bool:
    from crawleruseragents import is_crawler  # Its list is slow to load.

    return bool(is_crawler(agent[:500]) or re.search(r"(?i)(?<!cu)bot\b|crawler|spider", agent))


def _iso(time: str) -> str:
    if found := _LOCAL_TIME.fullmatch(time):
        day, month, year, clock, zone = found.groups()
        return f"{year}-{_MONTHS.index(month) + 1:02}-{day}T{clock}{zone}"
    return time
