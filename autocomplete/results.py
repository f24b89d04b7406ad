"""The values that the Python API returns.

They are plain dataclasses without any link to the database, so you may keep them, pickle them or
pass them to `dataclasses.asdict`. Most are also what the HTTP routes and `--json` give. Every time
has a time zone, and every day is a day in UTC.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Literal

MatchKind = Literal["prefix", "word", "typo", "tail"]
"""How a suggestion matches what was typed: by its start, by its words, despite a typo, or as the
typed text completed with the words of other sentences.
"""
FoundBy = Literal[MatchKind, "phrase"]
"""A kind of match, or "phrase" for a part of a title in the catalogue of `phrases_from`."""

CollectionKind = Literal["searches", "items"]
"""What a collection holds. One that holds items is called a catalogue."""

Order = Literal["count", "newest"]
"""The order of a list of sentences: the highest count first, or the newest first."""
HiddenBy = Literal["block", "no_results", "min_count", "min_visitors", "guard"]
"""Why a sentence is not suggested: a block matches it, its search last returned no results, it is
below the threshold of that name, or the guard holds it back.
"""
WhyHidden = Literal[HiddenBy, "sensitive"]
"""The reasons that an import tells apart. "sensitive" stands for personal data, a link or a secret,
and "guard" then only for the wait for three visitors.
"""
Only = Literal["waiting", "blocked", "no_results", "pinned", "waiting_under_a_tag"]
"""The part of a collection to which a list of sentences can be narrowed."""
Via = Literal["python", "command", "migration", "token", "admin_token", "commit_token"]
"""The way by which an admin's change came. The last three are kinds of bearer token."""
Rule = Literal["collection", "setting", "block", "exact block", "allowed", "synonyms", "pin"]
"""The kinds of thing that a rules file describes."""
ExportFormat = Literal["jsonl", "csv", "tsv", "copy"]
"""The file formats in which a collection can be exported."""


# Not frozen: that would triple the cost of making one, a large part of a look-up.
@dataclass(slots=True, unsafe_hash=True)
class Suggestion:
    """One text to offer for what was typed.

    Two suggestions are equal when their text and count are, so a test can be as short as this:

        assert history.suggest("oak") == [Suggestion("oak desk", 3)]
    """

    text: str
    """The sentence in its commonest spelling."""
    count: int | None = None
    """The sentence's count. It is None for a tail or a phrase, and if `show_counts` is off."""
    match: FoundBy = field(default="prefix", compare=False)
    """The kind of match that found it."""
    highlight: tuple[int, int] = field(default=(0, 0), compare=False)
    """The first of the highlights, for callers that mark only one."""
    highlights: list[tuple[int, int]] = field(default_factory=list, compare=False)
    """Each `text[start:end]` that the typed text matched, from left to right."""
    data: dict[str, Any] | None = field(default=None, compare=False)
    """The JSON object that is attached to the sentence, such as its URL, if it has one."""
    id: str | None = field(default=None, compare=False)
    """The item's id, if the suggestion comes from a catalogue."""
    tags: list[str] = field(default_factory=list, compare=False)
    """Its most common tags, best first. The list is empty unless `top_tags` was passed."""


@dataclass(slots=True, unsafe_hash=True)
class Committed:
    """The outcome of a commit: the sentence that it counted for, and that sentence's count."""

    text: str
    """The sentence as it is shown, which may be another spelling than the committed one."""
    count: int
    """The count after the commit, or 0 if the commit was ignored."""


