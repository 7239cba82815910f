"""Queue limits and client timeouts, tested with an in-process server and a parser stub that can block."""

import asyncio
import logging
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import httpx
import pytest
import uvicorn

from modeling_msim.server import protocol, request_bodies, run
from modeling_msim.server.app import create_app
from modeling_msim.server.live_model import LiveModel, ParseCall
from modeling_msim.server.scheduler import ClientDisconnectedError, Job, Scheduler, ServerBusyError

BLOCKING_TEXT = "x" * 2000
HEADERS = b"POST /parse HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n"


class EchoParser:
    """A parser stub. A call that includes `BLOCKING_TEXT` blocks until `release` is set."""

    name = checksum = "echo"

    def __init__(self):
        self.calls = []
        self.release = threading.Event()

    def parse(self, texts, **options):
        self.calls.append(texts)
        assert BLOCKING_TEXT not in texts or self.release.wait(60)
        if "fault" in texts:
            raise RuntimeError("fault")
        return [{"text": text * 20_000_000 if text == "!" else text, "intent": None, "requests": []} for text in texts]


@pytest.fixture
def echo_parser():
    echo_parser = EchoParser()
    yield echo_parser
    echo_parser.release.set()


@pytest.fixture
def server(echo_parser):
    app = create_app(LiveModel(lambda: echo_parser))
    uvicorn_server = uvicorn.Server(uvicorn.Config(app, log_config=None, **run.UVICORN_OPTIONS))
    with socket.create_server(("127.0.0.1", 0)) as listener, ExitStack() as stack:
        address = listener.getsockname()
        thread = threading.Thread(target=uvicorn_server.run, args=([listener],))
        thread.start()

        def send_bytes(data):
            connection = stack.enter_context(socket.create_connection(address, timeout=60))
            connection.sendall(data)
            return connection

        client = stack.enter_context(httpx.Client(base_url=f"http://127.0.0.1:{address[1]}", timeout=60))
        yield SimpleNamespace(client=client, send_bytes=send_bytes, connections=uvicorn_server.server_state.connections)
        echo_parser.release.set()
        stack.close()
        uvicorn_server.should_exit = True
        thread.join()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def read_until_eof(connection):
    return connection.makefile("rb").read()


def run_jobs(requests, is_disconnected=False):
    """Submit a job for each (texts, call) pair in `requests` concurrently, and return the results or exceptions."""

    async def check_disconnected():
        await asyncio.sleep(0)  # lets the other jobs arrive
        return is_disconnected

    async def gather_results():
        scheduler = Scheduler()
        runs = [
            scheduler.run_job(Job(texts, call, lambda predictions: predictions[0]["text"], check_disconnected))
            for texts, call in requests
        ]
        return await asyncio.gather(*runs, return_exceptions=True)

    with ThreadPoolExecutor(1) as pool:  # Playwright may have a loop in this thread
        return pool.submit(asyncio.run, gather_results()).result()


def test_bulk_queue_is_bounded_and_does_not_block_other_queues(server, echo_parser):
    with ThreadPoolExecutor(70) as pool:
        replies = [pool.submit(server.client.post, "/parse", json={"texts": [BLOCKING_TEXT, "a"]}) for _ in range(70)]
        wait_until(lambda: sum(reply.done() for reply in replies) == 6)
        assert server.client.get("/health").status_code == 200
        for text in ("short", "long " * 100):
            assert server.client.post("/parse", json={"text": text}).json()["text"] == text
        echo_parser.release.set()
    outcomes = sorted((reply.result().status_code, reply.result().headers.get("Retry-After")) for reply in replies)
    assert outcomes == [(200, None)] * 64 + [(503, "1")] * 6
    assert server.client.post("/parse", json={"texts": [BLOCKING_TEXT, "a"]}).status_code == 200


def test_bulk_jobs_run_round_robin_and_leave_capacity_for_smaller_ones(echo_parser):
    huge = ["h" * 1990] * 495
    small = ["s" * 1990] * 2
    call = ParseCall.from_options(echo_parser)
    results = run_jobs([(huge, call)] * 3 + [(small, call)])
    assert [type(result) for result in results] == [list, list, ServerBusyError, list]
    assert "".join(texts[0][0] for texts in echo_parser.calls[:6]) == "hhshhs"


