"""Recording in the audit trail what an edit does to sentences."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from autocomplete.core.change import Change
from autocomplete.core.edit_log import LoggedEdit
from autocomplete.core.sentences import StoredSentence
from autocomplete.features.visitors import records

_MOST_ENTRIES = 200
"""An edit of more sentences than this is a bulk change, and gets one entry with their number."""
_MOST_VISITORS = 100
"""A text that more visitors have searched for is not any one person's."""


@contextmanager
def recording(change: Change, action: str, given: Iterable[StoredSentence]) -> Iterator[None]:
    """Add an entry for each of these loaded sentences that the block changes."""
    sentences = list({sentence.key: sentence for sentence in given}.values())
    is_bulk = len(sentences) > _MOST_ENTRIES
    visitors = {each.key: _visitors(change, each) for each in sentences if not is_bulk}
    earlier = [(each.text if each.exists else None, _values(each)) for each in sentences]
    learned = {each.key for each in sentences if each.learned}
    yield
    entries = []
    for sentence, (text, before) in zip(sentences, earlier, strict=True):
        after = _values(sentence)
        if names := [name for name in before | after if _differs(before, after, name)]:
            detail = {
                "text": text or sentence.text,
                **({"id": sentence.key} if change.settings.is_catalogue else {}),
                "before": {name: before.get(name) for name in names} if before else None,
                "after": {name: after.get(name) for name in names} if after else None,
            }
            key = sentence.key
            entries.append(LoggedEdit(action, detail, key, visitors.get(key, []), key in learned))
    change.log.edits += (
        [LoggedEdit(action, {"sentences": len(entries)})] if is_bulk and entries else entries
    )


def _differs(before: dict[str, Any], after: dict[str, Any], name: str) -> bool:
    """Return True if the value has changed. A sentence that comes or goes was never approved."""
    if name == "approved":
        return bool(before.get(name)) != bool(after.get(name))
    return before.get(name) != after.get(name)


def _visitors(change: Change, sentence: StoredSentence) -> list[str]:
    found = records.some_visitors(change, sentence, _MOST_VISITORS + 1)
    return found if len(found) <= _MOST_VISITORS else []


def _values(sentence: StoredSentence) -> dict[str, Any]:
    """Return what an admin can change of a sentence, or nothing if it does not exist."""
    if not sentence.exists:
        return {}
    return {
        "count": sentence.count,
        "tags": sorted(sentence.tags) or None,
        "data": json.loads(sentence.data) if sentence.data else None,
        "results": sentence.results,
        "approved": sentence.approved,
        "approved_tags": sorted(tag for tag, own in sentence.tags.items() if own.approved) or None,
        "pin": sentence.pin.described() if sentence.pin else None,
    }
