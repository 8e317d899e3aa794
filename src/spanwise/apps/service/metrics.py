"""Count the service's requests, documents, tokens and cost, for Prometheus."""

from collections.abc import Callable, Iterator
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, Metric
from prometheus_client.registry import Collector

from spanwise.core.document import Status
from spanwise.extractors.outcome import ExtractionOutcome
from spanwise.extractors.providers.ledger import SpendingLedger

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300)


class ServiceMetrics(Collector):
    """The service's metrics. No label holds anything that a client sent."""

    def __init__(self, ledger: SpendingLedger) -> None:
        self.registry = registry = CollectorRegistry()
        self._ledger = ledger
        self._requests = Counter(
            "spanwise_requests", "Requests.", ["route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "spanwise_request_duration_seconds",
            "The time until a request was answered.",
            ["route"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._queue = Gauge(
            "spanwise_queue_documents", "Documents that have no answer yet.", registry=registry
        )
        documents = Counter("spanwise_documents", "Documents.", ["status"], registry=registry)
        self._documents = {status: documents.labels(status) for status in get_args(Status)}
        tokens = Counter(
            "spanwise_tokens",
            "Tokens of replies that were not cached.",
            ["kind"],
            registry=registry,
        )
        self._input_tokens, self._output_tokens = map(tokens.labels, ("input", "output"))
        registry.register(self)
        ProcessCollector(registry=registry)

    def watch_queue(self, count: Callable[[], int]) -> None:
        self._queue.set_function(count)

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def count_document(self, outcome: ExtractionOutcome) -> None:
        self._documents[outcome.document.status].inc()
        for reply in outcome.trace.replies:
            if not reply.cached:
                self._input_tokens.inc(reply.input_tokens)
                self._output_tokens.inc(reply.output_tokens)

    def collect(self) -> Iterator[Metric]:
        spent = self._ledger.spent
        yield CounterMetricFamily("spanwise_cost_dollars", "What --max-cost counts.", spent)
