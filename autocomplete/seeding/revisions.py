"""Seed revisions for admins who have no Alembic project.

Each is an Alembic revision with no parent, recorded in a table apart from the schema's version.
So seeds can be applied and rolled back one by one, and never collide with a package upgrade.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from alembic.operations import Operations
from alembic.runtime.migration import MigrationContext
from alembic.util import load_python_file

from autocomplete.core.settings import check_name
from autocomplete.core.text import EXACT, FOLDED, MAX_COUNT, is_blank
from autocomplete.core.validation import clean_tags
from autocomplete.db import migrate
from autocomplete.db.database import Database
from autocomplete.db.transaction import Transaction
from autocomplete.errors import AutocompleteError, ConflictError, InvalidInputError
from autocomplete.features.catalogue.item_reader import ItemReader
from autocomplete.features.files.feeds.records import open_records
from autocomplete.features.files.input_file import open_input
from autocomplete.features.files.options import ReadOptions
from autocomplete.features.files.reader import RowReader
from autocomplete.features.files.rows import Row, as_mapping, with_visitors
from autocomplete.features.guard.sensitive import is_sensitive
from autocomplete.features.visitors.addresses import visitor_name

_PREFIX = "seed_"
_TEMPLATE = '''\
"""Seed {size:,} sentences. Roll this revision back before you change it."""

from alembic import op

from autocomplete.seeding import seed, unseed

revision = {revision!r}
down_revision = None

COLLECTION = {collection!r}
ROWS = {rows}


def upgrade() -> None:
    seed(op.get_bind(), ROWS, collection=COLLECTION{more})


def downgrade() -> None:
    unseed(op.get_bind(), ROWS, collection=COLLECTION{more})
'''

_ITEMS_TEMPLATE = '''\
"""Put {size:,} items into a catalogue. Roll this revision back before you change it."""

from alembic import op

from autocomplete.seeding import put_items, remove_items

revision = {revision!r}
down_revision = None

COLLECTION = {collection!r}
ITEMS = [
{items}]


def upgrade() -> None:
    put_items(op.get_bind(), ITEMS, COLLECTION)


def downgrade() -> None:
    remove_items(op.get_bind(), [item["id"] for item in ITEMS], COLLECTION)
'''


def revision_id(name: str) -> str:
    """Return the revision id of the seed with this name, which is also its file's stem."""
    return name if name.startswith(_PREFIX) else _PREFIX + name


def write(
    folder: Path,
    name: str,
    path: str | os.PathLike[str],
    collection: str,
    options: ReadOptions,
    **seed_arguments: str | None,
) -> tuple[Path, RowReader]:
    """Write a seed revision that holds the rows of the file at `path`.

    Return the revision's path, and the reader, which has notes for the user. `seed_arguments` are
    written into the calls of `seed` and `unseed`. Raises InvalidInputError for a bad name or file,
    and ConflictError if the revision exists.
    """
    revision_file = _new_file(folder, name)
    options.check_for("searches")
    with open_input(path, options.encoding) as file:
        # The texts stay as they are; the collection's own rules apply when the seed does.
        reader = RowReader(file, EXACT, options)
        rows = _merged(row for row in reader if row.times and not is_blank(row.text))
    arguments = seed_arguments | {"learned": options.learned}
    code = _TEMPLATE.format(
        size=len(rows),
        revision=revision_file.stem,
        collection=check_name(collection),
        rows=_literal(rows),
        more="".join(f", {k}={v!r}" for k, v in arguments.items() if v),
    )
    if personal := sum(is_sensitive(row.text) for row in rows):
        reader.notes.append(
            f"Warning: {personal:,} of these hold personal data, a link or a secret. The guard "
            "hides them, but they are in the revision's file. Remove them before you share it."
        )
    if options.visitor_column or options.query_parameter:
        reader.notes.append(
            "A seed revision holds only the number of each search's visitors, so max_per_visitor "
            'and forget do not apply to it. If you need those, use "autocomplete import".'
        )
    folder.mkdir(parents=True, exist_ok=True)
    revision_file.write_text(code, encoding="utf-8")
    return revision_file, reader


