"""Score tables of docs/. Each replaces the Markdown table after its `<!-- table: name -->` marker."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import product
from pathlib import Path
from statistics import mean, stdev

from .experiments import (
    CELLS,
    CHINESE_CORPORA,
    CORPORA,
    ENGLISH_CORPORA,
    REAL_MESSAGE_SETS,
    SMALL_ENCODER_SETS,
    format_variant,
)
from .results import Result, select_seeds
from .structure_messages import MESSAGE_CORPORA, MESSAGE_SETS

Table = list[list[str]]  # the first row is the header
Results = Mapping[str, Result]

CORPUS_TITLES = {
    "cais": "CAIS",
    "smp_ecdt": "SMP-ECDT",
    "atis": "ATIS",
    "snips": "Snips",
    "clinc150": "CLINC150",
    "cslq": "CSLQ (synthetic)",
    "sofmattress": "sofmattress",
    "banking77": "BANKING77",
    "financial-demo": "Rasa financial-demo",
    "zh_rasa_ch_faq": "Rasa ch_faq",
    "ccir": "CCIR",
    "mivs": "MIVS",
}
_SCORE_TITLES = {"slot_f1": "Slot F1", "intent_accuracy": "Intent", "sentence_accuracy": "Sentence"}
_METRIC_TITLES = {
    "in_scope_rejected": "In-scope utterances rejected, %",
    "out_of_scope_rejected": "Out-of-scope utterances rejected, %",
    "auroc": "AUROC of the two, %",
    "intent_calibration_error": "Expected calibration error of intents, points",
    "slot_calibration_error": "Expected calibration error of slots, points",
    "lookup_miss_reduction": "Fewer missed slots with the unseen values listed (an upper bound), %",
    "large_lookup_cost": "Sentence accuracy lost to 500,000 song names, points",
    "traditional_cost": "Sentence accuracy lost in Traditional characters, points",
    "runtime_agreement": "Same labels from `Parser` and the pipeline, %",
}

# Published scores: slot F1 / intent accuracy / sentence accuracy. The TLSTM paper has only the first two.
_PUBLISHED_MSIM_SOG = {"cais": "90.27 / 95.65 / 87.35", "smp_ecdt": "78.71 / 96.23 / 72.36"}
_PUBLISHED_SLOT_GATED = {"cais": "81.13 / 94.37 / 80.83", "smp_ecdt": "60.91 / 86.02 / 53.75"}
_PUBLISHED_DCA_NET = {"atis": "95.9 / 97.3 / 87.6", "snips": "94.3 / 98.1 / 87.3"}
_PUBLISHED_ABLATIONS = {  # variant -> (title, CAIS, SMP-ECDT)
    "cycles-2": ("Whole model", *_PUBLISHED_MSIM_SOG.values()),
    "cycles-0": ("No interaction", "87.61 / 94.56 / 85.27", "76.83 / 95.02 / 70.75"),
    "no-intent-to-slot": ("No intent→slot", "88.75 / 95.35 / 86.61", "77.69 / 95.67 / 71.79"),
    "no-slot-to-intent": ("No slot→intent", "89.69 / 95.15 / 86.75", "78.35 / 95.47 / 71.68"),
    "mlwa": ("MLWA's gate", "88.96 / 94.95 / 86.36", "77.61 / 95.35 / 71.08"),
}
_PUBLISHED_CELLS = {
    "atis": {"gru": "94.12 / 94.96", "lstm": "94.30 / 96.34", "ilstm": "95.15 / 96.08", "tlstm": "95.50 / 96.19"},
    "snips": {"gru": "85.47 / 97.28", "lstm": "86.17 / 97.14", "ilstm": "87.59 / 97.14", "tlstm": "87.16 / 98.00"},
}

# Tables with one metric per row: (title, corpus, variant, metric).
_DIALOGUE_ROWS = (
    ("SMP-ECDT pairs with a conjunction, both requests found", "smp_ecdt", "default", "pairs_with_conjunction"),
    ("The same without a conjunction", "smp_ecdt", "default", "pairs_without_conjunction"),
    ("Prohibitions that get `null`", "assistant", "default", "prohibitions_rejected"),
    ("Other negative utterances that get `null`", "assistant", "default", "non_prohibitions_rejected"),
    ("The same with the reason `negated`", "assistant", "default", "non_prohibitions_negated"),
    ("restaurant8k, slot F1 with `expect`", "restaurant8k", "default", "slot_f1"),
    ("The same without `expect`", "restaurant8k", "default", "slot_f1_without_expect"),
    ("With `expect`, and the slots' kinds removed after training", "restaurant8k", "default", "slot_f1_without_kinds"),
)
_STRUCTURE_ROWS = (
    ("PIZZA, no exclusion or group labelled: whole order correct", "pizza-plain", "default", "sentence_accuracy"),
    ("The same: recall of excluded slots", "pizza-plain", "default", "excluded_recall"),
    ("The same: precision of excluded slots", "pizza-plain", "default", "excluded_precision"),
    ("PIZZA, fully labelled: whole order correct", "pizza", "default", "sentence_accuracy"),
    ("The same: orders of several items", "pizza", "default", "multi_item_accuracy"),
    ("MIVS, two to four requests: correct number of requests", "mivs", "default", "multi_request_count_accuracy"),
    ("The same: request F1", "mivs", "default", "multi_request_f1"),
    ("MixSNIPS, all intents and slots correct", "snips", "default", "mixed_accuracy"),
    ("MixATIS, all intents and slots correct", "atis", "default", "mixed_accuracy"),
)
_NOISE_ROWS = (
    ("BANKING77, 10 an intent: intent accuracy", "banking77", "default-10", "intent_accuracy"),
    ("The same with one random typo in each utterance", "banking77", "default-10", "typo_intent_accuracy"),
    ("CATSLU, recognized speech: all values correct, with a plain list", "catslu", "default", "open_list_accuracy"),
    ("The same with a closed list", "catslu", "default", "closed_list_accuracy"),
)


def _format_metric(results: Results, corpus: str, variant: str, metric: str, digits: int = 2) -> str:
    """Return the mean and standard deviation of `metric` over seeds in percent, or "" without results."""
    seeds = select_seeds(results, corpus, variant)
    runs = (run.get("test", {}) | run.get("metrics", {}) for run in seeds)
    values = [100 * scores[metric] for scores in runs if scores.get(metric) is not None]
    if not values:
        return ""
    deviation = f" ± {stdev(values):.{digits}f}" if len(values) > 1 else ""
    # These presets have changed since the results that record no version.
    is_outdated = variant.startswith(("default", "fast")) and "version" not in seeds[0]
    return f"{mean(values):.{digits}f}{deviation}{' †' if is_outdated else ''}"


def _append_shots(title: str, shots: int | None) -> str:
    return f"{title}, {shots} an intent" if shots else title


def _build_score_table(results: Results, rows: Iterable[tuple[str, ...]], *extra_headers: str) -> Table:
    """Return the main scores of each (corpus, variant, title, *extra cells) in `rows` that has a result."""
    table = [["Corpus", "Model", "Seeds", *_SCORE_TITLES.values(), *extra_headers]]
    for corpus, variant, title, *extra_cells in rows:
        if seed_count := len(select_seeds(results, corpus, variant)):
            scores = (_format_metric(results, corpus, variant, metric) for metric in _SCORE_TITLES)
            table.append([CORPUS_TITLES[corpus], title, str(seed_count), *scores, *extra_cells])
    return table


def _build_metric_list(results: Results, rows: Iterable[tuple[str, str, str, str]]) -> Table:
    return [["", "%"], *([title, _format_metric(results, *key, digits=1)] for title, *key in rows)]


def _build_default_table(results: Results) -> Table:
    published = {corpus: f"MSIM-SOG: {scores}" for corpus, scores in _PUBLISHED_MSIM_SOG.items()}
    published |= {corpus: f"DCA-Net: {scores}" for corpus, scores in _PUBLISHED_DCA_NET.items()}
    titles = {"default": "**Default**", "fast": "`fast`", "no-vectors": "`--vectors none`", "classical": "Classical"}
    rows = (
        (corpus, variant, title, published[corpus] if variant == "default" else "")
        for corpus, (variant, title) in product(CORPORA, titles.items())
    )
    return _build_score_table(results, rows, "Published")


def _build_real_message_table(results: Results) -> Table:
    headers = {
        "in_scope_accuracy": "In-scope intents",
        "auroc": "AUROC",
        "in_scope_rejected": "In scope, rejected",
        "out_of_scope_rejected": "Out of scope, rejected",
        "answered_accuracy": "Answered",
    }
    titles = {"default": "**Default**", "accurate": "`accurate`", "fast": "`fast`", "svm": "SVM"}
    table = [["Data", "Model", *headers.values()]]
    for (corpus, shots), (model, title) in product(REAL_MESSAGE_SETS, titles.items()):
        cells = [_format_metric(results, corpus, format_variant(model, shots), metric, 1) for metric in headers]
        if any(cells):
            table.append([_append_shots(CORPUS_TITLES[corpus], shots), title, *cells])
    return table


def _build_single_request_table(results: Results) -> Table:
    """Return the false positive rates of segmentation and negation in `results`, on single requests."""
    headers = {
        "second_request_rate": "Second accepted request",
        "false_negation_rate": "Negated, or a slot excluded",
        "sentence_accuracy": "Sentence accuracy",
    }
    table = [["Data", *headers.values()]]
    for corpus in (*CORPORA, "banking77", "sofmattress", "ccir", "mivs"):
        variant = "default-10" if corpus == "banking77" else "default"
        table.append([CORPUS_TITLES[corpus], *(_format_metric(results, corpus, variant, name, 1) for name in headers)])
    return table


def _build_message_table(results: Results) -> Table:
    """Return the outcomes of the structure messages in `results`, pooled over models and seeds."""
    counts: Counter[str] = Counter()
    for corpus in MESSAGE_CORPORA:
        for run in select_seeds(results, corpus, "default"):
            counts.update(run.get("messages", {}))
    table = [["Messages", "Language", "Scored", "Correct", "With a refused action or value"]]
    for name, (language, title) in product(MESSAGE_SETS, {"en": "English", "zh": "Chinese"}.items()):
        if total := counts[f"{name}_{language}_total"]:
            rates = (
                f"{100 * counts[f'{name}_{language}_{outcome}'] / total:.1f}" for outcome in ("correct", "refused")
            )
            table.append([name.capitalize(), title, str(total), *rates])
    return table


def _build_few_shot_table(results: Results, datasets: Iterable[tuple[str, int]], titles: Mapping[str, str]) -> Table:
    rows = []
    for (corpus, shots), (model, title) in product(datasets, titles.items()):
        variant = format_variant(model, shots)
        rejected = _format_metric(results, corpus, variant, "in_scope_rejected")
        rows.append((corpus, variant, _append_shots(title, shots), rejected))
    return _build_score_table(results, rows, "Rejected")


def _build_model_choice_table(results: Results) -> Table:
    choices = {  # variant -> (title, benchmark system with the same latency)
        "default": ("Default", "default"),
        "fast": ("`--preset fast`", "fast"),
        "student": ("`--teacher` *", "fast"),
        "with-encoder": ("`--encoder` *", "encoder"),
    }
    table = [["Model", *(CORPUS_TITLES[corpus] for corpus in CORPORA), "Answer, ms"]]
    for variant, (title, system) in choices.items():
        accuracies = (_format_metric(results, corpus, variant, "sentence_accuracy") for corpus in CORPORA)
        timing = results.get(f"benchmark.cais.{system}")
        table.append([title, *accuracies, f"{timing['short']['median_ms']:.2f}" if timing else ""])
    return table


def _build_unlabelled_data_table(results: Results) -> Table:
    titles = {
        "fast-50": "`--preset fast`",
        "with-encoder-50": "`--encoder` *",
        "student-50": "`--teacher` *",
        "student-50-logs": "`--teacher --unlabelled` *",
    }
    return _build_score_table(results, (("snips", variant, title) for variant, title in titles.items()))


def _build_metrics_table(results: Results) -> Table:
    table = [["", *(CORPUS_TITLES[corpus] for corpus in CORPORA)]]
    for metric, title in _METRIC_TITLES.items():
        table.append([title, *(_format_metric(results, corpus, "default", metric) for corpus in CORPORA)])
    return table


def _build_paper_table(results: Results) -> Table:
    variants = (
        ("paper", "Paper preset", _PUBLISHED_MSIM_SOG),
        ("paper-wide", "With wider embeddings", {}),
        ("paper-long", "With twice the budget", {}),
        ("default", "Default preset", {}),
        ("lstm", "Slot-gated", _PUBLISHED_SLOT_GATED),
    )
    rows = (
        (corpus, variant, title, published.get(corpus, ""))
        for corpus, (variant, title, published) in product(CHINESE_CORPORA, variants)
    )
    return _build_score_table(results, rows, "Paper")


def _build_ablation_table(results: Results) -> Table:
    rows = (
        (corpus, variant, title, published[index])
        for index, corpus in enumerate(CHINESE_CORPORA)
        for variant, (title, *published) in _PUBLISHED_ABLATIONS.items()
    )
    return _build_score_table(results, rows, "Paper")


def _build_cell_table(results: Results) -> Table:
    titles = {cell: cell.upper() for cell in CELLS} | {"tlstm-vectors": "TLSTM, `--vectors auto`"}
    rows = (
        (corpus, variant, title, _PUBLISHED_CELLS.get(corpus, {}).get(variant, ""))
        for corpus, (variant, title) in product((*ENGLISH_CORPORA, "cslq"), titles.items())
    )
    return _build_score_table(results, rows, "Paper (F1 / intent)")


_TABLE_BUILDERS: dict[str, Callable[[Results], Table]] = {
    "real": _build_real_message_table,
    "dialogue": lambda results: _build_metric_list(results, _DIALOGUE_ROWS),
    "structure": lambda results: _build_metric_list(results, _STRUCTURE_ROWS),
    "messages": _build_message_table,
    "single-requests": _build_single_request_table,
    "noise": lambda results: _build_metric_list(results, _NOISE_ROWS),
    "small-encoder": lambda results: _build_few_shot_table(
        results, SMALL_ENCODER_SETS, {"default": "Default", "small-encoder": "`--encoder`"}
    ),
    "few-shot": lambda results: _build_few_shot_table(
        results,
        product(("snips", "cais"), (10, 50)),
        {"default": "Default", "fast": "`fast`", "classical": "Classical"},
    ),
    "default": _build_default_table,
    "choice": _build_model_choice_table,
    "logs": _build_unlabelled_data_table,
    "measures": _build_metrics_table,
    "main": _build_paper_table,
    "ablations": _build_ablation_table,
    "cells": _build_cell_table,
}


def format_table(table: Table) -> str:
    """Return a table as Markdown.

    Args:
        table: Rows of cells, starting with the header.
    """
    lines = [f"| {' | '.join(row)} |\n" for row in table]
    lines.insert(1, "|---" * len(table[0]) + "|\n")
    return "".join(lines)


def replace_table(docs_directory: Path, name: str, table: Table) -> None:
    """Replace the table after the marker `<!-- table: name -->` in every page that contains the marker.

    Args:
        docs_directory: Directory of the Markdown pages.
        name: Name in the marker.
        table: Rows of cells, starting with the header.
    """
    marker = f"<!-- table: {name} -->\n"
    for page in docs_directory.glob("*.md"):
        text = page.read_text(encoding="utf-8")
        if marker in text:
            page.write_text(re.sub(rf"{marker}(\|.*\n)*", lambda _: marker + format_table(table), text), "utf-8")


def write_tables(results: Results, docs_directory: Path) -> None:
    """Regenerate every score table.

    Args:
        results: All results by name.
        docs_directory: Directory of the Markdown pages.
    """
    for name, build_table in _TABLE_BUILDERS.items():
        replace_table(docs_directory, name, build_table(results))
