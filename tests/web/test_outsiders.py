"""Who is an outsider, which visitor they count as, and which collections they reach."""

import asyncio
import io
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
from flask import Flask, request
from starlette.requests import Request

from autocomplete import (
    Autocomplete,
    FlaskAutocomplete,
    create_app,
    create_blueprint,
    make_token,
    visitor_of,
)
from tests.conftest import stored, texts
from tests.support.tenants import SECRET, TOKENS

STRANGER = {"REMOTE_ADDR": "203.0.113.9"}
BACK_END = {"REMOTE_ADDR": "10.0.0.5"}


def bearer(token):
    return {"HTTP_AUTHORIZATION": f"Bearer {token}"}


def proxied(forwarded, peer="127.0.0.1"):
    return {"REMOTE_ADDR": peer, "HTTP_X_FORWARDED_FOR": forwarded}


@pytest.fixture
def make():
    """Gives a service whose `commit` and `suggest` take a WSGI environ, to say who calls."""
    with ExitStack() as stack:

        def made(**settings):
            app = create_app(database_url="sqlite://", token_secret=SECRET, **TOKENS, **settings)
            client = app.test_client()
            return SimpleNamespace(
                history=stack.enter_context(app.extensions["autocomplete"]),
                commit=lambda environ, **body: client.post(
                    "/commit", json={"text": "lamp"} | body, environ_overrides=environ
                ),
                suggest=lambda environ, **query: client.get(
                    "/suggest", query_string={"q": ""} | query, environ_overrides=environ
                ),
            )

        yield made


@pytest.mark.parametrize(
    ("environ", "is_own"),
    [
        ({}, True),
        ({"REMOTE_ADDR": "::1", "HTTP_HOST": "[::1]:8000"}, True),
        ({"REMOTE_ADDR": "::ffff:127.0.0.1", "HTTP_HOST": "127.0.0.1:8000"}, True),
        ({"HTTP_ORIGIN": "http://localhost", "HTTP_REFERER": "http://app.localhost:5173/a"}, True),
        (STRANGER | bearer(TOKENS["commit_token"]), True),
        (STRANGER | bearer(TOKENS["admin_token"]), True),
        (STRANGER | bearer(make_token(SECRET, "default", scope="admin commit")), True),
        (STRANGER | bearer(make_token(SECRET, "default")), False),
        (STRANGER | bearer(make_token(SECRET, "other", scope="admin commit")), False),
        (STRANGER, False),
        (BACK_END, False),
        ({"REMOTE_ADDR": ""}, False),
        ({"HTTP_HOST": "shop.example"}, False),
        ({"HTTP_HOST": "localhost.shop.example"}, False),
        ({"HTTP_REFERER": "https://shop.example/"}, False),
        ({"HTTP_REFERER": "http://[broken"}, False),
        ({"HTTP_ORIGIN": "https://shop.example", "HTTP_SEC_FETCH_SITE": "same-origin"}, False),
        ({"SERVER_PROTOCOL": "HTTP/1.0"}, False),
        (proxied("127.0.0.1"), False),
        ({"HTTP_FORWARDED": "for=203.0.113.9"}, False),
        ({"HTTP_X_REAL_IP": "203.0.113.9"}, False),
        ({"HTTP_VIA": "1.1 proxy"}, False),
    ],
)
def test_only_the_owners_tokens_and_this_machine_are_suggested_at_once(make, environ, is_own):
    service = make()
    answers = [service.commit(environ) for _ in range(3)]
    assert [each.status_code for each in answers] == [200] * 3
    assert stored(service.history) == {"lamp": 3}
    assert bool(service.history.suggest("l")) == ("count" in answers[-1].json) == is_own


def test_a_back_end_that_names_somebody_speaks_for_them(make):
    service, token = make(), bearer(TOKENS["commit_token"])
    assert service.commit(token, visitor="ann").json == {"text": "lamp", "count": 1}
    service.commit(token, user="bob")
    assert service.history.suggest("l") == []
    service.commit(token, visitor="eve")
    assert texts(service.history.suggest("l")) == ["lamp"]


def test_this_machine_is_still_one_visitor_to_min_visitors_and_the_cap(make):
    service = make()
    service.history.configure(min_visitors=2, max_per_visitor=2)
    assert [service.commit({}).json["count"] for _ in range(3)] == [1, 2, 2]
    assert service.history.suggest("l") == []


