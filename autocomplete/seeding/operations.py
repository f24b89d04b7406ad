"""The public functions of `autocomplete.seeding`, whose docstring says what they all guarantee."""

import os
import warnings
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from autocomplete.core import collection_rows, lifecycle
from autocomplete.core.change import changing
from autocomplete.core.pins import check_pin_times
from autocomplete.core.text import as_list
from autocomplete.core.validation import check_results, clean_data, clean_tags
from autocomplete.db import migrate
from autocomplete.db.schema import PREFIX
from autocomplete.errors import InvalidInputError
from autocomplete.features.blocks import lists
from autocomplete.features.catalogue import writing
from autocomplete.features.catalogue.items import ItemId, Items, clean_ids
from autocomplete.features.editing import edits
from autocomplete.features.files.options import ReadOptions
from autocomplete.features.files.rows import Rows
from autocomplete.features.matching import solr, synonyms
from autocomplete.features.rules_file import applying, side_effects, toml
from autocomplete.results import Block
from autocomplete.seeding import seed_rows
from autocomplete.seeding.transactions import (
    ensure_collection,
    joined_transaction,
    ready_transaction,
    running_bind,
)

_Tags = str | Iterable[str] | None
_Rows = Rows | str | os.PathLike[str]
_Items = Items | str | os.PathLike[str]
_Synonyms = Iterable[Iterable[str]] | str | os.PathLike[str]
_Texts = str | Iterable[str]


def include_name(name: str | None, type_: str, parent_names: Any) -> bool:
    """Return False for our tables, so that Alembic's autogenerate does not drop them.

    Pass it in your `env.py`:

        context.configure(connection=connection, include_name=include_name)
    """
    return type_ != "table" or not (name or "").startswith(PREFIX)


def upgrade_schema(bind: Connection | None = None) -> None:
    """Create our tables, or upgrade them to this release. The reverse is `downgrade_schema`.

    `bind` defaults to the running migration's connection. Raises AutocompleteError if there is
    neither.
    """
    with joined_transaction(bind or running_bind()) as tx:
        migrate.upgrade(tx)


def downgrade_schema(bind: Connection | None = None) -> None:
    """Drop our tables, with all that is in them. This is the reverse of `upgrade_schema`.

    `bind` defaults to the running migration's connection. Raises AutocompleteError if there is
    neither.
    """
    with joined_transaction(bind or running_bind()) as tx:
        migrate.downgrade(tx, "base")


def create_collection(
    bind: Connection, collection: str, matching: str = "folded", *, kind: str = "searches"
) -> None:
    """Create a collection unless it exists. The reverse is `drop_collection`.

    Only a collection with `matching="exact"` needs this, because `seed` and `put_items` create the
    others. Raises InvalidInputError for an invalid name, matching or kind.
    """
    with ready_transaction(bind) as tx:
        ensure_collection(tx, collection, matching, kind)


def drop_collection(bind: Connection, collection: str) -> None:
    """Remove a collection, if it exists, with all that it holds.

    This is the reverse of `create_collection`. Raises InvalidInputError for "default", which always
    exists.
    """
    with ready_transaction(bind) as tx:
        lifecycle.drop(tx, collection)
        lifecycle.sweep_all(tx, collection)


