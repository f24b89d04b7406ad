"""Working out what removing a sentence, a source or all of a collection would delete."""

from contextlib import suppress
from functools import partial
from itertools import islice

from autocomplete.core import collection_rows, sentence_rows, tables, totals
from autocomplete.core.change import changing
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.entries import FeedRow
from autocomplete.core.sentence_rows import SentenceRow
from autocomplete.core.sentences import StoredSentence
from autocomplete.db.database import SCAN_TIMEOUT, Database
from autocomplete.db.deadline import Deadline
from autocomplete.db.transaction import CHUNK, Transaction
from autocomplete.features.blocks import lists
from autocomplete.features.contributions import sources
from autocomplete.features.contributions.access import CHUNK_TIMEOUT
from autocomplete.features.contributions.replacing_sources import check_source
from autocomplete.features.editing import edits
from autocomplete.features.plans.visibility import Comparison
from autocomplete.results import Preview

_Changed = dict[str, tuple[FeedRow, FeedRow | None]]
"""Each sentence's row before a change, and after it unless it is deleted."""


class _RollBackError(Exception):
    """Ends the transaction of a change that was made only to see what it does."""


class Removals:
    """Previews of removals. They name what admins have added, so that a plan rests on that."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def of_sentence(self, name: str, text: str) -> Preview:
        with self._database.read() as tx:
            key = edits.key_for(collection_rows.one(tx, name), text)
            rows = tx.lookup(tables.sentences, SentenceRow, name, [(key,)])
        if not (rows and rows[0].exists):
            return _deleting(0, [])
        sentence = sentence_rows.from_row(rows[0])
        losses = {
            f"Its seeded count of {sentence.seeded:,} goes too.": sentence.seeded,
            "Its pin goes too.": sentence.pin,
            "Its approval goes too.": sentence.approved,
            "Its data goes too.": sentence.data,
        }
        return _deleting(1, [loss for loss, applies in losses.items() if applies])

    def of_clearing(self, name: str) -> Preview:
        with self._database.read(SCAN_TIMEOUT) as tx:
            return _emptying(tx, collection_rows.one(tx, name), [])

    def of_dropping(self, name: str, visible: frozenset[str] | None = None) -> Preview:
        """Return what a drop would delete. Of other collections, it names only `visible` ones."""
        with self._database.read(SCAN_TIMEOUT) as tx:
            row = collection_rows.one(tx, name)
            blocks = len(lists.blocks(tx, name))
            losses = [f"Its rules go too, including {blocks:,} block{'s' * (blocks != 1)}."]
            for other in collection_rows.every(tx) if row.is_catalogue else ():
                is_visible = visible is None or other.collection in visible
                if is_visible and other.parsed_settings.phrases_from == name:
                    losses.append(f'"{other.collection}" takes phrases from it, and loses them.')
            return _emptying(tx, row, losses)

    def of_source(self, name: str, source: str) -> Preview:
        """Remove the source a chunk at a time, and roll each chunk back."""
        deletes = 0
        with self._database.read(SCAN_TIMEOUT) as tx:
            row = collection_rows.one(tx, name)
            row.require_kind("searches")
            rules = collection_rows.rules_of(tx, row)
            comparison = Comparison(rules, rules, tx.clock())
            keys = iter([each.key for each in sources.shares_of(tx, name, check_source(source))])
        while chunk := list(islice(keys, CHUNK)):
            changed: _Changed = {}
            attempt = partial(_try_removing, name=name, source=source, keys=chunk, changed=changed)
            with suppress(_RollBackError):
                self._database.write(attempt, Deadline(CHUNK_TIMEOUT))
            for before, after in changed.values():
                if after:
                    comparison.add(before, after)
                else:
                    deletes += 1
        return comparison.preview(deletes)


def _try_removing(
    tx: Transaction, name: str, source: str, keys: list[str], changed: _Changed
) -> None:
    with changing(tx, name) as change:
        stored = [each for each in change.load(keys).values() if each.exists]
        before = list(map(_feed_row, stored))
        sources.replace_some(change, source, [(key, None) for key in keys])
        for row, sentence in zip(before, stored, strict=True):
            changed[row.key] = row, _feed_row(sentence) if sentence.exists else None
        raise _RollBackError


def _feed_row(sentence: StoredSentence) -> FeedRow:
    return sentence_rows.feed_row(sentence_rows.to_row(sentence, False))


def _emptying(tx: Transaction, row: CollectionRow, losses: list[str]) -> Preview:
    named = [f'The source "{each.name}" goes too.' for each in sources.every(tx, row.collection)]
    return _deleting(totals.current(tx, row).sentences, named + losses)


def _deleting(sentences: int, losses: list[str]) -> Preview:
    return Preview(0, [], sentences, {}, side_effects=losses)
