"""A whole look-up: a collection's own suggestions, and then phrases from its catalogue."""

from collections.abc import Collection
from contextlib import suppress

from autocomplete.cache.registry import ReplicaRegistry
from autocomplete.core.index.collection_index import NO_TAGS, TagOptions
from autocomplete.core.replica import Replica
from autocomplete.errors import AutocompleteError
from autocomplete.features.catalogue.phrases import with_phrases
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
                catalogue = registry.load(name)
                return with_phrases(found, replica, catalogue, typed, limit, options, narrowed)
    return found


def may_block(registry: ReplicaRegistry, name: str) -> bool:
    """Return True if a look-up in the collection may have to load it, or load its catalogue."""
    if (replica := registry.replicas.get(name)) is None:
        return registry.must_load(name)
    source = replica.rules.settings.phrases_from
    return source is not None and registry.must_load(source)