@pytest.mark.parametrize(
    ("environ", "proxies", "visitor"),
    [
        (proxied("198.51.100.7"), None, "198.51.100.7"),
        (proxied("1.2.3.4, 198.51.100.7:443, 10.0.0.2", "172.17.0.1"), None, "198.51.100.7"),
        (proxied("10.1.1.1, 192.168.0.7", "169.254.1.1"), None, "192.168.0.7"),
        (proxied("[2001:db8::1]:443, fd00::2", "fe80::1"), None, "2001:db8::1"),
        (proxied("198.51.100.7", ""), None, "198.51.100.7"),
        (proxied("198.51.100.7", "203.0.113.9"), None, "203.0.113.9"),
        (proxied("198.51.100.7", "10.0.0.2"), 0, "10.0.0.2"),
        (proxied("198.51.100.7, 203.0.113.1", "203.0.113.9"), 2, "198.51.100.7"),
    ],
)
def test_the_routes_and_the_recipes_find_the_same_visitor(make, environ, proxies, visitor):
    service = make(trusted_proxies=proxies)
    service.commit(environ)
    assert service.history.visitor_data(visitor)
    headers = [(b"x-forwarded-for", environ["HTTP_X_FORWARDED_FOR"].encode())]
    client = (environ["REMOTE_ADDR"], 1234) if environ["REMOTE_ADDR"] else None
    asgi = Request({"type": "http", "headers": headers, "client": client})
    assert (
        visitor_of(asgi, proxies)
        == visitor_of(SimpleNamespace(environ=environ), proxies)
        == visitor
    )


@pytest.mark.parametrize(
    ("version", "visitor"), [("1.1", None), ("1.0", "127.0.0.1"), ("1", "127.0.0.1")]
)
def test_a_recipe_has_no_visitor_on_this_machine_unless_a_bare_proxy_calls(version, visitor):
    scope = {"headers": [(b"host", b"127.0.0.1:8000")], "client": ("127.0.0.1", 1234)}
    assert visitor_of(Request({"type": "http", "http_version": version, **scope})) == visitor


@pytest.mark.parametrize("hide", ["guard", "block", "min_visitors"])
def test_an_outsider_learns_nothing_of_a_hidden_sentence(make, hide):
    service = make()
    service.history.commit("My Secret", count=7, visitor="ann")
    if hide == "block":
        service.history.approve("my secret")
        service.history.block("secret")
    service.history.configure(min_visitors=9 if hide == "min_visitors" else None)
    assert service.commit(STRANGER, text="MY SECRET").json == {"text": "MY SECRET"}
    assert service.commit({}, text="My Secret").json == {"text": "My Secret", "count": 9}


def test_a_probable_back_end_is_told_what_to_send_and_is_not_limited(make, caplog):
    service = make()
    answers = [service.commit(BACK_END) for _ in range(302)]
    assert {each.status_code for each in answers} == {200}
    message = answers[0].json["warning"]["message"]
    assert "commit_token" in message and '"visitor"' in message
    assert len([each for each in caplog.messages if "X-Forwarded-For" in each]) == 1
    for other in ({}, STRANGER, proxied("10.0.0.9", "10.0.0.5"), BACK_END | {"HTTP_VIA": "a"}):
        assert "warning" not in service.commit(other).json
    service.history.configure(guard=False)
    assert "warning" not in service.commit(BACK_END).json


def test_only_outsiders_have_a_rate_limit_by_default(make):
    service, token = make(), bearer(TOKENS["commit_token"])
    answers = [service.commit(STRANGER) for _ in range(301)]
    assert [each.status_code for each in answers] == [200] * 300 + [429]
    assert "commit_token" in answers[-1].json["error"]["message"]
    assert service.commit(proxied("198.51.100.7")).status_code == 200
    for environ, body in (({}, {}), (token, {"visitor": "203.0.113.9"})):
        assert {service.commit(environ, **body).status_code for _ in range(301)} == {200}


def test_a_new_collection_looks_missing_to_outsiders_until_it_is_published(make, caplog):
    service = make(suggest_max_age=60)
    service.history.create_collection("staff")
    service.history.commit("salaries", "staff")
    guest = STRANGER | bearer(make_token(SECRET, "default"))
    for ask in (service.suggest, service.commit):
        for outsider in (STRANGER, BACK_END, guest):
            closed, missing = (ask(outsider, collection=name) for name in ("staff", "other"))
            assert (closed.status_code, closed.text) == (
                404,
                missing.text.replace("other", "staff"),
            )
        for token in (TOKENS["commit_token"], make_token(SECRET, "staff")):
            assert ask(STRANGER | bearer(token), collection="staff").status_code == 200
        assert ask({}, collection="staff").headers["Cache-Control"] == "no-store"
    assert "salaries" in service.suggest({}, collection="staff").text
    [advice] = [each for each in caplog.messages if "publish" in each]
    assert "collections set staff private=false" in advice
    service.history.configure("staff", private=False)
    assert "salaries" in service.suggest(STRANGER, collection="staff").text
    service.history.configure("staff", private=True)
    assert service.suggest({}, collection="staff").status_code == 404