def write_items(
    folder: Path,
    name: str,
    path: str | os.PathLike[str],
    collection: str,
    options: ReadOptions,
    tags: str | None,
) -> tuple[Path, ItemReader]:
    """Do what `write` does, for a revision that puts the file's items into a catalogue."""
    revision_file = _new_file(folder, name)
    options.check_for("items")
    with open_input(path, options.encoding) as file:
        records = partial(open_records, file, options)
        reader = ItemReader(file.name, records, EXACT, options, clean_tags(tags))
        lines = [f"    {item.as_mapping()!r},\n" for _, item in reader]
    code = _ITEMS_TEMPLATE.format(
        size=len(lines),
        revision=revision_file.stem,
        collection=check_name(collection),
        items="".join(lines),
    )
    folder.mkdir(parents=True, exist_ok=True)
    revision_file.write_text(code, encoding="utf-8")
    return revision_file, reader


def _new_file(folder: Path, name: str) -> Path:
    """Return the path for a new seed of this name, which must be valid and not yet taken."""
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,27}", name):
        raise InvalidInputError("A seed's name is 1 to 27 ASCII letters, digits, - or _.")
    revision_file = folder / f"{revision_id(name)}.py"
    if revision_file.exists():
        raise ConflictError(f"{revision_file} exists already. Choose another name.")
    return revision_file


def _merged(rows: Iterable[Row]) -> list[Row]:
    """Merge the rows that differ only in their counts, and return them with the commonest first.

    A revision is shared like code, so it names no visitors. It holds their number instead, which
    the guard needs. The same goes for the waiting sentences in one of our exports.
    """
    counts: Counter[tuple[Row, bool]] = Counter()
    visitors: dict[tuple[str, tuple[str, ...]], set[str]] = defaultdict(set)
    for row in rows:
        is_visitors = bool(row.visitor or (row.exported and row.exported.is_waiting(row.times)))
        counts[Row(row.text, 0, row.tags, row.data, row.results), is_visitors] += row.times
        if row.visitor:
            visitors[FOLDED.key(row.text), row.tags].add(visitor_name(row.visitor))
    merged = []
    for (row, is_visitors), times in counts.most_common():
        counted = row._replace(times=min(times, MAX_COUNT))
        people = len(visitors[FOLDED.key(row.text), row.tags]) or 1
        merged.append(with_visitors(counted, people) if is_visitors else counted)
    return merged


def _literal(rows: list[Row]) -> str:
    """Return the rows as Python code: a dict of counts if that is all they hold, or else a list."""
    if all(row == Row(row.text, row.times) for row in rows):
        return "{\n" + "".join(f"    {row.text!r}: {row.times},\n" for row in rows) + "}"
    return "[\n" + "".join(f"    {as_mapping(row)!r},\n" for row in rows) + "]"


def available(folder: Path) -> list[str]:
    """Return the ids of the folder's seed revisions, in the order in which they are applied."""
    return sorted(path.stem for path in folder.glob(f"{_PREFIX}*.py"))


def upgrade(database: Database, folder: Path) -> list[str]:
    """Apply each pending seed in a transaction of its own, and return the ids of those."""
    applied = []
    for revision in available(folder):
        with database.exclusive() as tx:
            if revision not in migrate.applied_seeds(tx):
                _run(tx, folder, revision, "upgrade")
                applied.append(revision)
    return applied


def downgrade(database: Database, folder: Path, revision: str) -> None:
    """Roll back one seed, or raise InvalidInputError if it is not applied."""
    with database.exclusive() as tx:
        if revision not in (applied := migrate.applied_seeds(tx)):
            listed = ", ".join(applied) or "none"
            raise InvalidInputError(f"{revision} is not applied. The applied seeds: {listed}.")
        _run(tx, folder, revision, "downgrade")


def _run(tx: Transaction, folder: Path, revision: str, step: str) -> None:
    """Run a revision's "upgrade" or "downgrade" function, and record that in the same `tx`."""
    path = folder / f"{revision}.py"
    if not path.exists():
        raise InvalidInputError(f"{path} is missing. Restore it, or set seeds_dir.")
    try:
        with Operations.context(MigrationContext.configure(tx.connection)):
            getattr(load_python_file(folder, path.name), step)()
    except Exception as error:  # The revision is the admin's own code, and may raise anything.
        cause = getattr(error, "orig", error)
        raise AutocompleteError(f"{path} failed, and changed nothing: {cause}") from None
    migrate.record_seed(tx, revision, applied=step == "upgrade")
