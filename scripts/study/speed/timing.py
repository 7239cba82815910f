"""Timing of one system in its own process: `python -m study.speed.timing LOADER MODEL_DIRECTORY WORKLOAD.json`."""

import json
import math
import sys
import time
from pathlib import Path
from statistics import fmean, median

from .systems import LOADERS, PredictFunction


def _measure_latency(predict: PredictFunction, single_texts: list[str], batch_texts: list[str]) -> dict[str, float]:
    """Time one call for each of `single_texts`, then one call with all of `batch_texts`."""
    latencies_ms = []
    for text in single_texts:
        start_time = time.perf_counter()
        predict([text])
        latencies_ms.append(1000 * (time.perf_counter() - start_time))
    start_time = time.perf_counter()
    predict(batch_texts)
    batch_seconds = time.perf_counter() - start_time
    return {
        "median_ms": median(latencies_ms),
        "mean_ms": fmean(latencies_ms),
        "p99_ms": sorted(latencies_ms)[math.ceil(0.99 * len(latencies_ms)) - 1],
        "per_second": len(batch_texts) / batch_seconds,
    }


def main(loader: str, model_directory: str, workload_path: str) -> None:
    """Print one line after the first prediction, then the measurements as JSON.

    Args:
        loader: Key of `LOADERS`.
        model_directory: Argument of that loader.
        workload_path: JSON file with the `warmup` texts, and the single and batch texts of `short` and `long`.
    """
    workload = json.loads(Path(workload_path).read_bytes())
    predict = LOADERS[loader](Path(model_directory))
    predict(workload["warmup"][:1])
    print("ready", flush=True)
    for text in workload["warmup"]:
        predict([text])
    timings = {length: _measure_latency(predict, *workload[length]) for length in ("short", "long")}
    peak_line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    print(json.dumps(timings | {"memory_mb": int(peak_line.split()[1]) / 1024}))


if __name__ == "__main__":
    main(*sys.argv[1:])
