"""The fast path for suggestions: it answers as Flask does, and never queries the database."""

import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import event
from werkzeug.test import EnvironBuilder

from autocomplete import Autocomplete, make_token
from autocomplete.settings import WebSettings
from autocomplete.web.app import build_app
from autocomplete.web.fast_path import try_suggest
from autocomplete.web.site import Site
from tests.support.tenants import SECRET

NAMES = ["default", "acme", "cold", "none"]
VALUES = {
    "q": ["t", "te", "", "t%C3%A9", "%FF", "%00", "a+b", "x" * 300, "%3Cb%3E"],
    "term": ["t", ""],
    "limit": ["1", "10", "0", "x"],
    "collection": [*NAMES, "not a name"],
    "matches": ["prefix", "word", "fuzzy"],
    "tags": ["x", "x,y", ""],
    "prefer": ["x"],
    "format": ["json", "list", "select2", "options", "opensearch", "xml"],
    "unknown": ["1"],
}
PARAMETER = st.sampled_from([f"{name}={value}" for name in VALUES for value in VALUES[name]])
BEARERS = [make_token(SECRET, NAMES), make_token(SECRET, "acme", scope="commit"), "admin", "a.b.c"]
HEADERS = st.fixed_dictionaries(
    {},
    optional={
        "Authorization": st.sampled_from([f"Bearer {token}" for token in BEARERS]),
        "Origin": st.sampled_from(["https://shop.example", "https://other.example"]),
    },
)


@pytest.fixture
def site(small_limits, tmp_path):
    """It has so many collections that they load on demand. "cold" is private and not loaded."""
    with Autocomplete(f"sqlite:///{tmp_path}/history.db", max_stale_seconds=300) as history:
        for name in ("acme", "cold", "one-too-many"):
            history.create_collection(name, private=True)
        for name in ("default", "acme"):
            history.commit_many([{"text": "Té <b>", "tags": "x"}, "tea"], name)
        runtime = history.runtime
        for job in runtime._periodic_jobs:
            job.stop().join()
        runtime.follower.poll()
        runtime.registry.load("acme")
        runtime.registry.drop("cold")
        more = {"cors_origins": ["https://shop.example"], "suggest_max_age": 30}
        yield Site(history, WebSettings(token_secret=SECRET, admin_token="admin", **more))


@pytest.mark.parametrize(
    ("granted", "in_memory"),
    [([], ["default"]), (["rival"], ["default"]), (NAMES, ["default", "acme"])],
)
def test_it_takes_only_the_requests_that_need_no_query(site, granted, in_memory):
    headers = {"Authorization": f"Bearer {make_token(SECRET, granted)}"} if granted else {}
    threads = []

    @event.listens_for(site.runtime.database.engine, "before_cursor_execute")
    def note(*_):
        threads.append(threading.current_thread())

    for name in NAMES:
        query = {"q": "t", "collection": name}
        environ = EnvironBuilder("/suggest", headers=headers, query_string=query).get_environ()
        answer = try_suggest(site, environ)
        assert (answer and answer.status) == (200 if name in in_memory else None), name
    assert threads == []


def test_it_answers_generated_requests_exactly_as_flask_does(site):
    app, statuses = build_app(site), set()
    app.before_request(lambda: None)  # With a hook, the app itself leaves the fast path alone.

    @given(st.sampled_from(["q=t&", ""]), st.lists(PARAMETER, max_size=3), HEADERS)
    @settings(max_examples=400)
    def check(start, parameters, headers):
        request = {"query_string": start + "&".join(parameters), "headers": headers}
        if fast := try_suggest(site, EnvironBuilder("/suggest", **request).get_environ()):
            slow = app.test_client().get("/suggest", **request)
            assert fast == (slow.status_code, list(slow.headers), slow.data)
            statuses.add(fast.status)

    check()
    assert {200, 400} <= statuses
