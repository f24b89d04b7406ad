"""The fault run: keyed commits, moderation and an import, while workers and Postgres break."""

import http.client
import io
import json
import random
import re
import signal
import subprocess
import sys
import threading
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import count, product
from pathlib import Path
from typing import Any

import psutil
from sqlalchemy import text as sql

from autocomplete import Autocomplete
from autocomplete.store.database import Database
from tests.support import backups
from tests.support.oracle import Oracle
from tests.support.postgres import Postgres
from tests.support.processes import COMMAND, Server, environment, eventually, family, send

WORDS = ["oak", "old", "desk", "door", "lamp", "rug", "red", "café", "cafe", "tall"]
TEXTS = [" ".join(words) for size in (1, 2, 3) for words in product(WORDS, repeat=size)]
TAGS = ["garden", "mobile"]
ADMIN, TRUSTED = "admin-token", "commit-token"
# `serve` with a time of day that is off by the seconds in the file "clock". Its workers are
# spawned, and so run this file's top too.
SERVE = """
import pathlib, time
from autocomplete.cli import main
from autocomplete.live import limits, runtime

runtime.LIMITS = limits.Limits(file_rows=100, least_overlay=100)  # So that segments are rewritten.
real = time.time
time.time = lambda: real() + float(pathlib.Path("clock").read_text() or 0)
if __name__ == "__main__":
    main()
"""
WRITERS = 13
JUMP = 6 * 3600  # Idempotency keys last a day by the clock, so a longer one would void them.


@dataclass
class Outcome:
    commits: int = 0
    retries: int = 0
    moderations: int = 0
    faults: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)


