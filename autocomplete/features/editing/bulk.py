"""Edits that apply to many sentences at once."""

from collections.abc import Mapping
from functools import partial

from autocomplete.core import collection_rows
from autocomplete.core.commits.events import MAX_BATCH
from autocomplete.core.text import check_characters
from autocomplete.core.validation import check_results
from autocomplete.core.writer import Writer
from autocomplete.db.transaction import CHUNK
from autocomplete.errors import InvalidInputError
from autocomplete.features.editing import edits


def set_results(writer: Writer, collection: str, results: Mapping[str, int | None]) -> int:
    """Check all of the reports, write them in chunks, and return how many sentences are stored."""
    if not isinstance(results, Mapping):
        raise InvalidInputError('Give a mapping of text to results, such as {"oak desk": 0}.')
    with writer.database.read() as tx:
        matching = collection_rows.one(tx, collection).text_rules
    rows = [(matching.clean(text), check_results(number)) for text, number in results.items()]
    stored = 0
    for start in range(0, len(rows), CHUNK):
        edit = partial(edits.set_results, results=dict(rows[start : start + CHUNK]))
        stored += writer.change(collection, edit, show=False)
    writer.show(collection)
    return stored


def set_approved(
    writer: Writer, collection: str, texts: list[str], *, approved: bool
) -> dict[str, bool]:
    """Approve or unapprove the sentences in one change, and return what `edits` does."""
    if len(texts) > MAX_BATCH:
        raise InvalidInputError(f"Give at most {MAX_BATCH:,} sentences at a time.")
    for text in texts:
        check_characters(text)
    edit = partial(edits.set_approved, texts=texts, approved=approved)
    return writer.change(collection, edit)


def set_seeded_counts(writer: Writer, collection: str, counts: Mapping[str, int]) -> None:
    """Make these the seeded counts of clean texts, in chunks. What was learned stays."""
    rows = list(counts.items())
    for start in range(0, len(rows), CHUNK):
        edit = partial(edits.set_seeds, rows=rows[start : start + CHUNK])
        writer.change(collection, edit, show=False)
    writer.show(collection)
