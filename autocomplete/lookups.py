"""A whole look-up: a collection's own suggestions, and then phrases from its catalogue."""

from collections.abc import Collection
from contextlib import suppress

from autocomplete.cache.registry import ReplicaRegistry
from autocomplete.core.replica import Replica
from autocomplete.errors import AutocompleteError
from autocomplete.features.catalogue import phrases
from autocomplete.features.matching.tag_filters import NO_TAGS, TagOptions
from autocomplete.results import Suggestion


def suggest(
    registry: ReplicaRegistry,
    replica: Replica,
    typed: str,
    limit: int,
    narrowed: Collection[str] | None = None,
    options: TagOptions = NO_TAGS,
) -> list[Suggestion]:
    """Return the replica's suggestions. Phrases only fill the places that those leave free."""
    found = replica.suggest(typed, limit, narrowed, options)
    if len(found) < limit and (name := replica.rules.settings.phrases_from):
        with suppress(AutocompleteError):  # Without its catalogue, a collection still suggests.
            if narrowed is None or "prefix" in narrowed:
                return with_phrases(found, replica, registry.load(name), typed, limit, options)
    return found


def with_phrases(
    found: list[Suggestion],
    replica: Replica,
    catalogue: Replica,
    typed: str,
    limit: int,
    options: TagOptions,
) -> list[Suggestion]:
    """Return the suggestions, followed by as many of the catalogue's phrases as there is room for.

    Either collection may have become private or public since `phrases_from` was set, so that is
    checked at each look-up.
    """
    rules, source, filled = replica.rules, catalogue.rules, found.copy()
    is_enabled = rules.settings.enabled and source.settings.enabled
    if not (is_enabled and rules.settings.may_draw_on(source.settings)):
        return found
    catalogue.recently_used = True
    items = catalogue.index.with_all_words(typed, source, options)
    for phrase in phrases.best_phrases(items, typed, rules, source, options.top_tags):
        if len(filled) >= limit:
            break
        is_dead_end = replica.index.is_without_results(rules.matching.key(phrase.text))
        if not (is_dead_end or any(phrases.is_repeat(phrase, each, rules) for each in filled)):
            filled.append(phrase)
    return filled


def may_block(registry: ReplicaRegistry, name: str) -> bool:
    """Return True if a look-up in the collection may have to load it, or load its catalogue."""
    if (replica := registry.replicas.get(name)) is None:
        return registry.must_load(name)
    source = replica.rules.settings.phrases_from
    return source is not None and registry.must_load(source)
