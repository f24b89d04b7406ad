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
from autocomplete.sections import parse_sections
from autocomplete.web.callers import Caller
from autocomplete.web.models import SuggestQuery
from autocomplete.web.replies import JSON, Reply, reply
from autocomplete.web.site import Site

HTML = "text/html; charset=utf-8"
OPENSEARCH = "application/x-suggestions+json"


def _objects(found: list[Suggestion], with_tags: bool = False) -> str:
    """Return the suggestions as a JSON array, with all that is known of each."""
    items = []
    for each in found:
        count = "" if each.count is None else f'"count":{each.count},'
        more = "" if each.data is None else f',"data":{dumps(each.data, ensure_ascii=False)}'
        if each.id is not None:
            more += f',"id":{quoted(each.id)}'
        if with_tags:
            more += f',"tags":[{",".join(map(quoted, each.tags))}]'
        start, end = each.highlight
        first = spans = f"[{start},{end}]"
        for start, end in each.highlights[1:]:
            spans += f",[{start},{end}]"
        items.append(
            f'{{"text":{quoted(each.text)},{count}"match":"{each.match}",'
            f'"highlight":{first},"highlights":[{spans}]{more}}}'
        )
    return f"[{','.join(items)}]"


def _json(typed: str, found: list[Suggestion], with_tags: bool = False) -> str:
    """Return the default format."""
    return f'{{"query":{quoted(typed)},"suggestions":{_objects(found, with_tags)}}}'


def _json_sections(typed: str, found: dict[str, list[Suggestion]], with_tags: bool) -> str:
    """Return the format for several collections, which `models.Sections` describes."""
    sections = (
        f'{{"collection":{quoted(name)},"suggestions":{_objects(own, with_tags)}}}'
        for name, own in found.items()
    )
    return f'{{"query":{quoted(typed)},"sections":[{",".join(sections)}]}}'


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
    limits = sections_in(query) or {query.collection: query.limit}
    found = {
        name: site.history.suggest(
            typed,
            limit,
            name,
            matches=query.matches,
            tags=query.tags,
            prefer=query.prefer,
            all_tags=query.all_tags,
            top_tags=query.top_tags,
        )
        for name, limit in limits.items()
        if name not in caller.closed_sections
    }
    if site.metrics and not any(found.values()):
        site.metrics.empty_answers.inc()
    render, content_type = _FORMATS[query.format]
    if query.sections:
        body = _json_sections(typed, {n: found.get(n, []) for n in limits}, query.top_tags > 0)
    elif query.top_tags and query.format == "json":
        body = _json(typed, found[query.collection], with_tags=True)
    else:
        body = render(typed, found[query.collection])
    seconds = site.settings.suggest_max_age
    # A host may bind a request to its tenant by a cookie, which a cache does not look at.
    is_for_anybody = seconds and not (caller.tenant or caller.closed_sections)
    if is_for_anybody and all(map(site.runtime.registry.is_known_public, limits)):
        return reply(body.encode(), content_type, cache=f"public, max-age={seconds}")
    return reply(body.encode(), content_type)


def sections_in(query: SuggestQuery) -> dict[str, int]:
    """Return the limit of each collection that the query names in `sections`, if it has that."""
    if not query.sections:
        return {}
    if query.format != "json":
        raise InvalidInputError("Only the format json has sections. Leave out format.")
    return parse_sections(query.sections, query.limit)
