"""The routes that dump and apply a rules file."""

from pydantic import BaseModel, Field

from autocomplete.core.settings import EVERY
from autocomplete.features.rules_file import files as rule_files
from autocomplete.results import Preview, RuleChange
from autocomplete.web import models
from autocomplete.web.callers import Caller
from autocomplete.web.collections import own_rows, require_allowed, require_named
from autocomplete.web.models import InAnyCollection, Planned
from autocomplete.web.parsing import MAX_BULK_BODY
from autocomplete.web.site import Route, Site


class ApplyRules(Planned, InAnyCollection):
    """A rules file to apply."""

    rules: str = Field(description="The file's text, in TOML.", examples=["[collections.default]"])


class RulesFile(BaseModel):
    """The rules of collections."""

    rules: str = Field(description="The file's text, in TOML.")


class RuleChanges(BaseModel):
    """How a rules file differs from the database."""

    changes: list[RuleChange]
    previews: dict[str, Preview] = Field(
        {}, description="After a dry run, what would happen to each collection."
    )


def _dump_rules(site: Site, query: models.InAnyCollection, caller: Caller) -> RulesFile:
    names = None if query.collection == EVERY else [query.collection]
    if names is None and caller.collections is not None:
        names = [row.collection for row in own_rows(site, caller.collections)]
    return RulesFile(rules=rule_files.dump(site.runtime.writer, names))


def _apply_rules(site: Site, body: ApplyRules, caller: Caller) -> RuleChanges:
    """Apply a rules file. Only the operator's may make a collection."""
    from autocomplete.features.rules_file import toml

    wanted = toml.parse(body.rules, None if body.collection == EVERY else body.collection)
    for name, rules in wanted.items():
        require_named(caller, name, "every collection in the rules")
        require_allowed(site, name, rules.settings.model_dump(), caller)
    options = {"dry_run": body.dry_run, "may_create": caller.is_operator}
    changes = rule_files.apply(site.runtime.writer, wanted, **options)
    new = {each.collection for each in changes if each.rule == "collection"}
    changed = {each.collection for each in changes if body.dry_run} - new
    previews = {name: site.runtime.previews.of_file(name, wanted[name]) for name in changed}
    return RuleChanges(changes=changes, previews=previews)


ROUTES = [
    Route(
        "GET",
        "/admin/rules",
        "admin",
        "Get the settings, blocks, allowed words, synonyms and pins as TOML",
        _dump_rules,
        models.InAnyCollection,
        RulesFile,
        takes_every_collection=True,
    ),
    Route(
        "POST",
        "/admin/apply-rules",
        "admin",
        "Make the rules equal to a file's, or see what that would change",
        _apply_rules,
        ApplyRules,
        RuleChanges,
        max_body=MAX_BULK_BODY,
        takes_every_collection=True,
    ),
]
