"""Extends Uvicorn's HTTP protocol with read and write timeouts, and with a limit on the size of request headers."""

import asyncio
import json
from http import HTTPStatus

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from .metrics import TIMEOUTS
from .request_bodies import MAX_BODY_BYTES

TIMEOUT_SECONDS = 10.0  # for a client to send a request, or to read part of a response
MIN_BYTES_PER_SECOND = 50_000  # received bytes extend the timeout at this rate
MAX_HEADER_BYTES = 64_000


class TimeoutProtocol(HttpToolsProtocol):
    """Polls each connection ten times per `TIMEOUT_SECONDS`, which is cheaper than a timer for each request."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._wait_start_time = self.loop.time()
        self._is_reading_headers = False
        self._received_bytes = 0  # of the current request
        self._unsent_bytes = 0  # of the response, at the previous poll
        self._schedule_timeout_check()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        self._received_bytes += len(data)
        super().data_received(data)
        if self._is_reading_headers and self._received_bytes > MAX_HEADER_BYTES:
            self._send_error(431, f"The request headers exceed the limit of {MAX_HEADER_BYTES:,} bytes.")

    def on_message_begin(self) -> None:
        self._wait_start_time = self.loop.time()
        self._is_reading_headers = True
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._is_reading_headers = False
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._received_bytes = 0
        super().on_message_complete()

    def _schedule_timeout_check(self) -> None:
        self._timer = self.loop.call_later(TIMEOUT_SECONDS / 10, self._check_timeout)

    def _check_timeout(self) -> None:
        now = self.loop.time()
        unsent_bytes = self.transport.get_write_buffer_size()
        is_request_open = self.cycle is not None and not self.cycle.response_complete
        is_processing = self.pipeline or (is_request_open and not self.cycle.more_body)
        if unsent_bytes != self._unsent_bytes or (is_processing and not unsent_bytes):
            self._wait_start_time = now
            self._unsent_bytes = unsent_bytes
        timeout = TIMEOUT_SECONDS + min(self._received_bytes, MAX_BODY_BYTES) / MIN_BYTES_PER_SECOND
        if now < self._wait_start_time + timeout:
            self._schedule_timeout_check()
            return
        TIMEOUTS.inc()
        if not unsent_bytes and (self._is_reading_headers or is_request_open):
            self._send_error(408, f"The request was incomplete after the timeout of {timeout:.0f} seconds.")
        self.transport.abort()

    def _send_error(self, status: int, detail: str) -> None:
        if self.transport.is_closing():
            return
        body = json.dumps({"detail": detail})
        headers = f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\ncontent-type: application/json\r\n"
        self.transport.write(f"{headers}content-length: {len(body)}\r\nconnection: close\r\n\r\n{body}".encode())
        self.transport.close()
