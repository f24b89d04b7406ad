"""The servers and the plain SQL that we are measured against. All stay on loopback."""

import http.client
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import create_engine, event, text

from benchmarks.data import Rows
from benchmarks.wrk import Target
from tests.support.postgres import AS_USER
from tests.support.processes import eventually, free_port, kill_family


def _call(port: int, method: str, path: str, body: object = None) -> Any:
    """Send a JSON request to a local server. Raises ConnectionError unless it succeeds."""
    data = body if isinstance(body, str) else None if body is None else json.dumps(body)
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=600)) as connection:
        connection.request(method, path, data, {"Content-Type": "application/json"})
        answer = connection.getresponse()
        if answer.status >= 300:
            raise ConnectionError(answer.read())
        return json.loads(answer.read())


@contextmanager
def _running(command: Sequence[object], port: int, ready: str, **options: Any) -> Iterator[int]:
    """Run a server for the length of the block, and yield its process id once `ready` answers."""
    log = tempfile.TemporaryFile()  # noqa: SIM115
    process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, **options)
    try:
        eventually(lambda: process.poll() is not None or _call(port, "GET", ready), 180)
        if process.poll() is not None:
            log.seek(0)
            raise RuntimeError(log.read().decode()[-3000:])
        yield process.pid
    finally:
        kill_family(process)
        log.close()


