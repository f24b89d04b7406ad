"""What an admin does to sentences. Each function is the work of one change.

Those that remove visitors' records return None when they have removed only a chunk of them. The
caller then repeats the function in another change, so that commits get a turn in between. Until
the last of those changes the sentence stays, as if the removed records had expired.
"""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace

from autocomplete.core.change import Change
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.counts import Contribution, Tally
from autocomplete.core.ledger import apply_all, erase_records, revert_all
from autocomplete.core.pins import Pin
from autocomplete.core.reports import ResultsReport
from autocomplete.core.rules import unmet_threshold
from autocomplete.core.sentences import StoredSentence
from autocomplete.core.settings import unknown_item
from autocomplete.errors import InvalidInputError
from autocomplete.features.audit.edits import recording
from autocomplete.features.contributions import receipts
from autocomplete.features.tags import registry


def key_for(collection_row: CollectionRow, given: str) -> str:
    """Return the key of the sentence with this text, or of the item with this id.

    An item's text never names it, or an id that is gone could name another item.
    """
    matching = collection_row.text_rules
    if collection_row.is_catalogue:
        matching.clean(str(given))  # Refuses what no database can store.
        return str(given).strip()
    return matching.key(matching.clean(given))


def load_one(change: Change, given: str) -> StoredSentence:
    """Load and return the sentence or the item that is named. It need not be stored."""
    key = key_for(change.collection_row, given)
    return change.load([key])[key]


def erase(
    change: Change, sentences: Sequence[StoredSentence], *, keep_pins: bool = False
) -> bool | None:
    """Remove the sentences with their visitors' records. A kept pin stays without a count."""
    if not erase_records(change, sentences):
        return None
    revert_all(change, *map(_all_counts, sentences))
    for sentence in sentences:
        sentence.pin = sentence.pin if keep_pins else None
        sentence.reports, sentence.approved = [], False
    receipts.remove_all(change, [sentence.key for sentence in sentences if sentence.pinned])
    return True


def delete(change: Change, text: str) -> bool | None:
    """Remove the sentence, and return whether it was stored."""
    sentence = load_one(change, text)
    existed = sentence.exists
    with recording(change, "delete", [sentence]):
        if erase(change, [sentence]) is None:
            return None
    return existed


def set_count(
    change: Change, text: str, count: int, under: Sequence[str] | None = None
) -> int | None:
    """Replace the sentence's counts with a seeded one, and return that.

    Unless other tags are given, it keeps its own. Those that show it keep their fraction of the
    count. Those that wait go on waiting, for which their searches stay a learned part of the count.
    Its sources, imports and seeds keep their part in the new count, as far as that reaches.
    """
    sentence = load_one(change, text)
    text = _text_for_edit(change, sentence, text)
    if change.settings.is_catalogue and not count:
        raise InvalidInputError("An item counts at least 1. To take it out, remove the item.")
    registry.require(change, under or ())
    waiting = _under_waiting_tags(change, sentence, count if under is None else 0)
    seeded = count - waiting.learned
    new = Contribution.of(sentence.key, text, seeded=seeded, tags=under or ())
    for tag, tally in sentence.tags.items() if under is None else ():
        if not unmet_threshold(change.settings, tally):
            scaled = seeded * (tally.seeded + tally.learned) // (sentence.seeded + sentence.learned)
            new.tags[tag] = Tally(seeded=max(scaled, 1))
    with recording(change, "set_count", [sentence]):
        if not erase_records(change, [sentence]):
            return None
        revert_all(change, _all_counts(sentence))
        sentence.text = text
        apply_all(change, new)
        receipts.fit(change, [sentence.key])
        apply_all(change, waiting)
    return count


def _waiting_tags(change: Change, sentence: StoredSentence) -> dict[str, Tally]:
    return {tag: own for tag, own in sentence.tags.items() if unmet_threshold(change.settings, own)}


def require_room(
    change: Change, sentence: StoredSentence, count: int | None, removed: Sequence[str] = ()
) -> None:
    """Raise InvalidInputError if the new count could not hold a seeded and a learned part."""
    if count == 1 and (tags := sorted(_waiting_tags(change, sentence).keys() - removed)):
        raise InvalidInputError(
            f"A count of 1 leaves no room for the tags that still wait: {', '.join(tags)}. Give a "
            "higher count, or first approve the sentence or remove those tags."
        )


