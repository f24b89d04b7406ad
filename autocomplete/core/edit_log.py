"""What an admin's write has done, as the core reports it to the hook `edited`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from autocomplete.actors import Actor, current_actor
from autocomplete.core.sentence_rows import SentenceRow
from autocomplete.db.ids import new_id


@dataclass(slots=True)
class LoggedEdit:
    """One thing that an admin has done. A job of several changes logs the same one in each."""

    action: str
    """The name of the API's method."""
    detail: dict[str, Any]
    key: str | None = None
    """The key of the sentence that it is about, if any."""
    visitors: Sequence[str] = ()
    """The hashes of those who had searched for that sentence."""
    is_learned: bool = False
    """Whether the sentence had a learned count, so that its text may be a visitor's."""
    actor: Actor = field(default_factory=current_actor)
    id: int = field(default_factory=new_id)
    at: int = 0
    """When it was first written, in microseconds."""


@dataclass(slots=True)
class EditLog:
    """All that one write has done, apart from changing counts."""

    edits: list[LoggedEdit] = field(default_factory=list)
    removed: list[SentenceRow] = field(default_factory=list)
    """The sentences that are gone now, as they were before."""
    erased_texts: set[str] = field(default_factory=set)
    """The `FOLDED` keys of texts that were erased earlier, and that no edit may quote."""
    has_dropped: bool = False
    """Whether the write has dropped the collection."""
