"""Receipts, which say what an import, a seed or a source still holds of a sentence.

Each has one for each of its sentences, so that it can be taken back exactly. The counts of a
visitor on record have a receipt of their own, since forgetting the visitor takes those back too.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from operator import itemgetter
from typing import NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import bindparam, literal, select

from autocomplete.core.change import Change
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.counts import Contribution, Counts, Tally
from autocomplete.core.decay import Decay
from autocomplete.core.edit_log import EditLog
from autocomplete.core.feed import STAMPED
from autocomplete.core.hooks import Visits
from autocomplete.core.ledger import Ledger, WriteHook, revert_all
from autocomplete.core.sentences import StoredSentence
from autocomplete.core.tables import sentences
from autocomplete.db.schema import EMPTY, in_collection
from autocomplete.db.transaction import CHUNK, Transaction, select_rows
from autocomplete.features.contributions import shares
from autocomplete.features.contributions.tables import contributions

SEED, IMPORT, SOURCE = "seed ", "import ", "source "
"""An origin starts with one of these."""


@dataclass(slots=True)
class Receipt(Contribution):
    """The sum of what was admitted from one origin, and the change that first did so."""

    change_number: int = 0
    share: str | None = None
    """What the source's rows say about the sentence, if the origin is a source."""

    @classmethod
    def for_share(cls, share: str, added: Contribution) -> "Receipt":
        return cls(**{each.name: getattr(added, each.name) for each in fields(added)}, share=share)

    @property
    def primary_key(self) -> tuple[str, str, str]:
        return self.key, self.visitor or "", self.origin


class _Row(NamedTuple):
    """A receipt as it is stored."""

    key: str
    visitor: str
    origin: str
    change_number: int
    seeded: int
    learned: int
    spelling: str | None
    details: str | None
    share: str | None


_RECEIPT = TypeAdapter(Receipt)
_NOT_IN_DETAILS = {*_Row._fields, "text", "extras", "reporter"}


class _Key(NamedTuple):
    """The primary key of a receipt."""

    key: str
    visitor: str
    origin: str


OF_ORIGIN = contributions.c.origin != EMPTY, contributions.c.origin == bindparam("of")
"""Selects the receipts of one origin. The first condition lets the partial index be used."""

# They go backwards, so that a visitor's receipt never outlasts the one that it would be added to.
_LAST_OF_ORIGIN = (
    select_rows(contributions, _Key)
    .where(*OF_ORIGIN)
    .order_by(contributions.c.key.desc(), contributions.c.visitor.desc())
    .limit(CHUNK)
)


def _from_row(row: _Row) -> Receipt:
    receipt = _RECEIPT.validate_json(row.details or "{}")
    receipt.key, receipt.visitor, receipt.origin = row.key, row.visitor or None, row.origin
    receipt.change_number, receipt.seeded, receipt.learned = row[3:6]
    receipt.spellings = receipt.spellings or {row.spelling or row.key: row.seeded + row.learned}
    receipt.share = row.share
    return receipt


def store(tx: Transaction, name: str, receipts: Iterable[Receipt]) -> None:
    rows = []
    for each in receipts:
        spelling = next(iter(each.spellings), "")
        is_spelt_alike = spelling and each.spellings == {spelling: each.seeded + each.learned}
        left_out = _NOT_IN_DETAILS | {"spellings"} if is_spelt_alike else _NOT_IN_DETAILS
        details = _RECEIPT.dump_json(each, exclude=left_out, exclude_defaults=True).decode()
        own = spelling if is_spelt_alike and spelling != each.key else None
        counts = each.change_number, each.seeded, each.learned
        rest = own, None if details == "{}" else details, each.share
        rows.append(_Row(*each.primary_key, *counts, *rest))
    tx.upsert(contributions, name, rows)


def note_inserted(change: Change, origin: str) -> None:
    """Write the receipts for the sentences that the change has inserted in bulk so far."""
    row, number = sentences.c, change.position.number
    counts = row.change_number, row.seeded, row.learned
    inserted = select(row.collection, row.key, EMPTY, literal(origin), *counts, row.text).where(
        in_collection(sentences), STAMPED
    )
    statement = contributions.insert().from_select(["collection", *_Row._fields[:-2]], inserted)
    change.tx.run(statement, name=change.collection, after=number - 1, last=number)


def revert_some(change: Change, origin: str) -> bool:
    """Take back a chunk of what the origin holds. Return True if there may be more."""
    tx, name = change.tx, change.collection
    keys = tx.rows(_LAST_OF_ORIGIN, _Key, name=name, of=origin)
    rows = sorted(tx.lookup(contributions, _Row, name, keys), key=itemgetter(0, 1))
    tx.remove(contributions, name, keys)
    revert_all(change, *map(_from_row, rows))
    return len(keys) == CHUNK


def remove_some(tx: Transaction, name: str, origin: str) -> int:
    """Remove a chunk of the origin's receipts, whose counts then stay. Return how many."""
    return tx.remove(contributions, name, tx.rows(_LAST_OF_ORIGIN, _Key, name=name, of=origin))


def of_sentences(change: Change, keys: Collection[str]) -> dict[str, list[Receipt]]:
    """Return the receipts by key. Sources come first, by name, and then the oldest origins."""
    rows = change.tx.starting_with(contributions, _Row, change.collection, [(k,) for k in keys])
    found: dict[str, list[Receipt]] = defaultdict(list)
    for row in sorted(
        rows, key=lambda row: (not row.share, row.change_number, row.origin, row.visitor)
    ):
        found[row.key].append(_from_row(row))
    return found