@dataclass(frozen=True, slots=True)
class Sentence:
    """A stored sentence as an admin sees it, whether or not it is suggested."""

    text: str
    """The sentence in the spelling that is shown."""
    count: int
    """The sum of the seeded and the learned count."""
    seeded: int
    """The part of the count that an admin supplied, which no threshold holds back."""
    learned: int
    """The part of the count that came from searches."""
    visitors: int
    """How many distinct visitors were counted, if the collection keeps records of them."""
    pinned: bool
    """Whether it has a pin. `pin_start` and `pin_end` say when that is in force."""
    hidden_by: HiddenBy | None
    """Why it is not suggested, or None if it may be."""
    created_at: datetime
    """The time of its first use."""
    used_at: datetime
    """The time of its latest use."""
    tags: dict[str, int] = field(default_factory=dict, hash=False)
    """Its count under each of its tags, even where that is below a threshold."""
    data: dict[str, Any] | None = field(default=None, hash=False)
    """The JSON object that is attached to it, if any."""
    results: int | None = None
    """How many results its search last returned, or None if that is not known."""
    approved: bool = False
    """Whether an admin has let it pass the guard and the thresholds."""
    pin_start: datetime | None = None
    """When its pin starts, or None if the pin has no start."""
    pin_end: datetime | None = None
    """When its pin ends, or None if the pin has no end."""
    id: str | None = None
    """The id, if it is an item. Its `seeded` count is then the catalogue's, and `learned` picks."""
    keywords: list[str] = field(default_factory=list, hash=False)
    """The further texts by which an item is found."""
    sensitive: bool = False
    """Whether the guard finds personal data, a link or a secret in it. However many people search
    for it, only an approval or a pin then shows it."""
    waiting_tags: list[str] = field(default_factory=list, hash=False)
    """The tags under which the guard or a threshold still holds it back."""


@dataclass(frozen=True, slots=True)
class SentencePage:
    """One page of a collection's sentences.

    To read them all, pass `next_offset` as the `offset` of the next call until it is None.
    """

    sentences: list[Sentence]
    """The sentences on this page."""
    next_offset: int | None
    """The `offset` of the next page, or None on the last."""


@dataclass(frozen=True, slots=True)
class Score:
    """How a suggestion's score comes about, under `relevance` or with a half-life.

    The count, multiplied by each of the weights, gives the total.
    """

    count: int
    """The sentence's count."""
    weights: dict[str, float]
    """Each factor by its name. docs/concepts/matching.md explains them."""
    total: float
    """The score, by which the suggestions are ordered."""


@dataclass(frozen=True, slots=True)
class Block:
    """A text that an admin has blocked. It hides sentences, and leaves their counts alone."""

    text: str
    """The blocked word, phrase or sentence."""
    exact: bool
    """If true, it hides only the sentence with this text, and not all that contain it."""


@dataclass(frozen=True, slots=True)
class Explanation:
    """Why a text is or is not suggested for a prefix."""

    text: str
    """The text that is explained."""
    sentence: Sentence | None
    """The stored sentence, or None if the text is not stored."""
    prefix: str
    """The typed text for which it is explained."""
    rank: int | None
    """Its place among the prefix matches, from 1; None if it is hidden or does not match."""
    reason: str
    """The explanation in words, meant for people and not for parsing."""
    match: FoundBy | None = None
    """The kind of match by which the prefix finds it, if it does."""
    place: int | None = None
    """Its place among the ten suggestions of all kinds, from 1, or None if it is not there."""
    score: Score | None = None
    """How its score comes about, if the ranking is by more than the count."""
    block: Block | None = None
    """A block that hides it, if there is one."""


class Blocked(int):
    """The outcome of blocking: the number of new blocks, and what they hide.

    It is an `int`, so that a caller who wants only that number can use it as one:

        blocked = history.block(["spam"])
        print(f"{blocked} new blocks hide {blocked.hides} sentences")
    """

    hides: int
    """How many sentences the new blocks hide that could be suggested before."""
    examples: list[str]
    """The best ranked of the sentences that they hide."""

    def __new__(cls, added: int, hides: int = 0, examples: Iterable[str] = ()) -> "Blocked":
        self = super().__new__(cls, added)
        self.hides, self.examples = hides, list(examples)
        return self


@dataclass(frozen=True, slots=True)
class Collection:
    """One independent history of searches, or one catalogue of items, with its settings."""

    name: str
    """The name by which calls and requests refer to it."""
    matching: Literal["folded", "exact"]
    """`folded` ignores case and accents, and `exact` does not. It cannot be changed."""
    settings: dict[str, Any]
    """Every setting by name, including those that have their default."""
    kind: CollectionKind = "searches"
    """Whether it holds searches or items. It cannot be changed."""


