"""Finding the sentence or the item that an admin has named."""

from autocomplete.core import scans, sentence_rows
from autocomplete.core.change import Change
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.sentences import StoredSentence
from autocomplete.db.transaction import Transaction
from autocomplete.errors import InvalidInputError

_IDS_LISTED = 5


def key_for(tx: Transaction, collection_row: CollectionRow, given: str) -> str:
    """Return the key of what the text names, which need not be stored.

    An item is named by its id. Failing that, its text will do if no other item shares it, although
    that takes a scan. Raises InvalidInputError if several do.
    """
    name, matching = collection_row.collection, collection_row.text_rules
    if not collection_row.is_catalogue:
        return matching.key(matching.clean(given))
    given = str(given)
    text, id_ = matching.clean(given), given.strip()
    if any(item.exists for item in sentence_rows.read(tx, name, [id_]).values()):
        return id_
    ids = [
        row.key
        for rows in scans.containing(tx, name, [matching.fold(text)])
        for row in rows
        if matching.key(row.text or row.key) == matching.key(text)
    ]
    if len(ids) > 1:
        listed = ", ".join(ids[:_IDS_LISTED])
        raise InvalidInputError(
            f"{len(ids):,} items have this text. Give an id, such as: {listed}."
        )
    return ids[0] if ids else id_


def load_one(change: Change, text: str) -> StoredSentence:
    """Load and return the sentence or the item that the text names. It need not be clean."""
    key = key_for(change.tx, change.collection_row, text)
    return change.load([key])[key]
