"""A collection's settings, each declared once, and the rules for a collection's name.

The settings are stored in the database, so that all workers agree on them. To add one, declare it
in `CollectionSettings`, use it, and run `.venv/bin/python -m docs.tools.reference`. It needs no
migration. `declarations` explains the parts of a declaration, and what is derived from it.
"""

import json
import re
from collections.abc import Mapping
from functools import cache, cached_property, lru_cache
from typing import Annotated, Any, ClassVar, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from autocomplete.clock import DAY
from autocomplete.core.declarations import (
    Control,
    Effect,
    Group,
    collection_setting,
    declarations_of,
)
from autocomplete.core.ranking import RankingName
from autocomplete.core.text import MAX_COUNT
from autocomplete.core.validation import (
    NAME_IN_WORDS,
    NAME_PATTERN,
    describe,
    describe_unknown,
    split_list,
)
from autocomplete.errors import InvalidInputError, UnknownCollectionError, UnknownItemError
from autocomplete.results import CollectionKind, MatchKind

EVERY = "*"
"""The name that stands for all collections."""


LANGUAGE_CODES = frozenset(
    """
    aa ab ae af ak am an ar as av ay az ba be bg bh bi bm bn bo br bs ca ce ch co cr cs cu cv cy
    da de dv dz ee el en eo es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu
    hy hz ia id ie ig ii ik io is it iu ja jv ka kg ki kj kk kl km kn ko kr ks ku kv kw ky la lb
    lg li ln lo lt lu lv mg mh mi mk ml mn mr ms mt my na nb nd ne ng nl nn no nr nv ny oc oj om
    or os pa pi pl ps pt qu rm rn ro ru rw sa sc sd se sg si sk sl sm sn so sq sr ss st su sv sw
    ta te tg th ti tk tl tn to tr ts tt tw ty ug uk ur uz ve vi vo wa wo xh yi yo za zh zu
    """.split()
)
"""The two-letter language codes of ISO 639-1."""


DEFAULT_COLLECTION = "default"
MATCH_KINDS: tuple[MatchKind, ...] = get_args(MatchKind)
MAX_USER_HISTORY = 100
GUARD_VISITORS = 3
"""How many different visitors the guard waits for."""
_NAME = re.compile(NAME_PATTERN)


def _off_to_none(value: object) -> object:
    """Read "", "none" and "off" as None, since a command line can give only text."""
    return None if isinstance(value, str) and value.lower() in ("", "none", "off") else value


def _none_to_unset(value: object) -> object:
    """Read "" and "none" as None. For a switch, "off" means False instead."""
    return None if isinstance(value, str) and value.lower() in ("", "none") else value


def _off_to_empty(value: object) -> object:
    return _off_to_none(value) or []


def _off_to_zero(value: object) -> object:
    return 0 if _off_to_none(value) is None else value


_CAN_BE_OFF = BeforeValidator(_off_to_none)
_PositiveCount = Annotated[int, Field(ge=1, le=MAX_COUNT)]
_Days = Annotated[float, Field(gt=0, le=36_500)]
_HalfLife = Annotated[float, Field(ge=1e-9, le=36_500)]  # Ages are divided by it.
_MatchKinds = Annotated[list[MatchKind], BeforeValidator(split_list), Field(min_length=1)]
_CollectionName = Annotated[str, Field(pattern=f"^{NAME_PATTERN}$")]
_LanguageCodes = Annotated[list[str], BeforeValidator(split_list), BeforeValidator(_off_to_empty)]


