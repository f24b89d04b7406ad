"""Private collections and tokens. The route table drives these, so a new route is covered."""

import json
import time

import jwt
import pytest
from sqlalchemy import event

from autocomplete import (
    Autocomplete,
    InvalidInputError,
    UnknownCollectionError,
    create_app,
    make_token,
)
from autocomplete.core.settings import CollectionSettings
from tests.conftest import stored, texts
from tests.support.tenants import ROUTES, SECRET, SETTINGS, TOKENS, attempts

OTHER_SECRET = SECRET[::-1]
ALL_SCOPES = "suggest commit admin metrics"


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


def token(*collections, **more):
    return make_token(SECRET, collections, **more)


def signed(secret=SECRET, algorithm="HS256", **changes):
    claims = {"collections": ["acme"], "scope": ALL_SCOPES, "exp": time.time() + 60} | changes
    return jwt.encode({k: v for k, v in claims.items() if v is not None}, secret, algorithm)


@pytest.fixture
def make(request):
    def client(url="sqlite://", **settings):
        app = create_app(database_url=url, **TOKENS | {"token_secret": SECRET} | settings)
        made = app.test_client()
        made.history = history = app.extensions["autocomplete"]
        request.addfinalizer(history.close)
        history.create_collection("template", private=True, user_history=5)
        history.create_collection("acme", private=True, user_history=5)
        history.commit("merger plan", "acme", user="ann", tags="board")
        return made

    return client


def send(client, method, path, body, sent):
    answer = client.open(path, method=method, json=body, headers=bearer(sent))
    return answer.status_code, sorted(answer.headers), answer.text


def suggest(client, sent, collection="acme"):
    return client.get(f"/suggest?q=&format=list&collection={collection}", headers=bearer(sent))


def commit(client, sent, collection="acme", **body):
    body = {"text": "memo", "collection": collection, **body}
    return client.post("/commit", json=body, headers=bearer(sent))


def test_only_routes_without_a_collection_are_open():
    assert len(ROUTES) > 40
    for route in ROUTES:
        assert ("collection" in route.fields) == (route.input is not None), route.path
        assert route.guard != "open" or route.input is None, route.path
    unbound = {route.path for route in ROUTES if route.guard != "open" and not route.input}
    assert unbound == {"/metrics", "/admin/collections"}


@pytest.mark.parametrize("many", [False, True], ids=["loaded", "on-demand"])
@pytest.mark.parametrize("public_commits", [True, False])
def test_no_route_tells_a_private_collection_from_a_missing_one(
    make, small_limits, many, public_commits
):
    client = make(**SETTINGS, public_commits=public_commits, new_collections_from="template")
    history = client.history
    if many:
        history.create_collection("one-too-many")
        history.runtime.follower.poll()
    assert history.runtime.registry.on_demand == many
    before = history.stats("acme"), history.collections(), history.recent("ann", collection="acme")
    others = [None, "junk", "a.b.c", token("rival", scope=ALL_SCOPES, user="ann")]
    others += [token("default", "Acme", "acm", user="ann"), signed(OTHER_SECRET), signed(exp=1)]
    for sent in others:
        for private, missing in zip(attempts("acme"), attempts("none"), strict=True):
            status, headers, text = send(client, *private, sent)
            assert status >= 400, private
            assert (status, headers, text.replace("acme", "none")) == send(client, *missing, sent)
    after = history.stats("acme"), history.collections(), history.recent("ann", collection="acme")
    assert after == before


def test_those_attempts_succeed_with_the_right_token(make):
    client, sent = make(**SETTINGS), token("acme", "goods", scope=ALL_SCOPES, user="ann")
    reached = set()
    client.history.create_collection("goods", kind="items", private=True)
    client.history.put_items([{"id": "D-1", "text": "Desk"}], "goods")
    on_items = [each for each in attempts("goods") if each[1].endswith(("/pick", "-items"))]
    for method, path, body in [*attempts("acme"), *on_items]:
        status, headers, _ = send(client, method, path, body, sent)
        assert ("Cache-Control", "no-store") in headers
        if status in (200, 409):
            reached.add(path.partition("?")[0])
        if "acme" not in [each.name for each in client.history.collections()]:
            client.history.create_collection("acme", private=True, user_history=5)
    assert reached == {route.path for route in ROUTES if route.input}


def test_a_stranger_costs_the_same_queries_for_both_and_loads_nothing(make, small_limits, tmp_path):
    client = make(f"sqlite:///{tmp_path}/history.db")
    runtime = client.history.runtime
    client.history.create_collection("cold", private=True)
    for job in runtime._periodic_jobs:
        job.stop().join()
    runtime.follower.poll()
    runtime.registry.drop("cold")
    queries, costs = [], []
    event.listen(runtime.database.engine, "before_cursor_execute", lambda *a: queries.append(a[2]))
    for name in ("acme", "cold", "none"):
        suggest(client, None, name), commit(client, None, name)
        costs.append(queries[:])
        queries.clear()
    assert costs[0] and costs[0] == costs[1] == costs[2]
    assert "cold" not in runtime.registry.replicas