def seed(
    bind: Connection,
    rows: _Rows,
    collection: str = "default",
    *,
    tags: _Tags = None,
    source: str | None = None,
    force: bool = False,
    visitor_secret: str = "",
    **options: Any,
) -> None:
    """Add seeded counts to a collection, which is created if needed. The reverse is `unseed`.

    `rows` is a mapping of text to count, pairs of text and count, the path of a file, or mappings
    that each have `text` and any of `count`, `tags`, `data`, `results` and `visitors`:

        seed(op.get_bind(), {"oak desk": 120, "desk lamp": 45})
        seed(op.get_bind(), [{"text": "oak desk", "data": {"url": "/desks/oak"}}])
        seed(op.get_bind(), "products.csv", source="catalogue", text_column="name")

    A row with `visitors` is learned, from so many different people, and so obeys the guard.

    `tags` are added to every row's own. With a `source`, the rows replace that source's, and
    `force` lets them empty it or remove over half of it. The `options` are those of `import_file`
    for reading a file, and `learned`. If the file names visitors, pass the service's
    `visitor_secret`. In a catalogue, it does what `put_items` does.

    Raises InvalidInputError for a bad row or file, for a `source` with `learned`, and for a
    replacement that needs `force`. Warns if seeded texts hold personal data although the collection
    has `ignore_personal_data`.
    """
    if source is not None and ReadOptions(**options).learned:
        raise InvalidInputError(
            "The counts of a source are always seeded. Leave out either source or learned."
        )
    with ready_transaction(bind, collection) as tx:
        if source is None and collection_rows.one(tx, collection).is_catalogue:
            with seed_rows.items_of(tx, collection, rows, clean_tags(tags), options) as given:
                writing.put(seed_rows.target(tx, collection), given)
            return
        imported = seed_rows.rows_of(tx, collection, rows, clean_tags(tags), options)
        imported = seed_rows.warn_of_personal_data(tx, collection, imported)
        if source is None:
            seed_rows.add(tx, collection, imported, visitor_secret)
        else:
            seed_rows.replace_source(tx, collection, source, imported, force=force)


def unseed(
    bind: Connection,
    rows: _Rows,
    collection: str = "default",
    *,
    tags: _Tags = None,
    source: str | None = None,
    force: bool = False,
    visitor_secret: str = "",
    **options: Any,
) -> None:
    """Take back what `seed` added with the same arguments.

    Only what the seed still holds is taken. Counts that were capped, ignored, forgotten or deleted
    are not taken from anybody else, and what was learned since stays. A `source` gets back the
    rows that it had before. From a catalogue, it removes the items.

    Raises UnknownCollectionError if there is no such collection, and InvalidInputError for a bad
    row or file.
    """
    with ready_transaction(bind) as tx:
        if source is None and collection_rows.one(tx, collection).is_catalogue:
            with seed_rows.items_of(tx, collection, rows, (), options) as given:
                ids = [item.id for _, item in given.items]
            writing.remove(seed_rows.target(tx, collection), ids)
        elif source is None:
            imported = seed_rows.rows_of(tx, collection, rows, clean_tags(tags), options)
            seed_rows.take_back(tx, collection, imported, visitor_secret)
        else:
            seed_rows.restore_source(tx, collection, source)


def put_items(bind: Connection, items: _Items, collection: str = "default", **options: Any) -> None:
    """Add or update items in a catalogue, which is created if needed.

        put_items(op.get_bind(), [{"id": "D-1", "text": "Oak desk"}], "products")

    `items` may also be the path of a file, which the `options` of `import_file` describe. The old
    items are not kept, so the reverse is `remove_items`, or another call with the old items. Raises
    InvalidInputError for a bad item or file.
    """
    with ready_transaction(bind) as tx:
        ensure_collection(tx, collection, kind="items")
        with seed_rows.items_of(tx, collection, items, (), options) as given:
            writing.put(seed_rows.target(tx, collection), given)


def replace_items(
    bind: Connection,
    items: _Items,
    collection: str = "default",
    *,
    force: bool = False,
    **options: Any,
) -> None:
    """Do what `put_items` does, and also remove every other item from the catalogue.

    Without `force`, it refuses to empty the catalogue or to remove over half of it.
    """
    with ready_transaction(bind) as tx:
        ensure_collection(tx, collection, kind="items")
        with seed_rows.items_of(tx, collection, items, (), options) as given:
            writing.replace(seed_rows.target(tx, collection), given, force=force)


def remove_items(
    bind: Connection, ids: ItemId | Iterable[ItemId], collection: str = "default"
) -> None:
    """Remove items with their picks and pins. This is the reverse of `put_items`.

    Raises InvalidInputError for an invalid id, and UnknownCollectionError if there is no such
    collection.
    """
    with ready_transaction(bind) as tx:
        writing.remove(seed_rows.target(tx, collection), clean_ids(ids))


