"""Writing the rows of a user's file into a collection.

`formats` reads the file, and `dispatch` chooses one of four ways to write it:

- `resumable` adds a file once, in chunks, and continues an import that was interrupted.
- `growing_logs` finds the lines that a log has gained, which `resumable` then adds.
- `sources` makes a named source equal to the file, and writes only the difference.
- `catalogues` puts the file's items into a catalogue, or replaces all that it has.

All of them check and sort the rows in `staging` first, so a bad row stops an import before any of
its rows is written. `hidden_counts` then says how many of its sentences are not suggested.
"""

from autocomplete.importing import catalogues, sources
from autocomplete.importing.access import target
from autocomplete.importing.dispatch import Mode, import_file, import_items

__all__ = ["Mode", "catalogues", "import_file", "import_items", "sources", "target"]