class CollectionSettings(BaseModel):
    """The settings of one collection. A change applies in every worker, without a restart."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: ClassVar[CollectionKind] = "searches"

    enabled: bool = collection_setting(
        True,
        "If false, the collection learns but suggests nothing.",
        effects=Effect.LOOKUP,
        control=Control(
            Group.SUGGESTING,
            "Show suggestions",
            "When this is off, searches are still learned.",
            position=1,
        ),
    )
    private: Annotated[bool | None, BeforeValidator(_none_to_unset)] = collection_setting(
        None,
        "[Who reaches the collection](http.md#who-reaches-a-collection) over HTTP: only a token "
        "if true, and anybody if false. Unset, only `default` answers outsiders.",
        effects=Effect.THRESHOLD,
        control=Control(
            Group.PRIVACY,
            "Who gets suggestions",
            "Unless you choose, only the collection “default” is public.",
            position=1,
            options={
                "null": "Not chosen",
                "false": "Public: anybody",
                "true": "Private: only a search box with a token",
            },
        ),
    )
    user_history: Annotated[int, BeforeValidator(_off_to_zero)] = collection_setting(
        0,
        "How many of each [user's](../guides/tenants.md#give-each-user-their-recent-searches) "
        "latest searches are kept.",
        effects=Effect.NONE,
        control=Control(
            Group.PRIVACY,
            "Recent searches kept for each user",
            "Only for signed-in users, who alone see theirs. 0 keeps none.",
            position=4,
        ),
        ge=0,
        le=MAX_USER_HISTORY,
    )
    show_counts: bool = collection_setting(
        True,
        "If false, no suggestion and no answer to an HTTP commit has a count.",
        effects=Effect.LOOKUP,
        control=Control(
            Group.PRIVACY,
            "Reveal counts",
            "Whoever gets a suggestion can see how often it was searched for.",
            position=2,
        ),
    )
    matches: _MatchKinds = collection_setting(
        ["prefix"],
        "Any of the [kinds of match](../concepts/matching.md#kinds-of-match) "
        "`prefix,word,typo,tail`.",
        effects=Effect.MATCHERS | Effect.LOOKUP,
        control=Control(
            Group.SUGGESTING,
            "Find a sentence by",
            "Each further way takes more memory.",
            position=2,
            options={
                "prefix": "Its start: “oak d” finds “oak desk”",
                "word": "Any of its words: “desk” finds “oak desk”",
                "typo": "A typo: “oka d” finds “oak desk”",
                "tail": "Known words: “red oak d” gives “red oak desk”",
            },
        ),
    )
    ranking: RankingName = collection_setting(
        "count",
        "`count` puts prefix matches first. `relevance` gives [one "
        "score](../concepts/matching.md#ranking) to all kinds.",
        effects=Effect.REBUILD,
        control=Control(
            Group.SUGGESTING,
            "Order of suggestions",
            "Best overall weighs how likely a search is against how well it fits.",
            position=3,
            options={"count": "Most searched first", "relevance": "Best overall first"},
        ),
    )
    merge_similar: bool = collection_setting(
        False,
        "If true, variants of one search, such as its plural, take only one place.",
        effects=Effect.LOOKUP,
        control=Control(
            Group.SUGGESTING,
            "Merge look-alikes",
            "“desk lamp” and “desk lamps” take one place in the list.",
            position=5,
        ),
    )
    languages: _LanguageCodes = collection_setting(
        [],
        "ISO 639-1 codes, for [stems, spellings and keyboards](../concepts/matching.md#languages).",
        effects=Effect.REBUILD | Effect.BLOCKING | Effect.LOOKUP,
        control=Control(
            Group.SUGGESTING,
            "Languages",
            "Two-letter codes, such as en, de. They give word forms and keyboard layouts.",
            position=6,
        ),
        max_length=16,
    )
    phrases_from: Annotated[_CollectionName | None, _CAN_BE_OFF] = collection_setting(
        None,
        "A catalogue whose titles [supply "
        "phrases](../guides/catalogue.md#suggest-phrases-from-the-titles) for the free places.",
        effects=Effect.NONE,
        control=Control(
            Group.SUGGESTING,
            "Catalogue that supplies phrases",
            "Parts of its titles fill the places that real searches leave. Empty means none.",
            position=7,
        ),
    )
    block_variants: bool = collection_setting(
        False,
        "Blocks also hide [plurals and disguises](../concepts/visibility.md#blocks).",
        effects=Effect.BLOCKING,
        control=Control(
            Group.ABUSE,
            "Block disguises too",
            "The block “frak” then also hides “fraks”, “fr4k” and “f.r.a.k”.",
            position=4,
        ),
    )
    half_life_days: Annotated[_HalfLife | None, _CAN_BE_OFF] = collection_setting(
        None,
        "Days after which a search [counts half as much](../guides/shop.md#let-old-searches-fade) "
        "for ranking.",
        effects=Effect.REBUILD,
        control=Control(
            Group.SUGGESTING,
            "Days until a search counts half",
            "Lets new trends overtake old ones. Leave it empty, and searches never fade.",
            position=4,
        ),
    )
    insight: bool = collection_setting(
        False,
        "[Reports](../guides/shop.md#see-what-people-search-for) count all commits, not only "
        "those with `typed` or `picked`.",
        effects=Effect.NONE,
        control=Control(
            Group.KEEPING,
            "Report on all searches",
            "Otherwise the Overview reports only on those from a search box.",
            position=3,
        ),
    )
    guard: bool = collection_setting(
        True,
        "[The guard](../concepts/visibility.md#the-guard) holds back a visitor's search until "
        "three have made it, and never suggests personal data, links or secrets.",
        effects=Effect.THRESHOLD,
        control=Control(
            Group.ABUSE,
            "Guard",
            "A visitor's search waits in Review for three different people. Personal data, links "
            "and secrets are never suggested. A private collection needs no guard.",
            position=0,
        ),
    )
    min_count: _PositiveCount = collection_setting(
        1,
        "How many commits a learned sentence needs before it is shown.",
        effects=Effect.THRESHOLD,
        control=Control(
            Group.ABUSE,
            "Searches needed",
            "It also waits until it has been searched for so many times.",
            position=2,
        ),
    )
    min_visitors: Annotated[_PositiveCount | None, _CAN_BE_OFF] = collection_setting(
        None,
        "How many distinct visitors a learned sentence needs before it is shown, even one of your "
        "own. It replaces the guard's rule of three.",
        effects=Effect.THRESHOLD,
        control=Control(
            Group.ABUSE,
            "People needed",
            "A new sentence waits in Review until so many different people have searched for it. "
            "Empty leaves that to the guard.",
            position=1,
        ),
    )
    max_per_visitor: Annotated[_PositiveCount | None, _CAN_BE_OFF] = collection_setting(
        None,
        "The most that one visitor adds to one sentence.",
        effects=Effect.NONE,
        control=Control(
            Group.ABUSE,
            "Most that one person adds",
            "Further searches of theirs for that sentence do not count. Empty means no limit.",
            position=3,
        ),
    )
    accepts_commits: Literal["anyone", "trusted", "nobody"] = collection_setting(
        "anyone",
        "[Whose commits and picks count](http.md#closing-a-collection): `anyone`, `trusted` or "
        "`nobody`.",
        effects=Effect.NONE,
        control=Control(
            Group.ABUSE,
            "Learn from",
            "Choose whose searches are counted. Imports and your own edits always work.",
            position=6,
            options={
                "anyone": "Anyone",
                "trusted": "Only your own back end",
                "nobody": "Nobody",
            },
        ),
    )
    ignore_personal_data: bool = collection_setting(
        False,
        "If true, a search with [personal data](../concepts/privacy.md#personal-data-in-searches), "
        "a link or a secret is not stored at all.",
        effects=Effect.NONE,
        control=Control(
            Group.PRIVACY,
            "Ignore personal data",
            "Do not even store a search that holds personal data, a link or a secret.",
            position=3,
        ),
    )
    visitor_days: _Days = collection_setting(
        30,
        "Days that the record of a visitor's commits to a sentence is kept after the last.",
        effects=Effect.NONE,
        control=Control(
            Group.PRIVACY,
            "Days to remember who searched",
            "After that, a search stays counted, but cannot be traced to a person.",
            position=5,
        ),
    )
    retention_days: Annotated[_Days | None, _CAN_BE_OFF] = collection_setting(
        None,
        "Removes learned sentences that have been unused for this many days.",
        effects=Effect.NONE,
        control=Control(
            Group.KEEPING,
            "Days until an unused sentence is deleted",
            "Imported, added and pinned sentences stay. Empty means never.",
            position=1,
        ),
    )
    max_sentences: Annotated[_PositiveCount | None, _CAN_BE_OFF] = collection_setting(
        None,
        "Beyond this many sentences, the least used learned ones are removed.",
        effects=Effect.NONE,
        control=Control(
            Group.KEEPING,
            "Most sentences to keep",
            "Beyond that, the least used learned ones are deleted. Empty means no limit.",
            position=2,
        ),
    )
    audit_days: _Days = collection_setting(
        90,
        "Days that the [audit trail](../concepts/privacy.md#the-audit-trail) keeps an entry.",
        effects=Effect.NONE,
        control=Control(
            Group.KEEPING,
            "Days to keep the audit trail",
            "The audit trail says who changed what in this collection.",
            position=3,
        ),
    )

    @field_validator("matches")
    @classmethod
    def _in_standard_order(cls, kinds: list[MatchKind]) -> list[MatchKind]:
        """Return the kinds once each in a fixed order, so that equal sets compare equal."""
        return [kind for kind in MATCH_KINDS if kind in kinds]

    @field_validator("languages")
    @classmethod
    def _known_codes(cls, listed: list[str]) -> list[str]:
        """Return the codes sorted and in lower case, and refuse any that ISO 639-1 lacks."""
        codes = sorted({code.lower() for code in listed})
        if not LANGUAGE_CODES.issuperset(codes):
            raise ValueError("give ISO 639-1 codes, which have two letters, such as en,de")
        return codes

    @property
    def is_catalogue(self) -> bool:
        return self.kind == "items"

    @property
    def is_guarded(self) -> bool:
        """True if the guard applies. A private collection and a catalogue need none."""
        return self.guard and not self.private and self.kind == "searches"

    @property
    def guard_counts_visitors(self) -> bool:
        """True if the guard's rule of three visitors applies, which `min_visitors` replaces."""
        return self.min_visitors is None and self.is_guarded

    @cached_property
    def in_use(self) -> frozenset[str]:
        """The names of the settings that differ from their defaults."""
        return frozenset(self.model_dump(exclude_defaults=True))

    @property
    def limits_visitors(self) -> bool:
        """True if a setting other than the guard needs a record of each visitor's commits."""
        return (self.min_visitors or 1) > 1 or self.max_per_visitor is not None

    @property
    def tracks_visitors(self) -> bool:
        """True if the collection keeps a record of what each visitor has committed."""
        return self.guard_counts_visitors or self.limits_visitors

    @property
    def visitor_seconds(self) -> int:
        return int(self.visitor_days * DAY)

    @property
    def half_life(self) -> float | None:
        """The half-life in seconds, or None if counts do not decay."""
        return None if self.half_life_days is None else self.half_life_days * DAY

    @property
    def ordering(self) -> dict[str, object]:
        """The settings that an index is sorted and stemmed by. Other values need a rebuild."""
        return self.with_effect(Effect.REBUILD)

    @property
    def ranks_by_model(self) -> bool:
        """True if a language model takes part in the ranking. It does not for items."""
        return self.ranking == "relevance" and not self.is_catalogue

    @property
    def matchers(self) -> set[str]:
        """What is needed beside the prefix index: the index of "words", and the "model"."""
        needs = {"word": "words", "typo": "words", "tail": "model"}
        for_ranking = {"model"} if self.ranks_by_model else set()
        return {needs[kind] for kind in self.matches if kind in needs} | for_ranking

    @property
    def thresholds(self) -> dict[str, object]:
        """The settings that say which sentences have to wait before they are shown."""
        return self.with_effect(Effect.THRESHOLD)

    @property
    def allows_plain_lookup(self) -> bool:
        """True if every setting that changes how a look-up answers has its default."""
        has_defaults = self.with_effect(Effect.LOOKUP) == _DEFAULTS.with_effect(Effect.LOOKUP)
        return has_defaults and not self.ranks_by_model

    def may_draw_on(self, other: "CollectionSettings") -> bool:
        """Return True if this collection may show phrases and tags from the other one."""
        return other.is_catalogue and (self.private or not other.private)

    def check_phrase_source(self, source: "CollectionSettings | None") -> None:
        """Raise InvalidInputError unless `phrases_from`, which has these settings, can be used."""
        name = self.phrases_from
        if source is None or not source.is_catalogue:
            raise InvalidInputError(
                f'phrases_from must name a catalogue, and there is none called "{name}". Check the '
                f'name, or run "autocomplete collections create {name} --kind items".'
            )
        if not self.may_draw_on(source):
            raise InvalidInputError(
                f'"{name}" is private, and phrases would show its titles to anybody. '
                "Make this collection private too, or else the catalogue public."
            )

    def with_effect(self, effects: Effect) -> dict[str, object]:
        """Return the values, by name, of the settings that declare any of these effects."""
        return {name: getattr(self, name) for name in _names_with_effect(effects)}

    def changed(self, changes: Mapping[str, Any]) -> "CollectionSettings":
        """Return a copy with these changes. The value None gives a setting its default.

        Raises InvalidInputError for an unknown name or an invalid value.
        """
        known = type(self).model_fields
        for name in changes:
            if name in ("matching", "kind"):
                raise InvalidInputError(
                    f"A collection's {name} is chosen when it is made. "
                    "Create another collection, then export and import."
                )
            if name not in known:
                raise InvalidInputError(describe_unknown(name, known, "collection setting"))
        merged = {**self.model_dump(), **changes}
        try:
            return self.model_validate({k: v for k, v in merged.items() if v is not None})
        except ValidationError as error:
            raise InvalidInputError(describe(error, known, "collection setting")) from None

    def stored_values(self) -> dict[str, Any]:
        """Return the values that differ from the defaults, in the form of `settings_from`."""
        kind = {"kind": self.kind} if self.is_catalogue else {}
        return kind | self.model_dump(exclude_defaults=True)


