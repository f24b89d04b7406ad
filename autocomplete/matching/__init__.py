"""The kinds of match beyond the plain prefix: words, typos and tails.

Word and typo matches are found in two steps. `candidates` uses the `postings` to narrow a
collection down to the sentences that may fit, and `alignment` decides exactly whether each one
does. `budget` bounds that work, and `pool` merges the matches of all kinds, best first.
"""
