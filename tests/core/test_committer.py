import pytest
from sqlalchemy import event

from autocomplete import (
    ConflictError,
    DatabaseUnavailableError,
    InvalidInputError,
    UnknownCollectionError,
)
from tests.conftest import sql


def answers(runtime, futures):
    runtime.committer.write_next_batch()
    for future in futures:
        try:
            yield future.result().sentences[0].count
        except Exception as error:
            yield type(error)


def test_waiting_commits_are_answered_in_order_and_shown(open_):
    runtime, sizes = open_(), []
    runtime.committer.on_batch.append(sizes.append)
    futures = [runtime.enqueue("oak", times) for times in (1, 2, 3)]
    assert runtime.suggest() == []
    assert list(answers(runtime, futures)) == [1, 3, 6]
    assert (sizes, runtime.suggest()) == ([3], [("oak", 6)])


def test_a_refusal_stays_with_its_own_commit_or_collection(open_):
    runtime = open_()
    runtime.create("other")
    futures = [
        runtime.enqueue("oak", key="k"),
        runtime.enqueue(" "),
        runtime.enqueue("oak", collection="nope"),
        runtime.enqueue("elm", key="k"),
        runtime.enqueue("oak", 5, "other", key="k"),
        runtime.enqueue("oak", key="k"),
    ]
    refusals = [InvalidInputError, UnknownCollectionError, ConflictError]
    assert list(answers(runtime, futures)) == [1, *refusals, 5, 1]


def test_a_damaged_row_fails_only_the_commits_to_its_collection(open_):
    runtime = open_()
    runtime.create("other")
    runtime.commit("oak")
    sql(str(runtime.database.engine.url), "UPDATE autocomplete_sentences SET spellings = '{'")
    futures = [runtime.enqueue("oak"), runtime.enqueue("oak", collection="other")]
    assert list(answers(runtime, futures)) == [DatabaseUnavailableError, 1]


def test_many_collections_take_no_more_statements_than_two(open_):
    runtime, statements = open_(collections=[]), []
    runtime.create(*(names := [f"c{number}" for number in range(20)]))
    event.listen(runtime.database.engine, "before_cursor_execute", lambda *_: statements.append(1))

    def cost(some, key):
        statements.clear()
        futures = [runtime.enqueue(f"oak {key}", len(name), name, key) for name in some]
        assert list(answers(runtime, futures)) == [len(name) for name in some]
        return len(statements)

    assert cost(names, "first") == cost(names[:2], "second")


def test_the_queue_is_bounded(open_):
    runtime = open_(max_waiting_commits=2)
    futures = [runtime.enqueue("oak"), runtime.enqueue("oak")]
    with pytest.raises(DatabaseUnavailableError, match="max_waiting_commits"):
        runtime.enqueue("oak")
    assert list(answers(runtime, futures)) == [1, 2]


def test_a_commit_whose_caller_gave_up_never_lands(open_):
    runtime = open_(commit_timeout=0.01)
    with pytest.raises(DatabaseUnavailableError, match="did not land"):
        runtime.enqueue("oak").result()
    runtime.committer.write_next_batch()
    assert open_().suggest() == []
