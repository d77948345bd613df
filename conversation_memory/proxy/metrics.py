"""Prometheus metrics. Every label comes from a fixed set, and none from the request."""

import os

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess

from ..core.report import Report

SHARED_DIRECTORY = "PROMETHEUS_MULTIPROC_DIR"  # where workers keep their figures; read at import

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120, 600)


class Metrics:
    """One worker's Prometheus metrics."""

    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        self.requests = self._counter(
            "requests", "Requests answered; 499: the caller left.", "route", "status"
        )
        self.broken = self._counter("broken_replies", "Replies that broke off after they had begun.")
        self.shortened = self._counter("shortened_requests", "Requests that did not go out as they came.")
        self.resends = self._counter("resends", "Requests sent again, changed, after a refusal.")
        self._tokens = self._counter("prompt_tokens", "Prompt tokens sent, by the proxy's count.", "part")
        self._condenser_calls = self._counter("condenser_calls", "Calls to the condenser.", "outcome")
        self._rejected = self._counter("rejected_lines", "Shorter wordings that failed verification.")
        self.duration = self._histogram("request_seconds", "From a request's arrival to its last byte.")
        self.preparation = self._histogram("prepare_seconds", "From a whole body to its going upstream.")
        self.in_flight = Gauge(
            "conversation_memory_requests_in_flight",
            "Requests being served.",
            registry=self._registry,
            multiprocess_mode="livesum",
        )

    def count_report(self, report: Report) -> None:
        for part, tokens in report.tokens.items():
            self._tokens.labels(part).inc(tokens)
        self._rejected.inc(len(report.rejected))

    def count_condenser_call(self, *, answered: bool) -> None:
        self._condenser_calls.labels("answered" if answered else "failed").inc()

    def exposition(self) -> bytes:
        """With several workers, the sum over all of them, whichever one is asked."""
        if SHARED_DIRECTORY not in os.environ:
            return generate_latest(self._registry)
        everyone = CollectorRegistry()
        multiprocess.MultiProcessCollector(everyone)  # type: ignore[no-untyped-call]
        return generate_latest(everyone)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"conversation_memory_{name}", meaning, labels, registry=self._registry)

    def _histogram(self, name: str, meaning: str) -> Histogram:
        return Histogram(
            f"conversation_memory_{name}", meaning, ["route"], buckets=_SECONDS, registry=self._registry
        )
