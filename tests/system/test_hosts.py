"""The manual's Flask, Django and FastAPI projects as real processes, and a generated client."""

import json
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import requests
from django.conf import settings as django_settings
from django.db.utils import ConnectionHandler
from fastapi.testclient import TestClient
from sqlalchemy import make_url
from werkzeug.security import generate_password_hash

from autocomplete import Autocomplete, DatabaseUnavailableError
from tests.conftest import ROOT, sql
from tests.support.processes import eventually
from tests.support.tenants import SECRET, TOKENS


@pytest.fixture(autouse=True)
def _examples(tmp_path):
    shutil.copytree(ROOT / "docs/examples", tmp_path, dirs_exist_ok=True)


def python(*arguments):
    done = subprocess.run([sys.executable, "-m", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def visitor(request):
    def session(**headers):
        made = requests.Session()
        made.trust_env = False
        made.headers.update(headers)
        request.addfinalizer(made.close)
        return made

    return session


def attribute(name, page):
    return re.search(rf'{name}="([^"]+)"', page.text)[1]


FLASK_STOCK = """
from flask_shop import Product, create_app, db

with create_app().app_context():
    db.session.add(Product(name="Oak desk", sku="D-1"))
    db.session.commit()
"""
DJANGO_STOCK = """
from contextlib import suppress

from django.db import transaction

from django_shop import search
from django_shop.models import Product, products

def catalogue():
    return [each.text for each in search.history().suggest("", 10, "products")]

with transaction.atomic():
    desk, lamp = (Product.objects.create(name=name, sku="D-1") for name in ("Desk", "Lamp"))
    with suppress(KeyError), transaction.atomic():
        Product.objects.create(name="Never")
        raise KeyError
    assert catalogue() == []
assert catalogue() == ["Desk", "Lamp"]
with suppress(KeyError), transaction.atomic():
    Product.objects.all().delete()
    raise KeyError
lamp.delete()
assert catalogue() == ["Desk"]
Product.objects.update(name="Oak desk")
assert products.resync().changed == 1
"""


def test_flask(host_url, monkeypatch, serve, visitor):
    monkeypatch.setenv("FLASK_APP", "flask_shop")
    monkeypatch.setenv("FLASK_SQLALCHEMY_DATABASE_URI", host_url)
    monkeypatch.setenv("FLASK_SECRET_KEY", SECRET)
    python("flask", "db", "init")
    shutil.copy("flask_revision.py", "migrations/versions")
    for command in ("upgrade", "migrate", "upgrade"):
        python("flask", "--app", "flask_wsgi", "db", command)
    assert python("flask", "autocomplete", "suggest", "o") == "oak desk\noffice chair\n"
    hashed = generate_password_hash("password", "pbkdf2:sha256:1")
    sql(host_url, "INSERT INTO customer VALUES ('ann', :hashed)", hashed=hashed)
    url = serve(sys.executable, "-m", "flask", "run", "--port", "{port}").url
    laptop, phone, form = visitor(), visitor(), {"name": "ann", "password": "password"}
    assert laptop.post(f"{url}/login", form).status_code == 400  # Its CSRF check is on.
    for device in (laptop, phone):
        page = device.post(
            f"{url}/login", form | {"csrf_token": attribute("value", device.get(url))}
        )
        assert attribute("data-recent", page) == "user"
    assert laptop.get(url + attribute("src", page)).ok
    assert laptop.post(f"{url}/search/commit", {"text": "lamp"}).json()["count"] == 1
    assert laptop.get(url, params={"q": "rug"}).ok
    eventually(lambda: phone.get(f"{url}/search/recent").json() == {"recent": ["rug", "lamp"]})
    assert visitor().get(f"{url}/search/recent").json() == {"recent": []}
    Path("stock.py").write_text(FLASK_STOCK)
    python("stock")
    asked = f"{url}/search/suggest?q=d-1&format=list&collection=products"
    eventually(lambda: laptop.get(asked).json() == ["Oak desk"])
    sql(host_url, "UPDATE product SET name = 'Elm desk'")
    assert "changed=1" in python("flask", "resync")
    eventually(lambda: laptop.get(asked).json() == ["Elm desk"])


def test_django(url, monkeypatch, serve, visitor, engine):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "django_shop.settings")
    monkeypatch.setenv("DJANGO_SECRET_KEY", SECRET)
    monkeypatch.setenv("SEARCH_TOKEN_SECRET", SECRET)
    at = engine.url
    database = {
        "ENGINE": f"django.db.backends.{at.get_backend_name()}".replace("sqlite", "sqlite3")
    }
    database |= {"NAME": at.database, "USER": at.username, "HOST": at.host, "PORT": at.port}
    with open("django_shop/settings.py", "a") as settings:
        settings.write(f"DATABASES['default'] = {database}\n")
    for target in ([], ["django_shop", "zero"], []):
        python("django", "migrate", *target)
    sign_in = (
        "from django.contrib.auth.models import User; from django.test import Client;"
        "c = Client(); c.force_login(User.objects.create(username='ann'));"
        "print(c.cookies['sessionid'].value)"
    )
    cookie = python("django", "shell", "-c", sign_in).split()[-1]
    gunicorn = "-m gunicorn --threads 8 --bind 127.0.0.1:{port} django_shop.wsgi".split()
    shop = serve(sys.executable, *gunicorn).url
    token = attribute("data-token", visitor(Cookie=f"sessionid={cookie}").get(shop))
    box = visitor(Authorization=f"Bearer {token}")
    assert box.post(f"{shop}/search/commit", {"text": "oak desk"}).json()["count"] == 121
    assert box.get(f"{shop}/search/recent").json() == {"recent": ["oak desk"]}
    python("django", "shell", "-c", DJANGO_STOCK)
    asked = f"{shop}/search/suggest?q=d-1&format=list&collection=products"
    eventually(lambda: box.get(asked).json() == ["Oak desk"])


@pytest.fixture
def django_url():
    """Gives the URL that the Django example makes of a database's settings, as a string."""
    url_of = runpy.run_path("django_shop/database.py")["url_of"]

    def made(engine, **settings):
        handler = ConnectionHandler(
            {"default": {"ENGINE": f"django.db.backends.{engine}", **settings}}
        )
        return url_of(handler["default"]).render_as_string(hide_password=False)

    if not django_settings.configured:
        django_settings.configure()
    return made


@pytest.mark.parametrize("host", ["{folder}", "127.0.0.1", "{folder}/missing,127.0.0.1"])
def test_djangos_host_and_options_reach_postgres(django_url, cluster, cluster_url, host):
    name = make_url(cluster_url).database
    sql(cluster_url, f"CREATE ROLE {name}; CREATE SCHEMA shop AUTHORIZATION {name}")
    given = {"NAME": name, "USER": "postgres", "PORT": cluster.port}
    given["HOST"] = host.format(folder=cluster.folder)
    for_django = {"isolation_level": 2, "server_side_binding": True, "prepare_threshold": 5}
    options = {"options": "-c search_path=shop", "connect_timeout": 9, "assume_role": name}
    with Autocomplete(django_url("postgresql", **given, OPTIONS=options | for_django)) as history:
        history.commit("oak")
    tables = "SELECT DISTINCT schemaname, tableowner FROM pg_tables WHERE tablename ~ '^autocomp'"
    assert sql(cluster_url, tables) == [("shop", name)]


def test_djangos_sslmode_is_enforced(django_url, cluster):
    given = {"NAME": "postgres", "USER": "postgres", "HOST": "127.0.0.1", "PORT": cluster.port}
    with pytest.raises(DatabaseUnavailableError, match="SSL was required"):
        url = django_url("postgresql", **given, OPTIONS={"sslmode": "verify-full"})
        with Autocomplete(url) as history:
            history.stats()


def test_djangos_sqlite_name_may_be_a_uri(django_url):
    Autocomplete(django_url("sqlite3", NAME="file:shop.db?mode=rwc")).close()
    assert [path.name for path in Path().glob("*.db")] == ["shop.db"]


def test_fastapi(url, cli, serve, visitor):
    cli("collections", "create", "template", "private=true", "user_history=10", database_url=url)
    uvicorn = "-m uvicorn fastapi_saas:app --port {port}".split()
    saas = serve(sys.executable, *uvicorn, database_url=url, token_secret=SECRET).url
    page = visitor(**{"X-Tenant": "acme", "X-User": "ann"}).get(saas, params={"q": "budget"})
    box = visitor(Authorization=f"Bearer {attribute('data-token', page)}")
    asked = (
        f"{saas}/search/suggest?q=b&format=list&collection={attribute('data-autocomplete', page)}"
    )
    eventually(lambda: box.get(asked).json() == ["budget"])
    assert visitor().get(asked).status_code == 404


def test_fastapi_answers_in_every_lifespan(monkeypatch):
    monkeypatch.setenv("AUTOCOMPLETE_DATABASE_URL", "sqlite:///a.db")
    app = runpy.run_path("fastapi_saas.py")["app"]
    for _ in range(2):
        with TestClient(app) as client:
            assert client.get("/search/suggest?q=o").status_code == 200
            assert client.get("/search/readyz").status_code == 200
            client.app.state.history.commit("oak")
            assert client.get("/search/suggest?q=o&format=list").json() == ["oak"]


def test_the_examples_own_tests_pass_and_leave_no_file(monkeypatch):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "django_shop.settings")
    for name in ("FLASK_SECRET_KEY", "DJANGO_SECRET_KEY", "SEARCH_TOKEN_SECRET"):
        monkeypatch.setenv(name, SECRET)
    monkeypatch.setenv("AUTOCOMPLETE_TOKEN_SECRET", SECRET)
    assert "3 passed" in python("pytest")
    assert [*Path().rglob("*.db*"), *Path().rglob("*.segment")] == []


