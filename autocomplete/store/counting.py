"""All that one use of a sentence changes."""

from typing import NamedTuple

from autocomplete.clock import DAY
from autocomplete.model.details import Word
from autocomplete.model.personal import holds_personal_data
from autocomplete.model.usage import DAYS_KEPT, MAX_MISSES, Day, Days, Miss, add_days, trim_days
from autocomplete.model.uses import Use
from autocomplete.store.change import Change
from autocomplete.store.feed import new_id
from autocomplete.store.recent import user_hash
from autocomplete.store.records import Record
from autocomplete.store.visits import (
    Effects,
    Subject,
    VisitKey,
    Visits,
    miss_key,
    tag_key,
    visitor_hash,
)


class CleanUse(NamedTuple):
    """By the collection's own rules."""

    use: Use
    key: str
    text: str
    visitor: str | None
    """Its hash, and only where a setting needs it."""
    user: str | None
    """The hash that their history is kept under, if it is."""
    ignored: bool
    miss: str | None
    """The key of what was typed in vain, if that may be kept."""


def clean(change: Change, use: Use, secret: str) -> CleanUse:
    matching, settings = change.matching, change.settings
    text, hashed, user, miss = matching.clean(use.text), None, None, None
    has_history = use.is_by_user and settings.user_history > 0
    if use.visitor is not None and (settings.tracks_visitors or has_history):
        hashed = visitor_hash(change.head, use.visitor, secret)
        user = user_hash(change.head, use.visitor, secret) if has_history else None
    guarded = settings.ignore_personal_data
    if use.unanswered and use.typed and not (guarded and holds_personal_data(use.typed)):
        miss = matching.key(matching.clean_prefix(use.typed).strip()) or None
    ignored = guarded and holds_personal_data(text)
    return CleanUse(use, matching.key(text), text, hashed, user, ignored, miss)


def visit_keys(change: Change, clean: CleanUse) -> list[VisitKey]:
    if clean.visitor is None:
        return []
    keys = [clean.key, *(tag_key(clean.key, tag) for tag in clean.use.tags)]
    keys += [miss_key(change.head, clean.key, clean.miss)] if clean.miss else []
    return [VisitKey(key, clean.visitor) for key in keys]


def count(change: Change, visits: Visits, record: Record, clean: CleanUse) -> int:
    """Count the use as far as its visitor may. Returns the sentence's count."""
    use, visitor, times = clean.use, clean.visitor, clean.use.times
    if visitor:
        times = visits.allowance(VisitKey(record.key, visitor), times)
    at = use.at or change.moment

    def put_on_record(key: str, subject: Subject, spelling: str = "") -> Effects:
        return (
            visits.add(VisitKey(key, visitor), subject, spelling, times, at)
            if visitor
            else Effects()
        )

    if times:
        record.count_in(clean.text, 0, times, use.tags, at, change.fading)
        change.commits += use.at is None
    elif use.results is None:
        return record.count
    if not (visitor or use.results is not None or use.is_reported or change.settings.insight):
        return record.count
    effects = put_on_record(record.key, record, clean.text)
    if use.results is not None:
        _give_word(record, Word(use.results, at, new_id()), effects, change.moment)
    if not times:
        return record.count
    for tag in use.tags:
        put_on_record(tag_key(record.key, tag), record.tally(tag))
    is_recent = at > change.now - DAYS_KEPT * DAY
    if is_recent and (use.is_reported or change.settings.insight):
        usage, today = record.use_of_days(), int(at) // DAY
        usage.trim(today)
        _add_day(_day(clean, times), today, usage.days, effects.days)
        if clean.miss and (clean.miss in usage.misses or len(usage.misses) < MAX_MISSES):
            miss = usage.misses.setdefault(clean.miss, Miss())
            own = put_on_record(miss_key(change.head, record.key, clean.miss), miss)
            _add_day(Day(times), today, miss.days, own.days)
    return record.count


def _give_word(record: Record, word: Word, effects: Effects, now: float) -> None:
    if word.at >= min(record.word.at, now):
        if not effects.word or effects.word != record.word.id:
            effects.word_before = record.word
        effects.word, record.word = word.id, word


def _day(clean: CleanUse, times: int) -> Day:
    if not clean.use.picked:
        return Day(times)
    typed = clean.text if clean.use.typed is None else clean.use.typed
    return Day(times, picked=times, keystrokes_saved=times * max(len(clean.text) - len(typed), 0))


def _add_day(day: Day, today: int, *totals: Days) -> None:
    for days in totals:
        trim_days(days, today)
        add_days(days, {today: day})