def _under_waiting_tags(change: Change, sentence: StoredSentence, count: int) -> Contribution:
    """Return the searches that keep the sentence's waiting tags, and fit into its new count.

    A seeded count under such a tag would show the sentence wherever one stranger has filed it.
    """
    require_room(change, sentence, count)
    if not (count and (tags := _waiting_tags(change, sentence))):
        return Contribution(key=sentence.key)
    kept = Contribution(0, sentence.learned, sentence.visitors, heat=sentence.heat, tags=tags)
    kept.from_visitors, kept.from_logs = sentence.from_visitors, sentence.from_logs
    kept.first_used_at, kept.last_used_at = sentence.first_used_at, sentence.last_used_at
    kept = deepcopy(kept.capped_at(min(max(own.learned for own in tags.values()), count - 1)))
    return replace(kept, key=sentence.key, spellings={})


def set_seeds(change: Change, rows: Sequence[tuple[str, int]]) -> None:
    """Make these the seeded counts of clean, distinct texts. What was learned stays."""
    change.collection_row.require_kind("searches")
    wanted = {change.matching.key(text): (text, count) for text, count in rows}
    sentences, more, fewer = change.load(wanted), list[Contribution](), list[Contribution]()
    for key, (text, count) in wanted.items():
        missing = count - sentences[key].seeded
        (more if missing >= 0 else fewer).append(Contribution.of(key, text, seeded=abs(missing)))
    apply_all(change, *more)
    revert_all(change, *fewer)
    receipts.fit(change, wanted)


def set_pinned(
    change: Change, text: str, pinned: bool, start: float | None = None, end: float | None = None
) -> bool:
    """Pin or unpin the sentence, and return whether that is a change."""
    sentence, pin = load_one(change, text), Pin(start, end) if pinned else None
    if pinned and not sentence.exists:
        sentence.text = _text_for_edit(change, sentence, text)
    with recording(change, "pin" if pinned else "unpin", [sentence]):
        changed, sentence.pin = sentence.pin != pin, pin
    return changed


def set_approved(change: Change, texts: Sequence[str], approved: bool) -> dict[str, bool]:
    """Approve or unapprove sentences, also under their present tags.

    Return the text of each that this has changed, and whether it had any approval before.
    """
    change.collection_row.require_kind("searches")
    changed, sentences = {}, _stored(change, texts).values()
    with recording(change, "approve" if approved else "unapprove", sentences):
        for sentence in sentences:
            tallies = [sentence, *sentence.tags.values()]
            if any(tally.approved != approved for tally in tallies):
                changed[sentence.text] = any(tally.approved for tally in tallies)
            for tally in tallies:
                tally.approved = approved
    return changed


def set_data(change: Change, data: Mapping[str, str]) -> int:
    """Replace the data of sentences, given by text. Return how many of them are stored."""
    sentences = _stored(change, list(data))
    with recording(change, "set_data", sentences.values()):
        for text, sentence in sentences.items():
            sentence.data = data[text]
    return len(sentences)


def set_results(change: Change, results: Mapping[str, int | None]) -> int:
    """Report the results of searches, given by text. Return how many of them are stored."""
    change.collection_row.require_kind("searches")
    sentences = _stored(change, list(results))
    with recording(change, "set_results", sentences.values()):
        for text, sentence in sentences.items():
            sentence.add_report(ResultsReport(results[text], change.moment), change.moment)
    return len(sentences)


def _text_for_edit(change: Change, sentence: StoredSentence, given: str) -> str:
    """Return the text for a sentence that an edit makes or respells. No edit does so to an item."""
    if not change.settings.is_catalogue:
        return change.matching.clean(given)
    if not sentence.exists:
        raise unknown_item()
    return sentence.text


def _stored(change: Change, texts: Sequence[str]) -> dict[str, StoredSentence]:
    """Load the sentences, and return those that exist by the text that was given for them."""
    keys = {text: key_for(change.collection_row, text) for text in texts}
    sentences = change.load(keys.values())
    return {text: sentences[key] for text, key in keys.items() if sentences[key].exists}


def _all_counts(sentence: StoredSentence) -> Contribution:
    """Return the contribution whose reversal leaves the sentence without any count."""
    counts = sentence.seeded, sentence.learned, sentence.visitors
    return Contribution(*counts, tags=deepcopy(sentence.tags), key=sentence.key)