CLIENT = """
import createClient from "openapi-fetch";
import type { paths } from "./api";

const client = createClient<paths>();
export async function use(): Promise<string[]> {
  await client.POST("/commit", { body: { text: "oak" } });
  await client.POST("/commit/batch", { body: { sentences: [{ text: "oak" }] } });
  await client.POST("/admin/collections/set", { body: { settings: { min_count: 2 } } });
  // @ts-expect-error A commit needs its text.
  await client.POST("/commit", { body: {} });
  const { data } = await client.GET("/suggest", { params: { query: { q: "o" } } });
  return data ? data.suggestions.map((each) => each.text) : [];
}
"""


def test_a_generated_typescript_client_compiles(serve, libraries):
    document = serve(**TOKENS).request("GET", "/openapi.json")[1]
    names = [each["operationId"] for path in document["paths"].values() for each in path.values()]
    assert len(set(names)) == len(names) and all(map(str.isidentifier, names))
    Path("openapi.json").write_text(json.dumps(document))
    Path("client.ts").write_text(CLIENT)
    Path("node_modules").symlink_to(libraries)
    strict = "tsc --strict --noEmit --target es2022 --module preserve --skipLibCheck client.ts"
    for command in ("openapi-typescript openapi.json -o api.ts", strict):
        done = subprocess.run(
            f"node_modules/.bin/{command}".split(), capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
