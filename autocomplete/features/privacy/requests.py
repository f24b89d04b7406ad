"""Reading and erasing what is held on one person, in one collection or in all."""

from autocomplete.core import collection_rows
from autocomplete.core.change import Change
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.edit_log import LoggedEdit
from autocomplete.core.hooks import hooks
from autocomplete.core.settings import EVERY
from autocomplete.core.text import check_label
from autocomplete.core.writer import Writer
from autocomplete.db.transaction import Transaction
from autocomplete.features.privacy import personal_data
from autocomplete.features.privacy.personal_data import Person
from autocomplete.results import Forgotten, VisitorData


def visitor_data(writer: Writer, collection: str, visitor: str) -> list[VisitorData]:
    """Return what each of the collections holds on the visitor, leaving out those with nothing."""
    person = _person(writer, visitor, "visitor")
    with writer.database.read() as tx:
        found = [personal_data.data_on(tx, row, person) for row in _collections(tx, collection)]
    return [each for each in found if each]


def forget(writer: Writer, collection: str, visitor: str) -> Forgotten:
    """Erase the visitor from each of the collections, and say what that did and left."""
    person = _person(writer, visitor, "visitor")
    with writer.database.read() as tx:
        rows = _collections(tx, collection)
        found = [row for row in rows if personal_data.is_on_record(tx, row, person)]
        if not found:
            personal_data.require_findable(tx, rows, person)
        left = [each for row in found for each in personal_data.leftovers(tx, row, person)]
    return Forgotten(sum(_forget_in(writer, row.collection, person) for row in found), left)


def _forget_in(writer: Writer, collection: str, person: Person) -> int:
    """Erase the person a chunk at a time, so that commits get a turn in between."""
    forgotten: set[str] = set()
    entry = LoggedEdit("forget", {})

    def step(change: Change) -> set[str]:
        keys = {key for forget in hooks().forget for key in forget(change, *person)}
        entry.detail["sentences"] = len(forgotten | keys)
        change.log.edits.append(entry)
        return keys

    while keys := writer.change(collection, step, show=False):
        forgotten |= keys
    writer.show(collection)
    return len(forgotten)


def _person(writer: Writer, name: str, role: str) -> Person:
    return Person(check_label(name, role), writer.visitor_secret)


def _collections(tx: Transaction, name: str) -> list[CollectionRow]:
    return collection_rows.every(tx) if name == EVERY else [collection_rows.one(tx, name)]
