"""Edit distance from what was typed to the beginning of a text.

An edit inserts, deletes or replaces a character, or swaps two neighbours; no character is edited
twice (optimal string alignment).
"""

_END = "\1"  # No text holds it.


def begins_within(text: str, typed: str, edits: int) -> bool:
    """Whether at most that many edits turn `typed` into a prefix of the text."""
    if text.startswith(typed) or len(typed) <= edits:
        return True
    if not edits:
        return False
    same = 0
    while text[same : same + 1] == typed[same]:
        same += 1
    text, typed, edits = text[same:], typed[same:], edits - 1
    swapped = len(typed) > 1 and text[:2] == typed[1::-1]
    if not edits:
        return (
            text.startswith(typed[1:], 1)
            or text.startswith(typed[1:])
            or text.startswith(typed, 1)
            or (swapped and text.startswith(typed[2:], 2))
        )
    return (
        begins_within(text[1:], typed[1:], edits)
        or begins_within(text, typed[1:], edits)
        or begins_within(text[1:], typed, edits)
        or (swapped and begins_within(text[2:], typed[2:], edits))
    )


def matched_length(text: str, typed: str, edits: int) -> int:
    """The length of the text's prefix that is within the edits, as near the typed one as can be."""
    lengths = (len(typed) + shift for shift in (0, 1, -1, 2, -2))
    return next(
        length
        for length in lengths
        if length <= len(text) and begins_within(text[:length] + _END, typed + _END, edits)
    )
