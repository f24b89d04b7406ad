"""Prometheus metrics. With PROMETHEUS_MULTIPROC_DIR set, they cover all workers."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from heapq import nlargest
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector, mark_process_dead
from prometheus_client.registry import Collector

from autocomplete.runtime import Runtime

_LATENCY = "autocomplete_request_seconds"
_MOST_NAMED = 100
_SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
_FRESH_AT = "autocomplete_cache_fresh_at_seconds"


class Metrics(Collector):
    """Records one site's requests and commits, and renders them for `/metrics`."""

    def __init__(self, runtime: Runtime) -> None:
        if folder := os.environ.get(_SHARED_FOLDER):
            os.makedirs(folder, 0o700, exist_ok=True)  # A cleaner of old files may have removed it.
        self._runtime = runtime
        self._registry = own = CollectorRegistry()
        self._latency = Histogram(
            _LATENCY,
            "Time to answer a request.",
            ["route", "status"],
            buckets=(0.0001, 0.0005, 0.001, 0.005, 0.02, 0.1, 0.5, 1, 5),
            registry=own,
        )
        self._series: dict[tuple[str, int], Histogram] = {}
        self.empty_answers = Counter(
            "autocomplete_empty_answers", "Answers without a suggestion.", registry=own
        )
        batch_size = Histogram(
            "autocomplete_commit_batch_size",
            "Commits merged into one transaction.",
            buckets=(1, 2, 4, 8, 16, 32, 64, 128, 256),
            registry=own,
        )
        fresh_at = Gauge(_FRESH_AT, "Internal.", registry=own, multiprocess_mode="liveall")
        failures = Counter(
            "autocomplete_commit_failures", "Commits that the database did not take.", registry=own
        )
        drops = Counter(
            "autocomplete_dropped_commits", "Queued commits that were never written.", registry=own
        )
        runtime.backlog.on_drop.append(drops.inc)
        runtime.committer.on_batch.append(batch_size.observe)
        runtime.commit_queue.on_failure.append(failures.inc)

        def record_freshness() -> None:
            fresh_at.set(time.time() - runtime.follower.stale_seconds)

        record_freshness()  # A worker may hang before its first poll.
        runtime.follower.on_poll.append(record_freshness)

    def observe(self, route: str, status: int, seconds: float) -> None:
        """Record that a request was answered, and how long that took."""
        series = self._series.get((route, status))
        if series is None:
            series = self._series[route, status] = self._latency.labels(route, status)
        series.observe(seconds)

    def render(self, may_name: Callable[[str], bool]) -> bytes:
        """Return Prometheus's text format. `may_name` says which collections the reader may see."""
        registry = CollectorRegistry(auto_describe=False)
        registry.register(self)
        replicas = list(self._runtime.registry.replicas.items())
        registry.register(_Sizes({name: len(each.index) for name, each in replicas}, may_name))
        return generate_latest(registry)

    def _recorded(self) -> list[Metric]:
        """Return the metrics of all workers, or only this one's if their shared files are gone."""
        if _SHARED_FOLDER in os.environ:
            # The collector raises ValueError without the folder, and OSError if a file vanishes.
            with suppress(ValueError, OSError):
                if shared := list(MultiProcessCollector(None).collect()):  # type: ignore[no-untyped-call]
                    return shared
        return list(self._registry.collect())

    def collect(self) -> Iterator[Metric]:
        """Yield the recorded metrics, and the two that are derived from them."""
        lag = self._runtime.follower.stale_seconds
        # Requests are the histogram's counts, so that a request pays for one metric, not two.
        requests = CounterMetricFamily(
            "autocomplete_requests", "Requests answered.", labels=["route", "status"]
        )
        for family in self._recorded():
            if family.name == _FRESH_AT:
                lag = max([lag, *_lags(family.samples)])
            elif family.name.startswith("autocomplete_"):
                yield family
            for sample in family.samples:
                if sample.name == f"{_LATENCY}_count":
                    requests.add_metric(
                        [sample.labels["route"], sample.labels["status"]], sample.value
                    )
        yield requests
        yield GaugeMetricFamily(
            "autocomplete_cache_lag_seconds", "Age of the stalest worker's cache.", lag
        )


class _Sizes(Collector):
    """Reports the sizes of this worker's loaded collections."""

    def __init__(self, sizes: dict[str, int], may_name: Callable[[str], bool]) -> None:
        self._sizes, self._may_name = sizes, may_name

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily(
            "autocomplete_loaded_collections", "Collections in memory.", len(self._sizes)
        )
        sentences = GaugeMetricFamily(
            "autocomplete_sentences",
            f"Sentences that can be suggested, in the {_MOST_NAMED} largest loaded collections.",
            labels=["collection"],
        )
        named = filter(self._may_name, self._sizes)
        for name in nlargest(_MOST_NAMED, named, self._sizes.__getitem__):
            sentences.add_metric([name], self._sizes[name])
        yield sentences


def _lags(samples: Iterable[Any]) -> Iterator[float]:
    """Yield the lag of each living worker, and remove the samples of those that have died."""
    for sample in samples:
        if sample.value and (pid := int(sample.labels.get("pid", 0))):
            try:
                os.kill(pid, 0)
            except OSError:
                with suppress(FileNotFoundError):  # Another worker, or a cleaner, came first.
                    mark_process_dead(pid)  # type: ignore[no-untyped-call]
            else:
                yield time.time() - sample.value
