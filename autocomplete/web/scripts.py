"""Joins a folder's ES modules into one classic script, so that nobody needs a build step.

A page then makes one request, and never mixes the modules of two releases. The joining works on
the text, so the modules must keep to these rules:

- An import has the form `import { a, b } from "./c.js"`, without `as`, and imports form no cycle.
- `export` stands directly before a `function`, `class` or `const`.
- No string spans several lines, since indents and comment lines are removed everywhere.
"""

import re
from collections.abc import Callable
from posixpath import dirname, join, normpath

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([^"]+)";$', re.M)
_EXPORT = re.compile(r"^export ((?:async )?(?:function|class|const) (\w+))", re.M)
_COMMENT_LINES = re.compile(r"^ *(/\*(?:(?!\*/).)*\*/|//[^\n]*)\n", re.M | re.S)
_INDENTS = re.compile(r"^\s+", re.M)


def without_comments(source: str) -> str:
    """Return a script or stylesheet without its indents, and without its whole-line comments."""
    return _INDENTS.sub("", _COMMENT_LINES.sub("", source))


def joined(entry: str, read: Callable[[str], str]) -> str:
    """Return the module `entry` and all that it imports as one script. `read` gives a source."""
    names: dict[str, str] = {}
    modules: list[str] = []

    def add(path: str) -> str:
        """Add a module after those that it imports, and return the variable for its exports."""

        def imported(found: re.Match[str]) -> str:
            return f"const {found[1]} = {add(normpath(join(dirname(path), found[2])))};"

        if path not in names:
            names[path] = f"${len(names)}"
            source = _IMPORT.sub(imported, without_comments(read(path)))
            exports = ", ".join(name for _, name in _EXPORT.findall(source))
            body = _EXPORT.sub(r"\1", source)
            modules.append(
                f"const {names[path]} = (() => {{\n{body}return {{ {exports} }};\n}})();"
            )
        return names[path]

    add(entry)
    return "\n".join(["(() => {", '"use strict";', *modules, "})();\n"])
