"""Writing the parts of a Markdown page."""

from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return a table, or an empty text if there are no rows."""

    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(' '.join(cell.split()) for cell in cells)} |"

    lines = [line(row) for row in rows]
    return "\n".join([line(header), "|" + "---|" * len(header), *lines]) if lines else ""


def code(language: str, text: str) -> str:
    return f"```{language}\n{text}\n```"


def names(values: Iterable[object]) -> str:
    """Return the values as code, with commas between them."""
    return ", ".join(f"`{value}`" for value in values)