@contextmanager
def opensearch(peers: Path, rows: Rows, prefixes: Sequence[str]) -> Iterator[tuple[Target, float]]:
    """Run OpenSearch's completion suggester on the rows, merged into one segment.

    Yields the target for wrk, and the seconds that the import took.
    """
    port, home = free_port(), (peers / "bin/opensearch").resolve().parent.parent
    (home / "plugins").mkdir(exist_ok=True)  # The package lacks it, and it must exist.
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(home / "config", f"{folder}/config")
        options = Path(folder, "config/jvm.options")
        options.write_text(options.read_text().replace("logs/", f"{folder}/"))
        for path in [Path(folder), *Path(folder).rglob("*")] if AS_USER else ():
            shutil.chown(path, AS_USER["user"])
        settings = {
            "path.data": folder,
            "path.logs": folder,
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": free_port(),
            "discovery.type": "single-node",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        variables = os.environ | {
            "OPENSEARCH_JAVA_HOME": str(peers / "lib/jvm"),
            "OPENSEARCH_PATH_CONF": f"{folder}/config",
            "OPENSEARCH_JAVA_OPTS": "-Xms2g -Xmx2g",
        }
        command = [home / "bin/opensearch", *(f"-E{k}={v}" for k, v in settings.items())]
        with _running(
            command, port, "/_cluster/health", env=variables, cwd=folder, **AS_USER
        ) as pid:
            field = {"type": "completion", "analyzer": "folded", "max_input_length": 256}
            analyzer = {"tokenizer": "keyword", "filter": ["lowercase", "asciifolding"]}
            index = {"number_of_replicas": 0, "refresh_interval": -1}
            index_settings = {"index": index, "analysis": {"analyzer": {"folded": analyzer}}}
            mappings = {"properties": {"s": field}}
            _call(port, "PUT", "/phrases", {"settings": index_settings, "mappings": mappings})
            began = time.perf_counter()
            for start in range(0, len(rows), 10_000):
                documents = (
                    {"s": {"input": t, "weight": n}} for t, n in rows[start : start + 10_000]
                )
                bulk = "".join(f'{{"index":{{}}}}\n{json.dumps(each)}\n' for each in documents)
                assert not _call(port, "POST", "/phrases/_bulk?filter_path=errors", bulk)["errors"]
            _call(port, "POST", "/phrases/_refresh")
            seconds = time.perf_counter() - began
            _call(port, "POST", "/phrases/_forcemerge?max_num_segments=1")
            _call(port, "POST", "/phrases/_refresh")
            requests = completions(prefixes)
            assert _call(port, "POST", *requests[0])["suggest"]["s"][0]["options"]
            yield Target(pid, port, requests), seconds


def completions(prefixes: Sequence[str], *, fuzzy: bool = False) -> list[tuple[str, str]]:
    """Return an OpenSearch completion request for each prefix."""
    completion = {"field": "s", "size": 3} | ({"fuzzy": {"unicode_aware": True}} if fuzzy else {})
    asks = ({"s": {"prefix": prefix, "completion": completion}} for prefix in prefixes)
    return [("/phrases/_search", json.dumps({"_source": False, "suggest": ask})) for ask in asks]


@contextmanager
def meilisearch(peers: Path, rows: Rows, prefixes: Sequence[str]) -> Iterator[tuple[Target, float]]:
    """Run Meilisearch on the rows, ranked by count and without typo tolerance.

    Yields the target for wrk, and the seconds that the import took.
    """
    port, index = free_port(), "/indexes/phrases"
    options = f"--http-addr 127.0.0.1:{port} --no-analytics --log-level ERROR".split()
    with (
        tempfile.TemporaryDirectory() as folder,
        _running([peers / "bin/meilisearch", *options], port, "/health", cwd=folder) as pid,
    ):
        settings = {
            "searchableAttributes": ["text"],
            "rankingRules": ["words", "count:desc"],
            "typoTolerance": {"enabled": False},
        }
        _call(port, "PATCH", f"{index}/settings", settings)
        began = time.perf_counter()
        documents = [{"id": number, "text": t, "count": n} for number, (t, n) in enumerate(rows)]
        task = _call(port, "POST", f"{index}/documents?primaryKey=id", documents)["taskUid"]
        eventually(lambda: _call(port, "GET", f"/tasks/{task}")["status"] == "succeeded", 900)
        seconds = time.perf_counter() - began
        bodies = [json.dumps({"q": prefix, "limit": 3}) for prefix in prefixes]
        yield Target(pid, port, [(f"{index}/search", body) for body in bodies]), seconds


@contextmanager
def plain_table(
    url: str, rows: Rows
) -> Iterator[tuple[Callable[[str], object], Callable[[str], object]]]:
    """Yield the two functions that most teams start with, on a plain table of the rows.

    The first looks up a prefix with LIKE, and the second commits with one upsert transaction.
    """
    sqlite = url.startswith("sqlite")
    engine = create_engine(
        url.replace("postgresql:", "postgresql+psycopg:"),
        pool_size=32,
        connect_args={"timeout": 60} if sqlite else {},
    )
    if sqlite:
        pragmas = "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL"
        event.listen(engine, "connect", lambda connection, _: connection.executescript(pragmas))
    upsert = text(
        "INSERT INTO plain VALUES (:text, :count)"
        " ON CONFLICT (text) DO UPDATE SET count = plain.count + excluded.count"
    )
    with engine.begin() as connection:
        collation = "" if sqlite else 'COLLATE "C"'
        connection.execute(
            text(f"CREATE TABLE plain (text text {collation} PRIMARY KEY, count int8)")
        )
        counts = json.dumps({t.lower(): n for t, n in rows})
        each = "json_each(:counts)" if sqlite else "json_each_text(CAST(:counts AS json))"
        fill = f"INSERT INTO plain SELECT key, CAST(value AS int8) FROM {each}"
        connection.execute(text(fill), {"counts": counts})
        connection.execute(text("ANALYZE plain"))

    def commit(sentence: str) -> None:
        with engine.begin() as connection:
            connection.execute(upsert, {"text": sentence.lower(), "count": 1})

    def like(typed: str) -> object:
        pattern = typed.lower().translate({ord(sign): "\\" + sign for sign in "\\%_"}) + "%"
        query = "SELECT text FROM plain WHERE text LIKE %s ORDER BY count DESC LIMIT 3"
        driver: Any = reader.connection.driver_connection
        # Not prepared: a generic plan cannot use the index for LIKE.
        return driver.execute(query, [pattern], prepare=False).fetchall()

    with engine.connect() as reader:
        yield like, commit
    with engine.begin() as connection:
        connection.execute(text("DROP TABLE plain"))
    engine.dispose()
