"""Saving several changes to one sentence in one transaction, as the console's editor does."""

from collections.abc import Sequence
from copy import deepcopy

from autocomplete.errors import ConflictError, InvalidInputError
from autocomplete.model.contributions import Contribution
from autocomplete.model.details import Tally
from autocomplete.model.sentence_edits import SentenceEdit, pin_of
from autocomplete.model.stored_sentence import StoredSentence
from autocomplete.store import edits, tags
from autocomplete.store.audited_edits import recording
from autocomplete.store.change import Change
from autocomplete.store.ledger import open_ledger


def save(change: Change, text: str, edit: SentenceEdit) -> bool | None:
    """Make the edit, and return whether the sentence still exists.

    Return None if only a chunk of its visitors' records went, so that the call must be repeated.
    """
    if edit.add_tags or edit.remove_tags:  # An item's tags come from its catalogue.
        change.collection_row.require_kind("searches")
    sentence = change.load_one(text)
    if not sentence.exists:
        raise ConflictError("The sentence is not stored, or has just been deleted. Add it first.")
    edit.require_unchanged(sentence)
    data = edit.data_for(sentence)
    with recording(change, "edit", [sentence]):
        is_done = _change_counts(change, text, sentence, edit)
        if is_done and sentence.exists:
            sentence.data = data
            if edit.pin is not None:
                pin = pin_of(edit.pin)
                edits.set_pinned(change, text, pin is not None, *pin or ())
        change.audit.clear()  # One entry stands for those of the parts.
    return sentence.exists if is_done else None


def _change_counts(change: Change, text: str, sentence: StoredSentence, edit: SentenceEdit) -> bool:
    """Set the count and the tags. Return False if that needs another change to finish."""
    if edit.new_count is not None and edits.set_count(change, text, edit.new_count) is None:
        return False
    if not all(edits.untag(change, [sentence.key], tag) for tag in edit.remove_tags):
        return False
    if new := [tag for tag in edit.add_tags if tag not in sentence.tags]:
        _add_tags(change, sentence, new)
    return True


def _add_tags(change: Change, sentence: StoredSentence, new: Sequence[str]) -> None:
    """Put the sentence under these tags with the counts that it has, and change no other count.

    A sentence that waits for a threshold therefore waits under the new tags too.
    """
    if not sentence.count:
        raise InvalidInputError("A sentence without a count cannot have tags. Give it a count.")
    tags.require(change, new)
    counts = sentence.seeded, sentence.learned, sentence.visitors
    tally = Tally(*counts, sentence.approved, sentence.heat)
    tally.from_visitors, tally.from_logs = sentence.from_visitors, sentence.from_logs
    added = Contribution(key=sentence.key, tags={tag: deepcopy(tally) for tag in new})
    added.first_used_at, added.last_used_at = sentence.first_used_at, sentence.last_used_at
    with open_ledger(change, ()) as ledger:
        ledger.apply(added)
