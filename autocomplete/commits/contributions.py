"""Turning a search into a contribution, by the rules of its collection."""

from typing import NamedTuple

from autocomplete.model.contributions import Contribution
from autocomplete.model.daily_stats import Day
from autocomplete.model.personal import holds_personal_data
from autocomplete.model.search_events import SearchEvent
from autocomplete.model.settings import CollectionSettings, wrong_kind
from autocomplete.store.change import Change
from autocomplete.store.recent import user_hash
from autocomplete.store.visits import visitor_hash


class CleanEvent(NamedTuple):
    """A search that its collection's rules have checked."""

    contribution: Contribution
    user: str | None
    """The hash under which the search joins a user's recent searches, if it does."""
    is_ignored: bool
    """It holds personal data, and the collection has `ignore_personal_data`."""
    is_replayed: bool
    """It comes from a log, so it is not one of today's commits."""


def clean_event(change: Change, event: SearchEvent, secret: str) -> CleanEvent:
    """Return what the search or the pick would add, or raise InvalidInputError if it is refused."""
    matching, settings, decay = change.matching, change.settings, change.decay
    if event.is_pick != settings.is_catalogue:
        raise wrong_kind(change.collection, "items" if event.is_pick else "searches")
    if event.is_pick:
        contribution = Contribution.for_item(event.text, learned=event.times)
    else:
        text = matching.clean(event.text)
        key = matching.key(text)
        contribution = Contribution.of(key, text, learned=event.times, tags=event.tags)
    contribution.results = event.results
    contribution.date(event.at or decay.now, decay)
    if event.counts_for_insight or settings.insight:
        day = _day(event, contribution.text)
        contribution.add_to_daily_totals(day, decay, _unanswered(change, event))
    user, has_history = None, event.is_by_user and settings.user_history > 0
    if event.visitor is not None and not (event.is_own or event.is_pick):
        contribution.credit_to_visitor()
    if event.visitor is not None and (has_history or _is_recorded(event, settings)):
        contribution.visitor = visitor_hash(change.collection_row, event.visitor, secret)
        if has_history and not event.is_pick:
            user = user_hash(change.collection_row, event.visitor, secret)
    return CleanEvent(contribution, user, contribution.is_ignored(settings), event.at is not None)


def _is_recorded(event: SearchEvent, settings: CollectionSettings) -> bool:
    """Return True if the visitor gets a record. The guard needs none of the owner's address."""
    is_owners_address = event.is_own and not event.is_by_user
    return settings.limits_visitors if is_owners_address else settings.tracks_visitors


def _day(event: SearchEvent, text: str) -> Day:
    """Return what the search adds to its day's statistics."""
    if not event.picked:
        return Day(event.times)
    saved = 0 if event.typed is None else max(len(text) - len(event.typed), 0)
    return Day(event.times, picked=event.times, keystrokes_saved=event.times * saved)


def _unanswered(change: Change, event: SearchEvent) -> str | None:
    """Return the key of what was typed, if it got no suggestion and may be kept."""
    if not (event.unanswered and event.typed):
        return None
    if change.settings.ignore_personal_data and holds_personal_data(event.typed):
        return None
    return change.matching.key(change.matching.clean_prefix(event.typed).strip()) or None
