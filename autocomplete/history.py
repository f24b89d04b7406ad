"""`Autocomplete`, the public Python API.

Its methods check their arguments, and leave the work to the parts of its `Runtime`. Where that
takes several steps, they are in the folder of the feature.
"""

import asyncio
import os
import time
import weakref
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from datetime import date, datetime
from functools import partial
from typing import Any, Self, TextIO

from sqlalchemy import Engine

from autocomplete import committing, lookups
from autocomplete.actors import acting
from autocomplete.arguments import takes
from autocomplete.committing import for_the_sender
from autocomplete.core import collection_rows, lifecycle, settings
from autocomplete.core.commits.arguments import Commit
from autocomplete.core.commits.events import CommitInput
from autocomplete.core.entries import DEFAULT_LIMIT, TOP
from autocomplete.core.index.collection_index import NO_TAGS, TagOptions
from autocomplete.core.pins import check_pin_times
from autocomplete.core.settings import MATCH_KINDS, check_name
from autocomplete.core.text import EXACT, as_list, check_characters, check_count, check_label
from autocomplete.core.validation import clean_data, clean_tag, clean_tags
from autocomplete.core.writer import Writer
from autocomplete.errors import DatabaseUnavailableError, InvalidInputError
from autocomplete.features.audit import trail
from autocomplete.features.blocks import blocking as block_lists
from autocomplete.features.blocks import lists
from autocomplete.features.catalogue import changing as catalogues
from autocomplete.features.catalogue.items import ItemId, Items
from autocomplete.features.contributions import replacing_sources
from autocomplete.features.contributions import sources as stored_sources
from autocomplete.features.contributions.options import FileImport
from autocomplete.features.editing import bulk, clearing, combined, edits, pruning
from autocomplete.features.editing.combined import PinValue, SentenceEdit
from autocomplete.features.files.rows import Rows
from autocomplete.features.insight import report
from autocomplete.features.matching import scripts, synonyms
from autocomplete.features.privacy import requests as privacy_requests
from autocomplete.features.recent import requests
from autocomplete.features.review.explanations import ExplainOptions
from autocomplete.features.review.queries import HIDDEN
from autocomplete.features.rules_file import applying
from autocomplete.features.rules_file import files as rule_files
from autocomplete.features.tags import dropping
from autocomplete.features.tags import registry as stored_tags
from autocomplete.features.transfers import exporting
from autocomplete.results import (
    AuditEntry,
    Block,
    Blocked,
    Collection,
    Committed,
    Explanation,
    ExportFormat,
    Forgotten,
    ImportReport,
    Insight,
    Only,
    Order,
    Preview,
    Replaced,
    RuleChange,
    SentencePage,
    Source,
    Stats,
    Suggestion,
    VisitorData,
)
from autocomplete.runtime import Runtime
from autocomplete.sections import MAX_SECTIONS
from autocomplete.settings import DEFAULT_URL, HistorySettings, validate

_Texts = str | Iterable[str]
_Tags = _Texts | None
_Blocks = str | Block | Iterable[str | Block]


