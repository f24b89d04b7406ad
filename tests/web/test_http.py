import io
from contextlib import ExitStack
from urllib.parse import quote
from xml.etree import ElementTree

import pytest
from flask import Flask
from hypothesis import given
from hypothesis import strategies as st
from werkzeug.test import Client

from autocomplete import create_app, create_blueprint
from tests.conftest import stored

ADMIN = {"Authorization": "Bearer admin-secret"}
TRUSTED = {"Authorization": "Bearer commit-secret"}
TOKENS = {"admin_token": "admin-secret", "commit_token": "commit-secret"}


@pytest.fixture
def make():
    def client(database_url="sqlite://", **settings):
        app = create_app(database_url=database_url, **settings)
        made = app.test_client()
        made.history = stack.enter_context(app.extensions["autocomplete"])
        return made

    with ExitStack() as stack:
        yield client


@pytest.fixture
def client(url, make):
    return make(url, **TOKENS)


def test_the_contract(client):
    assert client.post("/commit", json={"text": "hello world"}).json == {
        "text": "hello world",
        "count": 1,
    }
    assert client.post("/commit", data={"text": "Hello  world", "csrf": "x"}).json["count"] == 2
    multipart = client.post(
        "/commit", data={"text": "hello world"}, content_type="multipart/form-data"
    )
    assert multipart.json["count"] == 3
    assert client.get("/suggest?q=he&_=1&_=%ff").json == {
        "query": "he",
        "suggestions": [
            {
                "text": "hello world",
                "count": 3,
                "match": "prefix",
                "highlight": [0, 2],
                "highlights": [[0, 2]],
            }
        ],
    }
    assert client.get("/healthz").json == {"status": "ok"}
    assert 0 <= client.get("/readyz").json["stale_seconds"] < 60


JSON, FORM = "application/json", "application/x-www-form-urlencoded"
BAD_QUERIES = ["", "q=a&q=b", "q=a&term=b", "q=%ff", "q=%00", "q=%ed%a0%80", "q=" + "a" * 257]
BAD_QUERIES += [
    f"q=a&{rest}"
    for rest in ("limit=0", "limit=11", "limit=x", "format=x", "matches=x", "collection=%00")
]
BAD_BODIES = [
    *(
        (400, JSON, body)
        for body in ("", "{", "[]", "null", "{}", '{"text": 7}', '{"text": " "}', "[" * 60_000)
    ),
    (400, JSON, '{"text": "a", "text": "b"}'),
    (400, JSON, '{"text": "a", "count": true}'),
    (400, JSON, '{"text": "a", "count": ' + "9" * 5000 + "}"),
    (400, JSON, '{"text": "a\\u0000"}'),
    (400, JSON, '{"text": "\\ud800", "\\ud800": 1}'),
    (400, JSON, b'{"text": "\xff"}'),
    (400, FORM, "text=a&text=b"),
    (400, FORM, "text=%ff"),
    (400, "multipart/form-data", "text=a"),
    (404, JSON, '{"text": "a", "collection": "nope"}'),
    (413, JSON, '{"text": "a"}' + " " * 65_536),
    (415, "text/plain", "a"),
]


def test_bad_requests_get_a_clear_error_and_change_nothing(client):
    answers = [(400, client.get(f"/suggest?{query}")) for query in BAD_QUERIES]
    answers += [
        (s, client.post("/commit", data=body, content_type=kind)) for s, kind, body in BAD_BODIES
    ]
    answers += [(404, client.get("/suggest?q=a&collection=nope")), (404, client.get("/nope"))]
    answers += [(405, client.get("/commit")), (405, client.post("/suggest?q=a"))]
    chunked = {
        "wsgi.input": io.BytesIO(b"text=a&x=" + b"x" * 70_000),
        "wsgi.input_terminated": True,
    }
    answers += [(413, client.post("/commit", content_type=FORM, environ_overrides=chunked))]
    for status, answer in answers:
        assert answer.status_code == status, answer.text
        assert list(answer.json) == ["error"] and list(answer.json["error"]) == ["code", "message"]
    assert stored(client.history) == {}


