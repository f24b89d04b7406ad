"""The routes for static files: the search box, the home page, the console and OpenSearch."""

from functools import cache
from html import escape
from importlib.resources import files
from pathlib import PurePath
from urllib.parse import urlsplit

from flask import request

from autocomplete.web import scripts
from autocomplete.web.replies import Reply, reply
from autocomplete.web.site import Route, Site

_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".html": "text/html",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self';"
    " img-src 'self' http: https:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_SECTIONS = 'data-sections="default:4,products:4" data-top-tags="2"'
_WITHOUT_A_CONSOLE = '<span class="muted">Set <code>admin_token</code> for a console.</span>'
_CONSOLE_LINK = '<a href="admin/">Console</a>'
_DESCRIPTION = "application/opensearchdescription+xml"
_SEARCH_LINK = f'<link rel="search" type="{_DESCRIPTION}" title="Search" href="opensearch.xml">'


def _source(name: str) -> str:
    return files("autocomplete.web").joinpath("static", name).read_text(encoding="utf-8")


@cache
def _read(name: str) -> str:
    """Return a file as it is served. A script is joined with its modules, and comments go."""
    if name.endswith(".js"):
        return scripts.joined(name, _source)
    return scripts.without_comments(_source(name)) if name.endswith(".css") else _source(name)


def _has_products(site: Site) -> bool:
    """Return True if the request may read a catalogue called "products", for the home page."""
    replica = site.runtime.registry.replicas.get("products")
    is_catalogue = replica is not None and replica.rules.is_catalogue
    return is_catalogue and site.access.is_known_open(request.environ, "products")


def _file(path: str, name: str, summary: str = "Get a part of a page") -> Route:
    """Return a route that serves the static file `name` at this path."""
    kind = _TYPES[PurePath(name).suffix]

    def handler(site: Site, *_: object) -> Reply:
        text = _read(name)
        if site.settings.search_url:
            text = text.replace("<!-- search -->", _SEARCH_LINK)
        if site.settings.has_admins:
            text = text.replace(_WITHOUT_A_CONSOLE, _CONSOLE_LINK)
        if name == "home.html" and _has_products(site):
            text = text.replace(" data-autocomplete>", f" data-autocomplete {_SECTIONS}>", 1)
            text = text.replace(" data-autocomplete&gt;", f" data-autocomplete\n  {_SECTIONS}&gt;")
        answer = reply(text.encode(), f"{kind}; charset=utf-8", cache="max-age=300")
        answer.headers.append(("Content-Security-Policy", _POLICY))
        return answer

    return Route("GET", path, "open", summary, handler, other_outputs={kind: str})


def _description(site: Site, *_: object) -> Reply:
    """Return the OpenSearch description, by which a browser's address bar finds the routes."""
    search_url = site.settings.search_url or ""
    base = site.as_sent(request).base_url.removesuffix("opensearch.xml")
    document = _read("opensearch.xml").format(
        name=escape((urlsplit(search_url).hostname or "").removeprefix("www.")[:16]),
        search_url=escape(search_url),
        suggest_url=escape(base + "suggest?format=opensearch&limit=10&q={searchTerms}"),
    )
    return reply(document.encode(), _DESCRIPTION)


WIDGET = [
    _file("/autocomplete.js", "box/main.js", "Get the script of the search box"),
    _file(
        "/autocomplete.css",
        "autocomplete.css",
        "Get the stylesheet of the search box, which its script loads",
    ),
]
SHARED = [_file(f"/autocomplete/{name}", name) for name in ("pages.css", "icon.svg")]
HOME = [
    _file("/", "home.html", "Open a page on which to try the search box"),
    _file("/autocomplete/home.js", "home/main.js"),
    _file("/autocomplete/home.css", "home.css"),
    _file("/autocomplete/shop.svg", "shop.svg", "The pictures of the demo's products"),
]
# The page holds no data: it asks for the token, and sends it with each call.
ADMIN = [
    _file("/admin/", "admin.html", "Open the console, which asks for a token"),
    _file("/autocomplete/admin.js", "console/main.js"),
    _file("/autocomplete/admin.css", "admin.css"),
]
OPENSEARCH = [
    Route(
        "GET",
        "/opensearch.xml",
        "open",
        "Describe the suggestions to a browser's address bar",
        _description,
        other_outputs={_DESCRIPTION: str},
    )
]