def of_origin(change: Change, origin: str, keys: Iterable[str]) -> dict[str, Receipt]:
    """Return the origin's receipts for these sentences by key, apart from those of visitors."""
    wanted = [(key, "", origin) for key in keys]
    rows = change.tx.lookup(contributions, _Row, change.collection, wanted)
    return {row.key: _from_row(row) for row in rows}


def remove_all(change: Change, keys: Collection[str]) -> None:
    change.tx.remove(contributions, change.collection, [(key,) for key in keys])


def fit(change: Change, keys: Collection[str]) -> None:
    """Lower what the origins hold, so that together they hold no more than there is.

    Call it after counts have gone that were nobody's in particular. Sources are served first.
    """
    stored, lowered = of_sentences(change, keys), []
    for key in keys:
        left = Counts()
        left.add_counts(change.sentences[key], change.decay)
        for claim in stored[key]:
            kept = claim.limited_to(left)
            left.subtract_counts(kept, change.decay)
            if kept != claim:
                lowered.append(kept)
    store(change.tx, change.collection, lowered)


class KeepingReceipts(WriteHook):
    """Writes the receipts, and gives a sentence that loses its data that of another origin."""

    triggers = frozenset({"origin", "data"})

    def __init__(self, ledger: Ledger) -> None:
        super().__init__(ledger)
        self._new: dict[tuple[str, str, str], Receipt] = {}
        self._lost_data: set[str] = set()

    def admit(self, contribution: Contribution, sign: int) -> Contribution:
        sentence = self.change.sentences[contribution.key]
        if sign < 0 and contribution.data and contribution.data == sentence.data:
            self._lost_data.add(sentence.key)
        elif sign > 0:  # A pin or an approval that is there already is not this origin's to take.
            contribution.pin = None if contribution.pin == sentence.pin else contribution.pin
            contribution.approved &= not sentence.approved
            for tag, tally in contribution.tags.items():
                tally.approved &= not sentence.tags.get(tag, Tally()).approved
        return contribution

    def applied(self, contribution: Contribution, sign: int) -> None:
        if sign < 0 or not contribution.origin.startswith((SEED, IMPORT)):
            return
        if contribution.data and contribution.origin.startswith(IMPORT):
            # It stays after an undo, since what it has replaced could not come back.
            contribution = replace(contribution, data="")
        of_the_origin, decay = self._receipt(contribution, None), self.change.decay
        if visitor := contribution.visitor:
            if contribution.learned or contribution.results is not None:
                self._receipt(contribution, visitor).add(contribution.counts_only(), decay)
            said = {name: getattr(contribution, name) for name in ("data", "results", "pin")}
            contribution = Contribution(**said)
        of_the_origin.add(contribution, decay)

    def _receipt(self, given: Contribution, visitor: str | None) -> Receipt:
        number = self.change.position.number
        if (key := (given.key, visitor or "", given.origin)) not in self._new:
            own = Receipt(key=given.key, visitor=visitor, origin=given.origin, change_number=number)
            self._new[key] = own
        return self._new[key]

    def save(self) -> None:
        change, keys = self.change, self._lost_data
        # An import's rows for one sentence may be spread over several changes.
        for row in change.tx.lookup(contributions, _Row, change.collection, list(self._new)):
            (earlier := _from_row(row)).add(self._new[row[:3]], change.decay)
            self._new[row[:3]] = earlier
        store(change.tx, change.collection, self._new.values())
        for key, others in of_sentences(change, keys).items():
            for other in others:
                change.sentences[key].data = change.sentences[key].data or other.data


def unlink(tx: Transaction, row: CollectionRow, visits: Visits, with_counts: bool) -> None:
    """Remove the visitors' receipts. Unless their counts have gone too, their origins keep them."""
    name, decay = row.collection, Decay(row.parsed_settings.half_life, tx.clock())
    parts = [] if with_counts else tx.starting_with(contributions, _Row, name, visits)
    keys = list({(part.key, "", part.origin) for part in parts})
    of_origins = {
        (r.key, r.origin): _from_row(r) for r in tx.lookup(contributions, _Row, name, keys)
    }
    for part in parts:
        of_origins[part.key, part.origin].add(_from_row(part), decay)
    tx.remove(contributions, name, visits)
    store(tx, name, of_origins.values())


def erase(change: Change, sentences: Sequence[StoredSentence], tag: str | None) -> bool:
    """Remove the tag from the receipts and shares, or without one unlink the receipts' visitors."""
    keys = [each.key for each in sentences]
    stored = [each for own in of_sentences(change, keys).values() for each in own]
    if tag:
        for each in stored:
            each.tags.pop(tag, None)
            each.share = each.share and shares.without_tag(each.key, each.share, tag)
        store(change.tx, change.collection, stored)
    elif visits := list({(each.key, each.visitor) for each in stored if each.visitor}):
        unlink(change.tx, change.collection_row, visits, with_counts=False)
    return True


def remove_with_sentences(tx: Transaction, row: CollectionRow, log: EditLog) -> None:
    """Remove the receipts of sentences that are gone. A source's next rows then add them anew."""
    tx.remove(contributions, row.collection, [(each.key,) for each in log.removed])
