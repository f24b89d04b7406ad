import shutil
import threading
import time
from contextlib import ExitStack, contextmanager

import pytest
from flask import Flask, request, send_from_directory
from playwright.sync_api import sync_playwright
from werkzeug.serving import make_server

from autocomplete import Autocomplete, create_blueprint
from tests.conftest import missing
from tests.support.processes import free_port
from tests.system.browser.tools import SEARCHES, SECRET, snippet

FLAGS = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update"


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
    """The service under a blueprint prefix, and a shop on another origin that shows any page."""

    def __init__(self, stack, visit, libraries):
        self.visit, self.html, self.commits, self.results = visit, "", [], []
        self.latency = self.results_latency = 0
        self.answering = threading.Event()
        self.answering.set()
        self.failing = ()
        """Paths that get a proxy's error page."""
        self.history = stack.enter_context(Autocomplete("sqlite://"))
        self.history.configure(matches="prefix,word")
        self.history.commit_many(SEARCHES)
        self.shop_url = stack.enter_context(running(self._shop(libraries), free_port()))
        self.url = stack.enter_context(running(self._service(), free_port())) + "/search"
        stack.callback(self.answering.set)

    def _service(self):
        app = Flask("service")
        settings = {"admin_token": "token", "token_secret": SECRET, "cors_origins": [self.shop_url]}
        app.register_blueprint(create_blueprint(self.history, **settings), url_prefix="/search")

        @app.before_request
        def network():
            if request.path.endswith(self.failing):
                return "<h1>Bad gateway</h1>", 502, {"Access-Control-Allow-Origin": "*"}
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
def site(visit, libraries):
    with ExitStack() as stack:
        yield Site(stack, visit, libraries)
