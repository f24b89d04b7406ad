"""One commit from end to end.

1. `validation` checks what the caller gave, and returns a `CommitRequest`.
2. `queue` takes that request, and returns a `CommitFuture` that the caller waits on or awaits.
3. The thread in `committer` writes all waiting requests in one transaction. Within it, `batch`
   applies the `contributions` that the requests make.
4. The committer publishes the changed rows to this process's replica, and completes the futures.

Python's `commit`, `acommit` and `commit_many`, the command and both routes all go this way.
"""
