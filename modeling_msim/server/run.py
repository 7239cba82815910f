"""Starts the server, in the current process or in several worker processes."""

import ipaddress
import logging
import os
import signal
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from ..file_io.terminal import TerminalHandler
from ..inference.parser import Parser
from .app import create_app
from .auth import API_KEY_VARIABLE, read_api_key
from .live_model import LiveModel
from .metrics import enable_multiprocess_metrics
from .protocol import TimeoutProtocol

UVICORN_OPTIONS: dict[str, Any] = {
    "http": TimeoutProtocol,
    # The access log and the WebSocket handshake log would expose the `token` query parameter.
    "access_log": False,
    "ws": "none",
    "proxy_headers": False,  # the client's address is not used
    "timeout_graceful_shutdown": 30,
    "timeout_worker_healthcheck": 30,  # includes the worker's import time
}
_LOG_CONFIG = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"default": {"format": "%(levelname)s: %(message)s"}},
    "handlers": {"default": {"()": TerminalHandler, "formatter": "default"}},
    "loggers": {"uvicorn": {"handlers": ["default"], "level": "INFO", "propagate": False}},
}
_GIL_SWITCH_INTERVAL = 0.0005  # seconds; bounds the event loop's wait while a thread parses (default: 0.005)
_RESTART_DELAY_SECONDS = 5

logger = logging.getLogger(__name__)


def serve(
    model: str | Path,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    workers: int = 1,
    threshold: float | None = None,
    lookups: str | Path | None = None,
    schema: str | Path | None = None,
) -> None:
    """Serve `model` over HTTP until the process is stopped.

    SIGHUP reloads the model, and SIGTERM shuts down gracefully. If `MSIM_API_KEY` is set, clients must send that key.

    Args:
        model: A checkpoint directory or a Hub id.
        host: The address to bind.
        port: The TCP port to bind.
        workers: The number of worker processes.
        threshold: See `Parser.from_pretrained`.
        lookups: See `Parser.from_pretrained`.
        schema: See `Parser.from_pretrained`.
    """
    if workers < 1:
        raise ValueError(f"`workers` must be at least 1, got {workers}.")
    if not 0 <= port < 2**16:
        raise ValueError(f"`port` must be from 0 to 65535, got {port}.")
    api_key = read_api_key()
    if not api_key and not _is_loopback(host):
        logger.warning(
            "Warning: serving on host %r without authentication. Set %s to enable it.", host, API_KEY_VARIABLE
        )
    load_parser = partial(Parser.from_pretrained, model, threshold=threshold, lookups=lookups, schema=schema)
    options: dict[str, Any] = dict(UVICORN_OPTIONS, host=host, port=port, workers=workers, log_config=_LOG_CONFIG)
    if workers == 1:
        uvicorn.run(_load_app(load_parser, api_key), **options)
        return
    load_parser()  # reports a loading error, or regenerates a stale export, once instead of in every worker
    config = uvicorn.Config(partial(_load_worker_app, load_parser, api_key), factory=True, **options)
    with enable_multiprocess_metrics(), config.bind_socket() as listener:
        _Supervisor(config, [listener]).run()


class _Supervisor(Multiprocess):
    """Forwards SIGHUP to the workers. The base class restarts them instead, which closes their connections."""

    def handle_hup(self) -> None:
        for worker in self.processes:
            # A worker has no signal handler until it is ready.
            if worker.wait_until_ready(self.config.timeout_worker_healthcheck) and worker.pid:
                os.kill(worker.pid, signal.SIGHUP)


def _load_app(load_parser: Callable[[], Parser], api_key: str | None) -> FastAPI:
    app = create_app(LiveModel(load_parser), api_key)
    sys.setswitchinterval(_GIL_SWITCH_INTERVAL)
    return app


def _load_worker_app(load_parser: Callable[[], Parser], api_key: str | None) -> FastAPI:
    try:
        return _load_app(load_parser, api_key)
    except (ValueError, OSError, ImportError) as error:
        message = "A new worker failed to load the model, and restarts in %d s: %s"
        logging.getLogger("uvicorn.error").error(message, _RESTART_DELAY_SECONDS, error)
    time.sleep(_RESTART_DELAY_SECONDS)
    # The supervisor starts a replacement. A normal exit is slow enough to block it on the health check.
    os._exit(1)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
