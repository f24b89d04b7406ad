"""Reading and removing a user's recent searches, on that user's behalf."""

from functools import partial

from autocomplete.core import collection_rows
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.settings import MAX_USER_HISTORY
from autocomplete.core.text import EXACT, check_label
from autocomplete.core.writer import Writer
from autocomplete.db.transaction import Transaction
from autocomplete.errors import InvalidInputError, UnknownCollectionError
from autocomplete.features.recent import latest

_READ_TIMEOUT = 3
"""A search box waits for a user's recent searches, so reading them gives up soon."""


def recent_searches(
    writer: Writer, collection: str, user: str, prefix: str, limit: int
) -> list[latest.Search]:
    """Return the user's unexpired searches that start with the prefix, newest first."""
    if type(limit) is not int or not 0 < limit <= MAX_USER_HISTORY:
        raise InvalidInputError(f"The limit must be an integer from 1 to {MAX_USER_HISTORY}.")
    check_label(user, "user")
    EXACT.clean_prefix(prefix)
    with writer.database.read(_READ_TIMEOUT) as tx:
        if (row := _collection_or_none(writer, tx, collection)) is None:
            return []
        stored = latest.stored(tx, collection, latest.user_hash(row, user, writer.visitor_secret))
        searches, matching = latest.current(row, stored, tx.now()), row.text_rules
    start = matching.fold_prefix(prefix)
    return [each for each in searches if matching.fold(each.text).startswith(start)][:limit]


def add_item(writer: Writer, collection: str, user: str, text: str, item: tuple[str, str]) -> bool:
    """Add a picked item to the user's searches, and return False if none are kept."""
    with writer.database.read(_READ_TIMEOUT) as tx:
        row = _collection_or_none(writer, tx, collection)
    if row is None or not row.parsed_settings.user_history:
        return False
    person = latest.user_hash(row, check_label(user, "user"), writer.visitor_secret)
    writer.change(collection, partial(latest.add_item, person=person, text=text, item=item))
    return True


def remove_recent_search(writer: Writer, collection: str, user: str, text: str) -> bool:
    """Remove the text from the user's searches, and return whether it was among them."""
    check_label(user, "user")
    # Any user may call this at any rate, so it takes the collection's lock only if it has work.
    with writer.database.read(_READ_TIMEOUT) as tx:
        if (row := _collection_or_none(writer, tx, collection)) is None:
            return False
        matching, hashed = row.text_rules, latest.user_hash(row, user, writer.visitor_secret)
        key = matching.key(matching.clean(text))
        if all(matching.key(each.text) != key for each in latest.stored(tx, collection, hashed)):
            return False
    return writer.change(collection, partial(latest.remove_one, person=hashed, key=key))


def _collection_or_none(writer: Writer, tx: Transaction, name: str) -> CollectionRow | None:
    """Return the collection's row, or None if a first commit has yet to make it."""
    try:
        return collection_rows.one(tx, name)
    except UnknownCollectionError:
        if writer.replicas.template is None:
            raise
    return None
