"""The kinds of match beyond the plain prefix: words, typos and tails.

Word and typo matches follow the usual design of a search engine:

1. `analysis` turns a text into terms, by the rules in `word_parts`, `codes` and `number_rules`.
2. `dictionary` maps each term to its postings, and `word_index` keeps one for the segment and
   others for the overlay.
3. `query` turns the typed text into clauses, with the help of `thesaurus` and `corrections`.
4. `expansion` finds each clause's postings, and `candidates` intersects them.
5. `alignment` decides whether a candidate really matches, and with which flaws.

Steps 2 and 4 only narrow the search, and may let too much through. What matches is decided by
steps 1, 3 and 5 alone, and a test checks that aligning every sentence gives the same answers.
`lookup` runs the steps from the surest kind of match to the loosest, and offers what it finds to
`collector`, which keeps the best few and merges near-duplicates. Ids are in the order of rank, so
the score of the collector's last place becomes an id at which the postings are cut off.

`word_counts` counts the words and their pairs for `language_model`, which orders rare searches.
`tails` composes new ones from it, and `slips` finds the learned misspellings.

All tags share the dictionaries, and each translates the candidates' ids into its own. Synonyms and
keyboards apply to what is typed, so they need no rebuild.

To add a rule to the analyser, write a function in `number_rules`, `codes`, `word_parts` or
`scripts`, list it in `Analyser`, and give it a case in the tests of the analysis.
"""
