"""Making sure that a change which was previewed does what its preview said.

A *plan* is the answer to a dry run, with an id. The id holds a digest of that answer, and one of
the latest edits that admins had made to the collections. While there has been no other edit, the
plan is current, whatever has been committed. After one, the dry run is repeated, and the plan is
refused unless its answer is still the same.
"""
