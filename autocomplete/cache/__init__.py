"""Loading, following and rebuilding the collections that a process holds in memory.

A `Replica` is one collection's index with its feed position. A `ReplicaLoader` keeps one replica
current, and replaces it when it needs a new segment, which a `SegmentProvider` reads from a cache
file or builds. The `ReplicaRegistry` holds a loader for each collection, and the `Follower` polls
the database on behalf of them all.
"""
