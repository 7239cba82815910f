"""Run the experiments of docs/accuracy.md and docs/papers.md, then regenerate their tables and plots.

Scores are stored in study/results.jsonl. A run is skipped if its result has the same code, settings and data.
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from study.corpora import ROOT
from study.experiments import EXPERIMENTS, RUNS, SEEDS, Run
from study.results import RESULTS_FILE, ResultStore
from study.runner import execute_run, train_run


def select_runs(selector: str) -> list[Run]:
    """Return the runs that a command-line argument selects.

    Args:
        selector: "all", an experiment, or a run name with or without its seed, such as "cais.paper.0".

    Raises:
        argparse.ArgumentTypeError: If `selector` matches no run.
    """
    if selector in EXPERIMENTS:
        return EXPERIMENTS[selector]
    runs = [run for name, run in RUNS.items() if selector in ("all", name, name.rpartition(".")[0])]
    if not runs:
        raise argparse.ArgumentTypeError(
            f"expected all, a run such as cais.paper.0, or one of {', '.join(EXPERIMENTS)}; got {selector!r}"
        )
    return runs


def parse_arguments() -> argparse.Namespace:
    """Parse the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "runs",
        nargs="*",
        type=select_runs,
        help=f"all, CORPUS.VARIANT[.SEED], or an experiment: {', '.join(EXPERIMENTS)} (default: only write the docs)",
    )
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS, choices=SEEDS)
    parser.add_argument("--jobs", type=int, default=2, help="parallel single-threaded runs (default: 2)")
    parser.add_argument("--rescore", action="store_true", help="score existing checkpoints again without retraining")
    parser.add_argument("--models", type=Path, default=ROOT / "models", help="directory of the checkpoints")
    parser.add_argument("--results", type=Path, default=RESULTS_FILE, help="JSON Lines file of the scores")
    parser.add_argument("--docs", type=Path, default=ROOT / "docs", help="directory of the pages to update")
    parser.add_argument("--no-docs", action="store_true", help="do not regenerate the tables and plots")
    return parser.parse_args()


def main() -> None:
    """Execute the selected runs and update the docs."""
    options = parse_arguments()
    store = ResultStore(options.results)
    selected = {run.name: run for runs in options.runs for run in runs if run.seed in options.seeds}
    runs = sorted(selected.values(), key=lambda run: run.seed)  # an interrupted study then has a seed of every row
    teachers = list(dict.fromkeys(run.teacher for run in runs if run.teacher))
    os.environ["OMP_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool:
        # Students share a teacher, so it is trained before they run in parallel.
        for job in [pool.submit(train_run, run, options.models, allow_stale=options.rescore) for run in teachers]:
            job.result()
        jobs = [
            pool.submit(execute_run, run, store, options.models, rescore=options.rescore)
            for run in dict.fromkeys(teachers + runs)
        ]
        for job in jobs:
            print(job.result(), flush=True)
    if not options.no_docs:
        from study.plots import write_plots
        from study.tables import write_tables

        write_tables(store.load(), options.docs)
        write_plots(store.load(), options.docs / "images")


if __name__ == "__main__":
    main()
