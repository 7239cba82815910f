"""Time `Parser`, the pipeline and the baselines on identical inputs, and time `msim train`. Requires Linux.

Missing models are trained into --models first; reproduce.py's checkpoints are reused. Run it on an idle machine.
Measurements are stored in study/results.jsonl, and the tables of docs/speed.md are regenerated.
"""

import argparse
from datetime import UTC, datetime
from fnmatch import fnmatch
from pathlib import Path

from study.corpora import ROOT
from study.results import RESULTS_FILE, ResultStore
from study.speed.inference import INFERENCE_ROWS, InferenceRow, measure_inference, prepare_model
from study.speed.report import build_speed_tables, write_latency_plot
from study.speed.training import TRAINING_ROWS, measure_training
from study.tables import format_table, replace_table, write_tables

ROWS = {row.name: row for row in (*INFERENCE_ROWS, *TRAINING_ROWS)}


def select_row_names(pattern: str) -> list[str]:
    """Return the names of the rows that match a command-line argument.

    Args:
        pattern: Row name or glob pattern, such as "snips.*".

    Raises:
        argparse.ArgumentTypeError: If `pattern` matches no row.
    """
    if names := [name for name in ROWS if fnmatch(name, pattern)]:
        return names
    raise argparse.ArgumentTypeError(f"expected a pattern that matches one of {', '.join(ROWS)}; got {pattern!r}")


def parse_arguments() -> argparse.Namespace:
    """Parse the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "rows", nargs="*", type=select_row_names, help=f"names or globs (default: all): {' '.join(ROWS)}"
    )
    parser.add_argument("--models", type=Path, default=ROOT / "models", help="directory of the checkpoints")
    parser.add_argument("--prepare-only", action="store_true", help="train the missing models without timing them")
    parser.add_argument("--steps", type=int, help="truncate BERT's fine-tuning; it is then timed but not scored")
    parser.add_argument("--utterances", type=int, default=300, help="timed texts per row (default: %(default)s)")
    parser.add_argument("--baseline", type=Path, help="checkout of another version, also timed in the training rows")
    parser.add_argument("--results", type=Path, default=RESULTS_FILE, help="JSON Lines file of the measurements")
    parser.add_argument("--docs", type=Path, default=ROOT / "docs", help="directory of the pages to update")
    parser.add_argument("--no-docs", action="store_true", help="only print the tables")
    return parser.parse_args()


def main() -> None:
    """Measure the selected rows and update the docs."""
    options = parse_arguments()
    rows = [row for name, row in ROWS.items() if not options.rows or any(name in names for names in options.rows)]
    models_directory = options.models.resolve()
    for row in rows:
        if isinstance(row, InferenceRow):
            prepare_model(row, models_directory, options.steps)
    if options.prepare_only:
        return
    store = ResultStore(options.results)
    started_at = datetime.now(UTC).isoformat(timespec="seconds")
    for row in rows:
        if isinstance(row, InferenceRow):
            result = measure_inference(row, models_directory, options.utterances)
        else:
            result = measure_training(row, options.baseline and options.baseline.resolve())
        print(f"{row.name}: {result or 'skipped, CUDA is not available'}", flush=True)
        if result:
            store.save(f"benchmark.{row.name}", {"started_at": started_at} | result)
    results = store.load()
    tables = build_speed_tables(results)
    print(*map(format_table, tables.values()), sep="\n")
    if not options.no_docs:
        for name, table in tables.items():
            replace_table(options.docs, name, table)
        write_tables(results, options.docs)
        write_latency_plot(results, options.docs / "images" / "latency.png")


if __name__ == "__main__":
    main()
