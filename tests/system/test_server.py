"""`autocomplete serve` and the clients that misbehave."""

import json
import resource
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.processes import eventually
from tests.support.sockets import CHUNKED, POST, connections
from tests.system.test_workers import locked


@pytest.fixture
def connect():
    with connections() as connect:
        yield connect


def test_a_body_that_is_cut_off_commits_nothing(serve, connect):
    server = serve()
    for cut in (
        CHUNKED,
        CHUNKED + b"5\r\n+d",
        CHUNKED + b"x\r\n",
        POST + b"Content-Length: 13\r\n\r\ntext=oak",
    ):
        client = connect(server, cut)
        time.sleep(0.1)  # So that the server has begun to read.
        client.shutdown(socket.SHUT_WR)
        assert b" 200 " not in client.recv(999)
    assert b" 200 " in connect(server, CHUNKED + b"5\r\n+desk\r\n0\r\n\r\n").recv(999)
    assert server.suggest("") == [("oak desk", 1)]


def test_a_large_batch_arrives_whole(serve):
    server = serve(commit_token="token")
    batch = {"sentences": [{"text": f"{n} " + "é" * 200} for n in range(1000)]}
    assert len(json.dumps(batch)) > 2**20
    assert len(server.request("POST", "/commit/batch", batch, "token")[1]["sentences"]) == 1000


def test_idle_connections_and_slow_bodies_harm_no_other_request(serve, connect, tmp_path):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 4096), most))
    url = f"sqlite:///{tmp_path}/history.db"
    server = serve(database_url=url, commit_timeout=60)
    health = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"
    for _ in range(1000):
        assert b" 200 " in connect(server, health).recv(999)
    slow = [connect(server, POST + b"Content-Length: 99\r\n\r\ntext=a") for _ in range(700)]
    assert server.commit("oak")[0] == 200
    assert server.suggest("o") == [("oak", 1)]
    with ThreadPoolExecutor(1) as pool:
        with locked(url):  # This commit is as silent as the slow bodies, and from their address.
            waiting = pool.submit(server.commit, "oak")
            assert {client.recv(12) for client in slow} == {b"HTTP/1.1 400"}
        assert waiting.result()[1]["count"] == 2
    eventually(lambda: not slow[0].recv(999))
    assert "Traceback" not in server.log.read_text()


def test_no_spelling_of_the_forwarding_header_gives_a_fresh_allowance(serve, connect):
    server = serve(trusted_proxies=1, commit_rate_limit="1/hour")

    def status(headers):
        return connect(server, POST + headers + b"\r\nContent-Length: 6\r\n\r\ntext=a").recv(12)[
            -3:
        ]

    real = b"X-Forwarded-For: 192.0.2.1"
    assert status(real) == b"200"
    assert status(real + b"\r\nX_Forwarded_For: 192.0.2.2") == b"429"
    assert status(b"X_Forwarded_For: 192.0.2.3\r\n" + real) == b"429"
    assert status(b"X-Forwarded-For: \xff, 192.0.2.1") == b"429"
    assert status(b"X-Forwarded-For: 192.0.2.4\r\nX-Forwarded-For: \xff, 192.0.2.1") == b"429"
    assert status(b"X-Forwarded-For: \xff\r\n" + real) == b"429"


def test_a_trailer_is_no_header(serve, connect):
    server = serve(trusted_proxies=1, commit_rate_limit="1/hour")
    for number, status in enumerate([b" 200 ", b" 429 "]):
        trailer = b"0\r\nX-Forwarded-For: 192.0.2.%d\r\n\r\n" % number
        assert status in connect(server, CHUNKED + trailer).recv(999)


def test_requests_as_curl_and_java_send_them_are_answered(serve, connect):
    server = serve()
    offer = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AA\r\n"
    client = connect(server, POST + offer + "Content-Length: 10\r\n\r\ntext=über".encode())
    assert b" 200 " in client.recv(999)
    for extra in (b"", offer):
        raw = "GET /suggest?q=üb HTTP/1.1\r\nHost: localhost\r\n".encode() + extra + b"\r\n"
        assert '"query":"üb","suggestions":[{"text":"über"'.encode() in connect(server, raw).recv(
            999
        )


def test_pipelined_requests_are_answered_in_order(serve, connect):
    ask = b"GET /suggest?q=o HTTP/1.1\r\nHost: localhost\r\n"
    commit = POST + b"Content-Length: 8\r\n\r\ntext=oak"
    client = connect(serve(), ask + b"\r\n" + commit + ask + b"Connection: close\r\n\r\n")
    answers = b"".join(iter(lambda: client.recv(999), b"")).split(b"HTTP/1.1 200 OK")[1:]
    bodies = [json.loads(answer.partition(b"\r\n\r\n")[2]) for answer in answers]
    assert [len(body.get("suggestions", "")) for body in bodies] == [0, 0, 1]
    assert bodies[1] == {"text": "oak", "count": 1}


@pytest.mark.parametrize("start", [b"GET /suggest?q=", POST + b"X: ", CHUNKED + b"0\r\nX: "])
def test_an_endless_head_or_trailer_is_cut_off(serve, connect, start):
    server = serve()
    client = connect(server, start)
    with pytest.raises(ConnectionError):
        for _ in range(1000):
            client.sendall(b"a" * 65536)
    assert server.suggest("") == []


def test_schemathesis_finds_no_500_and_no_departure_from_the_document(serve):
    server = serve(
        admin_token="token",
        commit_token="token",
        search_url="https://shop.example/?q={searchTerms}",
    )
    server.commit("oak desk")
    # Left out: a schema cannot say which texts are clean, unknown parameters are ignored on
    # purpose, and a batch without its token gets 403 where that check wants 401.
    options = "--checks all --exclude-checks positive_data_acceptance,negative_data_rejection"
    options += ",missing_required_header"
    options += " --max-examples 25 --seed 1 --generation-database none --suppress-health-check all"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
    done = subprocess.run(
        [*command, *options.split(), "-H", "Authorization: Bearer token"],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr
    assert "generated" in done.stdout
    assert "Traceback" not in server.log.read_text()
