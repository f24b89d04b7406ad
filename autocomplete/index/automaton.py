"""Edit distance as a table, so that numpy can advance thousands of texts by a character at once.

After `depth` characters of a text, only `typed[:depth - edits]` to `typed[:depth + edits]` can be
within `edits` of them. A state has a bit for each of these lengths, for each number of edits. The
next state depends only on which of the typed characters in that window equal the text's next one.
So one table serves whatever is typed.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from autocomplete.index.arrays import Array

DEAD = 0


class _State(NamedTuple):
    within: tuple[int, ...]
    """For 0, 1, ... edits: the lengths of the typed text that are within that many."""
    swapping: tuple[int, ...]
    """Likewise, those that will be if the next character completes a swap."""


class Automaton(NamedTuple):
    """A state is where its row starts in the tables."""

    start: int
    following: Array
    """At a state plus the bits of the window's characters that are equal: the next state."""
    ended: int
    """In place of those bits, for a text that has no further character."""
    within: Array
    """At a state: the bits of the lengths that are within the edits."""


def _step(state: _State, equal: int, window: int) -> _State:
    # One character further into the text, the same bit stands for one more typed character.
    within, swapping = [state.within[0] & equal], [0]
    for edits in range(1, len(state.within)):
        fewer = state.within[edits - 1]
        matched = state.within[edits] & equal
        replaced = fewer
        left_out = fewer >> 1
        extra = within[edits - 1] << 1
        swapped = state.swapping[edits] & equal << 1
        within.append((matched | replaced | left_out | extra | swapped) & window)
        swapping.append(fewer & equal >> 1)
    return _State(tuple(within), tuple(swapping))


@cache
def automaton(edits: int) -> Automaton:
    window = (1 << 2 * edits + 1) - 1
    nothing = (0,) * (edits + 1)
    start = tuple((1 << spent + 1) - 1 << edits for spent in range(edits + 1))
    states = [_State(nothing, nothing), _State(start, nothing)]
    numbers = {state: number for number, state in enumerate(states)}
    width = window + 2
    following = []
    for state in states:  # It grows until no step leads to a new one.
        for equal in range(window + 1):
            after = _step(state, equal, window)
            if after not in numbers:
                numbers[after] = len(states)
                states.append(after)
            following.append(numbers[after] * width)
        following.append(DEAD)
    within = np.array([state.within[edits] for state in states], np.uint8).repeat(width)
    return Automaton(width, np.array(following, np.intp), window + 1, within)
