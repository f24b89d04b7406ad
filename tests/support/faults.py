"""The fault run: commits, picks, moderation and imports, while workers and databases break."""

import base64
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
from functools import partial
from itertools import count, product
from pathlib import Path
from typing import Any
from urllib.parse import quote

import psutil
from sqlalchemy import make_url
from sqlalchemy import text as sql

from autocomplete import Autocomplete, DatabaseUnavailableError, make_token
from autocomplete.db.database import Database
from tests.support import backups, citus
from tests.support.oracle import Oracle
from tests.support.outsiders import SENSITIVE, SPAM, Outsiders
from tests.support.postgres import Postgres
from tests.support.processes import COMMAND, Server, environment, eventually, family, send

# granian reports each worker that the run has killed as an error.
_UNEXPECTED = re.compile(r"Traceback| ERROR \S+ (?!Unexpected exit from|Worker crash loop)")

WORDS = ["oak", "old", "desk", "door", "lamp", "rug", "red", "café", "cafe", "tall"]
TEXTS = [" ".join(words) for size in (1, 2, 3) for words in product(WORDS, repeat=size)]
TAGS = ["garden", "mobile"]
ADMIN, TRUSTED, SECRET = "admin-token", "commit-token", "a secret that is long enough to sign"
FEATURES: dict[str, Any] = {
    "min_visitors": 2,
    "matches": "prefix,word,typo,tail",
    "languages": "en",
    "block_variants": True,
    "user_history": 3,
    "insight": True,
}
LOOSE = ["desk o", "lmap", "old dorr t", "talloak", "light", "new red d", "importd 199"]
BATCH = 40
IMPORTED = 11_000  # Rows for three transactions, so that the import can be killed between them.
# `serve` with a time of day that is off by the seconds in the file "clock". Its workers are
# spawned, and so run this file's top too.
SERVE = """
import pathlib, time
from autocomplete import runtime
from autocomplete.cli import main
from autocomplete.core import limits

runtime.LIMITS = limits.ReplicaLimits(file_rows=100, least_overlay={overlay})
real = time.time
time.time = lambda: real() + float(pathlib.Path("clock").read_text() or 0)
if __name__ == "__main__":
    main()
"""
WRITERS = 17
STRANGER = "198.51.100.1"
JUMP = 6 * 3600  # Idempotency keys last a day by the clock, so a longer one would void them.