class CatalogueSettings(CollectionSettings):
    """The settings of a collection of items. They differ from those of searches in a few rules."""

    kind: ClassVar[CollectionKind] = "items"

    matches: _MatchKinds = ["prefix", "word"]

    @field_validator("matches")
    @classmethod
    def _without_tails(cls, kinds: list[MatchKind]) -> list[MatchKind]:
        """Leave out `tail`, which would invent items."""
        if kinds == ["tail"]:
            raise ValueError("tails do not apply to a catalogue, so give another kind of match")
        return [kind for kind in kinds if kind != "tail"]

    @field_validator("merge_similar")
    @classmethod
    def _never_merged(cls, _: bool) -> bool:
        """Keep merging off, because items with similar texts are still different items."""
        return False

    @field_validator("phrases_from")
    @classmethod
    def _without_phrases(cls, name: str | None) -> None:
        if name is not None:
            raise ValueError("set it on a collection of searches, and not on the catalogue")

    @property
    def matchers(self) -> set[str]:
        """A catalogue always has the index of words, since phrases are found through it."""
        return {"words"}

    @property
    def allows_plain_lookup(self) -> bool:
        """The plain look-up knows neither ids nor keywords, so a catalogue never takes it."""
        return False


_DEFAULTS = CollectionSettings()
DEFAULTS_BY_KIND: dict[str, CollectionSettings] = {
    "searches": _DEFAULTS,
    "items": CatalogueSettings(),
}


