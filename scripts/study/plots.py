"""Plots of docs/papers.md. Error bands and bars are one standard deviation over seeds."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .experiments import CELLS, CHINESE_CORPORA, CYCLE_COUNTS, ENGLISH_CORPORA
from .results import Result, select_seeds
from .tables import CORPUS_TITLES


def _plot_history(axes: Axes, runs: list[Result], metric: str, label: str, scale: float = 100) -> None:
    """Plot the mean of `metric` over `runs`, truncated to the shortest history."""
    if not runs:
        return
    length = min(len(run["history"][metric]) for run in runs)
    values = scale * np.array([run["history"][metric][:length] for run in runs])
    epochs = runs[0]["history"]["epoch"][:length]
    means = values.mean(0)
    deviations = values.std(0, ddof=len(runs) > 1)
    axes.plot(epochs, means, label=label)
    axes.fill_between(epochs, means - deviations, means + deviations, alpha=0.2)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def _plot_convergence(results: Mapping[str, Result], figure: Figure) -> None:
    for corpus, (accuracy_axes, loss_axes) in zip(CHINESE_CORPORA, figure.subplots(2, 2).T, strict=True):
        for variant, label in (("cycles-2", "SOG"), ("mlwa", "MLWA's gate")):
            runs = select_seeds(results, corpus, variant)
            _plot_history(accuracy_axes, runs, "sentence_accuracy", label)
            _plot_history(loss_axes, runs, "loss", label, scale=1)
        accuracy_axes.set(title=CORPUS_TITLES[corpus], ylabel="Validation sentence accuracy")
        loss_axes.set(xlabel="Epoch", ylabel="Training loss", yscale="log")


def _plot_cycles(results: Mapping[str, Result], figure: Figure) -> None:
    for corpus, axes in zip(CHINESE_CORPORA, figure.subplots(1, 2), strict=True):
        accuracies = {
            count: [100 * run["test"]["sentence_accuracy"] for run in runs]
            for count in CYCLE_COUNTS
            if (runs := select_seeds(results, corpus, f"cycles-{count}"))
        }
        means = list(map(np.mean, accuracies.values()))
        deviations = [np.std(values, ddof=len(values) > 1) for values in accuracies.values()]
        axes.errorbar(list(accuracies), means, deviations, marker="o", capsize=3, label="MSIM-SOG")
        axes.set(title=CORPUS_TITLES[corpus], xlabel="Cycles", ylabel="Test sentence accuracy", xticks=CYCLE_COUNTS)


def _plot_cells(results: Mapping[str, Result], figure: Figure) -> None:
    titles = {"slot_precision": "slot precision", "slot_recall": "slot recall", "slot_f1": "slot F1"}
    for corpus, axes_row in zip((*ENGLISH_CORPORA, "cslq"), figure.subplots(3, 3, sharey="row"), strict=True):
        for (metric, title), axes in zip(titles.items(), axes_row, strict=True):
            for cell in CELLS:
                _plot_history(axes, select_seeds(results, corpus, cell), metric, cell.upper())
            axes.set(title=f"{CORPUS_TITLES[corpus]}: {title}", xlabel="Epoch")


def write_plots(results: Mapping[str, Result], output_directory: Path) -> None:
    """Render every plot as a PNG file.

    Args:
        results: All results by name.
        output_directory: Directory of the images.
    """
    output_directory.mkdir(exist_ok=True)
    plots = (("convergence", _plot_convergence, 6), ("cycles", _plot_cycles, 3.2), ("cells", _plot_cells, 8))
    for name, draw_plot, height in plots:
        figure = Figure(figsize=(10, height), layout="constrained")
        draw_plot(results, figure)
        for axes in figure.axes:
            axes.grid(alpha=0.3)
        if figure.axes[0].has_data():
            figure.axes[0].legend()
        figure.savefig(output_directory / f"{name}.png", dpi=90)