class RefusedError(Exception):
    """A server has refused a request for good."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class Outcome:
    """What a fault run did. It has passed if `problems` is empty."""

    commits: int = 0
    by_outsiders: int = 0
    watched: int = 0
    """How many answers to an outsider were checked during the faults."""
    undone: int = 0
    queued: int = 0
    picks: int = 0
    retries: int = 0
    moderations: int = 0
    faults: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)


class FaultRun:
    """Breaks three servers and their database under load, then compares them with the oracle.

    The seed fixes what is sent and which faults occur, though not how they interleave. An SQLite
    file needs a folder of its own, which one of the faults takes away.
    """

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
        self._searched: dict[str, list[str]] = {}  # Each user's latest.
        self._private: Counter[str] = Counter()
        self._queued: Counter[str] = Counter()
        self._outsiders = Outsiders()
        self._picks = Counter(WORDS)  # An item's own count is 1.

    def run(self, commits: int, faults: int, seconds: float) -> Outcome:
        """Run until there have been this many commits and faults, or fail after `seconds`."""
        self._deadline = time.monotonic() + seconds
        self._commits_a_fault = commits / faults
        self._oracle.min_visitors = 2
        with Autocomplete(self._url, collections=[]) as history:
            history.configure(**FEATURES)
            history.set_synonyms([["lamp", "light"]])
            history.create_collection("tenant", private=True)
            history.create_collection("queued")
            history.create_collection("guarded", private=False)
            history.create_collection("products", kind="items")
            history.put_items(self._items(0), "products")
        settings = {"database_url": self._url, "admin_token": ADMIN, "commit_token": TRUSTED}
        settings |= {"cache_dir": str(self._folder / "caches"), "token_secret": SECRET}
        overlay = 100 if faults < 50 else 1000  # So that a short run also rewrites segments.
        (self._folder / "serve.py").write_text(SERVE.format(overlay=overlay))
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
            pool = stack.enter_context(ThreadPoolExecutor(WRITERS + 2))
            stack.callback(self._done.set)
            for server in self._servers:
                server.wait_until_ready()
            others = [self._commit_in_private, self._commit_as_outsiders, self._commit_later]
            others += [self._pick, self._moderate, self._import_and_undo]
            clients = range(WRITERS - len(others))
            jobs = [pool.submit(self._commit, f"client-{n}") for n in clients]
            jobs += map(pool.submit, (*others, self._import, self._watch))
            draw = random.Random(self._seed)
            kinds = [
                "kill a worker",
                "pause a worker",
                "kill a server",
                "reload",
                "move a shard" if citus.is_coordinator(self._url) else "restore",
                "jump the clock",
                "kill a worker in mid-rewrite",
                "damage the cache file",
            ]
            if not citus.is_coordinator(self._url):
                kinds += ["start without the database"]
            if self._postgres:
                kinds += ["crash Postgres", "freeze Postgres", "make Postgres read-only"]
            while self.outcome.faults.total() < faults or self.outcome.commits < commits:
                for kind in draw.sample(kinds, len(kinds)):
                    self._check_time()
                    time.sleep(draw.uniform(0.1, 0.7))
                    self._break(kind, draw)
                    self.outcome.faults[kind] += 1
                    print(time.strftime("%X"), f"{self.outcome.commits:,} commits:", kind)
            self._done.set()
            for job in jobs:
                job.result()
            self._finish_import()  # A restore may have taken some of it back.
            self._compare()
            self._check_housekeeping()
        return self.outcome

    def _environment(self) -> dict[str, str]:
        """Return the variables for a command, whose housekeeping must be as brisk as a server's."""
        return environment(database_url=self._url, feed_retention=3)

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise RuntimeError(f"Out of time: {self.outcome}")

    def _break(self, kind: str, draw: random.Random) -> None:
        """Cause one fault of this kind, and undo it where it does not heal by itself."""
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
        elif kind == "start without the database":
            self._start_without_the_database(server)
        elif kind == "kill a worker in mid-rewrite":
            self._kill_in_mid_rewrite(draw)
        elif kind == "damage the cache file":
            self._damage_files(draw)
            send(server.workers(), signal.SIGKILL)  # Its successor starts on what is left.
        elif kind == "reload":
            before = server.log.read_text().count("Reloaded.")
            server.process.send_signal(signal.SIGHUP)
            eventually(lambda: server.log.read_text().count("Reloaded.") > before, 120)
        elif kind == "move a shard":
            citus.move_shard(self._url, "default", draw.choice(["force_logical", "block_writes"]))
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

    def _start_without_the_database(self, server: Server) -> None:
        """Restart a server during an outage, and wait until it has recovered by itself."""
        server.kill()
        with ExitStack() as outage:
            if self._postgres:
                self._postgres.crash()
                outage.callback(self._postgres.start)
            else:  # As if its volume were not mounted yet.
                volume = Path(str(make_url(self._url).database)).parent
                outage.callback(volume.rename(self._folder / "unmounted").rename, volume)
            server.start()
            if (status := server.request("GET", "/readyz")[0]) != 503:
                self.outcome.problems.append(f"Without a database, /readyz answered {status}.")
        eventually(lambda: server.request("GET", "/readyz")[0] == 200, 120)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Hold a writer's permit, so that no restore happens within the block."""
        self._going.wait()
        with self._turns:
            yield

    def _restore(self, server: Server) -> None:
        """Take a backup, write some more, and restore it while checking that suggestions work.

        The oracle's writers wait meanwhile, so all that the restore takes back is known.
        """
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
        """Kill a worker, with or without its child, while it holds a cache file's lock."""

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
        """Corrupt or truncate every cache file."""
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
        """Record a problem unless housekeeping still trims the feed."""

        def is_trimmed() -> bool:
            with database.read() as tx:
                return bool(tx.run(sql("SELECT count(*) FROM autocomplete_changes")).scalar() == 5)

        with Database(self._url) as database:
            try:
                eventually(is_trimmed, 30)
            except TimeoutError:
                self.outcome.problems.append("The feed is no longer trimmed.")

    def _until_acknowledged(
        self, path: str, body: Any, key: str = "", token: str = "", address: str = ""
    ) -> Any:
        """Ask random servers until one answers 200, and return its answer.

        Only a 503 is asked again, or the 429 that an outsider gets for asking so often.
        """
        if not (token or address):
            token = ADMIN if path.startswith("/admin") else TRUSTED
        while True:
            self._check_time()
            with suppress(OSError, http.client.HTTPException):
                status, answer, _ = random.choice(self._servers).request(
                    "GET" if body is None else "POST", path, body, token, key, address
                )
                if status == 200:
                    return answer
                if status != 503 and not (address and status == 429):
                    raise RefusedError(status, f"{path} answered {status}: {answer}")
            with self._lock:
                self.outcome.retries += 1
            time.sleep(0.02)

    def _send_commits(self, texts: list[str], who: str, key: str) -> None:
        """Commit the texts, and tell the oracle. A name that ends in an even digit is a user's."""
        chance, is_user = zlib.crc32(key.encode()), who[-1] in "02468"
        how: dict[str, Any] = {"tags": TAGS[: chance % 3], "picked": 1 if chance % 7 == 0 else None}
        events = [{"text": text, "user" if is_user else "visitor": who, **how} for text in texts]
        path, body = (
            ("/commit/batch", {"sentences": events}) if events[1:] else ("/commit", events[0])
        )
        # Few faults fall between a write and its answer, so some answers are also lost on purpose.
        for _ in range(2 if chance % 50 == 0 else 1):
            self._until_acknowledged(path, body, key)
        with self._lock:
            for text in texts:
                self._oracle.commit(text, visitor=who, **how)
            if is_user:
                latest = dict.fromkeys([*reversed(texts), *self._searched.get(who, [])])
                self._searched[who] = list(latest)[:3]
            self.outcome.commits += len(texts)

    def _commit(self, name: str) -> None:
        """Keep committing as one client, in batches whenever the commits lag behind the faults."""
        draw = random.Random(f"{self._seed} {name}")
        for number in count():
            lags = self.outcome.commits < self._commits_a_fault * (self.outcome.faults.total() + 1)
            if self._done.wait(0 if lags else 0.1):
                return
            texts = [TEXTS[int(len(TEXTS) * draw.random() ** 3)] for _ in range(BATCH)]
            with self._turn():
                self._send_commits(
                    texts if lags and number % 2 else texts[:1], name, f"{name} {number}"
                )

    def _commit_in_private(self) -> None:
        """Keep committing to the private collection, with a token."""
        token = make_token(SECRET, "tenant", expires_in=2 * JUMP)
        for number in count():
            if self._done.wait(0.05):
                return
            body = {"text": WORDS[number % len(WORDS)], "collection": "tenant"}
            with self._turn():
                self._until_acknowledged("/commit", body, f"private {number}", token)
            self._private[body["text"]] += 1

    def _commit_as_outsiders(self) -> None:
        """Keep committing from many addresses to a collection with the default guard."""
        for number, (text, address) in enumerate(self._outsiders.searches()):
            body = {"text": text, "collection": "guarded"}
            with self._turn():
                self._until_acknowledged("/commit", body, f"outsider {number}", address=address)
            self._outsiders.acknowledged[text] += 1
            self.outcome.by_outsiders += 1
            if self._done.wait(0.02):
                return

    def _watch(self) -> None:
        """Keep asking as an outsider, and record all that is shown although it is to be hidden."""
        while not self._done.wait(0.05):
            server, outsiders = random.choice(self._servers), self._outsiders
            with suppress(OSError, http.client.HTTPException):
                for typed in (outsiders.latest, SPAM, SENSITIVE):
                    path = f"/suggest?collection=guarded&format=list&q={quote(typed)}"
                    status, shown, _ = server.request("GET", path, address=STRANGER)
                    if status == 200:
                        self.outcome.watched += 1
                        leaked = [text for text in shown if not outsiders.may_be_shown(text)]
                        self.outcome.problems += [f"{text!r} was shown." for text in leaked]
                for name in ("tenant", "queued"):  # One is private, and one is not published.
                    path = f"/suggest?collection={name}&q="
                    if server.request("GET", path, address=STRANGER)[0] == 200:
                        self.outcome.problems.append(f"An outsider has read {name}.")

    def _commit_later(self) -> None:
        """Keep queueing commits in this process, which outlives every fault."""
        settings = {"collections": [], "commit_timeout": 2, "feed_retention": 3}
        with self._turn():
            history = self._open(settings)
        with history:
            while not self._done.wait(0.02):
                with self._turn():  # A restore may follow the turn, so the queue must be empty.
                    for word in WORDS:
                        self._queued[word] += history.commit_later(word, "queued")
                        time.sleep(0.02)
                    history.flush(self._deadline - time.monotonic())
                self.outcome.queued += len(WORDS)

    def _open(self, settings: dict[str, Any]) -> Autocomplete:
        """Open the history as soon as the database answers."""
        while True:
            self._check_time()
            with suppress(DatabaseUnavailableError):
                return Autocomplete(self._url, **settings)

    @staticmethod
    def _items(edition: int) -> list[dict[str, str]]:
        return [{"id": word, "text": f"{word} {edition}"} for word in WORDS]

    def _pick(self) -> None:
        """Keep picking items, and now and then replace the catalogue with renamed ones."""
        for number in count():
            if self._done.wait(0.05):
                return
            id_, within = WORDS[number % len(WORDS)], {"collection": "products"}
            with self._turn():
                self._until_acknowledged("/pick", {"id": id_} | within, f"pick {number}")
                if number % 25 == 0:
                    body = {"items": self._items(number), **within}
                    self._until_acknowledged("/admin/replace-items", body)
            self._picks[id_] += 1
            self.outcome.picks += 1

    def _moderate(self) -> None:
        """Keep making an admin's changes.

        Only this thread deletes, and only its own sentences, so the order of events is known.
        """
        draw = random.Random(f"{self._seed} moderator")
        for number in count():
            # Many of its changes need a new segment, which would take all of a long run's time.
            if self._done.wait(0.05 if number < 200 else 4):
                return
            with self._turn():
                self._moderate_once(draw, number)

    def _moderate_once(self, draw: random.Random, number: int) -> None:
        """Make one commit and one random change of an admin's, and tell the oracle of both."""
        oracle = self._oracle
        own, word, shared = f"own {number % 20}", draw.choice(WORDS[5:]), draw.choice(TEXTS)
        visitor = draw.choice(["bot", "ann", "bob"])
        self._send_commits([draw.choice([own, shared])], visitor, f"moderator {number}")
        least = draw.choice([1, 3, 6])
        sourced = {f"sourced {n}": draw.randint(1, 9) for n in draw.sample(range(9), 4)}
        rows = [{"text": text, "count": seeded} for text, seeded in sourced.items()]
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
            ("replace-source", {"name": "shop", "rows": rows, "force": True}),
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
            elif action == "replace-source":
                for n in range(9):
                    oracle.set_count(f"sourced {n}", sourced.get(f"sourced {n}", 0))
            elif action == "forget":
                oracle.forget("bot")
            elif "min_count" in body["settings"]:
                oracle.min_count = least

    def _import_and_undo(self) -> None:
        """Keep importing counts for the sentences that others commit, and taking them back.

        The oracle hears of neither, so all that an undo leaves or takes too much is a difference.
        """
        draw = random.Random(f"{self._seed} undo")
        for number in count():
            texts = [*draw.sample(TEXTS, 100), f"undone {number}"]
            rows = "".join(f"{text}\t{draw.randint(1, 50)}\n" for text in texts)
            upload = {"name": "undone.tsv", "content": base64.b64encode(rows.encode()).decode()}
            with self._turn():
                self._until_acknowledged("/admin/import", upload)
            is_last = self._done.wait(1)
            with self._turn():
                for each in self._until_acknowledged("/admin/imports", None)["imports"]:
                    if each["file"] == upload["name"]:
                        self._undo(each["id"])
            if is_last or self._done.wait(1):
                return

    def _undo(self, id_: str) -> None:
        try:
            self._until_acknowledged("/admin/undo-import", {"id": id_})
        except RefusedError as error:
            if error.status != 409:  # An attempt whose answer was lost has undone it.
                raise
        self.outcome.undone += 1

    def _import(self) -> None:
        """Start an import, kill it once it has written something, then run it until it succeeds."""
        rows = {f"imported {number}": number % 9 + 1 for number in range(IMPORTED)}
        rows |= dict.fromkeys(TEXTS[::7], 2)
        path = self._folder / "import.tsv"
        path.write_text("".join(f"{text}\t{n}\n" for text, n in rows.items()), encoding="utf-8")
        command, variables = [*COMMAND, "import", str(path)], self._environment()
        with subprocess.Popen(
            command, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as first:
            eventually(
                lambda: (
                    first.poll() is not None
                    or self._servers[0].suggest("imported", matches="prefix")
                ),
                120,
            )
            first.kill()
        self._finish_import()
        with self._lock:
            for text, seeded in rows.items():
                self._oracle.entries[text].seeded += seeded

    def _finish_import(self) -> None:
        """Run the import again and again until it succeeds."""
        command = [*COMMAND, "import", str(self._folder / "import.tsv")]
        variables = self._environment()
        while subprocess.run(command, env=variables, capture_output=True).returncode:
            self._check_time()

    def _compare(self) -> None:
        """Record each way in which the database or a server differs from the oracle."""
        out, expected = io.StringIO(), self._oracle.counts()
        with Autocomplete(self._url, cache_dir=self._folder / "fresh", feed_retention=3) as history:
            history.configure(half_life_days=None)  # The oracle does not know when things happened.
            history.export(out)
            built = {
                typed: [(e.text, e.count) for e in history.suggest(typed, 10)] for typed in LOOSE
            }
            if {user: history.recent(user) for user in self._searched} != self._searched:
                self.outcome.problems.append("A user's latest searches are wrong.")
            if {e.text: e.count for e in history.suggest("", 10, "tenant")} != self._private:
                self.outcome.problems.append("The private collection's counts are wrong.")
            queued = {each.text: each.count for each in history.suggest("", 10, "queued")}
            if queued != self._queued or self._queued.total() != self.outcome.queued:
                self.outcome.problems.append(f"Queued {self._queued}, but stored {queued}.")
            if {e.id: e.count for e in history.suggest("", 10, "products")} != self._picks:
                self.outcome.problems.append("The items' counts are wrong.")
            history.export(guarded := io.StringIO(), "guarded")
            if _counts(guarded) != self._outsiders.acknowledged:
                self.outcome.problems.append("The outsiders' counts are wrong.")
            picked = history.insight(days=3, until=date.today() + timedelta(days=1)).picked
        if picked != sum(entry.picks.total() for entry in self._oracle.entries.values()):
            self.outcome.problems.append(f"The daily totals hold {picked} picks, which is wrong.")
        stored = _counts(out)
        self.outcome.problems += [
            f"{text!r} is stored as {stored.get(text)}, acknowledged {expected.get(text)}"
            for text in sorted(stored.keys() | expected.keys())
            if stored.get(text) != expected.get(text)
        ]
        prefixes = {"", "o", "own", "own 1", "s", "imported ", "imported 19", *TEXTS[:110]}
        lists: dict[str, list[tuple[str, int]]] = {prefix: [] for prefix in prefixes}
        for text, total in self._oracle.visible():
            for prefix in prefixes:
                if text.replace("é", "e").startswith(prefix.replace("é", "e")):
                    lists[prefix].append((text, total))
        tagged = {tag: self._oracle.suggest("", 10, [tag]) for tag in TAGS}
        for server in self._servers:

            def agrees(server: Server = server) -> bool:
                own = server.request("GET", "/suggest?q=own&limit=10&matches=prefix")[1]
                plain = partial(server.suggest, limit=10, matches="prefix")
                return (
                    all(plain(p) == best[:10] for p, best in lists.items())
                    and all(plain("", tags=t) == best for t, best in tagged.items())
                    and all(
                        e.get("data") == self._oracle.entries[e["text"]].data
                        for e in own["suggestions"]
                    )
                    and all(
                        server.suggest(typed, limit=10) == best for typed, best in built.items()
                    )
                    and plain("", collection="guarded") == self._outsiders.best()
                    and server.request("GET", "/suggest?q=&collection=tenant")[0] == 404
                )

            try:
                eventually(agrees, 15)
            except TimeoutError:
                self.outcome.problems.append(f"The cache on port {server.port} differs.")
            if _UNEXPECTED.search(log := server.log.read_text()):
                self.outcome.problems.append(f"The server on port {server.port} logged:\n{log}")


def _counts(export: io.StringIO) -> dict[str, int]:
    return {row["text"]: row["count"] for row in map(json.loads, export.getvalue().splitlines())}
