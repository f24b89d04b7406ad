"""Reading and writing users' files. Nothing in this package touches the database.

A file is read in three steps. `input_file` turns a path into text, within limits. `detection`
chooses the reader of its format, which returns a `Table` of raw cells with a `Layout` that says
what each column holds. `reader` turns those cells into clean rows, and counts what it skips.
`known_layouts` is the one table of what other programs export, and `feeds` reads those of shops.

A reader never guesses where the wrong guess would store wrong data. It refuses the file, and names
the option that settles the question.

The plumbing is Python's `csv` and `json`, openpyxl, webencodings and crawler-user-agents. Four
other libraries do not fit:

- clevercsv takes `#` for the separator of a GA4 download.
- ijson silently turns a lone surrogate into `?`, and names no line.
- python-calamine holds a sheet as one grid, and refuses one with a stray cell in its far corner.
- apachelogs must be told a log's format, whereas one pattern here reads all of its formats.
"""