@pytest.mark.parametrize("texts", [["short"], ["a" * 1000], ["a" * 1000] * 9], ids=["short", "long", "bulk"])
def test_job_of_disconnected_client_is_not_parsed(echo_parser, texts):
    [result] = run_jobs([(texts, ParseCall.from_options(echo_parser))], is_disconnected=True)
    assert isinstance(result, ClientDisconnectedError) and not echo_parser.calls


def test_short_jobs_share_a_batch_only_with_equal_options(echo_parser):
    oslo, utc = (
        ParseCall.from_options(echo_parser, now=now) for now in ("2027-01-04T09:00[Europe/Oslo]", "2027-01-04T08:00Z")
    )
    assert run_jobs([(["a"], oslo), (["b"], oslo), (["c"], utc)]) == [["a"], ["b"], ["c"]]
    assert echo_parser.calls == [["a", "b"], ["c"]]
    first, faulty, last = run_jobs([([text], utc) for text in ("a", "fault", "b")])
    assert (first, last) == (["a"], ["b"]) and isinstance(faulty, RuntimeError)
    assert sum(isinstance(result, ServerBusyError) for result in run_jobs([(["a"], utc)] * 520)) == 8


def test_lookup_entries_count_towards_job_size():
    body = request_bodies.ParseRequest(text="a", lookups={"name": {"Bob": ["Bobby"]}, "room": ["hall"]})
    assert Job(body.get_texts(), None, None, None, body.lookup_size).size == (1 + 16) + (3 + 5 + 4) + 3 * 3


def test_total_buffered_body_size_is_bounded(server, echo_parser, monkeypatch):
    monkeypatch.setattr(request_bodies, "MAX_BUFFERED_BYTES", 100_000)
    large = b'{"text": "a"%b}' % (b" " * 60_000)
    body = b'{"text": "%b"%b}' % (BLOCKING_TEXT.encode(), b" " * 60_000)
    pending = server.send_bytes(HEADERS % len(body) + body)
    wait_until(lambda: echo_parser.calls)
    assert [server.client.post("/parse", content=body).status_code for body in (large, b'{"text": "a"}')] == [503, 200]
    echo_parser.release.set()
    assert b"200 OK" in pending.recv(100) and server.client.post("/parse", content=large).status_code == 200


def test_timeout_closes_slow_clients_but_not_those_awaiting_a_response(server, echo_parser, monkeypatch):
    monkeypatch.setattr(protocol, "TIMEOUT_SECONDS", 1.0)
    body = b'{"text": "%b"}' % BLOCKING_TEXT.encode()
    waiting = server.send_bytes(HEADERS % len(body) + body)
    silent, partial_headers, partial_body = map(server.send_bytes, (b"", HEADERS[:30], HEADERS % 99 + b'{"te'))
    pipelined = server.send_bytes(b"GET /health HTTP/1.1\r\nHost: a\r\n\r\nGET /hea")
    server.send_bytes(HEADERS % 13 + b'{"text": "!"}')  # never reads the 20 MB response
    slow_sender = server.send_bytes(b"GET / HTTP/1.1\r\nName: ")
    with pytest.raises(ConnectionError):
        wait_until(lambda: slow_sender.sendall(b"a"))
    assert read_until_eof(silent) == b""
    assert all(
        b"408 Request Timeout" in read_until_eof(connection)
        for connection in (partial_headers, partial_body, pipelined)
    )
    wait_until(lambda: len(server.connections) == 1)
    echo_parser.release.set()
    assert b"200 OK" in waiting.recv(100)


def test_oversized_headers_return_431(server):
    connection = server.send_bytes(b"GET / HTTP/1.1\r\nName: " + b"a" * protocol.MAX_HEADER_BYTES)
    assert b"431" in connection.recv(100)


@pytest.mark.parametrize(
    ("host", "key", "expects_warning"),
    [("0.0.0.0", "", True), ("::", " ", True), ("0.0.0.0", "k", False), ("::1", "", False), ("localhost", "", False)],
)
def test_non_loopback_host_without_api_key_logs_warning(host, key, expects_warning, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("MSIM_API_KEY", key)
    with caplog.at_level(logging.WARNING), suppress(FileNotFoundError):
        run.serve(tmp_path, host=host)  # tmp_path contains no model, so no socket is bound
    assert ("MSIM_API_KEY" in caplog.text) == expects_warning


def test_non_ascii_api_key_raises_value_error(tmp_path, monkeypatch):
    monkeypatch.setenv("MSIM_API_KEY", "钥匙")
    with pytest.raises(ValueError, match="printable ASCII"):
        run.serve(tmp_path)
