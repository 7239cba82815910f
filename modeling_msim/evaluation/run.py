"""The function `evaluate`, which implements `msim evaluate`."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from ..checkpoint.migrations.vocabularies import has_training_set_hashes
from ..data import Source, read_data
from ..decoding.predictor import Predictor
from ..inference.parser import Parser
from ..preprocessing.masking import mask_private_data
from ..records import Example, Prediction
from .analysis import Analysis
from .comparison import Comparison
from .gates import parse_min_scores, validate_max_regressions
from .labels import reject_labels, remove_labels, validate_labels
from .rejection import predict_at_all_thresholds, sweep_thresholds
from .report import validate_report_path, write_report
from .result import Evaluation
from .scoring import predict_examples

logger = logging.getLogger(__name__)


def evaluate(
    model: str | Path,
    data: Source,
    *,
    split: str | None = None,
    report: str | Path | None = None,
    against: str | Path | None = None,
    max_regressions: int | None = None,
    at_least: Mapping[str, float | str] | None = None,
    out_of_scope: str | Iterable[str] | None = None,
    threshold: float | None = None,
    lookups: str | Path | Mapping[str, object] | None = None,
    schema: str | Path | Mapping[str, object] | None = None,
) -> Evaluation:
    """Score a model on labelled data.

    Args:
        model: A checkpoint directory or a Hub id, optionally with a revision, as in `team/name@v2`.
        data: Any source that `load_data` accepts.
        split: The split to score. Defaults to the first of test, validation and train that `data` has.
        report: The path of an HTML report that lists every error.
        against: An old model to compare with.
        max_regressions: The maximum number of utterances whose intents or slots are correct only with `against`.
        at_least: The minimum value of each metric, by name.
        out_of_scope: Intents that mean out of scope, in the data and in the predictions.
        threshold: See `Parser.from_pretrained`. Applies to both models.
        lookups: See `Parser.from_pretrained`. Applies to both models.
        schema: See `Parser.from_pretrained`. Applies to both models.

    Returns:
        The evaluation. Its `passed` and `shortfalls` give the outcome of `at_least` and `max_regressions`.
    """
    min_scores = parse_min_scores(at_least or {})
    validate_max_regressions(max_regressions, has_old_model=against is not None)
    report_path = None if report is None else validate_report_path(report)
    dataset = read_data(data)
    split = split or next(name for name in ("test", "validation", "train") if name in dataset.splits)
    if split not in dataset.splits:
        raise ValueError(f"{dataset.name} has no {split} split: expected `split` to be in {list(dataset.splits)}.")
    load_parser = partial(Parser.from_pretrained, threshold=threshold, lookups=lookups, schema=schema)
    parser = load_parser(model)
    try:
        old_parser = None if against is None else load_parser(against)
    except ValueError as error:
        raise ValueError(f"Cannot load the model in `against`: {error}") from None

    labels = frozenset([out_of_scope] if isinstance(out_of_scope, str) else map(str, out_of_scope or ()))
    model_intents = [item.predictor.featurizer.intents for item in (parser, old_parser) if item]
    validate_labels(labels, _collect_intents(dataset.splits.values()).union(*model_intents))
    references = remove_labels(dataset.splits[split], labels)

    title = f"{dataset.name}, {split} split" if len(dataset.splits) > 1 else dataset.name
    logger.info("Scoring %s utterances of %s.", f"{len(references):,}", title)
    predictions, rejecting_thresholds = predict_at_all_thresholds(parser.predictor, references, labels)
    analysis = _build_analysis(parser.predictor, references, predictions)
    sweep = None
    if analysis.auroc is not None:
        sweep = sweep_thresholds(analysis.results, rejecting_thresholds, parser.predictor.calibration.threshold)
    comparison = None
    if old_parser:
        old_predictions = reject_labels(predict_examples(old_parser.predictor, references), labels)
        old_analysis = _build_analysis(old_parser.predictor, references, old_predictions)
        comparison = Comparison(analysis, old_analysis, old_parser.name)
    evaluation = Evaluation(analysis, sweep, comparison, min_scores, max_regressions)
    if report_path:
        write_report(evaluation, f"{parser.name} on {title}", report_path)
    return evaluation


def _collect_intents(splits: Iterable[Sequence[Example]]) -> set[str]:
    examples = [example for examples in splits for example in examples]
    intents = {example["intent"] for example in examples}
    intents |= {request["intent"] for example in examples for request in example.get("requests", ())}
    return {intent for intent in intents if intent}


def _build_analysis(predictor: Predictor, references: Sequence[Example], predictions: Sequence[Prediction]) -> Analysis:
    featurizer = predictor.featurizer
    training_mask = None
    if has_training_set_hashes(featurizer):
        training_mask = [featurizer.was_trained_on(mask_private_data(example)["text"]) for example in references]
    return Analysis(references, predictions, featurizer.intents, training_mask)
