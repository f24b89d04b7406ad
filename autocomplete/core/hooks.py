"""The points at which features join the core.

A feature's `hooks.py` has a `Hooks` called HOOKS. The core calls what all of them list, in the
order of `installed.FEATURES`, and imports none of them by name.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from autocomplete.installed import feature_modules

if TYPE_CHECKING:
    from autocomplete.core.change import Change
    from autocomplete.core.collection_rows import CollectionRow
    from autocomplete.core.edit_log import EditLog
    from autocomplete.core.housekeeper import Housekeeper
    from autocomplete.core.index.collection_index import Searcher
    from autocomplete.core.ledger import WriteHook
    from autocomplete.core.rules import Screen
    from autocomplete.core.sentences import StoredSentence
    from autocomplete.db.transaction import Transaction

Visits = Sequence[tuple[str, str]]
"""Pairs of a sentence's key and a visitor's hash."""


@dataclass(frozen=True)
class Hooks:
    """What a feature adds to the core. Each field lists classes or functions."""

    write: Sequence[type[WriteHook]] = ()
    """They take part in counting, within the transaction of a change."""
    edited: Sequence[Callable[[Transaction, CollectionRow, EditLog], None]] = ()
    """They follow every write that is no commit, within its transaction.

    The log has the sentences that it has removed, whose rows a feature should remove too.
    """
    copy: Sequence[Callable[[Transaction, str, CollectionRow], None]] = ()
    """They copy the rules of the named template to a new collection."""

    erase: Sequence[Callable[[Change, Sequence[StoredSentence], str | None], bool]] = ()
    """They remove what they hold on the counts of these sentences, or on those under one tag.

    The sentences themselves may stay, as after `set_count`. One that returns False has removed only
    a chunk, and is called again in another change.
    """
    forget: Sequence[Callable[[Change, str, str], Collection[str]]] = ()
    """They erase a chunk of what they hold on a person, who comes with the `visitor_secret`.

    Each returns the keys of the sentences concerned, and all are called until none has any.
    """
    unlink: Sequence[Callable[[Transaction, CollectionRow, Visits, bool], None]] = ()
    """They learn that visitors' records are gone, and whether the counts went with them."""
    tidy: Sequence[Callable[[Transaction, CollectionRow], bool]] = ()
    """They remove a chunk of what has expired, and return True if there may be more."""
    housekeep: Sequence[Callable[[Housekeeper, list[CollectionRow]], None]] = ()
    """They end each round of housekeeping, for work that needs transactions of its own."""

    lists: Sequence[Callable[[Transaction, str], dict[str, Any]]] = ()
    """They read the lists that are part of a collection's rules, as plain values by name."""
    screen: Sequence[type[Screen]] = ()
    """They hide sentences for their text when a row is indexed, and never at a keystroke."""
    flag: Sequence[Callable[[str], bool]] = ()
    """They say whether a new text is sensitive, so that it can be found without a scan."""
    searcher: Sequence[type[Searcher]] = ()
    """The one class that answers every look-up which needs more than the best prefix matches."""


@cache
def hooks() -> Hooks:
    """Return the hooks of all features together."""
    own = [module.HOOKS for module in feature_modules("hooks")]
    joined = {
        name: [hook for each in own for hook in getattr(each, name)]
        for name in Hooks.__annotations__
    }
    return Hooks(**joined)
