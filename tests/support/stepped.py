"""A history whose threads never start: a test takes each step itself, and sets the clock."""

from autocomplete.core import lifecycle
from autocomplete.core.commits.events import CommitRequest, SearchEvent
from autocomplete.core.limits import ReplicaLimits
from autocomplete.db.ids import new_id
from autocomplete.runtime import Runtime

SMALL = ReplicaLimits(few_collections=3, file_rows=5, least_overlay=2, bulk_rows=10)


class Clock:
    def __init__(self):
        self.now = 1_800_000_000

    def __call__(self):
        return self.now


class Stepped(Runtime):
    def submit(self, *events, collection="default", key=None):
        return self.commit_queue.submit(CommitRequest(collection, events, key))

    def enqueue(self, text, times=1, collection="default", key=None):
        return self.submit(SearchEvent(text, times), collection=collection, key=key)

    def commit_events(self, *events, collection="default"):
        future = self.submit(*events, collection=collection)
        self.committer.write_next_batch()
        return future.result().sentences

    def commit(self, *texts, times=1, collection="default"):
        events = (SearchEvent(text, times) for text in texts)
        return self.commit_events(*events, collection=collection)

    def edit(self, function, collection="default", **arguments):
        return self.writer.change(collection, lambda change: function(change, **arguments))

    def create(self, *names):
        for name in names:
            self.writer.create(name, lambda tx, n=name: lifecycle.create(tx, n, new_id()))

    def replica(self, collection="default"):
        return self.registry.load(collection)

    def suggest(self, typed="", collection="default"):
        found = self.replica(collection).suggest(typed, 10, None)
        return [(each.text, each.count) for each in found]

    def step(self):
        self.follower.poll()
        self.follower.refresh_segments()
