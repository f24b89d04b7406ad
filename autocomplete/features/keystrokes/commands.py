"""The `type` command, which runs the keystroke interface live in a terminal."""

import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from autocomplete.cli.common import (
    collection_option,
    command,
    note,
    one_line,
    open_for_suggestions,
    print_json,
)
from autocomplete.cli.help_pages import Section
from autocomplete.errors import AutocompleteError

if TYPE_CHECKING:
    from autocomplete.features.keystrokes.classes import Typist


@command("type", example="type")
@collection_option
def type_(collection: str) -> None:
    """Try the suggestions as you type in a terminal.

    "#" or Enter commits what you have typed. From a pipe, it prints a JSON list of suggestions for
    each character.
    """
    from autocomplete.features.keystrokes.classes import Typist

    history = open_for_suggestions(collection)
    typist = Typist(
        partial(history.suggest, collection=collection),
        partial(history.commit, collection=collection),
    )
    typist.suggestions()  # Fails now if there is no such collection.
    if sys.stdin.isatty():
        note('Type a search. "#" or Enter commits it; Ctrl-D ends.')
        _interact(typist)
    else:
        for character in iter(partial(sys.stdin.read, 1), ""):
            if character not in "\r\n":
                print_json(typist.press(character))


@contextmanager
def _single_keys() -> Iterator[Iterator[str]]:
    """Give the keys as they are pressed, without the escape sequences of arrows and the like.

    Ctrl-D or Ctrl-C ends the input. The terminal's mode is restored afterwards.
    """

    def keys() -> Iterator[str]:
        while (key := sys.stdin.read(1)) not in ("", "\x04"):
            if key != "\x1b":
                yield key
            elif sys.stdin.read(1) in "[O":
                while "0" <= sys.stdin.read(1) <= "?":
                    pass

    saved = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin, termios.TCSANOW)
    try:
        yield keys()
    except KeyboardInterrupt:
        pass
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, saved)


def _interact(typist: "Typist") -> None:
    """Redraw the typed text and its suggestions after each key, until the input ends."""
    from rich.console import Group
    from rich.live import Live
    from rich.text import Text

    from autocomplete.features.keystrokes.classes import END_KEY

    def screen() -> Group:
        found = (Text(f"  {one_line(text)}", style="cyan") for text in typist.suggestions())
        return Group(Text(f"> {typist.typed}▏", style="bold"), *found)

    with _single_keys() as keys, Live(screen(), auto_refresh=False, transient=True) as live:
        for key in keys:
            typed = typist.typed
            try:
                if key in "\x7f\b":
                    typist.typed = typed[:-1]
                elif key in ("\n", "\r", END_KEY) and typed:
                    typist.press(END_KEY)
                    live.console.print(Text(f"Committed: {typed}"))
                elif key.isprintable():
                    typist.press(key)
            except AutocompleteError as error:
                live.console.print(Text(str(error), style="red"))
            live.update(screen(), refresh=True)


COMMANDS = {Section.MATCHING: [type_]}
