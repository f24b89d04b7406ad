"""Which tags a collection has. Their counts are in the sentences' rows."""

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple

from sqlalchemy import func, select

from autocomplete.core import collection_rows
from autocomplete.core.change import Change
from autocomplete.core.collection_rows import CollectionRow
from autocomplete.core.commits.events import CommitRequest
from autocomplete.core.counts import Contribution
from autocomplete.core.ledger import Ledger, Wants, WriteHook
from autocomplete.db.schema import in_collection
from autocomplete.db.transaction import Transaction, select_rows
from autocomplete.errors import InvalidInputError, UnknownTagError
from autocomplete.features.tags.tables import tags

MAX_TAGS = 2000
"""The most tags that a collection of searches may have. A catalogue checks its own limit."""


class TagRow(NamedTuple):
    """A tag that the collection knows, and when it was first used."""

    tag: str
    created_at: int


_ALL = select_rows(tags, TagRow).order_by(tags.c.tag)
_COUNT = select(func.count()).where(in_collection(tags))


def every(tx: Transaction, name: str) -> list[str]:
    """Return the collection's tags, sorted."""
    return [row.tag for row in tx.rows(_ALL, TagRow, name=name)]


def copy(tx: Transaction, template: str, new: CollectionRow) -> None:
    """Give a new collection all the tags of its template."""
    tx.upsert(tags, new.collection, tx.rows(_ALL, TagRow, name=template))


def check_room(count: int) -> None:
    """Raise InvalidInputError if a collection may not have this many tags."""
    if count > MAX_TAGS:
        raise InvalidInputError(
            f"A collection holds at most {MAX_TAGS:,} tags. Use fewer, or drop some first."
        )


class TagRegistry:
    """Checks that the tags which one change uses exist, and adds new ones within the limit."""

    def __init__(self, change: Change, wanted: Iterable[str]) -> None:
        """Look up all the tags that `require` may later be asked about."""
        self._change = change
        keys = [(tag,) for tag in set(wanted)]
        self._known = {row.tag for row in change.tx.lookup(tags, TagRow, change.collection, keys)}
        self._count: int | None = None

    def require(self, wanted: Collection[str], *, may_add: bool = True) -> None:
        """Add those of the tags that are new, or raise and add none.

        Raises UnknownTagError if one is new and `may_add` is False, and InvalidInputError if there
        is no room.
        """
        change = self._change
        if not (new := sorted(set(wanted) - self._known)):
            return
        if not (may_add or self._are_in_the_catalogue(new)):
            raise UnknownTagError(
                "A tag of this commit does not exist, and a new one needs the commit_token. "
                "Seed or import the tag first."
            )
        if self._count is None:
            self._count = change.tx.run(_COUNT, name=change.collection).scalar_one()
        if not change.settings.is_catalogue:
            check_room(self._count + len(new))
        change.tx.upsert(tags, change.collection, [TagRow(tag, change.now) for tag in new])
        self._known.update(new)
        self._count += len(new)

    def closed_to_the_public(self, wanted: Iterable[str]) -> list[str]:
        """Return those of the tags for which `require` would refuse the public."""
        new = (tag for tag in wanted if tag not in self._known)
        return [tag for tag in new if not self._are_in_the_catalogue([tag])]

    def _are_in_the_catalogue(self, new: list[str]) -> bool:
        """Return True if the catalogue of `phrases_from` has these tags, which phrases may show."""
        tx, settings = self._change.tx, self._change.settings
        if (name := settings.phrases_from) is None:
            return False
        source = collection_rows.named(tx, [name]).get(name)
        if not (source and settings.may_draw_on(source.parsed_settings)):
            return False
        return len(tx.lookup(tags, TagRow, name, [(tag,) for tag in new])) == len(new)


def require(change: Change, wanted: Collection[str]) -> None:
    """Add those of the tags that are new. Raises InvalidInputError if there is no room."""
    TagRegistry(change, wanted).require(wanted)


def remove(change: Change, tag: str) -> bool:
    """Remove the tag from the collection's list only, and return True if it was there."""
    if existed := bool(change.tx.remove(tags, change.collection, [(tag,)])):
        change.record("drop_tag", tag=tag)
    return existed


class CheckingTags(WriteHook):
    """Lets a commit use only the tags that exist, unless it is trusted to add some."""

    triggers = frozenset({"tags"})

    def __init__(self, ledger: Ledger) -> None:
        super().__init__(ledger)
        self._used = {tag for each in ledger.contributions for tag in each.tags}

    def wants(self) -> Wants:
        return [(tags, TagRow, [(tag,) for tag in self._used])]

    @cached_property
    def _registry(self) -> TagRegistry:
        return TagRegistry(self.change, self._used)

    def check(self, request: CommitRequest, contributions: list[Contribution]) -> None:
        for each in contributions if request.is_lenient and not request.is_trusted else ():
            for tag in self._registry.closed_to_the_public(each.tags):
                del each.tags[tag]
                self.change.skipped_tags.add(tag)
        used = [tag for each in contributions for tag in each.tags]
        self._registry.require(used, may_add=request.is_trusted)
