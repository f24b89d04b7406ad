"""The routes for admins. Each calls the method of the Python API that has the same name."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from autocomplete.model.text import as_list
from autocomplete.results import Explanation, Insight, SentencePage, Stats
from autocomplete.service import Autocomplete
from autocomplete.web import models
from autocomplete.web.callers import Caller
from autocomplete.web.parsing import MAX_BULK_BODY
from autocomplete.web.replies import Reply, reply
from autocomplete.web.site import Route, Site

_Call = Callable[[Autocomplete, Any], Any]


def _get(name: str, summary: str, query: type[BaseModel], output: Any, call: _Call) -> Route:
    """Return the route `GET /admin/NAME`, which answers with what `call` returns for its query."""

    def handler(site: Site, given: Any, _: Caller) -> object:
        return call(site.history, given)

    return Route("GET", f"/admin/{name}", "admin", summary, handler, query, output)


def _post(
    name: str, summary: str, body: type[BaseModel], call: _Call, output: Any = models.Changed
) -> Route:
    """Return the route `POST /admin/NAME`, which passes its body to `call`.

    Unless `output` is given, it answers with the number of things that `call` has changed.
    """

    def handler(site: Site, given: Any, _: Caller) -> object:
        result = call(site.history, given)
        if output is not models.Changed:
            return result
        return models.Changed(changed=int(result) if isinstance(result, int) else 1)

    path = f"/admin/{name}"
    return Route("POST", path, "admin", summary, handler, body, output, max_body=MAX_BULK_BODY)


def _block(history: Autocomplete, body: models.Blocking) -> models.BlocksAdded:
    added = history.block(body.text, body.collection, exact=body.exact, dry_run=body.dry_run)
    return models.BlocksAdded(changed=int(added), hides=added.hides, examples=added.examples)


def _disallow(history: Autocomplete, body: models.Disallowing) -> models.Previewed:
    if body.dry_run:
        preview = history.runtime.previews.of_disallowing(body.collection, as_list(body.text))
        return models.Previewed(changed=0, preview=preview)
    return models.Previewed(changed=history.disallow(body.text, body.collection))


def _edit(history: Autocomplete, body: models.Edit) -> int:
    given = body.model_dump(exclude_unset=True, exclude={"collection"})
    history.edit(collection=body.collection, **given)
    return 1


def _metrics(site: Site, _: None, caller: Caller) -> Reply:
    """Render the metrics, naming only the collections that this caller may know of."""
    assert site.metrics
    text = site.metrics.render(
        lambda name: caller.names(name) or site.runtime.registry.is_known_public(name)
    )
    return reply(text, "text/plain; version=0.0.4; charset=utf-8")


ROUTES = [
    Route(
        "GET",
        "/metrics",
        "metrics",
        "Get the metrics, in the format of Prometheus",
        _metrics,
        other_outputs={"text/plain": str},
    ),
    _get(
        "stats",
        "Get a collection's totals, and its commits per day",
        models.InCollection,
        Stats,
        lambda history, query: history.stats(query.collection),
    ),
    _get(
        "sentences",
        "List and search the sentences, including hidden ones",
        models.SentencesQuery,
        SentencePage,
        lambda history, query: history.sentences(**dict(query)),
    ),
    _get(
        "explain",
        "Say why a sentence is or is not suggested",
        models.ExplainQuery,
        Explanation,
        lambda history, query: history.explain(**dict(query)),
    ),
    _get(
        "blocks",
        "List the blocks",
        models.InCollection,
        models.Blocks,
        lambda history, query: models.Blocks(blocks=history.blocks(query.collection)),
    ),
    _post("delete", "Remove a sentence", models.OneText, lambda h, body: h.delete(**dict(body))),
    _post(
        "set-count",
        "Replace the count of a sentence",
        models.SetCount,
        lambda h, b: h.set_count(**dict(b)),
    ),
    _post("edit", "Change a sentence's count, tags, data and pin at once", models.Edit, _edit),
    _post("pin", "Put a sentence first", models.Pin, lambda h, body: h.pin(**dict(body))),
    _post(
        "approve",
        "Suggest sentences even though they are below a threshold",
        models.Texts,
        lambda h, b: h.approve(**dict(b)),
    ),
    _post("unapprove", "Undo an approval", models.Texts, lambda h, b: h.unapprove(**dict(b))),
    _post(
        "set-data",
        "Attach a JSON object to a sentence",
        models.SetData,
        lambda h, b: h.set_data(**dict(b)),
    ),
    _post(
        "set-results",
        "Say how many results searches return",
        models.SetResults,
        lambda history, body: history.set_results(**dict(body)),
    ),
    _post("drop-tag", "Remove a tag", models.OneTag, lambda h, body: h.drop_tag(**dict(body))),
    _get(
        "tags",
        "List the tags",
        models.InCollection,
        models.TagNames,
        lambda history, query: models.TagNames(tags=history.tags(query.collection)),
    ),
    _get(
        "insight",
        "Report on the top, rising and unsuccessful searches of a period",
        models.InsightQuery,
        Insight,
        lambda history, query: history.insight(**dict(query)),
    ),
    _post("unpin", "Remove a pin", models.OneText, lambda h, body: h.unpin(**dict(body))),
    _post(
        "block",
        "Hide the sentences that hold a word or phrase",
        models.Blocking,
        _block,
        models.BlocksAdded,
    ),
    _post(
        "unblock",
        "Remove a block",
        models.Unblocking,
        lambda history, body: history.unblock(body.text, body.collection, exact=body.exact),
    ),
    _get(
        "allowed",
        "List the allowed words",
        models.InCollection,
        models.Allowed,
        lambda history, query: models.Allowed(allowed=history.allowed(query.collection)),
    ),
    _post(
        "allow",
        "Exempt words or phrases from blocks",
        models.Texts,
        lambda history, body: history.allow(body.text, body.collection),
    ),
    _post(
        "disallow",
        "Remove an exemption",
        models.Disallowing,
        _disallow,
        models.Previewed,
    ),
    _get(
        "synonyms",
        "List the synonyms",
        models.InCollection,
        models.Synonyms,
        lambda history, query: models.Synonyms(groups=history.synonyms(query.collection)),
    ),
    _post(
        "set-synonyms",
        "Replace all synonyms",
        models.SetSynonyms,
        lambda history, body: history.set_synonyms(body.groups, body.collection),
    ),
    _post(
        "prune",
        "Apply retention_days and max_sentences now",
        models.InCollection,
        lambda history, body: history.prune(body.collection),
    ),
    _post(
        "clear",
        "Remove all sentences and visitors' records, and keep the rules",
        models.Named,
        lambda history, body: history.clear(body.collection),
    ),
]