def set_data(
    bind: Connection, text: str, data: dict[str, Any] | None, collection: str = "default"
) -> None:
    """Replace the data of a stored sentence, or remove it with None.

    A text that is not stored is ignored. The old data is not kept, so the reverse is another call
    with that data or with None:

        set_data(op.get_bind(), "oak desk", {"url": "/desks/oak"})

    Raises InvalidInputError for an invalid text or data, and UnknownCollectionError if there is no
    such collection.
    """
    with ready_transaction(bind) as tx, changing(tx, collection) as change:
        edits.set_data(change, {text: clean_data(data)})


def set_results(
    bind: Connection, results: Mapping[str, int | None], collection: str = "default"
) -> None:
    """Report how many results each search returns. A search with none is not suggested.

    Texts that are not stored are ignored. None stands for an unknown number, so the reverse is
    another call with None or with the old numbers:

        set_results(op.get_bind(), {"oak desk": 12, "pine desk": 0})

    Raises InvalidInputError for an invalid text or number, and UnknownCollectionError if there is
    no such collection.
    """
    with ready_transaction(bind) as tx, changing(tx, collection) as change:
        edits.set_results(change, {text: check_results(n) for text, n in results.items()})


def approve(bind: Connection, texts: _Texts, collection: str = "default") -> None:
    """Suggest these sentences even if they are below a threshold. The reverse is `unapprove`.

    Texts that are not stored are ignored. Raises InvalidInputError for an invalid text, and
    UnknownCollectionError if there is no such collection.
    """
    with ready_transaction(bind) as tx, changing(tx, collection) as change:
        edits.set_approved(change, as_list(texts), approved=True)


def unapprove(bind: Connection, texts: _Texts, collection: str = "default") -> None:
    """Let the thresholds apply to these sentences again. This is the reverse of `approve`.

    Raises InvalidInputError for an invalid text, and UnknownCollectionError if there is no such
    collection.
    """
    with ready_transaction(bind) as tx, changing(tx, collection) as change:
        edits.set_approved(change, as_list(texts), approved=False)


def block(
    bind: Connection, texts: _Texts, collection: str = "default", *, exact: bool = False
) -> None:
    """Hide every sentence that holds one of these words or phrases. The reverse is `unblock`.

    With `exact`, only a sentence that equals the text is hidden. The collection is created if
    needed. Raises InvalidInputError for an invalid text.
    """
    with ready_transaction(bind, collection) as tx, changing(tx, collection) as change:
        lists.set_blocks(change, [Block(text, exact) for text in as_list(texts)], blocked=True)


def unblock(
    bind: Connection, texts: _Texts, collection: str = "default", *, exact: bool = False
) -> None:
    """Remove these blocks. This is the reverse of `block`, and needs the same `exact`.

    Raises InvalidInputError for an invalid text, and UnknownCollectionError if there is no such
    collection.
    """
    with ready_transaction(bind) as tx, changing(tx, collection) as change:
        lists.set_blocks(change, [Block(text, exact) for text in as_list(texts)], blocked=False)


def allow(bind: Connection, texts: _Texts, collection: str = "default") -> None:
    """Exempt these words or phrases from blocks. The reverse is `disallow`.

    The collection is created if needed. Raises InvalidInputError for an invalid text.
    """
    with ready_transaction(bind, collection) as tx, changing(tx, collection) as change:
        lists.set_allowed(change, as_list(texts), allowed=True)


def disallow(bind: Connection, texts: _Texts, collection: str = "default") -> None:
    """Let blocks apply to these words or phrases again. This is the reverse of `allow`.

    Raises InvalidInputError for an invalid text, and UnknownCollectionError if there is no such
    collection.
    """
    with ready_transaction(bind) as tx, changing(tx, collection) as change:
        lists.set_allowed(change, as_list(texts), allowed=False)


