"""Dumping and applying rules files. The code for those is imported when it is first used."""

from collections.abc import Collection, Mapping
from functools import partial

from autocomplete.core import collection_rows
from autocomplete.core.writer import Writer
from autocomplete.features.rules_file import applying
from autocomplete.features.rules_file.rule_set import RuleSet
from autocomplete.results import RuleChange

_TIMEOUT = 60
"""The seconds that one collection's transaction may take, as it may hold thousands of rules."""


def dump(writer: Writer, names: Collection[str] | None) -> str:
    """Return the rules of these collections, or of all, as TOML from one snapshot."""
    from autocomplete.features.rules_file import toml

    with writer.database.read() as tx:
        if names is None:
            rows = collection_rows.every(tx)
        else:
            rows = [collection_rows.one(tx, name) for name in names]
        rules = {row.collection: applying.read(tx, row) for row in rows}
    return toml.dump(rules)


def apply(
    writer: Writer, wanted: Mapping[str, RuleSet], *, dry_run: bool, may_create: bool = True
) -> list[RuleChange]:
    """Check the rules of all the collections, then apply those of each, and return the changes."""
    with writer.database.read() as tx:
        for name in () if may_create else wanted:
            collection_rows.one(tx, name)  # Raises UnknownCollectionError.
        changes = applying.plan(tx, wanted)
    for name in () if dry_run else dict.fromkeys(each.collection for each in changes):
        work = partial(applying.apply, name=name, wanted=wanted[name], may_create=may_create)
        writer.create(name, work, _TIMEOUT)
    return changes