class Autocomplete:
    """A history of submitted searches, which suggests the most popular of them.

        with Autocomplete("sqlite:///history.db") as history:
            history.commit("hello world")
            history.suggest("he")  # [Suggestion(text="hello world", count=1)]

    Open one for the life of a process. It may be shared by threads, and it survives a fork.

    Every write is durable when it returns, and this process then suggests accordingly. Other
    processes follow a moment later. Tags may be given as a list, or as one text with commas.

    Any method may raise these errors, besides those that it names:

    - InvalidInputError, if an argument is refused. Nothing has been changed.
    - UnknownCollectionError, if the collection does not exist.
    - DatabaseUnavailableError, if the database cannot be reached within `commit_timeout`.
    """

    def __init__(self, database: str | Engine = DEFAULT_URL, **settings: Any) -> None:
        """Open the database, upgrade its schema, and load its collections unless they are many.

        `database` is a URL or your own SQLAlchemy Engine, which is borrowed and left as it is.
        "sqlite://" is a database in memory. `settings` are those under "History" in
        docs/reference/settings.md; environment variables and config files are not read.

        If the database is unavailable, or `auto_migrate` is off and the schema does not fit, the
        history opens all the same, and recovers by itself. Until then `commit_later` queues, and
        other calls raise DatabaseUnavailableError. With `auto_migrate`, a schema that is newer than
        this code raises SchemaError.
        """
        self.runtime_at_rest = runtime = Runtime(database, validate(HistorySettings, settings))
        """The same as `runtime`, but without starting its threads. It is not a public API."""
        self._registry, self._replicas = runtime.registry, runtime.registry.replicas
        self._pace = runtime.pace
        runtime.start()
        self._finalizer = weakref.finalize(self, runtime.close)

    @property
    def runtime(self) -> Runtime:
        """The parts of this history, for the package's own layers. It is not a public API."""
        self.runtime_at_rest.resume()
        return self.runtime_at_rest

    @property
    def _writer(self) -> Writer:
        return self.runtime.writer

    def close(self) -> None:
        """Write the waiting and queued commits, and then release the threads and connections.

        This also happens at the end of a `with` block, when the object is garbage collected, and
        at a normal exit. Calling it twice does no harm.
        """
        self._finalizer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def stale_seconds(self) -> float:
        """The seconds since the suggestions were last known to agree with the database."""
        return self.runtime.follower.stale_seconds

    def warm_up(self, collections: _Texts = ()) -> None:
        """Load these collections now, so that their first look-up need not wait for that.

        Opening the history has loaded all collections already, unless there are over a hundred.
        One that is missing or unavailable is only logged, since a migration may be yet to make it.
        """
        self.runtime_at_rest.warm_up(as_list(collections))

    # Suggesting and learning

    def suggest(
        self,
        prefix: str,
        limit: int = DEFAULT_LIMIT,
        collection: str = "default",
        *,
        matches: Iterable[str] | None = None,
        tags: _Tags = None,
        prefer: _Tags = None,
        all_tags: _Tags = None,
        top_tags: int = 0,
    ) -> list[Suggestion]:
        """Return the most often submitted sentences that start with the prefix, best first.

        Once the collection is loaded this reads only memory, so it works during an outage too.
        `limit` may be up to 10. `matches` narrows the collection's kinds of match for this call.
        With `tags`, only sentences that were counted under one of them are suggested. With
        `prefer`, such sentences come first, and the others fill the remaining places.
        `all_tags` requires every one of its tags. `top_tags` fills each suggestion's `tags` with
        up to so many of its most common ones.
        """
        if type(limit) is not int or not 0 < limit <= TOP:
            raise InvalidInputError(f"The limit must be an integer from 1 to {TOP}.")
        if time.time() > self._pace.quiet_until:
            self.runtime_at_rest.before_lookup()
        try:
            replica = self._replicas[collection]
        except (KeyError, TypeError):
            replica = None
        kinds = None if matches is None else _check_kinds(matches)
        replica = replica or self.runtime.registry.load_or_none(collection)
        if replica is None:  # Its first commit will make it from the template.
            EXACT.clean_prefix(prefix)
            return []
        options = NO_TAGS
        if not (tags is None and prefer is None and all_tags is None and top_tags == 0):
            options = _tag_options(tags, prefer, all_tags, top_tags)
        return lookups.suggest(self._registry, replica, prefix, limit, kinds, options)

    def suggest_sections(
        self,
        prefix: str,
        sections: Mapping[str, int],
        *,
        matches: Iterable[str] | None = None,
        tags: _Tags = None,
        prefer: _Tags = None,
        all_tags: _Tags = None,
        top_tags: int = 0,
    ) -> dict[str, list[Suggestion]]:
        """Return the suggestions of up to eight collections by name, for one dropdown.

            history.suggest_sections("run", {"default": 5, "products": 3})

        `sections` gives each collection's limit. The other arguments are as for `suggest`, and
        apply to every section.
        """
        if not isinstance(sections, Mapping) or not 0 < len(sections) <= MAX_SECTIONS:
            raise InvalidInputError(
                f'Give 1 to {MAX_SECTIONS} sections with their limits, such as {{"default": 5}}.'
            )
        kinds = None if matches is None else _check_kinds(matches)
        options = _tag_options(tags, prefer, all_tags, top_tags)._asdict()
        return {
            name: self.suggest(prefix, limit, name, matches=kinds, **options)
            for name, limit in sections.items()
        }

    @takes(Commit)
    def commit(self, commit: Commit) -> Committed:
        """Record that somebody searched for the text, and return its sentence and new count.

            history.commit("oak desk", visitor=visitor_of(request), results=14)

        `visitor` is an address or an id. `user` is the id of somebody who has signed in, and takes
        the visitor's place. The guard suggests their search once three different ones have made it.
        A commit that names nobody is your own, and is suggested at once, so name the visitor
        whenever you pass on a stranger's text. A Flask app with our routes does that for you.

        The search is also counted under each of the `tags`. `results` is the number of results that
        it returned. `typed` is what was in the field, and `picked` is the place, from 1, of the
        suggestion that was chosen.

        A repeat with the same `idempotency_key` within 24 hours counts nothing, and returns the
        first answer. The same key with another text, count or tags raises ConflictError. Use a key
        if you retry after a DatabaseUnavailableError whose `may_have_landed` is true.
        """
        request = committing.validate_one(self.runtime.registry, commit)
        return self.runtime.commit_queue.submit(for_the_sender(request)).result().sentences[0]

    @takes(Commit)
    async def acommit(self, commit: Commit) -> Committed:
        """Do what `commit` does, without blocking the event loop.

        It holds no thread while it waits, so `max_waiting_commits` does not limit it. A call that
        is cancelled may be counted all the same.
        """
        registry = self.runtime.registry
        check = partial(committing.validate_one, registry, commit)
        may_block = committing.may_load(registry, commit)
        request = for_the_sender(await asyncio.to_thread(check) if may_block else check())
        return (await self.runtime.commit_queue.submit(request, holds_thread=False)).sentences[0]

    @takes(Commit)
    def commit_later(self, commit: Commit) -> bool:
        """Check a commit, queue it and return at once, whatever state the database is in.

        The arguments are those of `commit`. The commit is written a moment later, and is retried
        through an outage without being counted twice. It is only in memory until then, so a crash
        loses it. Returns False if it is dropped, because `max_queued_commits` are waiting. A commit
        that the collection refuses later is dropped too. Every drop is logged.

        A pool's worker, such as Celery's, may be ended at any moment. There the call waits for the
        write, for at most `commit_timeout`.
        """
        runtime = self.runtime
        request = committing.validate_without_waiting(runtime.registry, commit)
        is_accepted = runtime.backlog.add(for_the_sender(request))
        runtime.backlog.flush_in_a_pool(runtime.timeout)
        return is_accepted

    def flush(self, timeout: float | None = 30) -> None:
        """Wait until the commits that `commit_later` has queued so far are written.

        Raises DatabaseUnavailableError after `timeout` seconds. The commits then stay queued.
        """
        if not self.runtime.backlog.flush(timeout):
            raise DatabaseUnavailableError(
                "The queued commits could not be written in time, and stay queued. Check the "
                "database. On SQLite, end your own transaction before you flush."
            )

    def _wait_for_queued_commits(self) -> None:
        """Call this before any erasure, or a queued commit would bring the text back."""
        self.flush(self.runtime.timeout)

    def commit_many(
        self,
        sentences: Iterable[CommitInput] | Mapping[str, int],
        collection: str = "default",
        *,
        visitor: str | None = None,
        idempotency_key: str | None = None,
        tags: _Tags = None,
        user: str | None = None,
    ) -> list[Committed]:
        """Commit up to 1,000 searches in one transaction: either all of them count, or none does.

            history.commit_many(["lamp", ("oak desk", 3), {"text": "rug", "tags": ["home"]}])

        Each is a `text`, a `(text, count)`, a `(text, count, visitor)`, or a mapping of `commit`'s
        arguments. `visitor`, `user` and `tags` apply to those that name none of their own.
        """
        defaults = {"visitor": visitor, "user": user, "tags": clean_tags(tags)}
        request = committing.validate_batch(
            self.runtime.registry, collection, sentences, defaults, idempotency_key
        )
        if not request.events:
            return []
        return self.runtime.commit_queue.submit(for_the_sender(request)).result().sentences

    # Catalogues

    def put_items(self, items: Items, collection: str = "default") -> int:
        """Add items to a catalogue, or replace those with the same ids. Return how many differed.

            history.put_items([{"id": "D-1", "text": "Oak desk", "keywords": ["Acme"]}], "products")

        An item is a mapping with `id` and `text`, and optionally `count`, `keywords`, `tags`,
        `data` and `hidden`. An item that is replaced keeps its picks and its pin. All items are
        checked before any is written, and up to 1,000 are written in one transaction.
        """
        return catalogues.put(self._writer, collection, items)

    def remove_items(self, ids: ItemId | Iterable[ItemId], collection: str = "default") -> int:
        """Remove items with their picks and pins. Return how many of them were stored."""
        return catalogues.remove(self._writer, collection, ids)

    def replace_items(
        self, items: Items, collection: str = "default", *, force: bool = False
    ) -> Replaced:
        """Make the catalogue hold exactly these items, writing only the difference.

        `items` may be a generator of any length. Without `force`, it refuses an empty list, and one
        that would remove over half of the catalogue. If it is interrupted, calling it again
        finishes it.
        """
        return catalogues.replace_all(self._writer, collection, items, force=force)

    def record_pick(
        self,
        id: ItemId,
        collection: str = "default",
        *,
        visitor: str | None = None,
        user: str | None = None,
        idempotency_key: str | None = None,
    ) -> Committed:
        """Count that somebody picked the item, and return its text and its new count.

        The other arguments, and `max_per_visitor`, are as for `commit`. Raises
        InvalidInputError if the catalogue has no item with this id.
        """
        request = committing.validate_pick(collection, id, visitor, user, idempotency_key)
        return self.runtime.commit_queue.submit(for_the_sender(request)).result().sentences[0]

    # Reviewing sentences

    def sentences(
        self,
        collection: str = "default",
        *,
        search: str = "",
        order: Order = "count",
        hidden: bool = False,
        only: Only | None = None,
        limit: int = 50,
        offset: int = 0,
    ) -> SentencePage:
        """Return a page of the stored sentences that contain `search`, including hidden ones.

        With `hidden`, it lists only those that are not suggested. `only` narrows it to one group:
        "waiting" for the guard or a threshold, "blocked", "no_results", "pinned", or
        "waiting_under_a_tag" for those that only wait there.
        """
        groups = [only] if only else HIDDEN if hidden else None
        return self.runtime.admin_queries.page(collection, search, order, groups, limit, offset)

    def explain(
        self,
        text: str,
        collection: str = "default",
        *,
        prefix: str | None = None,
        tags: _Tags = None,
        prefer: _Tags = None,
    ) -> Explanation:
        """Say why the sentence is suggested where it is, or why it is not suggested.

        `prefix`, `tags` and `prefer` are as for `suggest`. The prefix defaults to the whole text.
        """
        options = ExplainOptions(prefix, clean_tags(tags), clean_tags(prefer))
        return self.runtime.admin_queries.explain(collection, text, options)

    def stats(self, collection: str = "default") -> Stats:
        """Return the collection's totals, and its number of commits on each recent day."""
        return self.runtime.admin_queries.stats(collection)

    def insight(
        self,
        collection: str = "default",
        *,
        days: int = 7,
        until: date | None = None,
        limit: int = 20,
    ) -> Insight:
        """Report on the searches of so many days up to `until`, which defaults to today in UTC.

        It covers the commits that gave `typed` or `picked`, or all of them if the setting `insight`
        is on. Each of its lists has at most `limit` rows. It reads the whole collection.
        """
        return report.report(self.runtime.database, collection, days, until, limit)

    def tags(self, collection: str = "default") -> list[str]:
        """Return the names of the collection's tags, sorted."""
        with self.runtime.database.read() as tx:
            return stored_tags.every(tx, collection_rows.one(tx, collection).collection)

    # Editing sentences

    def delete(self, text: str, collection: str = "default") -> bool:
        """Remove the sentence with all that is stored about it. Return whether it was stored.

        It can be learned again. To keep it from being suggested, `block` it instead.
        """
        self._wait_for_queued_commits()
        return self._writer.change_in_steps(collection, partial(edits.delete, text=text))

    def set_count(
        self, text: str, count: int, collection: str = "default", *, tags: _Tags = None
    ) -> None:
        """Replace the sentence's counts with a seeded one, and show it in this spelling.

        Its visitors' records and daily statistics are removed, and a count of 0 deletes it unless
        it is pinned. `tags` replace its tags. Without them, the counts under its tags change in
        proportion, and a tag that is waiting for the guard or a threshold goes on waiting.
        """
        count, under = check_count(count, minimum=0), None if tags is None else clean_tags(tags)
        edit = partial(edits.set_count, text=text, count=count, under=under)
        self._wait_for_queued_commits()
        self._writer.change_in_steps(collection, edit)

    def edit(
        self,
        text: str,
        collection: str = "default",
        *,
        count: int | None = None,
        add_tags: _Tags = None,
        remove_tags: _Tags = None,
        data: dict[str, Any] | None = None,
        pin: PinValue | None = None,
        expected: Mapping[str, Any] | None = None,
    ) -> bool:
        """Change several things about a stored sentence at once. Return whether it still exists.

            history.edit("lamp", add_tags="sale", data={"label": "New", "image": None})

        `count` is as for `set_count`. Changing tags touches no other count, and a new tag starts at
        the sentence's own. `data` changes only the keys that it has, and None removes one. `pin` is
        True, False, or a mapping with `start` and `end`.

        `expected` may hold the `seeded` count, keys of the `data` and the `pin` as you last saw
        them. Raises ConflictError if one has changed since, or if the sentence is not stored.
        """
        edit = SentenceEdit.checked(count, add_tags, remove_tags, data, pin, expected)
        step = partial(combined.save, text=text, edit=edit)
        self._wait_for_queued_commits()
        return self._writer.change_in_steps(collection, step)

    def set_data(self, text: str, data: dict[str, Any] | None, collection: str = "default") -> bool:
        """Attach a JSON object of up to 2 KiB to the sentence, or with None remove it.

        The data comes back with every suggestion of the sentence, so it is public. Returns False,
        and changes nothing, if the sentence is not stored.
        """
        check_characters(text)
        edit = partial(edits.set_data, data={text: clean_data(data)})
        return bool(self._writer.change(collection, edit))

    def set_results(self, results: Mapping[str, int | None], collection: str = "default") -> int:
        """Say how many results each search returns now, without counting a search.

            history.set_results({"oak desk": 14, "oak bed": 0})

        A sentence with 0 results is not suggested, and None stands for unknown. Returns how many
        of the sentences are stored.
        """
        return bulk.set_results(self._writer, collection, results)

    def approve(self, text: str | Iterable[str], collection: str = "default") -> int:
        """Suggest stored sentences at their own rank, although the guard or a threshold hides them.

        The approval also covers the tags that they have now. It takes up to 1,000 texts, and
        returns how many sentences it changed.
        """
        return len(bulk.set_approved(self._writer, collection, as_list(text), approved=True))

    def unapprove(self, text: str | Iterable[str], collection: str = "default") -> int:
        """Let the guard and the thresholds apply again. Return how many sentences it changed."""
        return len(bulk.set_approved(self._writer, collection, as_list(text), approved=False))

    def pin(
        self,
        text: str,
        collection: str = "default",
        *,
        start: datetime | None = None,
        end: datetime | None = None,
    ) -> bool:
        """Put the sentence first wherever it matches, even if nobody has searched for it.

        With `start` or `end`, which need a time zone, the pin is in force only between them.
        Returns False if the sentence had this very pin already.
        """
        since, until = check_pin_times(start, end)
        edit = partial(edits.set_pinned, text=text, pinned=True, start=since, end=until)
        return self._writer.change(collection, edit)

    def unpin(self, text: str, collection: str = "default") -> bool:
        """Remove the pin, and return whether there was one. A sentence with no count goes too."""
        edit = partial(edits.set_pinned, text=text, pinned=False)
        return self._writer.change(collection, edit)

    def drop_tag(self, tag: str, collection: str = "default") -> bool:
        """Remove the tag and the counts under it, but not the sentences. Return if it existed."""
        return dropping.drop(self._writer, collection, clean_tag(tag))

    def prune(self, collection: str = "default") -> int:
        """Apply `retention_days` and `max_sentences` now. Return how many sentences it removed."""
        return pruning.prune(self._writer, collection)

    def clear(self, collection: str = "default") -> int:
        """Remove all sentences or items, with their sources and their visitors' records.

        The rules stay: settings, blocks, allowed words, synonyms, and the pins of searches. Returns
        how many sentences there were. If it is interrupted, calling it again finishes it.
        """
        self._wait_for_queued_commits()
        return clearing.clear(self._writer, collection)

    # Blocks, allowed words and synonyms

    def block(
        self,
        texts: _Blocks,
        collection: str = "default",
        *,
        exact: bool = False,
        dry_run: bool = False,
    ) -> Blocked:
        """Hide every sentence that contains the word or phrase, or with `exact` only that sentence.

        Counts are kept, and keep growing. It also takes what `blocks` returns, and then the exact
        blocks stay exact. The result is the number of new blocks, and also says what they hide.
        With `dry_run`, nothing is changed.
        """
        return block_lists.add(self._writer, collection, texts, exact=exact, dry_run=dry_run)

    def unblock(self, texts: _Blocks, collection: str = "default", *, exact: bool = False) -> int:
        """Remove blocks, which are given as for `block`. Return how many of them existed."""
        return block_lists.remove(self._writer, collection, texts, exact=exact)

    def blocks(self, collection: str = "default") -> list[Block]:
        """Return the collection's blocks, sorted by their text."""
        with self.runtime.database.read() as tx:
            return lists.blocks(tx, collection_rows.one(tx, collection).collection)

    def allow(self, texts: _Texts, collection: str = "default") -> int:
        """Exempt words or phrases from all blocks but exact ones. Return how many are new."""
        edit = partial(lists.set_allowed, texts=as_list(texts), allowed=True)
        return self._writer.change(collection, edit)

    def disallow(self, texts: _Texts, collection: str = "default") -> int:
        """Let blocks apply to these words or phrases again. Return how many were exempt."""
        edit = partial(lists.set_allowed, texts=as_list(texts), allowed=False)
        return self._writer.change(collection, edit)

    def allowed(self, collection: str = "default") -> list[str]:
        """Return the words and phrases that are exempt from blocks."""
        with self.runtime.database.read() as tx:
            return lists.allowed(tx, collection_rows.one(tx, collection).collection)

    def set_synonyms(
        self, groups: Iterable[Iterable[str]] | str | os.PathLike[str], collection: str = "default"
    ) -> int:
        """Replace all synonyms with these groups, or with a file's. Return how many there are.

            history.set_synonyms([["sofa", "couch"], ["shoe", "=>", "boot"]])

        The file is in Solr's format, or is JSON from `synonyms --json` or from Algolia.
        """
        from autocomplete.features.matching import solr

        edit = partial(synonyms.set_synonyms, groups=solr.groups_from(groups))
        return self._writer.change(collection, edit)

    def synonyms(self, collection: str = "default") -> list[list[str]]:
        """Return the groups of synonyms, in the form that `set_synonyms` takes."""
        with self.runtime.database.read() as tx:
            return synonyms.synonyms(tx, collection_rows.one(tx, collection).collection)

    # Rules files and the audit trail

    def dump_rules(self, collection: str | None = None) -> str:
        """Return the settings, blocks, allowed words, synonyms and pins as a text in TOML.

            Path("rules.toml").write_text(history.dump_rules())

        It covers every collection unless one is named. The same rules always give the same text.
        """
        return rule_files.dump(self._writer, None if collection is None else [collection])

    def apply_rules(
        self, rules: str | os.PathLike[str], dry_run: bool = False, collection: str | None = None
    ) -> list[RuleChange]:
        """Make the rules equal to those of a TOML text or file, and return what that changes.

        Each collection in the file is changed in one transaction, and is made if it is missing.
        Other collections and all counts stay. `collection` applies only that one's rules, or to it
        those of a file with a single collection. With `dry_run`, nothing is changed; use that to
        see the warning of a setting that deletes sentences.
        """
        from autocomplete.features.rules_file import toml

        return rule_files.apply(self._writer, toml.load(rules, collection), dry_run=dry_run)

    def audit(
        self, collection: str = "*", *, limit: int = 100, offset: int = 0
    ) -> list[AuditEntry]:
        """Return a page of the admins' changes, newest first. The collection "*" means all of them.

        Entries are kept for `audit_days`, even if their collection is dropped.
        """
        names = None if collection == settings.EVERY else [check_name(collection)]
        return trail.newest(self.runtime.database, names, limit, offset)

    def acting_as(self, actor: str) -> AbstractContextManager[None]:
        """Name whom the audit trail records for this thread's changes within a `with` block.

            with history.acting_as(request.user.username):
                history.block("spam")

        Outside such a block, it records the system user.
        """
        return acting("python", check_label(actor, "actor"))

    # Visitors and users

    def recent(
        self, user: str, prefix: str = "", limit: int = 5, collection: str = "default"
    ) -> list[str]:
        """Return the user's own latest searches that start with the prefix, newest first.

        They are read from the database. There are none unless `user_history` is set.
        """
        found = requests.recent_searches(self._writer, collection, user, prefix, limit)
        return [each.text for each in found]

    def remove_recent(self, user: str, text: str, collection: str = "default") -> bool:
        """Remove one of the user's latest searches, but not its count. Return if it was there."""
        self._wait_for_queued_commits()
        return requests.remove_recent_search(self._writer, collection, user, text)

    def visitor_data(self, visitor: str, collection: str = "default") -> list[VisitorData]:
        """Return all that is held on a user or an address. The collection "*" means all of them."""
        return privacy_requests.visitor_data(self._writer, collection, visitor)

    def forget(self, visitor: str, collection: str = "default") -> Forgotten:
        """Take back what a user or an address added, as far as it is on record, and erase that.

        The collection "*" means all of them. The result is the number of sentences concerned, and
        its `left` lists what still holds one of their texts, such as a block or a pin. If it is
        interrupted, calling it again finishes it.

        Raises ConflictError if it finds no record, although the visitor may have added something:
        the collection does not record visitors, or its records were made with another
        `visitor_secret`.
        """
        self._wait_for_queued_commits()
        return privacy_requests.forget(self._writer, collection, visitor)

    # Collections

    def collections(self) -> list[Collection]:
        """Return every collection with its settings, sorted by name."""
        with self.runtime.database.read() as tx:
            return [row.public() for row in collection_rows.every(tx)]

    def create_collection(
        self,
        name: str,
        /,
        matching: str = "folded",
        *,
        kind: str = "searches",
        like: str | None = None,
        **settings: Any,
    ) -> None:
        """Make a collection with these settings. Raises ConflictError if the name is taken.

        `matching` is "folded", which ignores case and accents, or "exact". `kind` is "searches", or
        "items" for a catalogue. Neither can be changed later.

        `like` names a collection to copy all but the sentences from: its kind, matching, settings,
        blocks, allowed words, synonyms, pins and tags. Arguments that are not at their default
        overrule those.
        """
        self._writer.create_new(
            name,
            None if matching == "folded" else matching,
            settings,
            kind=None if kind == "searches" else kind,
            template=like,
            then=applying.copy_pins,
        )

    def configure(self, collection: str = "default", **settings: Any) -> Collection:
        """Change the collection's settings in every process, and return it with the new ones.

            history.configure(matches="prefix,word", max_per_visitor=3)

        A value of None gives a setting its default.
        """
        result = self._writer.change(collection, partial(lifecycle.configure, values=settings))
        if "zh" in result.settings["languages"]:
            scripts.chinese()  # This says at once what to install, even if nothing is loaded.
        return result

    def preview_settings(self, collection: str = "default", **settings: Any) -> Preview:
        """Say what `configure` would hide, reveal and delete, and change nothing."""
        return self.runtime.previews.of_settings(collection, settings)

    def drop_collection(self, name: str, *, permanently: bool = False) -> None:
        """Remove a collection, other than "default", with all that is in it.

        It is gone at once. Its rows are then removed a chunk at a time, before this returns. With
        `new_collections_from`, the next commit to its name makes it again. `permanently` prevents
        that, until you create it yourself.
        """
        self._wait_for_queued_commits()
        with self.runtime.database.read() as tx:
            collection_rows.one(tx, name)  # Raises UnknownCollectionError.
        self._writer.drop(name, permanently=permanently)

    # Files and sources

    @takes(FileImport)
    def import_file(self, given: FileImport) -> ImportReport:
        """Add the searches in a file, as the command `autocomplete import` does.

            history.import_file("searches.csv", text_column="query")

        `path` may also be an open binary file. The options are those of the command, with
        underscores for hyphens. `progress` is called with the stage ("checking" or "writing"), the
        work done and the work in all.

        The whole file is checked first, so a refused one changes nothing. An import that is
        interrupted resumes when it is called again, and a finished one is not added twice. Raises
        ConflictError if the database was restored, or the collection made anew, meanwhile. With
        `undo`, it takes back what the latest import of the file has added, within 30 days of that.

        A catalogue takes the file's items as `put_items` does, or with `replace` as `replace_items`
        does. docs/reference/files.md describes the files of both kinds.
        """
        # The file readers are loaded only when they are used.
        from autocomplete.features.transfers import importing

        return importing.import_file(self._writer, given)

    def export(
        self, out: TextIO, collection: str = "default", *, format: ExportFormat = "jsonl"
    ) -> None:
        """Write one snapshot of the sentences, including hidden ones. Open `out` with newline="".

        "copy" is complete: importing it also brings the settings, blocks, allowed words and
        synonyms. "jsonl" holds all that a sentence carries, but none of those rules. "csv" and
        "tsv" hold only texts, counts and whether a sentence is waiting, or of a catalogue all but
        the picks and the pins.
        """
        exporting.export(self._writer, collection, out, format)

    def replace_source(
        self, name: str, rows: Rows, collection: str = "default", *, force: bool = False
    ) -> Replaced:
        """Make what the named source contributes equal to the rows, writing only the difference.

            history.replace_source("catalogue", {"oak desk": 120, "lamp": 30})

        The rows are as for `autocomplete.seeding.seed`. Without `force`, it refuses an empty list,
        and one that would remove over half of the source. If it is interrupted, calling it again
        finishes it.
        """
        return replacing_sources.replace_source(self._writer, collection, name, rows, force=force)

    def remove_source(self, name: str, collection: str = "default") -> int:
        """Take back all that the source has added. Return the number of its sentences."""
        return replacing_sources.remove_source(self._writer, collection, name)

    def sources(self, collection: str = "default") -> list[Source]:
        """Return the collection's sources, sorted by name."""
        with self.runtime.database.read() as tx:
            return stored_sources.every(tx, collection_rows.one(tx, collection).collection)


def _check_kinds(matches: Iterable[str]) -> list[str]:
    kinds = matches.split(",") if isinstance(matches, str) else list(matches)
    if not all(kind in MATCH_KINDS for kind in kinds):
        raise InvalidInputError(f"The kinds of match are: {', '.join(MATCH_KINDS)}.")
    return kinds


def _tag_options(tags: _Tags, prefer: _Tags, all_tags: _Tags, top_tags: int) -> TagOptions:
    if type(top_tags) is not int or not 0 <= top_tags <= TOP:
        raise InvalidInputError(f"top_tags must be an integer from 0 to {TOP}.")
    return TagOptions(clean_tags(tags), clean_tags(prefer), clean_tags(all_tags), top_tags)
