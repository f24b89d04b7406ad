"""Rewrite the tables of docs/settings.md from the declarations of the settings.

Run `.venv/bin/python docs/update_settings.py` after you add or change a setting. Each table stands
between two comments in the page, and the rest of the page is left as it is.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel

from autocomplete.model.declarations import Effect, declarations_of, default_as_text
from autocomplete.model.settings import CollectionSettings
from autocomplete.settings import HistorySettings, Settings, WebSettings

PAGE = Path(__file__).with_name("settings.md")

_EFFECTS_IN_WORDS = {
    Effect.REBUILD | Effect.MATCHERS: "needs a rebuild",
    Effect.THRESHOLD | Effect.BLOCKING: "changes what is visible",
}


def _table(model: type[BaseModel], without: Iterable[str] = ()) -> str:
    """Return the Markdown table of a model's settings, apart from those named in `without`."""
    has_effects = model is CollectionSettings
    titles = ["Setting", "Default", "Meaning"] + (["A change"] if has_effects else [])
    lines = [f"| {' | '.join(titles)} |", "|" + "---|" * len(titles)]
    for name, declared in declarations_of(model).items():
        if name in without:
            continue
        default = declared.default_in_words or f"`{default_as_text(model, name)}`"
        cells = [f"`{name}`", "none" if default == "`none`" else default, declared.help]
        if has_effects:
            effects = [
                words for each, words in _EFFECTS_IN_WORDS.items() if each & declared.effects
            ]
            cells.append(", ".join(effects))
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def with_current_tables(page: str) -> str:
    """Return the page's text with every generated table made anew."""
    tables = {
        "process": _table(Settings, {*HistorySettings.model_fields, *WebSettings.model_fields}),
        "history": _table(HistorySettings),
        "http": _table(WebSettings),
        "collection": _table(CollectionSettings),
    }
    for name, table in tables.items():
        start, end = f"<!-- generated: {name} settings -->", "<!-- end of generated table -->"
        before, _, after = re.split(f"({start}.*?{end})", page, flags=re.DOTALL)
        page = f"{before}{start}\n\n{table}\n\n{end}{after}"
    return page


if __name__ == "__main__":
    PAGE.write_text(with_current_tables(PAGE.read_text("utf-8")), "utf-8")
