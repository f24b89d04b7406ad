"""The example shop follows six guides at once. It runs under gunicorn, nginx and Postgres."""

import http.client
import json
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

import pytest

from tests.conftest import ROOT, host_address
from tests.support.nginx import proxy
from tests.support.processes import eventually
from tests.support.tenants import SECRET

GUNICORN = "-m gunicorn --workers 2 --threads 8 --preload --bind 127.0.0.1:{port} flask_wsgi:app"
STOCK = """
from flask_shop import Product, create_app, db

with create_app().app_context():
    db.session.add(Product(name="Pegasus Running Shoes", sku="DV-3853"))
    db.session.commit()
"""


def python(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def flask(*arguments):
    return python("-m", "flask", "--app", "flask_wsgi", *arguments)


class Shop:
    """The site as its visitors reach it. Visitor number N has the address 127.0.1.N."""

    def __init__(self, url, server):
        self._address, self.server = url.removeprefix("http://"), server

    def ask(self, path, visitor=200, form=None, headers=None):
        source = f"127.0.1.{visitor}", 0
        sent = {"Host": "shop.example", "Content-Type": "application/x-www-form-urlencoded"}
        with closing(http.client.HTTPConnection(self._address, source_address=source)) as client:
            body = form and urlencode(form)
            client.request("POST" if form else "GET", path, body, sent | (headers or {}))
            answer = client.getresponse()
            return answer.status, answer.read()

    def search(self, text, visitor, headers=None):
        assert self.ask(f"/?{urlencode({'q': text})}", visitor, headers=headers)[0] == 200

    def dropdown(self, typed):
        query = urlencode({"q": typed, "sections": "default:4,products:4"})
        sections = json.loads(self.ask(f"/search/suggest?{query}")[1])["sections"]
        return [[each["text"] for each in section["suggestions"]] for section in sections]


@pytest.fixture
def shop(cluster_url, serve, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs/examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("FLASK_SQLALCHEMY_DATABASE_URI", host_address(cluster_url))
    monkeypatch.setenv("FLASK_SECRET_KEY", SECRET)
    monkeypatch.setenv("AUTOCOMPLETE_VISITOR_SECRET", SECRET)
    flask("db", "init")
    shutil.copy("flask_revision.py", "migrations/versions")
    for command in ("upgrade", "migrate", "upgrade"):
        flask("db", command)
    server = serve(sys.executable, *GUNICORN.split(), visitor_secret=SECRET)
    site = (ROOT / "config/nginx.conf").read_text().replace("127.0.0.1:8000", server.url[7:])
    with proxy(tmp_path, site.replace("/var/log/nginx", str(tmp_path))) as url:
        yield Shop(url, server)


def stored():
    page = json.loads(flask("autocomplete", "sentences", "--json"))
    return {each["text"]: (each["count"], each["visitors"]) for each in page["sentences"]}


def test_the_flask_migrations_go_live_typos_catalogue_and_deploy_guides_combine(shop):
    assert shop.dropdown("oka d") == [["oak desk"], []]
    python("-c", STOCK)
    both = [["running shoes"], ["Pegasus Running Shoes"]]
    eventually(lambda: shop.dropdown("running sh") == both)
    eventually(lambda: shop.dropdown("pegasos")[1] == both[1])
    assert shop.ask("/search/pick", form={"id": "1", "collection": "products"})[0] == 200

    for visitor in range(1, 41):
        shop.search("garden bench", visitor)
        shop.search("orders of kim@example.org", visitor)
        # The page and the route see the same visitor, whatever address they claim.
        shop.search("casino bonus", 1, {"X-Forwarded-For": f"203.0.113.{visitor}"})
        assert shop.ask("/search/commit", 1 + visitor % 2, {"text": "casino bonus"})[0] == 200
    learned = {"garden bench": (40, 40), "orders of kim@example.org": (40, 40)}
    learned |= {"casino bonus": (80, 2), "oak desk": (120, 0), "office chair": (80, 0)}
    eventually(lambda: stored() == learned)

    def shows_only_what_is_safe():
        hidden = [shop.dropdown(typed) for typed in ("casino", "bonus", "casnio", "orders", "kim")]
        assert hidden == [[[], []]] * 5
        return shop.dropdown("bench gadren") == [["garden bench"], []]

    eventually(shows_only_what_is_safe)
    shop.server.kill()
    shop.server.start()
    assert shows_only_what_is_safe()
    assert shop.ask("/search/admin/stats")[0] == 404
    flask("autocomplete", "forget", "127.0.1.1")
    assert stored()["casino bonus"] == (20, 1)
    assert "casino" not in Path("autocomplete.log").read_text() + shop.server.log.read_text()