@dataclass(frozen=True, slots=True)
class Stats:
    """The totals of a collection."""

    sentences: int
    """How many sentences are stored, hidden ones included."""
    below_threshold: int
    """How many searches are held back by the guard, `min_count` or `min_visitors`."""
    pinned: int
    """How many of them have a pin."""
    blocks: int
    """How many blocks the collection has."""
    seeded: int
    """The sum of all seeded counts."""
    learned: int
    """The sum of all learned counts."""
    commits_per_day: dict[str, int]
    """The commits by UTC date, for the last 90 days. Days without commits are left out."""
    no_results: int = 0
    """How many sentences are hidden because their search last returned no results."""


@dataclass(frozen=True, slots=True)
class Searched:
    """One line in a list of an `Insight`: a text, and how often it was searched for."""

    text: str
    """The text that was searched for or typed."""
    count: int
    """How often that happened."""
    before: int = 0
    """Its count in the equally long period before, where the list compares the two."""


@dataclass(frozen=True, slots=True)
class DayTotals:
    """The searches of one day."""

    day: date
    """The day, in UTC."""
    searches: int
    """How many searches were counted."""
    picked: int
    """How many of the searches came from a suggestion."""
    keystrokes_saved: int
    """How many characters people did not have to type, because they picked a suggestion."""


@dataclass(frozen=True, slots=True)
class Insight:
    """A report on what people searched for from `first_day` to `last_day`, both included.

    It counts only the commits that say what was typed or picked, unless the collection's `insight`
    setting is on.
    """

    first_day: date
    """The first day of the period."""
    last_day: date
    """The last day of the period."""
    searches: int
    """How many searches were counted in the period."""
    picked: int
    """How many of the searches came from a suggestion."""
    picked_share: float | None
    """The share of the searches that came from a suggestion, or None if there were none."""
    keystrokes_saved: int
    """How many characters people did not have to type, because they picked a suggestion."""
    days: list[DayTotals]
    """The totals of every day in the period, oldest first."""
    top: list[Searched]
    """The most frequent searches of the period."""
    rising: list[Searched]
    """The searches that have gained most on the period before. It is empty if the daily
    statistics do not reach back that far."""
    without_results: list[Searched]
    """The searches that return no results as of now, with their whole counts."""
    unanswered: list[Searched]
    """The texts that people had typed when nothing was suggested."""


@dataclass(frozen=True, slots=True)
class RecentSearch:
    """One of a signed-in user's latest searches, which `user_history` keeps for them."""

    text: str
    """What they searched for."""
    searched_at: datetime
    """When they last searched for it."""


@dataclass(frozen=True, slots=True)
class Contribution:
    """What one person has added to one sentence."""

    text: str
    """The sentence."""
    count: int
    """How much they have added to its count."""
    spellings: dict[str, int]
    """How much of the count came in each spelling."""
    tags: dict[str, int]
    """How much of the count came under each tag."""
    unanswered: list[str]
    """The texts that they had typed before this search, and that got no suggestion."""
    results: int | None
    """The number of results that they last reported, if the sentence still keeps that report."""
    days: list[DayTotals]
    """Their part in the sentence's daily statistics."""
    used_at: datetime
    """The time of their latest search for it."""
    id: str | None = None
    """The id, if it is an item. The count is then the number of their picks."""


@dataclass(frozen=True, slots=True)
class AuditEntry:
    """One change that an admin has made."""

    at: datetime
    """When the change was made."""
    collection: str
    """The collection that was changed."""
    actor: str
    """The token's user, the kind of token if it names nobody, or else the system user."""
    via: Via
    """The way by which the change came."""
    action: str
    """The name of the Python method that makes such a change, such as "block"."""
    detail: dict[str, Any] = field(hash=False)
    """What was changed. Where values were replaced, `before` and `after` hold them."""


@dataclass(frozen=True, slots=True)
class VisitorData:
    """All that one collection stores about one person, as needed to answer a request for it."""

    collection: str
    """The collection's name."""
    recent: list[RecentSearch]
    """Their latest searches, if they are a signed-in user."""
    sentences: list[Contribution]
    """What they have added to each sentence, for as long as their records are kept."""
    audit: list[AuditEntry] = field(default_factory=list)
    """The entries of the audit trail that link them to one of their sentences."""


