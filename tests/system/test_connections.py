"""What `serve` guarantees of one connection, however its client divides and orders the bytes."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.support.sockets import POST, connections, read_answer

SUGGEST = b"GET /suggest?q=o HTTP/1.1\r\nHost: localhost\r\n\r\n"
HEALTH = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"
COMMIT = POST + b"Content-Length: 8\r\n\r\ntext=oak"

CAFE = POST + "Content-Length: 10\r\n\r\ntext=café".encode()
OFFER = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AA\r\n"
RAW_UTF8 = "GET /suggest?q=café HTTP/1.1\r\nHost: localhost\r\nX-Name: é\r\n\r\n".encode()
# Each has the bytes to send, and a field that each answer must have, with the value "café".
SPLIT = {
    "a form": (CAFE, ["text"]),
    "chunks and a trailer": (
        POST + b"Transfer-Encoding: chunked\r\n\r\n9;a=b\r\ntext=caf\xc3\r\n1\r\n\xa9\r\n"
        b"0\r\nX: \xc3\xa9\r\n\r\n",
        ["text"],
    ),
    "an offer of HTTP/2": (CAFE.replace(b"Host", OFFER + b"Host"), ["text"]),
    "raw UTF-8 in the address": (RAW_UTF8, ["query"]),
    "a pipeline": (CAFE + RAW_UTF8 + CAFE + b"\r\n" + RAW_UTF8, ["text", "query"] * 2),
}


@pytest.fixture
def connect():
    with connections() as connect:
        yield connect


def wait_until_read(other):
    """Return once the only worker has read what was sent before, on any connection."""
    for _ in range(2):  # The first may be read in the same turn of its loop, and before.
        other.sendall(SUGGEST)
        read_answer(other)


@pytest.mark.parametrize("kind", SPLIT)
def test_every_split_of_a_request_gives_the_same_answer(serve, connect, kind):
    data, fields = SPLIT[kind]
    server = serve()
    client, other = connect(server, b""), connect(server, b"")
    splits = [[data[:at], data[at:]] for at in range(1, len(data))]
    splits += [[data], [bytes([byte]) for byte in data]]
    for packets in splits:
        for packet in packets:
            client.sendall(packet)
            wait_until_read(other)
        for field in fields:
            status, body = read_answer(client)
            assert (status, json.loads(body)[field]) == (200, "café"), packets[0]
    commits = len(splits) * fields.count("text")
    assert server.suggest("") == ([("café", commits)] if commits else [])


@pytest.mark.parametrize("each", [SUGGEST, HEALTH, COMMIT], ids=["suggest", "flask", "commit"])
def test_pipelining_without_reading_takes_bounded_memory(serve, connect, each):
    server = serve()
    [worker] = server.workers()
    client = connect(server, each)
    read_answer(client)
    before = worker.memory_info().rss
    client.settimeout(3)
    with suppress(TimeoutError):  # The server stops reading, and the kernel's buffers fill up.
        client.sendall(each * (16 * 2**20 // len(each)))
    assert server.request("GET", "/healthz")[0] == 200
    assert worker.memory_info().rss - before < 20 * 2**20


def test_a_pipelining_client_that_reads_late_gets_every_answer_in_order(serve, connect):
    server = serve()
    count, padding = 30_000, "x" * 150  # The answers are more than the kernel's buffers hold.
    asked = [f"{number}{padding}" for number in range(count)]
    data = b"".join(SUGGEST.replace(b"q=o", b"q=" + each.encode()) for each in asked)
    client, other = connect(server, b""), connect(server, b"")

    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(client.sendall, data[:-2] + b"Connection: close\r\n\r\n")
        for _ in range(count // 3):  # Enough turns of the loop for it to fill the buffers.
            wait_until_read(other)
        answers = b"".join(iter(lambda: client.recv(2**20), b"")).split(b"HTTP/1.1 200 OK")[1:]
        sending.result()
    assert [json.loads(each.partition(b"\r\n\r\n")[2])["query"] for each in answers] == asked


def test_what_is_not_http_is_refused_without_waiting_for_more(serve, connect):
    server = serve()
    for data in (
        b"\x16\x03\x01\x02\x00",  # The start of a TLS handshake.
        b"GET http://[ HTTP/1.1\r\nHost: localhost\r\n\r\n",
    ):
        assert read_answer(connect(server, data))[0] == 400, data


def test_a_client_that_expects_100_continue_is_asked_for_its_body(serve, connect):
    client = connect(serve(), POST + b"Expect: 100-continue\r\nContent-Length: 8\r\n\r\n")
    assert read_answer(client)[0] == 100
    client.sendall(b"text=oak")
    assert read_answer(client)[0] == 200


def test_a_body_that_no_route_reads_is_never_taken_for_a_request(serve, connect):
    server = serve()
    length = b"Content-Length: %d\r\n\r\n" % len(COMMIT)
    for request in (SUGGEST, HEALTH):
        client = connect(server, request[:-2] + length)
        assert read_answer(client)[0] == 200
        with suppress(ConnectionError):  # The server may close the connection instead of reading.
            client.sendall(COMMIT + SUGGEST)
            assert json.loads(read_answer(client)[1]) == {"query": "o", "suggestions": []}
    assert server.suggest("") == []
