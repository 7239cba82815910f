"""Tables and plot of docs/speed.md."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from ..results import Result
from ..tables import CORPUS_TITLES, Results, Table
from .inference import INFERENCE_ROWS, InferenceRow
from .training import TRAINING_ROWS

_LATENCY_HEADERS = ["Corpus", "System", "Median, ms", "Mean, ms", "p99, ms", "p99 / median", "Batched, a second"]
_RESOURCE_HEADERS = ["Cold start, s", "Memory, MB", "Size, MB", "Accuracy"]


def _iterate_results(results: Results) -> Iterator[tuple[InferenceRow, Result]]:
    for row in INFERENCE_ROWS:
        if result := results.get(f"benchmark.{row.name}"):
            yield row, result


def _format_number(value: float | None, format_spec: str) -> str:
    return "" if value is None else format(value, format_spec)


def _format_titles(row: InferenceRow) -> list[str]:
    suffix = "" if row.corpus == row.test_corpus else f", {CORPUS_TITLES[row.corpus]}'s model"
    return [CORPUS_TITLES[row.test_corpus] + suffix, row.system.title]


def _format_latencies(timing: dict[str, float]) -> list[str]:
    return [
        *(_format_number(timing.get(key), ".2f") for key in ("median_ms", "mean_ms", "p99_ms")),
        f"{timing['p99_ms'] / timing['median_ms']:.1f}",
        f"{timing['per_second']:,.0f}",
    ]


def _build_speedup_table(results: Results) -> Table:
    """Return the speedups over int8 BERT, for the rows that were measured in the same invocation as BERT."""
    table = [["Corpus", "System", "Mean answer", "Median answer", "Ten joined, mean", "Batched"]]
    for row, result in _iterate_results(results):
        bert = results.get(f"benchmark.{row.corpus}.bert", {})
        is_comparable = "started_at" in result and result["started_at"] == bert.get("started_at")
        if row.system_name in ("default", "fast") and is_comparable:
            speedups = (
                bert["short"]["mean_ms"] / result["short"]["mean_ms"],
                bert["short"]["median_ms"] / result["short"]["median_ms"],
                bert["long"]["mean_ms"] / result["long"]["mean_ms"],
                result["short"]["per_second"] / bert["short"]["per_second"],
            )
            table.append([*_format_titles(row), *(f"{speedup:.1f}" for speedup in speedups)])
    return table


def _build_training_table(results: Results) -> Table:
    table = [["Data", "Time, s", "Processor time, s", "Peak memory, MB"]]
    for row in TRAINING_ROWS:
        if result := results.get(f"benchmark.{row.name}"):
            title = f"{row.title} ({result['gpu']})" if "gpu" in result else row.title
            table.append([title, *(f"{result[key]:,.0f}" for key in ("wall_seconds", "cpu_seconds", "memory_mb"))])
    return table


def build_speed_tables(results: Results) -> dict[str, Table]:
    """Return the benchmark's tables by marker name.

    Args:
        results: All results by name.
    """
    short_table = [_LATENCY_HEADERS + _RESOURCE_HEADERS]
    long_table = [_LATENCY_HEADERS]
    for row, result in _iterate_results(results):
        resources = [
            f"{result['cold_start_seconds']:.2f}",
            f"{result['memory_mb']:.0f}",
            f"{result['size_mb']:.0f}",
            _format_number(result.get("accuracy"), ".1%").removesuffix("%"),
        ]
        short_table.append([*_format_titles(row), *_format_latencies(result["short"]), *resources])
        long_table.append([*_format_titles(row), *_format_latencies(result["long"])])
    return {
        "short": short_table,
        "long": long_table,
        "speedups": _build_speedup_table(results),
        "training": _build_training_table(results),
    }


def write_latency_plot(results: Results, path: Path) -> None:
    """Plot sentence accuracy against median latency for each corpus with a scored system.

    Args:
        results: All results by name.
        path: Output image.
    """
    from matplotlib.figure import Figure

    entries = [(row, result) for row, result in _iterate_results(results) if row.corpus == row.test_corpus]
    panels = {corpus: list(group) for corpus, group in groupby(entries, lambda entry: entry[0].corpus)}
    figure = Figure(figsize=(12, 3.6), layout="constrained")
    for index, (corpus, panel) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(1, len(panels), index)
        for row, result in panel:
            latency = result["short"]["median_ms"]
            label = row.system.title.replace("`", "")
            if "accuracy" in result:
                axes.plot(latency, 100 * result["accuracy"], "o", ms=9, label=label)
            elif row.system_name == "bert":
                axes.axvline(latency, color="grey", linestyle="--", label=f"{label} (not scored)")
        axes.set(title=CORPUS_TITLES[corpus], xlabel="Median latency, ms", ylabel="Sentence accuracy")
        axes.set(xscale="log", xlim=(0.03, 50))
        axes.margins(y=0.2)
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(path, dpi=90)
