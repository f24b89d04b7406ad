import gc
import threading
from pathlib import Path

import pytest
from flask import Blueprint, Flask, Response, request
from flask_sqlalchemy import SQLAlchemy

from autocomplete import (
    AutocompleteError,
    FlaskAutocomplete,
    InvalidInputError,
    create_app,
    make_token,
)
from tests.conftest import stored
from tests.support.tenants import SECRET, TOKENS


@pytest.fixture
def ext():
    made = FlaskAutocomplete()
    yield made
    made.close()


def app_with(ext, database="sqlite://", config=(), **settings):
    app = Flask("host")
    app.config.update(config)
    ext.init_app(app, database, **settings)
    return app


@pytest.mark.empty_database
def test_it_opens_at_first_use_and_can_bootstrap(ext, url):
    threads = threading.active_count()
    config = {"AUTOCOMPLETE_DATABASE_URL": url, "AUTOCOMPLETE_AUTO_MIGRATE": False}
    app = app_with(ext, None, config)
    assert threading.active_count() == threads and not list(Path().glob("*.db"))
    assert app.test_client().get("/search/suggest?q=").status_code == 503

    def flask(*arguments):
        return app.test_cli_runner().invoke(args=["autocomplete", *arguments])

    refused = flask("commit", "oak")
    assert refused.exit_code == 1 and "db upgrade" in refused.output
    assert flask("db", "upgrade").exit_code == 0
    assert flask("commit", "oak").output == "oak\t1\n"
    assert app.test_client().get("/search/suggest?q=&format=list").json == ["oak"]


def test_arguments_beat_the_config_and_mistakes_show_at_once(ext):
    app = app_with(ext, config={"AUTOCOMPLETE_PUBLIC_COMMITS": True}, public_commits=False)
    assert app.test_client().post("/search/commit", data={"text": "a"}).status_code == 403
    with pytest.raises(InvalidInputError, match="already"):
        ext.init_app(app)
    with pytest.raises(InvalidInputError, match="admin_token"):
        app_with(ext, config={"AUTOCOMPLETE_ADMIN_TOKN": "x"})
    with app_with(ext, None).app_context(), pytest.raises(AutocompleteError, match="no database"):
        ext.history.suggest("")


def test_the_constructors_arguments_are_the_defaults_of_init_app(request):
    ext = FlaskAutocomplete(database="sqlite:///given.db", public_commits=False, url_prefix="/find")
    request.addfinalizer(ext.close)

    def commit(app, prefix):
        return app.test_client().post(f"{prefix}/commit", data={"text": "a"}).status_code

    config = {"AUTOCOMPLETE_PUBLIC_COMMITS": True, "AUTOCOMPLETE_DATABASE_URL": "sqlite:///cfg.db"}
    first = app_with(ext, None, config)
    second = app_with(ext, "sqlite:///second.db", url_prefix="/search", public_commits=True)
    third = app_with(ext, None, database_url="sqlite:///third.db", url_prefix=None)
    assert (commit(first, "/find"), commit(second, "/search"), commit(third, "")) == (403, 200, 403)
    assert sorted(path.stem for path in Path().glob("*.db")) == ["given", "second", "third"]


@pytest.mark.slow
def test_each_app_has_its_own_history_which_ends_with_it(ext):
    threads, apps = threading.active_count(), [app_with(ext, **TOKENS) for _ in range(20)]
    for number, app in enumerate(apps):
        assert app.test_client().post("/search/commit", data={"text": "a"}).json["count"] == 1
        if number % 2:
            ext.close(app)
    with pytest.raises(AutocompleteError, match="app_context"):
        ext.history.suggest("")
    assert threading.active_count() > threads
    del apps, app
    gc.collect()
    assert threading.active_count() <= threads


def test_it_borrows_flask_sqlalchemys_engine(ext, host_url):
    app, db = app_with(ext, None, {"SQLALCHEMY_DATABASE_URI": host_url}), SQLAlchemy()
    db.init_app(app)
    ext.history.commit("oak")
    ext.close()
    with app.app_context():
        assert db.session.scalar(db.text("SELECT key FROM autocomplete_sentences")) == "oak"
        db.session.close()
        db.engine.dispose()