def set_synonyms(bind: Connection, groups: _Synonyms, collection: str = "default") -> None:
    """Replace the synonyms, and remember the old ones for the reverse, `unset_synonyms`.

    `groups` is a list of groups, or the path of a file in Solr's format or in JSON:

        set_synonyms(op.get_bind(), [["sofa", "couch"], ["shoe", "=>", "boot"]])

    The collection is created if needed. Raises InvalidInputError for an invalid group or file.
    """
    with ready_transaction(bind, collection) as tx, changing(tx, collection) as change:
        synonyms.set_synonyms(change, solr.groups_from(groups), keep_old=True)


def unset_synonyms(bind: Connection, groups: _Synonyms = (), collection: str = "default") -> None:
    """Bring back the synonyms from before the latest `set_synonyms` of a migration.

    `groups` is ignored; it is there so that both calls can take the same arguments. Raises
    UnknownCollectionError if there is no such collection.
    """
    with ready_transaction(bind) as tx, changing(tx, collection) as change:
        synonyms.restore_synonyms(change)


def pin(
    bind: Connection,
    texts: _Texts,
    collection: str = "default",
    *,
    start: datetime | None = None,
    end: datetime | None = None,
) -> None:
    """Put these sentences first for every prefix that they match. The reverse is `unpin`.

    `start` and `end` limit the pin to a period, and need a time zone. The sentences and the
    collection are created if needed. Raises InvalidInputError for an invalid text or period.
    """
    with ready_transaction(bind, collection) as tx, changing(tx, collection) as change:
        for text in as_list(texts):
            edits.set_pinned(change, text, True, *check_pin_times(start, end))


def unpin(
    bind: Connection,
    texts: _Texts,
    collection: str = "default",
    *,
    start: datetime | None = None,
    end: datetime | None = None,
) -> None:
    """Rank these sentences by their counts again. This is the reverse of `pin`.

    `start` and `end` are ignored; they are there so that both calls can take the same arguments.
    Raises InvalidInputError for an invalid text, and UnknownCollectionError if there is no such
    collection.
    """
    with ready_transaction(bind) as tx, changing(tx, collection) as change:
        for text in as_list(texts):
            edits.set_pinned(change, text, False)


def configure(bind: Connection, collection: str = "default", **settings: Any) -> None:
    """Change a collection's settings, and remember the old values for the reverse, `unconfigure`.

    For example:

        configure(op.get_bind(), min_count=3, matches="prefix,word")

    The collection is created if needed. Raises InvalidInputError for an unknown setting or an
    invalid value.
    """
    with ready_transaction(bind, collection) as tx, changing(tx, collection) as change:
        lifecycle.configure_reversibly(change, settings, undo=False)


def unconfigure(bind: Connection, collection: str = "default", **settings: Any) -> None:
    """Give the named settings the values that they had before the latest `configure` of each.

    The given values are checked, but not used. A setting that no migration has configured gets its
    default. Raises InvalidInputError as `configure` does, and UnknownCollectionError if there is no
    such collection.
    """
    with ready_transaction(bind) as tx, changing(tx, collection) as change:
        lifecycle.configure_reversibly(change, settings, undo=True)


def apply_rules(
    bind: Connection, rules: str | os.PathLike[str], collection: str | None = None
) -> None:
    """Make the rules equal to those of a TOML file or text, as `Autocomplete.apply_rules` does.

        apply_rules(op.get_bind(), "migrations/rules/0007.toml")

    The reverse is a call with the earlier rules. Raises InvalidInputError for a bad file, and warns
    of a setting that deletes sentences.
    """
    wanted = toml.load(rules, collection)
    with ready_transaction(bind) as tx:
        changes = applying.plan(tx, wanted)
        for each in changes:
            if each.warning and (each.rule == "pin" or each.name in side_effects.KEEPING):
                warnings.warn(f"{each.collection}, {each.name}: {each.warning}", stacklevel=2)
        for name in dict.fromkeys(each.collection for each in changes):
            applying.apply(tx, name, wanted[name])
