"""The kinds of match beyond the plain prefix: words, typos and tails."""
