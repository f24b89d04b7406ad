"""Dumping and applying rules files. The code for those is imported when it is first used."""

from collections.abc import Collection, Mapping
from functools import partial

from autocomplete.model.rule_sets import RuleSet
from autocomplete.results import RuleChange
from autocomplete.runtime import Runtime
from autocomplete.store import collection_rows, rule_sets

_TIMEOUT = 60
"""The seconds that one collection's transaction may take, as it may hold thousands of rules."""


def dump(runtime: Runtime, names: Collection[str] | None) -> str:
    """Return the rules of these collections, or of all, as TOML from one snapshot."""
    from autocomplete.formats import rules_file

    with runtime.database.read() as tx:
        if names is None:
            rows = collection_rows.every(tx)
        else:
            rows = [collection_rows.one(tx, name) for name in names]
        rules = {row.collection: rule_sets.read(tx, row) for row in rows}
    return rules_file.dump(rules)


def apply(
    runtime: Runtime, wanted: Mapping[str, RuleSet], *, dry_run: bool, may_create: bool = True
) -> list[RuleChange]:
    """Check the rules of all the collections, then apply those of each, and return the changes."""
    with runtime.database.read() as tx:
        for name in () if may_create else wanted:
            collection_rows.one(tx, name)  # Raises UnknownCollectionError.
        changes = rule_sets.plan(tx, wanted)
    for name in () if dry_run else dict.fromkeys(each.collection for each in changes):
        work = partial(rule_sets.apply, name=name, wanted=wanted[name], may_create=may_create)
        runtime.writer.create(name, work, _TIMEOUT)
    return changes
