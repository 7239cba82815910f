"""Prometheus metrics. Label values are routes, status codes, intents and reasons, never client-supplied text."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from prometheus_client import CollectorRegistry, Counter, Histogram, disable_created_metrics, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..evaluation.scoring import get_segments
from ..records import Prediction

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_DIRECTORY_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"  # read by prometheus_client at import time
_LATENCY_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)

disable_created_metrics()  # multiprocess mode has no `_created` series, and both modes should export the same ones
_registry = CollectorRegistry()

REQUESTS = Counter("msim_http_requests", "HTTP requests", ["route", "status"], registry=_registry)
DURATION = Histogram(
    "msim_http_request_duration_seconds", "Request latency", ["route"], buckets=_LATENCY_BUCKETS, registry=_registry
)
TIMEOUTS = Counter("msim_client_timeouts", "Connections closed because the client timed out", registry=_registry)
INTENTS = Counter("msim_intents", "Accepted requests in utterances", ["intent"], registry=_registry)
REJECTIONS = Counter("msim_rejections", "Rejected requests in utterances", ["reason"], registry=_registry)
RELOADS = Counter("msim_reloads", "Model reloads, counted per worker", ["outcome"], registry=_registry)


class MetricsMiddleware:
    """ASGI middleware that records the status and the latency of every HTTP request."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Call the wrapped application, and record the metrics of an HTTP request.

        Args:
            scope: The ASGI connection scope.
            receive: The ASGI receive callable.
            send: The ASGI send callable.
        """
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start_time = time.perf_counter()
        status = 500

        async def send_and_record_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, send_and_record_status)
        finally:
            route = scope["route"].path if "route" in scope else "other"
            REQUESTS.labels(route, status).inc()
            DURATION.labels(route).observe(time.perf_counter() - start_time)


def count_predictions(predictions: Iterable[Prediction]) -> None:
    """Increment the counter of each request's intent or rejection reason.

    Args:
        predictions: The predictions for one batch.
    """
    for prediction in predictions:
        for request in get_segments(prediction):
            if request["intent"] is not None:
                INTENTS.labels(request["intent"]).inc()
            elif "reason" in request:
                REJECTIONS.labels(request["reason"]).inc()


def export_metrics() -> bytes:
    """Return the metrics of all workers in the Prometheus text format."""
    if _DIRECTORY_VARIABLE not in os.environ:
        return generate_latest(_registry)
    registry = CollectorRegistry()
    MultiProcessCollector(registry)
    return generate_latest(registry)


@contextmanager
def enable_multiprocess_metrics() -> Iterator[None]:
    """Make the processes that start inside the context write their metrics to one temporary directory."""
    previous_directory = os.environ.get(_DIRECTORY_VARIABLE)
    with TemporaryDirectory(prefix="msim-metrics-") as directory:
        os.environ[_DIRECTORY_VARIABLE] = directory
        try:
            yield
        finally:
            del os.environ[_DIRECTORY_VARIABLE]
            if previous_directory is not None:
                os.environ[_DIRECTORY_VARIABLE] = previous_directory
