"""Catalogues over HTTP: sections, picks and the admin's routes, with who may use each."""

import pytest

from autocomplete import create_app, make_token
from tests.support.tenants import SECRET

ADMIN = {"Authorization": "Bearer admin-secret"}
DESK = {"id": "D-1", "text": "Oak desk", "count": 4, "tags": ["office"], "data": {"url": "/d"}}


def token(*collections, **more):
    return {"Authorization": f"Bearer {make_token(SECRET, collections, **more)}"}


@pytest.fixture
def make(request):
    def client(**settings):
        settings |= {"admin_token": "admin-secret", "token_secret": SECRET}
        app = create_app(database_url="sqlite://", **settings)
        made = app.test_client()
        made.history = history = app.extensions["autocomplete"]
        request.addfinalizer(history.close)
        for name, is_private in {"products": False, "secret": True}.items():
            body = {"collection": name, "kind": "items", "settings": {"private": is_private}}
            assert made.post("/admin/collections/create", json=body, headers=ADMIN).json["changed"]
            body = {"collection": name, "items": [DESK]}
            assert made.post("/admin/put-items", json=body, headers=ADMIN).json == {"changed": 1}
        history.commit("oak table", tags="Office")
        return made

    return client


def test_sections_come_in_the_order_that_was_asked(make):
    answer = make().get("/suggest?q=oak&sections=products:1,default:5&top_tags=1").json
    common = {"match": "prefix", "highlight": [0, 3], "highlights": [[0, 3]], "tags": ["office"]}
    assert answer == {
        "query": "oak",
        "sections": [
            {"collection": "products", "suggestions": [DESK | common]},
            {"collection": "default", "suggestions": [{"text": "oak table", "count": 1} | common]},
        ],
    }


def test_each_section_has_its_own_access_check(make):
    client = make(suggest_max_age=60)

    def ask(sections, headers=None):
        return client.get(f"/suggest?q=oak&sections={sections}", headers=headers)

    private, absent = ask("default,secret"), ask("default,absent")
    assert private.json["sections"][1] == {"collection": "secret", "suggestions": []}
    assert private.json["sections"][0] == ask("default").json["sections"][0]
    assert private.text.replace("secret", "absent") == absent.text
    assert "public" not in private.headers["Cache-Control"]
    assert ask("default,secret", token("other")).text == private.text
    allowed = ask("default,secret", token("secret", "default"))
    assert allowed.json["sections"][1]["suggestions"][0]["id"] == "D-1"
    assert "public" not in allowed.headers["Cache-Control"]
    assert "public" in ask("default,products").headers["Cache-Control"]


@pytest.mark.parametrize(
    "sections",
    [
        "default:0",
        "default:11",
        "default,default",
        "a b",
        ",",
        "default&format=list",
        "a," * 9 + "b",
    ],
)
def test_bad_sections_are_refused(make, sections):
    assert make().get(f"/suggest?q=oak&sections={sections}").status_code == 400


def test_the_public_may_pick_but_never_make_an_item(make):
    client = make()

    def pick(**body):
        return client.post("/pick", json={"collection": "products", "id": "D-1"} | body)

    assert pick().json == {"id": "D-1", "count": 5}
    assert pick(id="new").status_code == pick(collection="secret").status_code == 404
    assert pick(visitor="somebody else").status_code in (401, 403)
    assert client.post("/commit", json={"collection": "products", "text": "x"}).status_code == 400
    for path in ("put-items", "replace-items", "remove-items"):
        assert client.post(f"/admin/{path}", json={"collection": "products"}).status_code == 401
    assert [each.count for each in client.history.sentences("products").sentences] == [5]


def test_picks_obey_the_rate_limit_and_the_switch_for_public_commits(make):
    client, body = make(commit_rate_limit="2/minute"), {"collection": "products", "id": "D-1"}
    assert [client.post("/pick", json=body).status_code for _ in "123"] == [200, 200, 429]
    assert make(public_commits=False).post("/pick", json=body).status_code in (401, 403)


def test_an_admin_replaces_and_removes_items(make):
    client = make()

    def post(path, **body):
        return client.post(f"/admin/{path}", json={"collection": "products"} | body, headers=ADMIN)

    assert post("replace-items", items=[]).status_code == 400
    assert post("replace-items", items=[DESK, {"id": 2, "text": "Rug"}]).json["added"] == 1
    assert post("remove-items", ids=[2, 3]).json == {"changed": 1}


def test_a_tenant_takes_phrases_only_from_a_catalogue_of_their_own(make):
    client = make()
    client.history.create_collection("acme", private=True)
    body = {"collection": "acme", "settings": {"phrases_from": "secret"}}
    statuses = [
        client.post("/admin/collections/set", json=body, headers=sent).status_code
        for sent in (token("acme", scope="admin"), token("acme", "secret", scope="admin"))
    ]
    assert statuses == [403, 200]