def test_phrases_from_publishes_a_catalogue_only_for_a_public_collection(make):
    service = make()
    history = service.history
    history.commit("lamp")
    history.create_collection("products", kind="items")
    history.put_items([{"id": "1", "text": "Rug"}], "products")

    def sections():
        answer = service.suggest(STRANGER, sections="default:1,products").json
        return [len(each["suggestions"]) for each in answer["sections"]]

    history.create_collection("staff", phrases_from="products")
    assert sections() == [1, 0]
    history.configure("staff", private=False)
    assert sections() == [1, 1]
    history.configure("products", private=None)
    history.configure(phrases_from="products")
    assert sections() == [1, 1]


def test_a_tenant_cannot_publish_another_ones_catalogue():
    app = create_app(database_url="sqlite://", token_secret=SECRET)
    with app.extensions["autocomplete"] as history:
        history.create_collection("products", kind="items")
        history.create_collection("acme", private=True, phrases_from="products")
        headers = {"Authorization": f"Bearer {make_token(SECRET, 'acme', scope='admin')}"}
        body = {"collection": "acme", "settings": {"private": False}}
        answer = app.test_client().post("/admin/collections/set", json=body, headers=headers)
        assert answer.status_code == 403
        assert history.collections()[2].settings["private"] is None


@pytest.mark.parametrize("private", [True, False, None])
def test_no_rules_file_or_copy_changes_private_without_saying_so(memory, private):
    memory.create_collection("public", private=False)
    memory.export(out := io.StringIO(), "public", format="copy")
    Path("copy").write_text(out.getvalue())
    memory.create_collection("acme", private=private)
    memory.import_file("copy", "acme")
    changes = memory.apply_rules("[collections.acme.settings]\nmin_count = 2")
    assert [each.name for each in changes] == ["min_count"]
    assert memory.collections()[0].settings["private"] is private


@pytest.fixture
def host():
    """A Flask app whose view commits in the way that the test sets as `record`."""
    app = Flask(__name__)
    search = FlaskAutocomplete(app, "sqlite://", **TOKENS)
    search.user_loader(lambda: request.headers.get("User"))
    found = SimpleNamespace(history=search.history, client=app.test_client(), record=None)
    app.add_url_rule("/", "home", lambda: str(found.record(request.args["q"])))

    def visit(text, environ):
        assert found.client.get(f"/?q={text}", environ_overrides=environ).status_code == 200
        found.history.flush()

    found.visit = visit
    yield found
    search.close()


@pytest.mark.parametrize(
    "record",
    [
        lambda history, text: history.commit(text),
        lambda history, text: history.commit(text, visitor=request.remote_addr, user=None),
        lambda history, text: history.commit_later(text, visitor=request.remote_addr),
        lambda history, text: history.commit_later(text),
        lambda history, text: history.commit_many([text]),
        lambda history, text: asyncio.run(history.acommit(text)),
    ],
)
def test_a_hosts_view_commits_for_its_visitor(host, record):
    host.record = lambda text: record(host.history, text)
    for number in range(3):
        host.visit("popular", proxied(f"198.51.100.{number}"))
        host.visit("spam", proxied(f"192.0.2.{number}, 203.0.113.9"))
        host.visit("mine", proxied(f"198.51.100.{number}") | {"HTTP_USER": "ann"})
    host.visit("developer", {})
    assert texts(host.history.suggest("", 10)) == ["popular", "developer"]
    assert [host.history.forget(who) for who in ("203.0.113.9", "ann")] == [1, 1]


def test_a_view_keeps_the_visitor_that_it_names_and_covers_other_histories(host):
    with Autocomplete("sqlite://") as other:
        host.record = lambda text: (host.history.commit(text, visitor="ann"), other.commit(text))
        host.visit("lamp", STRANGER)
        assert host.history.visitor_data("ann") and other.visitor_data("203.0.113.9")


def test_the_extensions_routes_still_trust_a_back_end(host):
    environ = STRANGER | bearer(TOKENS["commit_token"])
    host.client.post("/search/commit/later", json={"text": "lamp"}, environ_overrides=environ)
    host.history.flush()
    assert texts(host.history.suggest("")) == ["lamp"]


@pytest.mark.parametrize("has_blueprint", [True, False])
def test_a_view_beside_the_blueprint_commits_for_its_visitor_too(memory, has_blueprint):
    app = Flask(__name__)
    if has_blueprint:
        app.register_blueprint(create_blueprint(memory))
    with app.test_request_context(environ_base=STRANGER):
        memory.commit("lamp")
    assert bool(memory.visitor_data("203.0.113.9")) == has_blueprint


def test_visitor_of_gives_a_flask_app_its_own_user_and_proxies():
    app = Flask(__name__)
    search = FlaskAutocomplete(app, "sqlite://", trusted_proxies=2)
    search.user_loader(lambda: request.args.get("user"))
    environ = STRANGER | {"HTTP_X_FORWARDED_FOR": "192.0.2.1, 192.0.2.2"}
    for path, visitor in (("/", "192.0.2.1"), ("/?user=ann", "ann")):
        with app.test_request_context(path, environ_overrides=environ):
            assert visitor_of(request) == visitor