def test_idempotency_keys_and_batches(client):
    key = {"Idempotency-Key": "k"}
    assert [
        client.post("/commit", json={"text": "a"}, headers=key).json["count"] for _ in "12"
    ] == [1, 1]
    assert client.post("/commit", json={"text": "b"}, headers=key).status_code == 409

    def batch(*sentences):
        return client.post("/commit/batch", json={"sentences": sentences}, headers=TRUSTED)

    assert "Sentence 2" in batch({"text": "a"}, {"text": ""}).json["error"]["message"]
    assert batch(*[{"text": "a"}] * 1001).status_code == 400
    assert stored(client.history) == {"a": 1}
    assert batch({"text": "a", "count": 4}, {"text": "b"}).json == {
        "sentences": [{"text": "a", "count": 5}, {"text": "b", "count": 1}]
    }
    assert batch(*[{"text": "𐐀" * 256}] * 1000).status_code == 200


def test_a_post_may_name_its_collection_in_the_query(make):
    client = make()
    client.history.create_collection("books")
    client.post("/commit?collection=books", data={"text": "emma"})
    both = client.post("/commit?collection=books", json={"text": "a", "collection": "default"})
    assert both.status_code == 400
    assert (stored(client.history, "books"), stored(client.history)) == ({"emma": 1}, {})


def test_formats(make):
    client = make(search_url="https://shop.example/s?a=1&q={searchTerms}")
    client.history.commit(text := 'tag "><b>&')
    assert client.get("/suggest?term=ta&format=list").json == [text]
    for query in ("", "&q=ta&term=ta"):
        assert client.get(f"/suggest?format=select2{query}").json == {
            "results": [{"id": text, "text": text}]
        }
    options = client.get("/suggest?q=ta&format=options")
    assert options.text == '<option value="tag &quot;&gt;&lt;b&gt;&amp;"></option>'
    opensearch = client.get("/suggest?q=+TA&format=opensearch")
    assert (opensearch.json, opensearch.content_type) == (
        [" TA", [text]],
        "application/x-suggestions+json",
    )
    templates = [
        e.get("template") for e in ElementTree.fromstring(client.get("/opensearch.xml").data)
    ]
    assert templates[-2] == "https://shop.example/s?a=1&q={searchTerms}"
    assert client.get(templates[-1].replace("{searchTerms}", "t")).json == ["t", [text]]
    assert 'rel="search"' in client.get("/").text


def test_what_is_switched_off_is_not_there(make):
    client = make(home_page=False)
    for path in ("/", "/opensearch.xml", "/admin/", "/admin/stats", "/metrics"):
        assert client.get(path, headers={"Authorization": "Bearer "}).status_code == 404
    assert "admin_token" in client.get("/metrics").json["error"]["message"]


def test_every_route_but_the_public_ones_refuses_a_missing_or_wrong_token(make):
    client = make(
        **TOKENS, public_commits=False, search_url="https://shop.example/?q={searchTerms}"
    )
    public = {"/", "/admin/", "/suggest", "/healthz", "/readyz", "/openapi.json", "/opensearch.xml"}
    public |= {"/recent", "/recent/remove"}
    rules = list(client.application.url_map.iter_rules())
    assert {rule.rule for rule in rules} == set(client.get("/openapi.json").json["paths"])
    guarded = [r for r in rules if r.rule not in public and not r.rule.startswith("/autocomplete")]
    assert len(guarded) > 15
    for rule in guarded:
        right, other, refusal = (
            (TRUSTED, ADMIN, 403)
            if rule.rule.startswith(("/commit", "/pick", "/set-", "/recent/item"))
            else (ADMIN, TRUSTED, 401)
        )
        good = right["Authorization"]
        wrong = [
            {},
            other,
            *({"Authorization": v} for v in ("Bearer", good[:-1], good + "é", good[7:])),
        ]
        for method in rule.methods - {"OPTIONS"}:
            for headers in wrong:
                answer = client.open(rule.rule, method=method, headers=headers, json={"text": "a"})
                assert answer.status_code == refusal, (rule, headers)
            assert client.open(rule.rule, method=method, headers=right, json={}).status_code in (
                200,
                400,
            )
    assert stored(client.history) == {}


def test_only_a_trusted_back_end_sends_visitors_counts_and_batches(make):
    for client in (make(), make(**TOKENS)):
        for path, extra in (("", {"visitor": "x"}), ("", {"count": 2}), ("/batch", {})):
            answer = client.post(f"/commit{path}", json={"text": "a", **extra})
            assert answer.status_code == 403 and "commit_token" in answer.json["error"]["message"]
    body = {"text": "a", "visitor": "x", "count": 2}
    assert client.post("/commit", json=body, headers=TRUSTED).json["count"] == 2


