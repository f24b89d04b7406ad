import shutil
import threading
import time
from contextlib import ExitStack, contextmanager

import pytest
from flask import Flask, request, send_from_directory
from playwright.sync_api import sync_playwright
from werkzeug.exceptions import NotFound
from werkzeug.middleware.http_proxy import ProxyMiddleware
from werkzeug.serving import make_server

from autocomplete import Autocomplete, create_blueprint
from tests.conftest import missing, texts
from tests.support import postgres
from tests.support.nginx import proxy
from tests.support.processes import free_port
from tests.system.browser.tools import SEARCHES, SECRET, snippet

FLAGS = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update"
SETTINGS = {"admin_token": "token", "token_secret": SECRET}
SVG = {"Content-Type": "image/svg+xml"}
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 2 2"><circle r="2"/></svg>'
BAD_GATEWAY = "<h1>Bad gateway</h1>", 502, {"Access-Control-Allow-Origin": "*"}


def installed(*names):
    return next(filter(None, map(shutil.which, names)), None) or missing(names[0])


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    with sync_playwright() as playwright:
        if request.param == "chromium":
            path = installed("chromium", "chromium-browser")
            yield playwright.chromium.launch(executable_path=path, args=FLAGS.split())
        else:
            path = installed("firefox-esr", "firefox")
            yield playwright.firefox.launch(executable_path=path, channel="moz-firefox")


@pytest.fixture
def visit(browser):
    """Opens a page. A script error, or a request that leaves this machine, fails the test."""
    errors, requests = [], []
    with ExitStack() as stack:

        def open_page(url, **options):
            if browser.browser_type.name == "firefox":  # It can only be as narrow as a phone.
                options = {"viewport": options["viewport"]} if "viewport" in options else {}
            page = stack.enter_context(browser.new_context(**options)).new_page()
            page.on("pageerror", lambda error: errors.append(error))
            page.on("console", lambda m: "Content Security" in m.text and errors.append(m.text))
            page.on("request", lambda sent: requests.append(sent.url))
            page.goto(url)
            return page

        yield open_page
    assert errors == []
    assert [url for url in requests if url.startswith("http") and "//127.0.0.1:" not in url] == []


@pytest.fixture
def downloads(browser):
    if browser.browser_type.name == "firefox":
        pytest.skip("Playwright cannot read Firefox's downloads.")


@contextmanager
def running(app, port):
    server = make_server("127.0.0.1", port, app, threaded=True)
    thread = threading.Thread(target=server.serve_forever, args=[0.02])
    thread.start()
    try:
        yield f"http://127.0.0.1:{port}"
    finally:
        server.shutdown()
        thread.join()


class Site:
    """The service under a blueprint prefix, and a shop on another origin that shows any page.

    With `upstream`, the service is the one at that URL, and `url` is its database.
    """

    def __init__(self, stack, visit, libraries, url="sqlite://", upstream=None):
        self.visit, self.html, self.commits, self.results = visit, "", [], []
        self.latency = self.results_latency = 0
        self.answering = threading.Event()
        self.answering.set()
        self.failing = ()
        """Paths that get a proxy's error page."""
        self.losing = ()
        """Paths whose changes reach the service, but whose answers are lost."""
        self.delays = {}
        """The seconds that a request waits, by a part of its address. "" is a part of all."""
        self.upstream = upstream
        self.history = stack.enter_context(Autocomplete(url))
        self.history.configure(matches="prefix,word")
        self.history.commit_many(SEARCHES)
        self.shop_url = stack.enter_context(running(self._shop(libraries), free_port()))
        self.url = stack.enter_context(running(self._service(), free_port())) + "/search"
        stack.callback(self.answering.set)

    def suggested(self, prefix="", collection="default"):
        """Return the texts that are suggested now, also after another process's change."""
        self.history.runtime.registry.sync(collection)
        return texts(self.history.suggest(prefix, 10, collection))

    def _service(self):
        app = Flask("service")
        if self.upstream:
            target = {"target": self.upstream, "remove_prefix": True, "host": None}
            relay = ProxyMiddleware(NotFound(), {"/search/": target}, timeout=60)
            app.add_url_rule("/search/<path:_>", "relay", lambda _: relay, methods=["GET", "POST"])
        else:
            blueprint = create_blueprint(self.history, cors_origins=[self.shop_url], **SETTINGS)
            app.register_blueprint(blueprint, url_prefix="/search")

        @app.after_request
        def lose(answer):
            is_lost = request.path.endswith(self.losing) and b"preview" not in answer.get_data()
            return app.make_response(BAD_GATEWAY) if is_lost else answer

        @app.before_request
        def network():
            time.sleep(sum(wait for part, wait in self.delays.items() if part in request.full_path))
            if request.path.endswith(self.failing):
                return BAD_GATEWAY
            if request.path.endswith("/suggest"):
                time.sleep(self.latency)
                self.answering.wait(30)
            if request.path.endswith("/commit") and request.method == "POST":
                request.get_data()
                self.commits.append(request.form.to_dict())
            return None

        return app

    def _shop(self, libraries):
        app = Flask("shop")
        app.add_url_rule("/", "page", lambda: self.html)
        app.add_url_rule(
            "/lib/<path:path>", "lib", lambda path: send_from_directory(libraries, path)
        )

        app.add_url_rule("/picture.svg", "picture", lambda: (PICTURE, SVG))

        @app.get("/<name>")
        def results(name):
            if name != "favicon.ico":
                self.results.append(request.full_path.rstrip("?"))
                time.sleep(self.results_latency)
            return "<h1>Results</h1>"

        return app

    def in_shop(self, body=None, direction="ltr", **options):
        body = (body or snippet("The search box")).replace("http://127.0.0.1:8000", self.url)
        self.html = (
            f'<!doctype html><html lang="en" dir="{direction}"><title>Shop</title>'
            '<meta name="viewport" content="width=device-width">'
            f"<main><h1>Shop</h1>{body}</main>"
        )
        return self.visit(self.shop_url, **options)


@pytest.fixture
def site(request, visit, libraries, serve, tmp_path):
    """The site. The parameter "deployed" puts it on Postgres, with two workers behind nginx."""
    with ExitStack() as stack:
        if getattr(request, "param", None) != "deployed":
            yield Site(stack, visit, libraries)
            return
        url = stack.enter_context(postgres.new_database(request.getfixturevalue("cluster").url))
        server = serve(database_url=url, workers=2, **SETTINGS)
        passing = f"proxy_pass {server.url}; proxy_set_header Host $http_host;"
        nginx = proxy(tmp_path, f"server {{ listen 80; location / {{ {passing} }} }}")
        yield Site(stack, visit, libraries, url, stack.enter_context(nginx))
        server.kill()
