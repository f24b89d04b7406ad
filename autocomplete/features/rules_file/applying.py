"""Reading a collection's rules as one set, and making them equal to another set."""

from collections.abc import Mapping
from dataclasses import replace

from autocomplete.core import collection_rows, lifecycle, tables
from autocomplete.core.change import Change, changing
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.sentence_rows import SentenceRow, from_row
from autocomplete.core.settings import CollectionSettings
from autocomplete.db.ids import new_id
from autocomplete.db.transaction import Transaction, select_rows
from autocomplete.errors import InvalidInputError
from autocomplete.features.blocks import lists
from autocomplete.features.blocks.lists import allowed_by_key, blocks_by_key
from autocomplete.features.contributions import imports
from autocomplete.features.editing import edits, pruning
from autocomplete.features.matching import synonyms
from autocomplete.features.rules_file import side_effects
from autocomplete.features.rules_file.erasures import erased_by
from autocomplete.features.rules_file.rule_set import PinRule, RuleSet, differences
from autocomplete.results import RuleChange

_PINNED = select_rows(tables.sentences, SentenceRow).where(tables.LISTED, tables.sentences.c.pinned)
_DELETING = ("retention_days", "max_sentences")
_NO_SUCH_ITEM = "The catalogue has no such item, so this pin is left out. Put the item first."


def read(tx: Transaction, row: CollectionRow) -> RuleSet:
    """Return the collection's rules."""
    name, matching = row.collection, row.text_rules
    pins = {
        each.key: PinRule(each.key if row.is_catalogue else each.text, each.pin)
        for each in map(from_row, tx.rows(_PINNED, SentenceRow, name=name))
        if each.pin
    }
    blocks = blocks_by_key(lists.blocks(tx, name), matching)
    allowed = allowed_by_key(lists.allowed(tx, name))
    return RuleSet(
        matching, row.parsed_settings, blocks, allowed, synonyms.synonyms(tx, name), pins
    )


def plan(tx: Transaction, wanted: Mapping[str, RuleSet]) -> list[RuleChange]:
    """Return what applying the rules would change, in the order in which to apply them.

    Catalogues come first, since other collections may draw on them. Raises InvalidInputError for
    anything that would stop one of the collections, so that none is changed.
    """
    rows = collection_rows.named(
        tx, {*wanted, *filter(None, (rules.settings.phrases_from for rules in wanted.values()))}
    )
    settings = {name: row.parsed_settings for name, row in rows.items()}
    wanted = {
        name: rules.in_place_of(settings.get(name, rules.settings))
        for name, rules in wanted.items()
    }
    settings |= {name: rules.settings for name, rules in wanted.items()}
    changes = []
    for name in sorted(wanted, key=lambda name: (not settings[name].is_catalogue, name)):
        new, row = wanted[name], rows.get(name)
        old = read(tx, row) if row else new.blank()
        _check(name, old, new, settings)
        if row is None:
            changes.append(RuleChange(name, "collection", name, None, True))
        effects = side_effects.of_settings(tx, name, old.settings, new.settings)
        harmless = () if row else side_effects.KEEPING  # A new collection has nothing to lose.
        warnings = {("setting", each): effects[each] for each in effects.keys() - harmless}
        warnings |= {("pin", id_): _NO_SUCH_ITEM for id_ in _missing_items(tx, name, new)}
        for each in differences(name, old, new):
            warned = replace(each, warning=warnings.get((each.rule, each.name)))
            is_risky = warned.warning and each.rule == "setting"
            changes.append(_with_losses(tx, row, new, warned) if row and is_risky else warned)
    return changes


def _check(name: str, old: RuleSet, new: RuleSet, others: Mapping[str, CollectionSettings]) -> None:
    """Raise InvalidInputError if the collection cannot go from the old rules to the new ones."""
    try:
        if (old.matching, old.settings.kind) != (new.matching, new.settings.kind):
            raise InvalidInputError(
                f'It has kind = "{old.settings.kind}" and matching = "{old.matching.name}", which '
                "cannot be changed. Write those, or choose another name."
            )
        if (source := new.settings.phrases_from) and source != old.settings.phrases_from:
            new.settings.check_phrase_source(others.get(source))
    except InvalidInputError as error:
        raise InvalidInputError(f"collections.{name}: {error}") from None


