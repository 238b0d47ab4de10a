"""What a node tells Prometheus."""

from collections.abc import Callable, Iterator

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector

from tanksim.protocol import Close, Disconnected
from tanksim.server.http import core as http

TICK_BUCKETS = (0.0005, 0.001, 0.002, 0.004, 0.008, 0.016, 0.033, 0.1, 0.5)
GAUGES = {"connections", "second_connections", "players", "arenas", "nodes"}
GAUGES |= {"database_up", "writes_waiting"}


class _Statistics(Collector):
    """Read at each scrape, so that counting costs the tick nothing more."""

    def __init__(self, read: Callable[[], dict[str, int]]) -> None:
        self._read = read

    def collect(self) -> Iterator[Metric]:
        for name, value in self._read().items():
            family = GaugeMetricFamily if name in GAUGES else CounterMetricFamily
            yield family(f"tanksim_{name}", f"{name.replace('_', ' ').capitalize()}.", value)


class Metrics:
    def __init__(self, statistics: Callable[[], dict[str, int]]) -> None:
        registry = self._registry = CollectorRegistry()
        registry.register(_Statistics(statistics))
        ProcessCollector(registry=registry)
        self._lateness, self._duration = (
            Histogram(
                f"tanksim_tick_{name}_seconds", meaning, buckets=TICK_BUCKETS, registry=registry
            )
            for name, meaning in (
                ("lateness", "How long after its time a tick began."),
                ("duration", "How long a tick took."),
            )
        )
        self._refusals = Counter(
            "tanksim_refusals", "Requests and connections refused.", ["reason"], registry=registry
        )

    def note_tick(self, lateness: float, duration: float) -> None:
        self._lateness.observe(lateness)
        self._duration.observe(duration)

    def note_refusal(self, why: Disconnected | http.HttpError | None) -> None:
        """Only for the server's own reasons. Whatever follows a colon may quote the client."""
        if isinstance(why, http.HttpError):
            self._refusals.labels(why.response.status.phrase.lower()).inc()
        elif why and why.code not in (Close.DROPPED, Close.ELSEWHERE):
            self._refusals.labels(why.reason.partition(":")[0]).inc()

    async def answer(self, request: http.Request | None) -> http.Response:
        accept = request.headers.get(b"accept", b"") if request else b""
        encode, content_type = choose_encoder(accept.decode("latin-1"))
        return http.Response(encode(self._registry), content_type)
