"""Load test of `msim serve` on the loopback interface. Requires wrk on PATH and an otherwise idle machine.

python scripts/load_test.py MODEL [--text "an utterance"] [--seconds 20] [--memory-seconds 300] [--only SCENARIO]
"""

import argparse
import json
import os
import re
import shutil
import signal
import socket
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psutil

CONNECTION_COUNT = 16
LONG_REQUEST_COUNT = 40
RELOAD_COUNT = 10
TIMEOUT_SECONDS = 600


@dataclass
class Server:
    """A running `msim serve` process, a client for it, and the temporary directory of its log."""

    process: subprocess.Popen
    client: httpx.Client
    directory: Path

    def wait_for_log(self, message: str, count: int) -> None:
        """Block until the log contains a message. Exit on a timeout, a failed reload or the server's exit.

        Args:
            message: Substring to search for.
            count: Minimum number of occurrences.
        """
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while (log := (self.directory / "log").read_text()).count(message) < count:
            if self.process.poll() is not None or time.monotonic() > deadline or "reload failed" in log.lower():
                sys.exit(f"Expected {count} occurrences of {message!r} in the server log, got:\n{log}")
            time.sleep(0.05)

    def post_request(self, body: str, timeout: float) -> int | str:
        """Post to `/parse` and return the status code, or "timeout".

        Args:
            body: JSON request body.
            timeout: Seconds after which the client disconnects.
        """
        try:
            return self.client.post("/parse", content=body, timeout=timeout).status_code
        except httpx.TimeoutException:
            return "timeout"

    def get_memory_mb(self) -> float:
        """Return the total resident memory of the server process and its children."""
        parent = psutil.Process(self.process.pid)
        return sum(process.memory_info().rss for process in (parent, *parent.children(recursive=True))) / 1e6

    @contextmanager
    def apply_load(self, text: str) -> Iterator[list[str]]:
        """Run wrk for the duration of the context.

        Args:
            text: Utterance to post in every request.

        Yields:
            A list to which a summary line is appended on exit.
        """
        script = self.directory / "post.lua"
        script.write_text(f'wrk.method = "POST"\nwrk.body = [==[{json.dumps({"text": text})}]==]\n')
        options = ["-t1", f"-c{CONNECTION_COUNT}", "-d24h", "--timeout", "30s", "--latency", "-s", str(script)]
        wrk = subprocess.Popen(["wrk", *options, str(self.client.base_url.join("/parse"))], stdout=subprocess.PIPE)
        summary: list[str] = []
        try:
            yield summary
        finally:
            wrk.send_signal(signal.SIGINT)
            output = wrk.communicate()[0].decode()
        rate = float(re.findall(r"Requests/sec:\s+(\S+)", output)[0])
        p99 = re.findall(r" 99%\s+(\S+)", output)[0]
        request_count = int(re.findall(r"(\d+) requests in", output)[0])
        errors = " ".join(re.findall(r"(?:Socket errors|Non-2xx or 3xx responses):(.*)", output))
        error_count = sum(map(int, re.findall(r"\d+", errors)))
        summary.append(f"{rate:,.0f} requests/s, p99 {p99}, {error_count:,} of {request_count:,} failed")


@contextmanager
def start_server(model: str, worker_count: int) -> Iterator[Server]:
    """Run a server without an API key on a free port for the duration of the context.

    Args:
        model: Directory or Hub id of the model.
        worker_count: Value of `--workers`.
    """
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = ["--port", str(port), "--workers", str(worker_count)]
    command = [sys.executable, "-m", "modeling_msim", "serve", model, *options]
    with (
        TemporaryDirectory() as directory,
        Path(directory, "log").open("wb") as log,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=TIMEOUT_SECONDS, trust_env=False) as client,
        subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | {"MSIM_API_KEY": ""}) as process,
    ):
        try:
            server = Server(process, client, Path(directory))
            server.wait_for_log("Uvicorn running", 1)
            server.wait_for_log("startup complete", worker_count)
            yield server
        finally:
            process.terminate()