def test_loaders_bind_a_request_to_its_tenant_and_user(ext):
    settings = {"new_collections_from": "template", "token_secret": SECRET, "cors_origins": "*"}
    client = app_with(ext, **settings, **TOKENS).test_client()
    ext.user_loader(lambda: request.headers.get("User", type=int))
    ext.collection_loader(lambda: request.headers.get("Tenant"))
    history, ann = ext.history, {"Tenant": "acme", "User": "17"}
    history.create_collection("template", private=True, user_history=5)
    history.commit("rival's plan", "rival", user="17")

    def commit(**headers):
        return client.post(
            "/search/commit?collection=rival", data={"text": "memo"}, headers=headers
        )

    def get(path, **headers):
        return client.get(f"/search/{path}?q=&format=list&collection=rival", headers=headers)

    assert commit(**ann).json["count"] == 1
    assert commit(**ann, Origin="https://evil.example").status_code == 403
    rival = f"Bearer {make_token(SECRET, 'rival', user='bob')}"
    for more in ({}, {"Authorization": rival}):
        assert get("suggest", **ann, **more).json == ["memo"]
        assert get("recent", **ann, **more).json == {"recent": ["memo"]}
    history.configure("rival", private=False, guard=False)
    assert (get("suggest").status_code, commit().status_code) == (404, 404)
    assert get("suggest", Authorization=rival).json == ["rival's plan"]
    assert (stored(history, "acme"), stored(history, "rival")) == ({"memo": 1}, {"rival's plan": 1})
    admin = f"Bearer {TOKENS['admin_token']}"
    assert "rival's plan" in get("admin/sentences", **ann, Authorization=admin).text


def test_the_extension_reads_the_same_sources_as_create_app(monkeypatch, tmp_path):
    (config := tmp_path / "settings.toml").write_text("commit_timeout = 7\nport = 1\nworkers = 1\n")
    variables = {"CONFIG": config, "PORT": 2, "WORKERS": 2, "DATABASE_URL": "sqlite:///named.db"}
    for name, value in variables.items():
        monkeypatch.setenv(f"AUTOCOMPLETE_{name}", str(value))
    app = Flask("host")
    app.config["AUTOCOMPLETE_WORKERS"] = 3
    search = FlaskAutocomplete(app)
    settings = app.extensions["autocomplete"].settings
    assert (settings.commit_timeout, settings.port, settings.workers) == (7, 2, 3)
    search.history.commit("oak")
    search.close()
    with create_app().extensions["autocomplete"] as history:
        assert [each.text for each in history.suggest("o")] == ["oak"]


@pytest.mark.parametrize("is_ours_first", [True, False])
@pytest.mark.parametrize("rule", ["/search/", "/search/recent"])
def test_a_hosts_own_route_wins_with_its_own_hooks(ext, rule, is_ours_first):
    app, shop = Flask("host"), Blueprint("shop", "shop")
    shop.add_url_rule(rule, "results", lambda: "Ours")
    shop.after_request(lambda answer: Response(answer.data + b", hooked"))
    steps = [lambda: ext.init_app(app, "sqlite://"), lambda: app.register_blueprint(shop)]
    for step in steps if is_ours_first else reversed(steps):
        step()
        with app.app_context():
            pass  # As `warm_up` does, before all routes are there.
    client = app.test_client()
    assert client.get(rule).text == client.get(rule).text == "Ours, hooked"
    assert client.get("/search/suggest?q=o").status_code == 200


def test_a_hosts_route_for_other_methods_or_for_any_path_takes_nothing_away(ext):
    app = app_with(ext)
    app.add_url_rule("/search/commit", "page", lambda: "Page")
    app.add_url_rule("/<path:rest>", "rest", lambda rest: "Rest")
    client = app.test_client()
    assert client.get("/search/commit").text == "Page"
    assert client.post("/search/commit", data={"text": "oak"}).json["count"] == 1