@dataclass(frozen=True, slots=True)
class Leftover:
    """Something that still holds a forgotten person's text, until an admin removes it."""

    collection: str
    """The collection's name."""
    kind: Literal["block", "exact block", "allowed", "synonym", "pin", "count"]
    """What holds the text. A `count` is one that an admin has edited, and that has since lost its
    link to the person."""
    text: str
    """The text, as `unblock`, `disallow`, `unpin` or `delete` takes it."""


class Forgotten(int):
    """The outcome of forgetting a person: the number of sentences concerned, and what is left.

    It is an `int`, so that a caller who wants only that number can use it as one.
    """

    left: list[Leftover]
    """What still holds one of their texts."""

    def __new__(cls, sentences: int, left: Iterable[Leftover] = ()) -> "Forgotten":
        self = super().__new__(cls, sentences)
        self.left = list(left)
        return self


@dataclass(frozen=True, slots=True)
class Source:
    """A named source of rows, such as a product catalogue, which is replaced as a whole."""

    name: str
    """The name under which it is replaced."""
    sentences: int
    """How many sentences it contributes to."""
    replaced_at: datetime
    """When it was last replaced."""


@dataclass(frozen=True, slots=True)
class Replaced:
    """The outcome of replacing a source, or the items of a catalogue.

    Only the first four fields count when two outcomes are compared.
    """

    added: int
    """How many sentences or items are new."""
    changed: int
    """How many of them differ from before."""
    removed: int
    """How many of them are gone."""
    unchanged: int
    """How many of them are as they were."""
    merged: int = field(default=0, compare=False)
    """How many rows were added to an earlier row for the same sentence."""
    skipped: int = field(default=0, compare=False)
    """How many rows were left out, such as those with a count of zero."""


@dataclass(frozen=True, slots=True)
class ImportReport:
    """What an import did with a file, or would do in a dry run."""

    notes: list[str]
    """How the file was read: its format, its columns and the first bad rows."""
    added: int
    """How many rows made a new sentence."""
    merged: int
    """How many rows joined a stored sentence or an earlier row."""
    skipped: dict[str, int]
    """How many rows were left out, by reason."""
    already_imported: bool
    """Whether the file had been imported before, and so was not counted again."""
    replaced: Replaced | None = None
    """What happened to the sentences or items, if the file went into a source or a catalogue."""
    sample: list[Committed] = field(default_factory=list, compare=False)
    """The first rows as they were read, each with its own count."""
    warning: str | None = field(default=None, compare=False)
    """It says so if most of the file's sentences were stored already, and so may be doubled."""
    taken_back: int = field(default=0, compare=False)
    """How many rows `undo` took back."""
    hidden: dict[WhyHidden, int] = field(default_factory=dict, compare=False)
    """How many of the file's sentences or items are not suggested, by reason."""
    side_effects: list[str] = field(default_factory=list, compare=False)
    """A warning for each setting of a copy that deletes data or lowers a threshold."""


@dataclass(frozen=True, slots=True)
class RuleChange:
    """One way in which a rules file differs from the database."""

    collection: str
    """The collection's name."""
    rule: Rule
    """The kind of rule that differs."""
    name: str
    """The setting's name, or the text of the block, the allowed word, the synonyms or the pin."""
    before: Any = field(hash=False)
    """The value in the database, or None if it has no such rule. A mere text has the value True."""
    after: Any = field(hash=False)
    """The value in the file, in the same form."""
    warning: str | None = None
    """What to know before applying it, such as that the setting deletes sentences."""
    deletes: int = 0
    """How many of the stored sentences it deletes."""


@dataclass(frozen=True, slots=True)
class Preview:
    """What a change of a collection's rules, or a removal, would do to what is stored now."""

    hides: int
    """How many sentences it would hide that can be suggested now, and that it would not delete."""
    examples: list[str]
    """The best ranked of those sentences."""
    deletes: int
    """How many sentences it would delete for good. A setting deletes only learned ones."""
    erases: dict[str, int]
    """How many records each shortened setting would erase: those of visitors for `visitor_days`,
    users' lists for `user_history`, and entries of the audit trail for `audit_days`."""
    reveals: int = 0
    """How many sentences it would let be suggested that are hidden now."""
    side_effects: list[str] = field(default_factory=list)
    """Warnings of what else it deletes, of a threshold that it lowers, and of what it publishes."""
