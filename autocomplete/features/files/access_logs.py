"""Finding the searches in a web server's access log.

`log_formats` and `json_logs` turn lines into requests. This module chooses among them, and decides
which requests are searches that people made.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from urllib.parse import parse_qsl, urlsplit

from autocomplete.core.text import FOLDED
from autocomplete.errors import InvalidInputError
from autocomplete.features.files import documents, json_logs
from autocomplete.features.files.columns import Cells, Layout, Table
from autocomplete.features.files.input_file import InputFile
from autocomplete.features.files.log_formats import NO_REQUEST, Parser, Request, new_parsers
from autocomplete.features.files.options import ReadOptions
from autocomplete.features.visitors.addresses import forwarded_client

UNFINISHED = "an unfinished last line"
"""The reason to skip a line that the server is still writing."""

_SAMPLE = 20
_TARGET = re.compile(r"(?:([A-Z]+) )?((?:https?://|/)\S*)(?: HTTP/\S+)?")

_Parsed = Request | str | None
"""A request, the reason to skip a line, or None for a line of another format."""


def is_access_log(file: InputFile) -> bool:
    """Return True if the file starts like an access log in a format that we read."""
    return _is_json_list(file) or _find_parser(file) is not None


def read(file: InputFile, options: ReadOptions) -> Table:
    """Read the log as a table of each search's text, time and visitor."""
    header = [f"{options.query_parameter}=", "time", "address"]
    layout = Layout(text=0, date=1, visitor=2, header=header, width=len(header))
    is_list = _is_json_list(file)
    requests = _listed_requests(file) if is_list else _requests_by_line(file)
    rows = ((number, _to_cells(request, options)) for number, request in requests)
    return Table("an access log", layout, rows, is_by_line=not is_list)


def _listed_requests(file: InputFile) -> Iterator[tuple[int, _Parsed]]:
    """Parse each item of a log that is one JSON list, and pair it with its line number."""
    return ((line, json_logs.parse_entry(entry)) for line, entry in documents.list_items(file))


def _requests_by_line(file: InputFile) -> Iterator[tuple[int, _Parsed]]:
    """Parse each line, giving the reason to skip it where it has no request to give."""
    parser = _find_parser(file)
    if parser is None and any(line.strip() for _, line in file.lines()):
        raise InvalidInputError(
            "this is not an access log that can be read: common, combined, JSON, W3C (with "
            "cs-uri-query and sc-status), AWS load balancer, HAProxy or Envoy. Have the server "
            "write one of those. For a table or a list of searches, leave --query-parameter out"
        )

    def parse(line: str) -> _Parsed:
        if not (parser and line.strip()):
            return "empty"
        parsed = parser(line)
        if line.endswith(("\n", "\r")):
            return parsed
        return parsed if isinstance(parsed, Request) and parsed.line else UNFINISHED

    return ((number, parse(line)) for number, line in file.lines())


def _is_json_list(file: InputFile) -> bool:
    """Return True if the log is one JSON list, which is how Google Cloud's are downloaded."""
    sample: list[_Parsed] = []
    with suppress(InvalidInputError):  # Whichever reader takes the file reports that.
        for _, request in islice(_listed_requests(file), _SAMPLE):
            sample.append(request)
    return _are_requests(sample)


def _find_parser(file: InputFile) -> Parser | None:
    """Return a parser that understands the file's first lines, and has not seen any line yet."""
    lines = list(filter(str.strip, re.split("[\r\n]+", file.start())))
    if not lines:
        return None
    # A parser may remember what it has seen, so the trial uses a set of its own.
    for trial, fresh in zip(_all_parsers(), _all_parsers(), strict=True):
        if _are_requests(map(trial, lines)):
            return fresh
    return None


def _all_parsers() -> list[Parser]:
    return [*new_parsers(), json_logs.parse_line]


def _are_requests(parsed: Iterable[_Parsed]) -> bool:
    """Return True if a quarter of the first entries are requests, or if all are notices.

    The bar is low because scanners send garbage, and servers log other things in between.
    """
    sample: list[_Parsed] = []
    has_notices = False
    for each in parsed:
        if each == NO_REQUEST:
            has_notices = True
        elif len(sample) < _SAMPLE:
            sample.append(each)
        else:
            break
    requests = sum(
        isinstance(each, Request) and bool(_TARGET.fullmatch(each.line)) for each in sample
    )
    return 4 * requests >= len(sample) if sample else has_notices


def _to_cells(request: _Parsed, options: ReadOptions) -> Cells | InvalidInputError | str:
    """Return a search's text, time and visitor, or else what is wrong or the reason to skip it."""
    if request is None:
        return InvalidInputError("this is no request of an access log")
    if isinstance(request, str):
        return request
    found = _TARGET.fullmatch(request.line)
    try:
        url = urlsplit(found[2] if found and found[1] in (None, "GET", "POST") else "")
        pairs = parse_qsl(url.query, errors="surrogateescape")
        typed = next((value for name, value in pairs if name == options.query_parameter), None)
        path = url.path.rstrip("/")
        # Without --path, every path counts except our own /suggest, which gets each keystroke.
        wanted = options.search_path
        is_search = not path.endswith("/suggest") if wanted is None else path == wanted.rstrip("/")
        if typed is None or not is_search:
            return "no search"
        FOLDED.clean(typed)
    except ValueError:  # Scanners send anything, and that must not stop a nightly job.
        return "no usable search"
    if not (request.status.startswith("2") or request.status == "304"):
        return "not successful"
    if _is_crawler(request.agent):
        return "a crawler"
    return [typed, request.time, forwarded_client(request.address.split(","))]


@lru_cache(maxsize=10_000)
def _is_crawler(agent: str) -> bool:
    """Return True if this user agent is a known crawler's, or calls itself a bot."""
    from crawleruseragents import is_crawler  # Its list is slow to load.

    return bool(is_crawler(agent[:500]) or re.search(r"(?i)(?<!cu)bot\b|crawler|spider", agent))
