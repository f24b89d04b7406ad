"""Printing figures as tables, and drawing them as a plot."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[min(int(len(values) * share), len(values) - 1)]


def figure(value: object) -> str:
    """Format a number to about three significant digits, or whole if it is larger."""
    if not isinstance(value, int | float):
        return str(value)
    return f"{value:,.0f}" if value >= 100 or isinstance(value, int) else f"{value:.3g}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Print a Markdown table, each row as soon as it is known, and return its text."""
    text = ""
    for cells in chain([header, ["---"] * len(header)], rows):
        line = f"| {' | '.join(map(figure, cells))} |"
        print(line, flush=True)
        text += f"{line}\n"
    print()
    return text


def plot(panels: Mapping[str, Mapping[str, float]], path: Path) -> None:
    """Save a picture with one bar chart for each panel, in which this service stands out."""
    from matplotlib.figure import Figure

    canvas = Figure(figsize=(13, 2.6 * -(-len(panels) // 2)), layout="constrained")
    for number, (title, values) in enumerate(panels.items(), 1):
        axes = canvas.add_subplot(-(-len(panels) // 2), 2, number)
        colors = ["#0b6e62" if name.startswith("autocomplete") else "#aab4b1" for name in values]
        bars = axes.barh(list(values), list(values.values()), color=colors)
        axes.bar_label(bars, list(map(figure, values.values())), padding=3)
        axes.set_title(title, loc="left", fontsize=11, fontweight="bold")
        axes.invert_yaxis()
        axes.margins(x=0.15)
        axes.set_xticks([])
        axes.tick_params(length=0)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    canvas.savefig(path, dpi=100)
