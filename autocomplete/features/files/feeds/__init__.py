"""Reading the feeds and exports of shops.

`records` reads any file as rows of named cells. `shops` recognises a shop's own export by those
names, and that shop's module joins its rows into products.
"""
