"""Reading and writing the items of a catalogue.

`records` reads any file as rows of named cells. `shops` recognises a shop's own export by those
names, and that shop's module joins its rows into products. Any other file has an item in each row,
whose columns `item_columns` finds. `item_reader` puts these steps together.
"""
