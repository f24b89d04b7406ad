"""Reading a request from an entry of a JSON access log.

Each server has its own keys, and nginx and Envoy let the operator choose them, so a field is
looked up under all its usual names. Many servers also log headers and parameters, whose names the
client chooses. Those are never taken for the server's own fields.
"""

import json
import re
from functools import lru_cache
from typing import Any

from autocomplete.features.files.columns import normalize
from autocomplete.features.files.known_layouts import TEXT_NAMES
from autocomplete.features.files.log_formats import Request

# The keys of nginx, Caddy, Traefik, Envoy, Cloudflare and Google Cloud, as `normalize` gives them,
# with the best first. A nested key goes by its last part.
_TARGET = """
    request requesturi requesturl clientrequesturi requestpath uri url path xenvoyoriginpath
""".split()
_QUERY = "args querystring requestquery query".split()
_METHOD = "method requestmethod clientrequestmethod".split()
_STATUS = "status statuscode downstreamstatus edgeresponsestatus responsecode".split()
_ADDRESS = """
    clientip remoteaddr remoteip clienthost remotehost ip remoteaddress clientaddr
    downstreamremoteaddress downstreamremoteaddresswithoutport downstreamdirectremoteaddress
    xforwardedfor
""".split()
_AGENT = "httpuseragent useragent requestuseragent clientrequestuseragent agent".split()
_TIME = """
    timeiso8601 timelocal timestamp ts startutc starttime edgestarttimestamp time msec
""".split()

_MAX_DEPTH = 3
_FILLED_BY_THE_CLIENT = re.compile(
    r".*(?:headers?|cookies?|params|parameters|query|args)|body|form"
)
_TRAEFIK_HEADER = re.compile(r"(?:request|downstream|origin)_(?!User-Agent$).*")
_NO_VALUE = (None, "", "-")

_normalize = lru_cache(maxsize=1000)(normalize)


def parse_line(line: str) -> Request | None:
    """Return the request on a line of JSON, or None if the line holds none."""
    try:
        return parse_entry(json.loads(line))
    except (ValueError, RecursionError):
        return None


def parse_entry(entry: Any) -> Request | None:
    """Return the request that a JSON value describes, or None if it lacks a target or a status."""
    if not isinstance(entry, dict):
        return None
    fields = _flatten(_servers_part(entry), _MAX_DEPTH)

    def first(keys: list[str]) -> str:
        return next((fields[key] for key in keys if key in fields), "")

    target, status = first(_TARGET), first(_STATUS).removesuffix(".0")
    if not (target and re.fullmatch(r"\d{3}|0", status)) or _has_a_text(entry):
        return None
    if " " not in target:
        target += "" if "?" in target else f"?{first(_QUERY).removeprefix('?')}"
        target = f"{first(_METHOD)} {target}".lstrip()
    return Request(target, status, first(_ADDRESS), first(_AGENT), first(_TIME))


def _has_a_text(entry: dict[str, Any]) -> bool:
    """Return True for a row of a catalogue or of a search log, which may have a URL and a status.

    Such a row has a text that is no query string. A request for `/?word` only seems to have one.
    """
    named = {_normalize(key): value for key, value in entry.items() if value not in _NO_VALUE}
    texts = {key for key in named if key in TEXT_NAMES and "=" not in str(named[key])}
    if any(f"?{named.get('query')}" in str(named.get(key)) for key in _TARGET):
        texts.discard("query")
    return bool(texts)


def _servers_part(entry: dict[str, Any]) -> dict[str, Any]:
    """Leave out Google Cloud's payload, and the headers that Traefik logs beside its own fields."""
    if isinstance(request := entry.get("httpRequest"), dict) and "requestUrl" in request:
        return {"timestamp": entry.get("timestamp") or entry.get("time"), **request}
    if "RequestPath" in entry:
        return {key: value for key, value in entry.items() if not _TRAEFIK_HEADER.fullmatch(key)}
    return entry


def _flatten(entry: dict[str, Any], depth: int) -> dict[str, str]:
    """Return the values by their normalised keys. An outer key wins over a nested one.

    Of an object that the client fills, such as the headers, only the user agent is taken.
    """
    outer: dict[str, str] = {}
    nested: dict[str, str] = {}
    for key, value in entry.items():
        name = _normalize(key)
        value = value[0] if isinstance(value, list) and value else value
        if isinstance(value, dict):
            if _FILLED_BY_THE_CLIENT.fullmatch(name):
                value = {k: v for k, v in value.items() if _normalize(k) == "useragent"}
            nested = (_flatten(value, depth - 1) if depth else {}) | nested
        elif value not in _NO_VALUE:
            outer[name] = str(value)
    return nested | outer