def settings_from(stored: Mapping[str, Any]) -> CollectionSettings:
    """Return the settings that `stored_values` gave."""
    values = dict(stored)
    return DEFAULTS_BY_KIND[values.pop("kind", "searches")].model_validate(values)


@cache
def _names_with_effect(effects: Effect) -> tuple[str, ...]:
    declarations = declarations_of(CollectionSettings)
    return tuple(name for name, declared in declarations.items() if declared.effects & effects)


@lru_cache(maxsize=256)
def parse_settings(stored: str) -> CollectionSettings:
    """Return the settings that a JSON text holds, such as the one in a segment's header."""
    return settings_from(json.loads(stored))


def is_public(name: str, private: bool | None) -> bool:
    """Return True if the collection with this name and this setting answers outsiders."""
    return name == DEFAULT_COLLECTION if private is None else not private


def answers_without_a_token(name: str, private: bool | None, *, to_outsider: bool) -> bool:
    """Return True if a request whose token does not name the collection may reach it."""
    return is_public(name, private) if to_outsider else not private


def check_name(name: str) -> str:
    """Return the name if a collection may have it, or raise InvalidInputError."""
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise InvalidInputError(f"A collection's name {NAME_IN_WORDS}.")
    return name


def unknown_collection(name: str) -> UnknownCollectionError:
    """Return the error for a missing collection, or raise InvalidInputError for a bad name."""
    return UnknownCollectionError(
        f'There is no collection "{check_name(name)}". '
        f'Check the name, or run "autocomplete collections create {name}". '
        'For a catalogue, add "--kind items".'
    )


def wrong_kind(name: str, wanted: CollectionKind) -> InvalidInputError:
    """Return the error for an operation that needs the other kind of collection."""
    if wanted == "items":
        return InvalidInputError(
            f'"{name}" holds searches, and not items. Name a catalogue, or make one with '
            '"autocomplete collections create NAME --kind items".'
        )
    return InvalidInputError(
        f'"{name}" is a catalogue, and this applies only to searches. Name another collection. '
        "To change a catalogue, put or replace its items, and to count a use, record a pick."
    )


def unknown_item() -> UnknownItemError:
    return UnknownItemError("The catalogue has no such item. Check the id, or put the item first.")
