"""Write the generated pages of docs/reference from the code.

Run `.venv/bin/python -m docs.tools.reference` in the checkout after you change a public docstring,
a command, a setting or a route. A test fails while a page is out of date. The pages are committed,
so that the manual is complete as plain files too.
"""

from pathlib import Path

from docs.tools import commands, python_api, routes, settings

FOLDER = Path(__file__).parent.parent / "reference"

_NOTICE = "<!-- This page is generated from the code by docs/tools/reference.py. -->"
_PAGES = {
    "python.md": python_api.package_page,
    "results.md": python_api.results_page,
    "seeding.md": python_api.seeding_page,
    "commands.md": commands.page,
    "settings.md": settings.page,
    "routes.md": routes.page,
}


def pages() -> dict[Path, str]:
    """Return the text that each generated file should have."""
    return {
        FOLDER / name: "\n\n".join([*filter(None, paragraphs()), _NOTICE]) + "\n"
        for name, paragraphs in _PAGES.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
