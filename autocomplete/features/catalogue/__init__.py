"""Catalogues, whose items are suggested like sentences and supply phrases.

An item is stored and indexed as a sentence whose key is its id, so the feed, the segments, blocks
and pins serve it unchanged. The catalogue's own count is its seeded count, and a pick is a commit
that adds to its learned one. Its keywords are further terms in the word index. It ranks the same
under each of its tags, so those have no indexes of their own, and only filter the one index.

Phrases are not stored. `phrases` takes them from the best matching items, and only if a look-up has
places left. That makes such a look-up slower, but leaves nothing to keep in step.
"""