@pytest.mark.parametrize(
    ("proxies", "callers", "visitors"),
    [
        (0, [("192.0.2.1", "198.51.100.1"), ("192.0.2.1", "198.51.100.2")], 1),
        (0, [("2001:db8::1", ""), ("2001:db8::2", ""), ("2001:db8:0:1::1", "")], 2),
        (0, [("192.0.2.1", ""), ("::ffff:192.0.2.1", "")], 1),
        (0, [("64:ff9b::192.0.2.1", ""), ("64:ff9b::192.0.2.2", ""), ("192.0.2.2", "")], 2),
        (1, [("127.0.0.1", "forged, 192.0.2.1"), ("127.0.0.1", "other, 192.0.2.1:443")], 1),
        (2, [("127.0.0.1", "192.0.2.1, 192.0.2.9"), ("127.0.0.1", "192.0.2.2, 192.0.2.9")], 2),
    ],
)
def test_who_counts_as_one_visitor(make, proxies, callers, visitors):
    client = make(trusted_proxies=proxies)
    client.history.configure(max_per_visitor=1)
    for address, forwarded in callers:
        environ = {"REMOTE_ADDR": address, "HTTP_X_FORWARDED_FOR": forwarded}
        client.post("/commit", json={"text": "a"}, environ_overrides=environ)
    assert stored(client.history) == {"a": visitors}


def test_origins_and_the_rate_limit(make):
    client = make(cors_origins="https://shop.example/", commit_rate_limit="3/hour")

    def commit(origin, address="192.0.2.1"):
        environ = {"REMOTE_ADDR": address, "HTTP_ORIGIN": origin}
        return client.post("/commit", data={"text": "a"}, environ_overrides=environ)

    for origin in ("https://evil.example", "https://shop.example.evil.example", "null"):
        assert commit(origin).status_code == 403
        assert "Access-Control-Allow-Origin" not in commit(origin).headers
    assert (
        commit("https://shop.example").headers["Access-Control-Allow-Origin"]
        == "https://shop.example"
    )
    assert [commit("http://localhost").status_code for _ in "123"] == [200, 200, 429]
    assert 3000 < int(commit("http://localhost").headers["Retry-After"]) <= 3600
    assert commit("http://localhost", "192.0.2.2").status_code == 200
    assert stored(client.history) == {"a": 4}


def test_without_show_counts_no_public_answer_reveals_other_searches(make):
    client = make()
    client.history.configure(show_counts=False)
    client.history.commit("Oak Desk", count=5)
    assert client.post("/commit", json={"text": "oak desk"}).json == {"text": "oak desk"}
    assert "count" not in client.get("/suggest?q=o").text


def test_moderating_over_http(client):
    def post(name, **body):
        return client.post(f"/admin/{name}", json={"collection": "c", **body}, headers=ADMIN).json

    def get(name, query=""):
        return client.get(f"/admin/{name}?collection=c&{query}", headers=ADMIN).json

    post("collections/create", settings={"min_visitors": 2})
    post("collections/set", settings={"max_sentences": 9})
    assert get("collections")["collections"][0]["settings"]["min_visitors"] == 2
    client.post("/commit", json={"text": "junk", "collection": "c"})
    assert get("sentences", "hidden=true")["sentences"][0]["hidden_by"] == "min_visitors"
    assert post("forget", visitor="127.0.0.1") == {"changed": 1, "left": []}
    post("set-count", text="oak", count=7)
    post("pin", text="elm")
    assert get("explain", "text=oak&prefix=")["rank"] == 2
    blocked = {"changed": 2, "hides": 1, "examples": ["oak"]}
    seen = post("block", text=["oak", "ash"], dry_run=True)
    assert post("block", text=["oak", "ash"], plan=seen.pop("plan")) == seen == blocked
    assert post("allow", text="oak tree") == {"changed": 1}
    assert get("allowed") == {"allowed": ["oak tree"]}
    assert post("disallow", text=["oak tree"]) == {"changed": 1}
    assert post("set-synonyms", groups=[["sofa", "couch"]]) == {"changed": 1}
    assert get("synonyms") == {"groups": [["sofa", "couch"]]}
    assert post("unblock", text="ash") == post("unpin", text="elm") == {"changed": 1}
    assert get("blocks") == {"blocks": [{"text": "oak", "exact": False}]}
    assert post("delete", text="oak", colection="c")["error"]["code"] == "bad_request"
    assert (post("delete", text="oak"), post("prune")) == ({"changed": 1}, {"changed": 0})
    assert get("stats")["sentences"] == 0
    post("collections/drop")
    assert get("stats")["error"]["code"] == "unknown_collection"