def test_a_stranger_cannot_commit_through_a_stale_cache(make, tmp_path):
    client = make(url := f"sqlite:///{tmp_path}/history.db")
    for job in client.history.runtime._periodic_jobs:
        job.stop().join()
    with Autocomplete(url) as other:
        other.configure(private=True)
        assert commit(client, None, "default").status_code == 404
        assert stored(other) == {}


@pytest.mark.parametrize(
    ("scope", "allowed"),
    [
        ("suggest", "/suggest /recent"),
        ("commit", "/commit"),
        ("admin", "/suggest /recent /admin/stats"),
        ("metrics", "/metrics"),
        ("admin commit", "/suggest /recent /commit /commit/batch /admin/stats"),
    ],
)
def test_each_scope_allows_its_own_routes(make, scope, allowed):
    client, headers = make(), bearer(token("acme", scope=scope))
    answers = {
        path: client.get(f"{path}?q=&collection=acme", headers=headers)
        for path in ("/suggest", "/recent", "/admin/stats", "/metrics")
    }
    for path, body in (("/commit", {"text": "a"}), ("/commit/batch", {"sentences": []})):
        answers[path] = client.post(f"{path}?collection=acme", json=body, headers=headers)
    expected = {path: 200 if path in allowed.split() else 403 for path in answers}
    assert {path: answer.status_code for path, answer in answers.items()} == expected


def test_the_commit_and_admin_tokens_reach_a_private_collection(make):
    client = make()
    for sent in TOKENS.values():
        assert "merger plan" in suggest(client, sent).json
        assert commit(client, sent).status_code == 200


@pytest.mark.filterwarnings("ignore:The HMAC key")
def test_which_tokens_are_refused(make):
    client = make()
    assert suggest(client, signed(iat=time.time() + 30)).json == ["merger plan"]
    faulty = {
        "signature": [signed(OTHER_SECRET)],
        "expired": [signed(exp=time.time() - 1)],
        '"exp"': [signed(exp=None), signed(exp="soon"), signed(exp=float("inf"))],
        "milliseconds": [signed(exp=time.time() * scale) for scale in (1e3, 1e6, 1e9)],
        "in seconds": [signed(nbf=time.time() * 1000)],
        "HS256": [signed(None, "none"), signed(algorithm="HS512"), signed(aud="billing"), "é.é.é"],
        '"sub"': [signed(sub=17), signed(nbf=time.time() + 60)],
        '"collections"': [signed(collections="acme"), signed(collections=None), signed(scope=None)],
        "name": [signed(collections=["*"]), signed(collections=[["acme"]])],
    }
    for cause, tokens in faulty.items():
        for sent in tokens:
            for answer in (suggest(client, sent), commit(client, sent, "default")):
                assert answer.status_code == 401 and cause in answer.json["error"]["message"]
            assert suggest(client, sent, "default").json == []
    assert suggest(client, signed(scope="trusted")).status_code == 403


def test_long_lived_tokens_and_a_minting_clock_that_is_a_little_ahead_are_accepted(make):
    client, end_of_9999 = make(), 253_402_300_799
    tokens = [token("acme", expires_in=100 * 365 * 86_400), signed(exp=end_of_9999)]
    for sent in [*tokens, signed(nbf=time.time() + 25)]:
        assert suggest(client, sent).json == ["merger plan"]


@pytest.mark.parametrize("lifetime", [1_800_000_000_000, 2**63, float("inf"), float("nan")])
def test_no_token_is_made_that_would_be_refused_for_its_expiry(lifetime):
    with pytest.raises(InvalidInputError, match="lifetime in seconds"):
        token("acme", expires_in=lifetime)


def test_a_token_that_was_accepted_still_expires(make):
    client, sent = make(), signed(exp=(ends := int(time.time()) + 2))
    assert suggest(client, sent).status_code == 200
    time.sleep(max(ends - time.time(), 0))
    assert suggest(client, sent).status_code == 401


def test_two_secrets_during_a_rotation(make):
    client = make(token_secret=OTHER_SECRET, previous_token_secret=SECRET)
    statuses = [suggest(client, signed(s)).status_code for s in (SECRET, OTHER_SECRET, "x" * 32)]
    assert statuses == [200, 200, 401]


