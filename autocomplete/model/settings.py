"""A collection's settings. They live in the database, so that all workers agree."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from autocomplete.clock import DAY
from autocomplete.errors import InvalidInputError, UnknownCollectionError
from autocomplete.model.languages import CODES
from autocomplete.model.ranking import RankingName
from autocomplete.model.text import MAX_COUNT
from autocomplete.model.validation import describe, describe_unknown, split_list
from autocomplete.results import MatchKind

DEFAULT_COLLECTION = "default"
MATCH_KINDS: tuple[MatchKind, ...] = get_args(MatchKind)
NAME_PATTERN = "[A-Za-z0-9][A-Za-z0-9_.-]{0,63}"
MAX_USER_HISTORY = 100
_NAME = re.compile(NAME_PATTERN)


def _off_to_none(value: object) -> object:
    return None if isinstance(value, str) and value.lower() in ("", "none", "off") else value


def _off_to_empty(value: object) -> object:
    return _off_to_none(value) or []


def _off_to_zero(value: object) -> object:
    return 0 if _off_to_none(value) is None else value


_Threshold = Annotated[int, Field(ge=1, le=MAX_COUNT)]
_Days = Annotated[float, Field(gt=0, le=36_500)]
_HalfLife = Annotated[float, Field(ge=1e-9, le=36_500)]  # Ages are divided by it.


class CollectionSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    enabled: bool = Field(True, description="Off: learn, but suggest nothing.")
    private: bool = Field(False, description="Answer only to a token that may read it.")
    user_history: Annotated[int, BeforeValidator(_off_to_zero)] = Field(
        0, ge=0, le=MAX_USER_HISTORY, description="Latest searches kept for each user."
    )
    show_counts: bool = Field(True, description="Off: no count in any public answer.")
    matches: Annotated[list[MatchKind], BeforeValidator(split_list), Field(min_length=1)] = Field(
        ["prefix"], description="Kinds of match: prefix, word, typo, tail."
    )
    ranking: RankingName = Field(
        "count", description="count: prefix matches first. relevance: one score for all kinds."
    )
    merge_similar: bool = Field(False, description="Variants of one search take one place.")
    languages: Annotated[list[str], BeforeValidator(split_list), BeforeValidator(_off_to_empty)] = (
        Field([], description="ISO 639-1 codes, for stems, spellings and keyboards.", max_length=16)
    )
    block_variants: bool = Field(False, description="Blocks also hide plurals and disguises.")
    half_life_days: Annotated[_HalfLife | None, BeforeValidator(_off_to_none)] = Field(
        None, description="Days after which a use counts half as much for ranking."
    )
    insight: bool = Field(False, description="Report on all commits, not only those with typed.")
    min_count: _Threshold = Field(1, description="Commits before a learned sentence shows.")
    min_visitors: _Threshold = Field(1, description="Visitors before a learned sentence shows.")
    max_per_visitor: Annotated[_Threshold | None, BeforeValidator(_off_to_none)] = Field(
        None, description="The most that one visitor adds to one sentence."
    )
    ignore_personal_data: bool = Field(
        False, description="Never learn e-mail addresses, phone or card numbers."
    )
    visitor_days: _Days = Field(30, description="Days that a visitor's record is kept.")
    retention_days: Annotated[_Days | None, BeforeValidator(_off_to_none)] = Field(
        None, description="Days before an unused learned sentence is removed."
    )
    max_sentences: Annotated[_Threshold | None, BeforeValidator(_off_to_none)] = Field(
        None, description="Beyond this many sentences, the least used learned ones are removed."
    )

    @field_validator("matches")
    @classmethod
    def _in_standard_order(cls, kinds: list[MatchKind]) -> list[MatchKind]:
        return [kind for kind in MATCH_KINDS if kind in kinds]

    @field_validator("languages")
    @classmethod
    def _known_codes(cls, listed: list[str]) -> list[str]:
        codes = sorted({code.lower() for code in listed})
        if not CODES.issuperset(codes):
            raise ValueError("give ISO 639-1 codes, which have two letters, such as en,de")
        return codes

    @property
    def tracks_visitors(self) -> bool:
        return self.min_visitors > 1 or self.max_per_visitor is not None

    @property
    def visitor_seconds(self) -> int:
        return int(self.visitor_days * DAY)

    @property
    def half_life(self) -> float | None:
        """In seconds."""
        return self.half_life_days and self.half_life_days * DAY

    @property
    def ordering(self) -> tuple[object, ...]:
        """Those that an index is sorted and stemmed by."""
        return self.ranking, self.half_life_days, self.languages

    def changed(self, changes: Mapping[str, Any]) -> "CollectionSettings":
        """A copy with the changes. None gives a setting its default."""
        known = type(self).model_fields
        if "matching" in changes:
            raise InvalidInputError(
                "A collection's matching is chosen when it is made. "
                "Create another collection, then export and import."
            )
        for name in changes:
            if name not in known:
                raise InvalidInputError(describe_unknown(name, known, "collection setting"))
        merged = {**self.model_dump(), **changes}
        try:
            return self.model_validate({k: v for k, v in merged.items() if v is not None})
        except ValidationError as error:
            raise InvalidInputError(describe(error, known, "collection setting")) from None


@lru_cache(maxsize=256)
def parse_settings(stored: str) -> CollectionSettings:
    return CollectionSettings.model_validate_json(stored)


def check_name(name: str) -> str:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise InvalidInputError(
            "A collection's name is 1 to 64 ASCII letters, digits, dots, hyphens or underscores, "
            "and starts with a letter or digit."
        )
    return name


def unknown_collection(name: str) -> UnknownCollectionError:
    return UnknownCollectionError(
        f'There is no collection "{check_name(name)}". '
        f'Check the name, or run "autocomplete collections create {name}".'
    )