def test_the_fast_path_and_the_flask_route_answer_alike(make):
    fast, slow = (make(**TOKENS, cors_origins=["https://shop.example"]) for _ in "12")
    reached = []
    slow.application.before_request(lambda: reached.append(1))  # It makes the fast path step aside.
    fast.application.full_dispatch_request = None  # Flask cannot answer for this one.
    for client in (fast, slow):
        client.history.configure(matches="prefix,word,tail")
        client.history.commit_many(["oak desk", 'o "<é>"', "old oak"])
    values = st.sampled_from(
        ["", "o", "oak+", "2", "11", "%ff", "%00", "list", "options", "word", "nope"]
    )
    names = st.sampled_from(["q", "q", "term", "limit", "format", "matches", "collection", "other"])
    parameters = st.tuples(names, values | st.text(max_size=3).map(quote)).map("=".join)
    origins = st.sampled_from(
        [{}, {"Origin": "https://shop.example"}, {"Origin": "https://evil.example"}]
    )

    @given(st.sampled_from(["", "q=o&"]), st.lists(parameters, max_size=3).map("&".join), origins)
    def compare(start, query, headers):
        one, two = (
            Client(c.application).get(f"/suggest?{start}{query}", headers=headers)
            for c in (fast, slow)
        )
        assert (one.status, list(one.headers), one.data) == (
            two.status,
            list(two.headers),
            two.data,
        )

    def counters(client):
        lines = client.get("/metrics", headers=ADMIN).text.splitlines()
        return sorted(
            line
            for line in lines
            if line.startswith(("autocomplete_requests_total", "autocomplete_empty_answers_total"))
        )

    compare()
    del fast.application.full_dispatch_request
    assert len(reached) >= 100
    counted = counters(fast)
    assert counted == counters(slow) and len(counted) == 4


def test_a_blanked_forwarding_header_gives_no_fresh_allowance(make):
    client = make(trusted_proxies=1)
    for blanked in ("", "192.0.2.7,"):
        answer = client.post("/commit", json={"text": "a"}, headers={"X-Forwarded-For": blanked})
        assert "X-Forwarded-For" in answer.json["error"]["message"]
    assert stored(client.history) == {}


@pytest.mark.parametrize(
    ("proxies", "base"), [(0, "http://localhost"), (1, "https://shop.example/search")]
)
def test_links_lead_back_through_a_trusted_proxy(make, proxies, base):
    client = make(**TOKENS, trusted_proxies=proxies, search_url="https://a.example/{searchTerms}")
    forwarded = {"Proto": "https", "Host": "forged.example, shop.example", "Prefix": "/search"}
    headers = {f"X-Forwarded-{name}": value for name, value in forwarded.items()}
    assert client.get("/admin", headers=headers).location == f"{base}/admin/"
    assert f'"{base}/suggest?' in client.get("/opensearch.xml", headers=headers).text
    [server] = client.get("/openapi.json", headers=headers).json["servers"]
    assert server["url"] == ("/search" if proxies else "/")


def test_only_the_admin_and_the_log_learn_why_the_database_fails(make, tmp_path, caplog):
    client = make(f"sqlite:///{tmp_path}/private-name.db", **TOKENS)
    client.history.commit("oak")
    for path in tmp_path.glob("private-name.db*"):
        path.unlink()
    public = client.post("/commit", json={"text": "oak"})
    assert public.status_code == 503 and "did not land" in public.text
    assert "private-name" not in public.text
    assert "private-name" in client.get("/admin/stats", headers=ADMIN).text
    assert "private-name" in caplog.text
    assert "autocomplete_commit_failures_total 1.0" in client.get("/metrics", headers=ADMIN).text


def test_two_blueprints_on_one_history_both_get_their_metrics(memory):
    app = Flask("host")
    for name in ("one", "two"):
        app.register_blueprint(create_blueprint(memory, name, **TOKENS), url_prefix=f"/{name}")
    memory.commit("oak")
    for name in ("one", "two"):
        metrics = app.test_client().get(f"/{name}/metrics", headers=ADMIN).text
        assert "autocomplete_commit_batch_size_sum 1.0" in metrics
