"""One commit from end to end.

1. `events` checks what the caller gave, for a `CommitRequest`.
2. `queue` takes that request, and returns a `CommitFuture` that the caller waits on or awaits.
3. The thread in `committer` writes all waiting requests in one transaction. Within it, `batch`
   turns them into contributions, which the ledger applies.
4. The committer publishes the changed rows to this process's replica, and completes the futures.

Python's `commit`, `acommit` and `commit_many`, the command and the routes all go this way.
"""