def test_weak_secrets_and_wrong_arguments_are_refused():
    with pytest.raises(InvalidInputError, match="at least 32"):
        create_app(database_url="sqlite://", token_secret="guessable")
    for arguments in ({"scope": "suggest,commit"}, {"scope": ""}, {"user": ""}):
        with pytest.raises(InvalidInputError):
            token("acme", **arguments)
    claims = jwt.decode(make_token(SECRET, "acme", user=17), SECRET, ["HS256"])
    assert claims.pop("exp") == pytest.approx(time.time() + 3600, abs=60)
    assert claims == {"collections": ["acme"], "scope": "suggest commit", "sub": "17"}


def test_a_token_speaks_only_for_its_own_user(make):
    client, sent = make(), token("acme", user="bob")
    for field in ({"user": "ann"}, {"visitor": "ann"}, {"count": 2}, {"tags": "new"}):
        assert commit(client, sent, **field).status_code == 403
    assert client.get("/recent?collection=acme&user=ann", headers=bearer(sent)).status_code == 403
    client.history.configure(user_history=5)
    assert commit(client, sent, "default").status_code == 200  # As a stranger.
    assert client.history.recent("bob") == []


def test_a_tenants_admin_sees_only_their_own(make):
    client = make()
    client.history.create_collection("rival", private=True, user_history=5)
    client.history.commit("own plan", "rival", user="ann")
    assert client.history.suggest("", collection="rival")  # Metrics cover loaded collections.
    headers = bearer(token("rival", "unborn", scope="admin metrics"))
    listed = client.get("/admin/collections", headers=headers).json["collections"]
    assert [each["name"] for each in listed] == ["rival"]
    metrics = client.get("/metrics", headers=headers).text
    assert '"rival"' in metrics and '"default"' in metrics and "acme" not in metrics
    data = client.get("/admin/visitor-data?visitor=ann&collection=*", headers=headers)
    assert "own plan" in data.text and "merger" not in data.text
    erased = client.post(
        "/admin/forget", json={"visitor": "ann", "collection": "*"}, headers=headers
    )
    assert erased.json == {"changed": 1, "left": []}
    assert (stored(client.history, "rival"), stored(client.history, "acme")) == (
        {},
        {"merger plan": 1},
    )


def test_a_first_commit_makes_the_collection_from_the_template(make, url):
    client, sent = make(url, new_collections_from="template"), token("new", user="ann")
    history = client.history
    history.configure("template", matches="prefix,word", max_per_visitor=2)
    history.block("rude", "template")
    history.allow("rude awakening", "template")
    history.set_synonyms([["memo", "note"]], "template")
    history.commit("not copied", "template", tags="hr")
    assert suggest(client, sent, "new").json == history.recent("ann", collection="new") == []
    assert commit(client, sent, "new", text=" ").status_code == 400
    assert "new" not in [each.name for each in history.collections()]
    for text in ("memo", "memo", "memo", "rude memo", "rude awakening"):
        assert commit(client, sent, "new", text=text, tags="hr").status_code == 200
    assert suggest(client, sent, "new").json == ["memo", "rude awakening"]
    assert texts(history.suggest("note", collection="new")) == ["memo"]
    assert stored(history, "new")["memo"] == 2
    settings = {each.name: each.settings for each in history.collections()}
    assert settings["new"] == settings["template"] != CollectionSettings().model_dump()


def test_a_missing_template_is_pointed_out():
    history = Autocomplete("sqlite://", new_collections_from="template")
    with history, pytest.raises(UnknownCollectionError, match="new_collections_from"):
        history.commit("memo", "new")


def test_metrics_name_a_bounded_number_of_collections(make):
    client = make(new_collections_from="template")
    for number in range(120):
        client.history.commit("memo", f"t{number}")
        client.history.suggest("", collection=f"t{number}")
    client.history.commit("more", "t7")
    lines = client.get("/metrics", headers=bearer(TOKENS["admin_token"])).text.splitlines()
    named = [line for line in lines if "collection=" in line]
    assert len(named) == 100 and named[0] == 'autocomplete_sentences{collection="t7"} 2.0'


def test_a_downgrade_does_not_publish_a_private_collection(url, cli):
    with Autocomplete(url) as history:
        history.create_collection("acme", private=True, user_history=3)
        history.commit("merger plan", "acme", user="ann")
    cli("db", "downgrade", "0009", database_url=url)
    with Autocomplete(url) as history:
        assert history.suggest("", collection="acme") == []
        assert stored(history, "acme") == {"merger plan": 1}


def test_the_command_mints_a_token(make, cli):
    printed = cli("make-token", "acme", "--user", "ann", token_secret=SECRET).strip()
    answer = make().get("/recent?collection=acme", headers=bearer(printed))
    assert json.loads(answer.text) == {
        "recent": ["merger plan"],
        "tags": {"merger plan": ["board"]},
    }
    assert "AUTOCOMPLETE_TOKEN_SECRET" in cli("make-token", "acme", fails=True)