def _missing_items(tx: Transaction, name: str, rules: RuleSet) -> set[str]:
    """Return the pinned ids that a catalogue lacks. A pin never makes an item."""
    if not rules.settings.is_catalogue:
        return set()
    return rules.pins.keys() - imports.stored_keys(tx, name, rules.pins)


def _with_losses(
    tx: Transaction, row: CollectionRow, new: RuleSet, change: RuleChange
) -> RuleChange:
    """Return the change of a setting, with a warning that says how much goes at once, if any."""
    if change.name in _DELETING:
        # What has expired is not counted again as being beyond `max_sentences`.
        expired = len(pruning.doomed(tx, row, new.settings.changed({"max_sentences": None})))
        deletes = expired
        if change.name == "max_sentences":
            deletes = len(pruning.doomed(tx, row, new.settings)) - expired
        warning = f"This setting deletes learned sentences for good: {deletes:,} of them at once."
        return replace(change, warning=warning, deletes=deletes)
    erased = erased_by(tx, row.collection, row.parsed_settings, new.settings)
    if change.name in erased:
        warning = (
            f"The lower value erases records for good: {erased[change.name]:,} of them at once."
        )
        return replace(change, warning=warning)
    return change


def apply(tx: Transaction, name: str, wanted: RuleSet, *, may_create: bool = True) -> None:
    """Make the collection if need be, and make its rules equal to these. Counts stay."""
    if may_create:
        lifecycle.create(tx, name, new_id(), wanted.matching.name, kind=wanted.settings.kind)
    with changing(tx, name) as change:
        old, missing = read(tx, change.collection_row), _missing_items(tx, name, wanted)
        pins = {key: rule for key, rule in wanted.pins.items() if key not in missing}
        new = replace(wanted.in_place_of(old.settings), pins=pins)
        if changes := list(differences(name, old, new)):
            exchange(change, old, new)
            # The entries of pins stay apart, because their texts may have to be erased.
            change.log.edits = [replace(e, action="apply_rules") for e in change.log.edits if e.key]
            if listed := [_described(each) for each in changes if each.rule != "pin"]:
                change.record("apply_rules", changes=listed)


def _described(change: RuleChange) -> dict[str, object]:
    return {name: getattr(change, name) for name in ("rule", "name", "before", "after")}


def exchange(change: Change, old: RuleSet, new: RuleSet) -> None:
    """Write each kind of rule in which the two sets differ."""
    if old.settings != new.settings:
        lifecycle.configure(change, new.settings.model_dump())
    for one, other, is_added in ((old, new, False), (new, old, True)):
        blocks = [block for key, block in one.blocks.items() if key not in other.blocks]
        lists.set_blocks(change, blocks, is_added)
        allowed = [text for key, text in one.allowed.items() if key not in other.allowed]
        lists.set_allowed(change, allowed, is_added)
    if sorted(old.synonyms) != sorted(new.synonyms):
        synonyms.set_synonyms(change, new.synonyms)
    for key in old.pins.keys() - new.pins.keys():
        edits.set_pinned(change, old.pins[key].name, False)
    for key, (name, pin) in new.pins.items():
        if key not in old.pins or old.pins[key].pin != pin:
            edits.set_pinned(change, name, True, *pin)


def copy_pins(tx: Transaction, source: str, target: str) -> None:
    """Give a new collection of searches the pins of another one. A new catalogue has no items."""
    model, row = (collection_rows.one(tx, name) for name in (source, target))
    if not (model.is_catalogue or row.is_catalogue) and (pins := read(tx, model).pins):
        with changing(tx, target) as change:
            for name, pin in pins.values():
                edits.set_pinned(change, name, True, *pin)
