"""The kinds of match beyond the plain prefix: words, typos and tails.

Word and typo matches follow the usual design of a search engine:

1. `analysis` turns a text into terms, by the rules in `word_rules` and `number_rules`.
2. `dictionary` maps each term to its postings, and `word_index` keeps one for the segment and
   others for the overlay.
3. `query` turns the typed text into clauses, with the help of `thesaurus` and `corrections`.
4. `expansion` finds each clause's postings, and `candidates` intersects them.
5. `alignment` decides whether a candidate really matches, and with which flaws.

Steps 2 and 4 only narrow the search, and may let too much through. What matches is decided by
steps 1, 3 and 5 alone. `search/lookup.py` runs the steps, and nothing here ranks.
"""
