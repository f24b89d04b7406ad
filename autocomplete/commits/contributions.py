"""Turning a commit into a contribution, by the rules of its collection."""

from typing import NamedTuple

from autocomplete.model.contributions import Contribution
from autocomplete.model.daily_stats import Day
from autocomplete.model.personal import holds_personal_data
from autocomplete.model.search_events import SearchEvent
from autocomplete.store.change import Change
from autocomplete.store.recent import user_hash
from autocomplete.store.visits import visitor_hash


class CleanEvent(NamedTuple):
    """A commit that its collection's rules have checked."""

    contribution: Contribution
    user: str | None
    """The hash under which the search joins a user's recent searches, if it does."""
    is_replayed: bool
    """It comes from a log, so it is not one of today's commits."""


def clean(change: Change, use: SearchEvent, secret: str) -> CleanEvent:
    """Return what the commit would add. Raises InvalidInputError if its text is not allowed."""
    matching, settings = change.matching, change.settings
    text = matching.clean(use.text)
    contribution = Contribution.of(matching.key(text), text, learned=use.times, tags=use.tags)
    contribution.results = use.results
    contribution.date(use.at or change.moment, change.decay)
    if use.is_reported or settings.insight:
        contribution.add_to_daily_totals(_day(use, text), change.decay, _unanswered(change, use))
    user, has_history = None, use.is_by_user and settings.user_history > 0
    if use.visitor is not None and (settings.tracks_visitors or has_history):
        contribution.visitor = visitor_hash(change.collection_row, use.visitor, secret)
        user = user_hash(change.collection_row, use.visitor, secret) if has_history else None
    return CleanEvent(contribution, user, use.at is not None)


def _day(use: SearchEvent, text: str) -> Day:
    if not use.picked:
        return Day(use.times)
    saved = 0 if use.typed is None else max(len(text) - len(use.typed), 0)
    return Day(use.times, picked=use.times, keystrokes_saved=use.times * saved)


def _unanswered(change: Change, use: SearchEvent) -> str | None:
    """Return the key of what was typed, if it got no suggestion and may be kept."""
    if not (use.unanswered and use.typed):
        return None
    if change.settings.ignore_personal_data and holds_personal_data(use.typed):
        return None
    return change.matching.key(change.matching.clean_prefix(use.typed).strip()) or None
