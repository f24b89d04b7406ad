"""The handlers of commits and picks: whom they count for, and what the answer may reveal."""

from contextlib import suppress
from typing import NamedTuple

from flask import request

from autocomplete.committing import validate_batch, validate_one
from autocomplete.core.change import Change
from autocomplete.core.commits.arguments import Commit
from autocomplete.core.commits.events import CommitRequest
from autocomplete.core.validation import MAX_TAG_LENGTH, MAX_TAGS_ON_A_COMMIT, clean_tag
from autocomplete.errors import AutocompleteError, InvalidInputError
from autocomplete.results import Committed
from autocomplete.web import models, origins
from autocomplete.web.callers import Caller
from autocomplete.web.site import Site

_ONE_VISITOR = models.Problem(
    code="one_visitor",
    message="All commits from this address count as one visitor's, so the guard suggests none of "
    'them. A back end should send the commit_token, and name the "visitor". A proxy should set '
    "X-Forwarded-For.",
)


class _Searcher(NamedTuple):
    """Whom a commit or a pick counts for."""

    visitor: str | None = None
    user: str | None = None
    is_outsider: bool = False
    is_own: bool = False
    """Whether the search is the owner's own, even if it has a visitor or a user."""
    is_shared: bool = False
    """Whether the visitor is the address of a back end or a proxy, and so stands for many."""


def identify(site: Site, body: models.FromASearcher, caller: Caller) -> _Searcher:
    """Return whom a commit or a pick counts for, within the rate limit.

    Only a trusted back end may say who that is. Anybody else is counted as their token's user or as
    their address.
    """
    access, environ, visitor = site.access, request.environ, body.visitor
    if visitor is not None:
        access.require_trusted(caller, "Naming a visitor")
    if body.user not in (None, caller.user):
        access.require_trusted(caller, "Naming a user")
    names_nobody = body.user is None and visitor is None
    user = caller.user if names_nobody else body.user
    is_outsider, is_shared = origins.is_outsider(environ, caller), False
    if user is not None:
        access.count_commit(user, body.collection, by_default=is_outsider)
    elif visitor is not None:
        access.count_commit(
            visitor, body.collection if caller.has_token else None, by_default=False
        )
    elif "trusted" not in caller.rights:  # A back end's address would make all its users one.
        visitor = access.address(environ)
        is_shared = is_outsider and origins.hides_its_visitors(environ)
        access.count_commit(visitor, None, by_default=is_outsider and not is_shared)
    return _Searcher(visitor, user, is_outsider, names_nobody and not is_outsider, is_shared)


def for_the_caller(commit: CommitRequest, caller: Caller, searcher: _Searcher) -> CommitRequest:
    """Return the commit with the caller's rights."""
    events = commit.events
    if searcher.is_own:
        events = [event._replace(is_own=True) for event in events]
    return commit._replace(
        events=events,
        is_trusted="trusted" in caller.rights,
        lacks_a_token=not caller.names(commit.collection),
        is_from_outsider=searcher.is_outsider,
    )


def submit(
    site: Site, commit: CommitRequest, caller: Caller, searcher: _Searcher
) -> list[models.CommitOut]:
    """Queue the commit with the caller's rights, wait for it, and return what they may see."""
    commit = for_the_caller(commit, caller, searcher)
    sentences, change = site.runtime.commit_queue.submit(commit).result()
    warning = _counted_without(site, commit, change) if commit.is_lenient else None
    if searcher.is_shared and change.settings.guard_counts_visitors:
        site.access.note_hidden_visitors(request.environ)
        warning = warning or (None if origins.is_forwarded(request.environ) else _ONE_VISITOR)
    is_guarded = searcher.is_outsider and change.settings.is_guarded
    # Another spelling than the one that was sent would also reveal that others searched for it.
    return [
        models.CommitOut(text=change.matching.clean(event.text), warning=warning)
        if not change.settings.show_counts or (is_guarded and _is_hidden(site, change, sentence))
        else models.CommitOut(text=sentence.text, count=sentence.count, warning=warning)
        for event, sentence in zip(commit.events, sentences, strict=True)
    ]


def _is_hidden(site: Site, change: Change, sentence: Committed) -> bool:
    """Return True if the sentence is stored, and is not known to be suggested."""
    if not sentence.count:
        return False
    with suppress(AutocompleteError):  # The commit has been counted, so its answer must not fail.
        index = site.runtime.registry.load(change.collection).index
        return index.get(change.matching.key(sentence.text)) is None
    return True


def _counted_without(site: Site, commit: CommitRequest, change: Change) -> models.Problem | None:
    """Return what a lenient request was counted without, if anything."""
    sender = site.access.callers.by_bearer(request.environ)
    if fault := sender.fault or (sender.has_unknown_bearer and "The bearer token is not valid."):
        return models.Problem(code="unauthorized", message=f"It was counted for a guest. {fault}")
    if skipped := sorted(change.skipped_tags.intersection(commit.events[0].tags)):
        message = f"It was counted without these tags, which do not exist: {', '.join(skipped)}."
        return models.Problem(code="unknown_tags", message=f"{message} Seed or import them.")
    return None


def commit_in(site: Site, body: models.CommitBody, searcher: _Searcher) -> Commit:
    """Return the commit that the request describes, for the searcher that it counts for."""
    site.runtime.registry.require_served(body.collection)
    named = {"visitor": searcher.visitor, "user": searcher.user}
    given = body.model_dump(exclude={"lenient"}) | named
    return Commit(**given, idempotency_key=request.headers.get("Idempotency-Key"))


def commit(site: Site, body: models.CommitBody, caller: Caller) -> models.CommitOut:
    """Count one search. Only a trusted back end may say how often, or with how many results."""
    if body.count > 1:
        site.access.require_trusted(caller, "A count above 1")
    if body.results is not None:
        site.access.require_trusted(caller, "A number of results")
    searcher = identify(site, body, caller)
    warning = _keep_usable_tags(body) if body.lenient and body.tags else None
    commit = validate_one(site.runtime.registry, commit_in(site, body, searcher))
    [counted] = submit(site, commit._replace(is_lenient=body.lenient), caller, searcher)
    counted.warning = counted.warning or warning
    return counted


def _keep_usable_tags(body: models.CommitBody) -> models.Problem | None:
    """Leave the request only the tags that a commit may have, and warn if it had others."""
    given = body.tags.split(",") if isinstance(body.tags, str) else body.tags
    given = list(dict.fromkeys(filter(None, map(str.strip, given))))
    body.tags = []
    for tag in given[:MAX_TAGS_ON_A_COMMIT]:
        with suppress(InvalidInputError):
            body.tags.append(clean_tag(tag))
    if len(body.tags) == len(given):
        return None
    message = (
        f"It was counted without some of its tags. Give at most {MAX_TAGS_ON_A_COMMIT}, each of up "
        f"to {MAX_TAG_LENGTH} characters."
    )
    return models.Problem(code="unknown_tags", message=message)


def commit_batch(site: Site, body: models.BatchBody, caller: Caller) -> models.BatchOut:
    """Count up to 1,000 searches from a trusted back end, either all of them or none."""
    defaults = {"visitor": body.visitor, "user": body.user, "tags": body.tags}
    items = [each.model_dump(exclude_none=True) for each in body.sentences]
    registry, key = site.runtime.registry, request.headers.get("Idempotency-Key")
    registry.require_served(body.collection)
    commit = validate_batch(registry, body.collection, items, defaults, key)
    counted = submit(site, commit, caller, _Searcher()) if commit.events else []
    return models.BatchOut(sentences=counted)