def _measure_throughput(options: argparse.Namespace) -> None:
    """Print the rate of short requests to `options.model` with one and two workers."""
    for worker_count in (1, 2):
        with start_server(options.model, worker_count) as server, server.apply_load(options.text) as summary:
            time.sleep(options.seconds)
        print(f"--workers {worker_count}: {summary[0]}")


def _measure_latency(options: argparse.Namespace) -> None:
    """Print the latency of `/health` and of a short request while `options.model` handles expensive requests."""
    long_text = (f"{options.text} " * 2000)[:2000]
    text_count = 990_000 // len(json.dumps(long_text, ensure_ascii=False).encode())
    workloads = {
        f"{LONG_REQUEST_COUNT} requests of two long texts": [[long_text] * 2] * LONG_REQUEST_COUNT,
        "one request of 1 MB": [[long_text] * text_count],
    }
    probes = {"/health": ("GET", "/health", None), "a short request": ("POST", "/parse", {"text": options.text})}
    with start_server(options.model, 1) as server, ThreadPoolExecutor(LONG_REQUEST_COUNT) as pool:
        for name, batches in workloads.items():
            start_time = time.perf_counter()
            latencies_ms = {probe: [] for probe in probes}
            bodies = [json.dumps({"texts": texts}, ensure_ascii=False) for texts in batches]
            futures = [pool.submit(server.post_request, body, options.seconds) for body in bodies]
            while not latencies_ms["/health"] or not all(future.done() for future in futures):
                for probe, (method, route, body) in probes.items():
                    request_time = time.perf_counter()
                    server.client.request(method, route, json=body).raise_for_status()
                    latencies_ms[probe].append(1000 * (time.perf_counter() - request_time))
                time.sleep(0.02)
            statuses = dict(Counter(future.result() for future in futures))
            print(f"During {name} ({time.perf_counter() - start_time:.1f} s, statuses {statuses}):")
            for probe, values in latencies_ms.items():
                print(f"  {probe}: median {statistics.median(values):.0f} ms, max {max(values):.0f} ms")


def _measure_reloads(options: argparse.Namespace) -> None:
    """Print the number of failed requests and the memory use during repeated reloads of `options.model`."""
    for worker_count in (1, 2):
        samples = []
        with start_server(options.model, worker_count) as server, server.apply_load(options.text) as summary:
            for reload_count in range(1, RELOAD_COUNT + 1):
                time.sleep(0.5)
                server.process.send_signal(signal.SIGHUP)
                server.wait_for_log("Reloaded", reload_count * worker_count)
                samples.append(f"{server.get_memory_mb():.0f}")
        print(f"{RELOAD_COUNT} reloads, --workers {worker_count}: {summary[0]}; MB after each: {' '.join(samples)}")


def _measure_memory(options: argparse.Namespace) -> None:
    """Print ten samples of the resident memory while `options.model` is served under constant load."""
    samples = []
    with start_server(options.model, 1) as server, server.apply_load(options.text) as summary:
        for _ in range(10):
            time.sleep(options.memory_seconds / 10)
            samples.append(f"{server.get_memory_mb():.0f}")
    print(f"{options.memory_seconds:g} s, --workers 1: {summary[0]}; MB at ten intervals: {' '.join(samples)}")


def main() -> None:
    """Run the selected scenarios."""
    scenarios = {
        "throughput": _measure_throughput,
        "latency": _measure_latency,
        "reloads": _measure_reloads,
        "memory": _measure_memory,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("--text", default="what is the weather in Paris tomorrow", help="repeated to form long texts")
    parser.add_argument("--seconds", type=float, default=20, help="duration of each load (default: %(default)s)")
    parser.add_argument("--memory-seconds", type=float, default=300, help="(default: %(default)s)")
    parser.add_argument("--only", choices=scenarios, action="append", help="a scenario to run (default: all)")
    options = parser.parse_args()
    if not shutil.which("wrk"):
        sys.exit("The executable `wrk` was not found on PATH.")
    with suppress(KeyboardInterrupt):
        for name in options.only or scenarios:
            scenarios[name](options)


if __name__ == "__main__":
    main()
