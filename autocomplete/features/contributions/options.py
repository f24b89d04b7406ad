"""The arguments of an import, as its method, its route and its commands take them."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import IO, Annotated

from autocomplete.arguments import Argument
from autocomplete.features.files.options import ReadOptions

OnProgress = Callable[[str, int, int], None]
"""It is called with the stage, the work done and the work in all."""


def _ignore(stage: str, done: int, total: int) -> None:
    """Report no progress."""


@dataclass(kw_only=True)
class SeedOptions(ReadOptions):
    """How to read rows, and what to make of them."""

    tags: Annotated[
        str | Iterable[str] | None,
        Argument(
            "Also count every row under these tags.",
            "TAGS",
            other_flag="--tag",
            is_repeatable=True,
            sent_as=list[str] | str | None,
        ),
    ] = None
    source: Annotated[
        str | None,
        Argument(
            "Make the file a source of this name, which replaces what that source added before.",
            "NAME",
        ),
    ] = None


@dataclass(kw_only=True)
class ImportOptions(SeedOptions):
    """All options of an import."""

    replace: Annotated[bool, Argument("Remove the items that the file lacks.")] = False
    force: Annotated[
        bool, Argument("Go on even if that removes over half of the source or the catalogue.")
    ] = False
    again: Annotated[bool, Argument("Add a file that has been imported before.")] = False
    undo: Annotated[
        bool, Argument("Take back the latest import of the file, which need not exist any more.")
    ] = False
    dry_run: Annotated[bool, Argument("Report what would happen, and write nothing.")] = False
    progress: OnProgress = _ignore


@dataclass
class FileImport(ImportOptions):
    """A file, the collection that it goes into, and the options."""

    path: str | os.PathLike[str] | IO[bytes]
    collection: str = "default"
