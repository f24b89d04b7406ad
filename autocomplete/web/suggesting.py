"""The handler of `GET /suggest`, and the formats that it can answer in.

The answers are put together by hand, because a general JSON encoder would take longer than the
look-up. `models.Suggestions` describes the default one.
"""

from collections.abc import Callable
from html import escape
from json import dumps
from json.encoder import encode_basestring as quoted

from autocomplete.errors import InvalidInputError
from autocomplete.results import Suggestion
from autocomplete.web.callers import Caller
from autocomplete.web.models import SuggestQuery
from autocomplete.web.replies import JSON, Reply, reply
from autocomplete.web.site import Site

HTML = "text/html; charset=utf-8"
OPENSEARCH = "application/x-suggestions+json"


def _json(typed: str, found: list[Suggestion]) -> str:
    """Return the default format, which has all that is known of each suggestion."""
    items = []
    for each in found:
        count = "" if each.count is None else f'"count":{each.count},'
        data = "" if each.data is None else f',"data":{dumps(each.data, ensure_ascii=False)}'
        start, end = each.highlight
        first = spans = f"[{start},{end}]"
        for start, end in each.highlights[1:]:
            spans += f",[{start},{end}]"
        items.append(
            f'{{"text":{quoted(each.text)},{count}"match":"{each.match}",'
            f'"highlight":{first},"highlights":[{spans}]{data}}}'
        )
    return f'{{"query":{quoted(typed)},"suggestions":[{",".join(items)}]}}'


def _list(typed: str, found: list[Suggestion]) -> str:
    """Return the texts as a JSON array, which jQuery UI reads."""
    return f"[{','.join(quoted(each.text) for each in found)}]"


def _select2(typed: str, found: list[Suggestion]) -> str:
    """Return the shape that Select2 reads."""
    items = (f'{{"id":{quoted(each.text)},"text":{quoted(each.text)}}}' for each in found)
    return f'{{"results":[{",".join(items)}]}}'


def _options(typed: str, found: list[Suggestion]) -> str:
    """Return HTML for a `datalist`, which htmx can swap in."""
    return "".join(f'<option value="{escape(each.text)}"></option>' for each in found)


def _opensearch(typed: str, found: list[Suggestion]) -> str:
    """Return the shape that a browser's address bar reads."""
    return f"[{quoted(typed)},{_list(typed, found)}]"


_FORMATS: dict[str, tuple[Callable[[str, list[Suggestion]], str], str]] = {
    "json": (_json, JSON),
    "list": (_list, JSON),
    "select2": (_select2, JSON),
    "options": (_options, HTML),
    "opensearch": (_opensearch, OPENSEARCH),
}


def answer(site: Site, query: SuggestQuery, caller: Caller) -> Reply:
    """Look up the suggestions, and return them in the format that the query asks for."""
    # Select2 sends both names, and neither when it opens.
    typed = query.term if query.q is None else query.q
    if typed is None and query.format != "select2":
        raise InvalidInputError('The parameter "q" is missing. Ask for /suggest?q=PREFIX.')
    if query.term is not None and query.term != typed:
        raise InvalidInputError('The parameters "q" and "term" differ. Send one of them.')
    typed = typed or ""
    found = site.history.suggest(
        typed,
        query.limit,
        query.collection,
        matches=query.matches,
        tags=query.tags,
        prefer=query.prefer,
    )
    if not found and site.metrics:
        site.metrics.empty_answers.inc()
    render, content_type = _FORMATS[query.format]
    body = render(typed, found).encode()
    seconds = site.settings.suggest_max_age
    # A host may bind a request to its tenant by a cookie, which a cache does not look at.
    if seconds and not caller.tenant and site.runtime.registry.is_known_public(query.collection):
        return reply(body, content_type, cache=f"public, max-age={seconds}")
    return reply(body, content_type)
