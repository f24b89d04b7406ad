"""The trie and the searches over it. Pure: no SQL, no threads, no Flask."""