class FaultRun:
    """The seed fixes what is sent and which faults occur, though not how they interleave."""

    def __init__(self, folder: Path, url: str, postgres: Postgres | None, seed: int) -> None:
        self.outcome = Outcome()
        self._folder, self._url, self._postgres, self._seed = folder, url, postgres, seed
        self._oracle = Oracle()
        self._lock = threading.Lock()
        self._done = threading.Event()
        self._turns = threading.Semaphore(WRITERS)
        self._going = threading.Event()
        self._going.set()
        self._servers: list[Server] = []

    def run(self, commits: int, faults: int, seconds: float) -> Outcome:
        self._deadline = time.monotonic() + seconds
        self._oracle.min_visitors = 2
        with Autocomplete(self._url, collections=[]) as history:
            history.configure(min_visitors=2)
        settings = {"database_url": self._url, "admin_token": ADMIN, "commit_token": TRUSTED}
        settings["cache_dir"] = str(self._folder / "caches")
        (self._folder / "serve.py").write_text(SERVE)
        (self._folder / "clock").write_text("0")
        command = [sys.executable, "serve.py", "serve", "--port", "{port}"]
        with ExitStack() as stack:
            for _ in range(3):
                server = Server(
                    self._folder,
                    command,
                    wait=False,
                    commit_timeout=2,
                    feed_retention=3,
                    **settings,
                )
                self._servers.append(stack.enter_context(server))
            pool = stack.enter_context(ThreadPoolExecutor(WRITERS + 1))
            stack.callback(self._done.set)
            for server in self._servers:
                server.wait_until_ready()
            jobs = [pool.submit(self._commit, f"client-{n}") for n in range(WRITERS - 1)]
            jobs += [pool.submit(self._moderate), pool.submit(self._import)]
            draw = random.Random(self._seed)
            kinds = [
                "kill a worker",
                "pause a worker",
                "kill a server",
                "restore",
                "jump the clock",
                "kill a worker in mid-rewrite",
                "damage the cache file",
            ]
            if self._postgres:
                kinds += ["crash Postgres", "freeze Postgres", "make Postgres read-only"]
            while self.outcome.faults.total() < faults or self.outcome.commits < commits:
                for kind in draw.sample(kinds, len(kinds)):
                    self._check_time()
                    time.sleep(draw.uniform(0.3, 1.2))
                    self._break(kind, draw)
                    self.outcome.faults[kind] += 1
            self._done.set()
            for job in jobs:
                job.result()
            self._finish_import()  # A restore may have taken some of it back.
            self._compare()
            self._check_housekeeping()
        return self.outcome

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise RuntimeError(f"Out of time: {self.outcome}")

    def _break(self, kind: str, draw: random.Random) -> None:
        server, pause = draw.choice(self._servers), draw.choice([0.2, 1, 2.5, 6])
        server.wait_until_ready(60)
        if kind == "kill a worker":
            send(server.workers(), signal.SIGKILL)
        elif kind == "pause a worker":  # The longest pause outlasts the feed's retention.
            send(workers := server.workers(), signal.SIGSTOP)
            time.sleep(pause)
            send(workers, signal.SIGCONT)
        elif kind == "kill a server":
            server.kill()
            server.start()
        elif kind == "kill a worker in mid-rewrite":
            self._kill_in_mid_rewrite(draw)
        elif kind == "damage the cache file":
            self._damage_files(draw)
            send(server.workers(), signal.SIGKILL)  # Its successor starts on what is left.
        elif kind == "restore":
            self._restore(server)
        elif kind == "jump the clock":
            (self._folder / "clock").write_text(str(JUMP))
            time.sleep(2)
            (self._folder / "clock").write_text("0")
        elif kind == "make Postgres read-only" and self._postgres:
            with self._postgres.read_only():
                time.sleep(min(pause, 2.5))
        elif kind == "crash Postgres" and self._postgres:
            self._postgres.crash()
            self._postgres.start()
        elif self._postgres:
            with self._postgres.frozen():
                time.sleep(min(pause, 2.5))

    @contextmanager
    def _turn(self) -> Iterator[None]:
        self._going.wait()
        with self._turns:
            yield

    def _restore(self, server: Server) -> None:
        """The oracle's writers rest meanwhile, so all that the restore takes back is known."""
        self._going.clear()
        with ExitStack() as stack:
            stack.callback(self._going.set)
            for _ in range(WRITERS):
                stack.enter_context(self._turns)
            backups.dump(self._url, backup := self._folder / "backup")
            for text in TEXTS[:20]:
                self._until_acknowledged("/commit", {"text": text, "count": 1000})
            self._until_acknowledged("/admin/delete", {"text": TEXTS[0]})
            self._until_acknowledged("/admin/block", {"text": TEXTS[1]})
            restoring = stack.enter_context(ThreadPoolExecutor(1)).submit(
                backups.restore, self._url, backup
            )
            while not restoring.done():
                with suppress(OSError, http.client.HTTPException):
                    if (status := server.request("GET", "/suggest?q=o")[0]) != 200:
                        self.outcome.problems.append(f"/suggest answered {status} in a restore.")
                time.sleep(0.01)
            restoring.result()

    def _kill_in_mid_rewrite(self, draw: random.Random) -> None:
        """While the worker holds the turn to write the file, with or without its child."""

        def writers() -> list[psutil.Process]:
            locks = {path.stat().st_ino for path in self._folder.glob("caches/*/*.lock")}
            held = re.findall(
                r"POSIX +ADVISORY +WRITE +(\d+) \S+:(\d+) ", Path("/proc/locks").read_text()
            )
            holders = {int(pid) for pid, inode in held if int(inode) in locks}
            return [w for server in self._servers for w in server.workers() if w.pid in holders]

        def rewriting() -> list[psutil.Process]:
            for path in self._folder.glob("caches/*/*.segment"):
                path.unlink(missing_ok=True)
            return writers()

        worker, *_ = eventually(rewriting, 120)
        send(family(worker.pid)[: draw.choice([1, 2])], signal.SIGKILL)

    def _damage_files(self, draw: random.Random) -> None:
        for path in eventually(lambda: list(self._folder.glob("caches/*/*.segment")), 120):
            with suppress(FileNotFoundError), path.open("r+b") as file:
                data = bytearray(file.read())
                for _ in range(20):
                    data[draw.randrange(len(data))] ^= 0xFF
                (damaged := path.with_suffix(".damaged")).write_bytes(
                    draw.choice([data, data[:999]])
                )
                if draw.random() < 0.5:
                    damaged.replace(path)
                else:  # In place, under the workers, but in a part that no look-up reads.
                    file.seek(8)
                    file.write(bytes(8))

    def _check_housekeeping(self) -> None:
        def is_trimmed() -> bool:
            with database.read() as tx:
                return bool(tx.run(sql("SELECT count(*) FROM autocomplete_batches")).scalar() == 1)

        with Database(self._url) as database:
            try:
                eventually(is_trimmed, 30)
            except TimeoutError:
                self.outcome.problems.append("The feed is no longer trimmed.")

    def _until_acknowledged(self, path: str, body: Any, key: str = "") -> None:
        token = ADMIN if path.startswith("/admin") else TRUSTED
        while True:
            self._check_time()
            with suppress(OSError, http.client.HTTPException):
                status, answer, _ = random.choice(self._servers).request(
                    "POST", path, body, token, key
                )
                if status == 200:
                    return
                if status != 503:
                    raise RuntimeError(f"{path} answered {status}: {answer}")
            with self._lock:
                self.outcome.retries += 1
            time.sleep(0.02)

    def _send_commit(self, text: str, visitor: str, key: str) -> None:
        # Few faults fall between a write and its answer, so some answers are also lost on purpose.
        chance = zlib.crc32(key.encode())
        use: dict[str, Any] = {"text": text, "visitor": visitor, "tags": TAGS[: chance % 3]}
        use["picked"] = 1 if chance % 7 == 0 else None
        for _ in range(2 if chance % 50 == 0 else 1):
            self._until_acknowledged("/commit", use, key)
        with self._lock:
            self._oracle.commit(**use)
            self.outcome.commits += 1

    def _commit(self, name: str) -> None:
        draw = random.Random(f"{self._seed} {name}")
        for number in count():
            if self._done.is_set():
                return
            text = TEXTS[int(len(TEXTS) * draw.random() ** 3)]
            with self._turn():
                self._send_commit(text, name, f"{name} {number}")

    def _moderate(self) -> None:
        """Only this thread deletes, and only its own sentences, so the order of events is known."""
        draw = random.Random(f"{self._seed} moderator")
        for number in count():
            if self._done.wait(0.05):
                return
            with self._turn():
                self._moderate_once(draw, number)

    def _moderate_once(self, draw: random.Random, number: int) -> None:
        oracle = self._oracle
        own, word, shared = f"own {number % 20}", draw.choice(WORDS[5:]), draw.choice(TEXTS)
        visitor = draw.choice(["bot", "ann", "bob"])
        self._send_commit(draw.choice([own, shared]), visitor, f"moderator {number}")
        least = draw.choice([1, 3, 6])
        actions: list[tuple[str, dict[str, Any]]] = [
            ("delete", {"text": own}),
            ("block", {"text": word}),
            ("unblock", {"text": word}),
            ("unblock", {"text": word}),
            ("pin", {"text": own}),
            ("unpin", {"text": own}),
            ("pin", {"text": own, "end": "2001-01-01T00:00Z"}),
            ("approve", {"text": own}),
            ("set-data", {"text": own, "data": {"id": number}}),
            ("set-results", {"results": {own: number % 2}}),
            ("collections/set", {"settings": {"half_life_days": draw.choice([1, None])}}),
            ("forget", {"visitor": "bot"}),
            ("collections/set", {"settings": {"min_count": least}}),
        ]
        action, body = draw.choice(actions)
        self._until_acknowledged(f"/admin/{action}", body)
        with self._lock:
            self.outcome.moderations += 1
            if action == "delete":
                oracle.delete(own)
            elif action.endswith("block"):
                (oracle.blocks.add if action == "block" else oracle.blocks.discard)((word, False))
            elif action.endswith("pin"):
                oracle.pin(own, action == "pin", in_season="end" not in body)
            elif action == "approve":
                oracle.approve(own)
            elif action == "set-data":
                oracle.stored(own).data = {"id": number}
            elif action == "set-results":
                oracle.set_results(own, number % 2)
            elif action == "forget":
                oracle.forget("bot")
            elif "min_count" in body["settings"]:
                oracle.min_count = least

    def _import(self) -> None:
        """Killed once it has written something, then run until it succeeds."""
        rows = {f"imported {number}": number % 9 + 1 for number in range(20_000)}
        rows |= dict.fromkeys(TEXTS[::7], 2)
        path = self._folder / "import.tsv"
        path.write_text("".join(f"{text}\t{n}\n" for text, n in rows.items()), encoding="utf-8")
        command, variables = [*COMMAND, "import", str(path)], environment(database_url=self._url)
        with subprocess.Popen(
            command, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as first:
            eventually(
                lambda: first.poll() is not None or self._servers[0].suggest("imported"), 120
            )
            first.kill()
        self._finish_import()
        with self._lock:
            for text, seeded in rows.items():
                self._oracle.entries[text].seeded += seeded

    def _finish_import(self) -> None:
        command = [*COMMAND, "import", str(self._folder / "import.tsv")]
        variables = environment(database_url=self._url)
        while subprocess.run(command, env=variables, capture_output=True).returncode:
            self._check_time()

    def _compare(self) -> None:
        out, expected = io.StringIO(), self._oracle.counts()
        with Autocomplete(self._url, collections=[]) as history:
            history.configure(half_life_days=None)  # The oracle does not know when things happened.
            history.export(out)
            picked = history.insight(days=3, until=date.today() + timedelta(days=1)).picked
        if picked != sum(entry.picks.total() for entry in self._oracle.entries.values()):
            self.outcome.problems.append(f"The daily totals hold {picked} picks, which is wrong.")
        stored = {row["text"]: row["count"] for row in map(json.loads, out.getvalue().splitlines())}
        self.outcome.problems += [
            f"{text!r} is stored as {stored.get(text)}, acknowledged {expected.get(text)}"
            for text in sorted(stored.keys() | expected.keys())
            if stored.get(text) != expected.get(text)
        ]
        prefixes = {"", "o", "own", "own 1", "imported ", "imported 19", *TEXTS[:110]}
        lists: dict[str, list[tuple[str, int]]] = {prefix: [] for prefix in prefixes}
        for text, total in self._oracle.visible():
            for prefix in prefixes:
                if text.replace("é", "e").startswith(prefix.replace("é", "e")):
                    lists[prefix].append((text, total))
        tagged = {tag: self._oracle.suggest("", 10, [tag]) for tag in TAGS}
        for server in self._servers:

            def agrees(server: Server = server) -> bool:
                own = server.request("GET", "/suggest?q=own&limit=10")[1]["suggestions"]
                return (
                    all(server.suggest(p, limit=10) == best[:10] for p, best in lists.items())
                    and all(
                        server.suggest("", limit=10, tags=t) == best for t, best in tagged.items()
                    )
                    and all(e.get("data") == self._oracle.entries[e["text"]].data for e in own)
                )

            try:
                eventually(agrees, 15)
            except TimeoutError:
                self.outcome.problems.append(f"The cache on port {server.port} differs.")
            if "Traceback" in (log := server.log.read_text()) or " ERROR " in log:
                self.outcome.problems.append(f"The server on port {server.port} logged:\n{log}")
