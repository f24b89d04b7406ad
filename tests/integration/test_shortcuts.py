"""What `serve` answers on its event loop, where one query would hold up every suggestion."""

import asyncio
import threading

import pytest
from sqlalchemy import event
from werkzeug.test import EnvironBuilder

from autocomplete import Autocomplete, make_token
from autocomplete.server.loop_routes import LoopRoutes
from autocomplete.settings import WebSettings
from autocomplete.web.app import build_app
from autocomplete.web.site import Site
from tests.conftest import stored
from tests.support.tenants import SECRET

NAMES = ["default", "acme", "cold", "none"]


@pytest.fixture
def tenants(small_limits, tmp_path):
    """So many that they load on demand: "default" is public, and "cold" is not loaded."""
    with Autocomplete(f"sqlite:///{tmp_path}/history.db") as history:
        for name in ("acme", "cold", "one-too-many"):
            history.create_collection(name, private=True)
        runtime = history.runtime
        for job in runtime._periodic_jobs:
            job.stop().join()
        runtime.follower.poll()
        runtime.registry.load("acme")
        runtime.registry.drop("cold")
        yield history


@pytest.mark.parametrize(
    ("granted", "on_the_loop"),
    [([], ["default"]), (["rival"], ["default"]), (NAMES, ["default", "acme"])],
)
def test_the_loop_takes_the_requests_that_need_no_query(tenants, granted, on_the_loop):
    site = Site(tenants, WebSettings(token_secret=SECRET))
    routes = LoopRoutes(site, build_app(site))
    headers = {"Authorization": f"Bearer {make_token(SECRET, granted)}"} if granted else {}
    threads = set()

    @event.listens_for(tenants.runtime.database.engine, "before_cursor_execute")
    def note(*_):
        threads.add(threading.current_thread().name)

    def environ(path, **request):
        return EnvironBuilder(path, headers=headers, **request).get_environ()

    for name in NAMES:
        query = {"q": "t", "collection": name}
        suggested = routes.suggest(environ("/suggest", query_string=query))
        body = {"text": "tea", "typed": "t", "collection": name}
        committed = asyncio.run(routes.commit(environ("/commit", method="POST", json=body)))
        statuses = [answer and answer.status for answer in (suggested, committed)]
        assert statuses == [200 if name in on_the_loop else None] * 2, name
    assert threads == {"autocomplete-committer"}
    assert [name for name in NAMES[:-1] if stored(tenants, name)] == on_the_loop
