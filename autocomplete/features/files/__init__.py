"""Reading and writing users' files. Nothing in this package touches the database.

A file is read in three steps. `input_file` turns a path into text, within limits. `detection`
chooses the reader of its format, which returns a `Table` of raw cells with a `Layout` that says
what each column holds. `reader` turns those cells into clean rows, and counts what it skips.

A reader never guesses where the wrong guess would store wrong data. It refuses the file, and names
the option that settles the question.
"""
