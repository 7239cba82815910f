"""Calibrates the confidence scores and the out-of-scope threshold on examples that the model has not seen."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import log_expit, log_softmax

from ...decoding.calibration import Calibration, compute_logit
from ...decoding.context import DialogueContext
from ...decoding.out_of_scope import OutOfScopeScorer
from ...decoding.predictor import Predictor
from ...evaluation.scoring import get_span_key, get_span_keys
from ...preprocessing.normalizer import normalize_text
from ...records import Example
from ..augmentation.copies import split_at_slots
from ..context import TrainingContext
from ..holdout import assign_folds
from ..recipe import Recipe
from .linear_classifier import cross_validate, quantize_example_vectors
from .stages import TrainingStage

_QUANTILE_LEVELS = np.array([0.001, 0.002, 0.005, 0.01, 0.015, 0.02, 0.03, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 0.99])
_RANK_CORRELATION = 0.75  # assumed between the network's term and the rest of the in-scope score
_MAX_NETWORK_TERM_EXAMPLES = 300
_MIN_QUANTILE_GAP = 1e-3  # keeps familiarity strictly increasing


def calibrate_model(context: TrainingContext, first: TrainingStage, final: TrainingStage, seed: int) -> Calibration:
    """Fit the calibration on the validation examples. If they are few, cross-validation sets the threshold.

    Args:
        context: The inputs of the run.
        first: The trained main stage, which has not seen the validation examples.
        final: The stage whose model is saved. It may be `first`.
        seed: The random seed of the folds.
    """
    recipe = context.preset.recipe
    examples = context.validation_examples
    predictor = replace(first.build_predictor(), calibration=Calibration())
    calibration, in_scope_scores = _fit_confidence_scaling(predictor, examples, recipe.calibration_prior)
    if context.base_model and not examples:  # the base model has seen the data, so nothing could be held out
        calibration = Calibration(**context.base_model.model.config.calibration)
        if final.update and final.matrix and context.base_model.model.config.example_counts and calibration.quantiles:
            scores = _cross_validate_in_scope_scores(final, final.examples, recipe, seed)
            changed_texts = {example["text"] for example in final.update.changed}
            old_scores = [
                score for index, score in scores.items() if final.examples[index]["text"] not in changed_texts
            ]
            return _shift_quantiles(calibration, old_scores, list(scores.values()))
        examples = first.examples[:: math.ceil(len(first.examples) / _MAX_NETWORK_TERM_EXAMPLES)]
    if not final.model.config.out_of_scope:
        return calibration
    min_size = recipe.min_held_out_size if context.held_out_examples else recipe.min_validation_size
    if len(in_scope_scores) >= min_size or final.matrix is None:
        return fit_quantiles(calibration, in_scope_scores)
    scores = _cross_validate_in_scope_scores(final, context.data.splits["train"], recipe, seed)
    return fit_quantiles(calibration, np.array(list(scores.values())), _compute_network_terms(first, examples))


def _fit_confidence_scaling(
    predictor: Predictor, examples: Sequence[Example], l2_penalty: float
) -> tuple[Calibration, np.ndarray]:
    """Return the intent temperature and slot Platt scaling for `predictor`, and the in-scope scores of `examples`."""
    intent_ids = {intent: index for index, intent in enumerate(predictor.featurizer.intents)}
    intent_logits = []
    gold_intents = []
    in_scope_scores = []
    slot_logits = []
    is_correct = []
    for output in predictor.run_network([example["text"] for example in examples]):
        example = examples[output.text_index]
        if example["intent"] in intent_ids:
            intent_logits.append(output.intent_logits)
            gold_intents.append(intent_ids[str(example["intent"])])
            in_scope_scores.append(predictor.intent_ranker.select_top_intents(output)[1])
        for slot in predictor.decode_segment(example["text"], output, DialogueContext()).slots:
            slot_logits.append(compute_logit(slot["score"]))
            is_correct.append(get_span_key(slot) in get_span_keys(example))
    temperature = _fit_temperature(np.array(intent_logits), gold_intents, l2_penalty)
    slope, intercept = _fit_platt_scaling(np.array(slot_logits), np.array(is_correct), l2_penalty)
    return Calibration(temperature, slope, intercept), np.array(in_scope_scores)


@torch.inference_mode()
def _compute_network_terms(stage: TrainingStage, examples: Sequence[Example]) -> np.ndarray:
    """Return the network's additive term of the in-scope score, for each valid in-scope element of `examples`."""
    model = stage.model.eval()
    assert model.ngrams is not None
    terms = []
    for example in examples:
        if example["intent"] is not None and not stage.featurizer.get_validation_error(example["text"]):
            logits = model.compute_neural_scores(stage.build_batch([stage.featurizer(example["text"])])).intent_logits
            terms.append(model.ngrams.compute_neural_in_scope_score(logits).item())
    return np.array(terms)


def _cross_validate_in_scope_scores(
    stage: TrainingStage, examples: Sequence[Example], recipe: Recipe, seed: int
) -> dict[int, float]:
    """Return index in `examples` -> out-of-fold in-scope score without the network's term, for in-scope examples."""
    matrix = stage.matrix
    assert matrix is not None
    config = stage.build_predictor().config
    intent_count = len(stage.featurizer.intents)
    folds = np.full(len(matrix.intents), -1)
    templated: list[Example] = [{"template": _delexicalize_text(example), **example} for example in examples]
    folds[: len(examples)] = assign_folds(templated, recipe.fold_count, seed)
    scores = {}
    for indexes, fold_margins, training_matrix in cross_validate(matrix, folds, intent_count, recipe):
        example_vectors = quantize_example_vectors(training_matrix, intent_count, recipe)
        scorer = OutOfScopeScorer.from_table(*example_vectors, config.similarity_weight)
        for index, margins in zip(indexes, fold_margins, strict=True):
            if matrix.intents[index] < intent_count:
                top_intents = np.argsort(-margins)[: config.top_k].tolist()
                margin_term = stage.model.config.margin_weight * margins.max()
                scores[int(index)] = scorer(margin_term, matrix.vectors[index], top_intents)
    return scores


def _delexicalize_text(example: Example) -> str:
    """Return the matching key of `example` without its slot values, so that a fold has only unseen phrasings."""
    return normalize_text.get_matching_key(" ".join(split_at_slots(example)[::2]))


def fit_quantiles(calibration: Calibration, scores: np.ndarray, network_terms: np.ndarray | None = None) -> Calibration:
    """Return `calibration` with the quantiles of the in-scope score, which define familiarity.

    A new score is below the minimum of n scores with probability 1 / (n + 1). Lower levels follow an exponential tail.

    Args:
        calibration: The calibration to extend.
        scores: In-scope scores of unseen in-scope examples. If it is empty, `calibration` is returned unchanged.
        network_terms: A sample of the network's term, if `scores` exclude it.
    """
    if not len(scores):
        return calibration
    levels = _QUANTILE_LEVELS
    quantiles = np.quantile(scores, levels, method="weibull") + _MIN_QUANTILE_GAP * np.arange(len(levels))
    quantiles += calibration.tail * np.minimum(0, np.log(levels * (len(scores) + 1)))
    if network_terms is not None and len(network_terms):
        quantiles += np.quantile(network_terms, _RANK_CORRELATION * levels + (1 - _RANK_CORRELATION) / 2)
    return replace(calibration, quantiles=np.stack([levels, quantiles], 1).tolist())


def _shift_quantiles(calibration: Calibration, old_scores: Sequence[float], new_scores: Sequence[float]) -> Calibration:
    """Return `calibration` with each quantile moved by its difference between `old_scores` and `new_scores`."""
    if not old_scores:
        return calibration
    levels, quantiles = np.array(calibration.quantiles).T
    quantiles += np.quantile(new_scores, levels, method="weibull") - np.quantile(old_scores, levels, method="weibull")
    gaps = _MIN_QUANTILE_GAP * np.arange(len(levels))
    quantiles = np.maximum.accumulate(quantiles - gaps) + gaps
    return replace(calibration, quantiles=np.stack([levels, quantiles], 1).tolist())


def _fit_temperature(logits: np.ndarray, gold_intents: list[int], l2_penalty: float) -> float:
    """Return the softmax temperature of `logits` that minimizes the penalized cross-entropy with `gold_intents`."""

    def compute_loss(log_temperature: np.ndarray) -> float:
        log_probabilities = log_softmax(logits / np.exp(log_temperature), axis=1)
        return l2_penalty * log_temperature[0] ** 2 - log_probabilities[range(len(gold_intents)), gold_intents].sum()

    return float(np.exp(minimize(compute_loss, [0.0]).x[0])) if gold_intents else 1.0


def _fit_platt_scaling(logits: np.ndarray, is_correct: np.ndarray, l2_penalty: float) -> tuple[float, float]:
    """Return the slope and the intercept of a logistic regression of `is_correct` on `logits`."""

    def compute_loss(parameters: np.ndarray) -> float:
        margins = np.where(is_correct, 1, -1) * (np.exp(parameters[0]) * logits + parameters[1])
        return l2_penalty * parameters @ parameters - log_expit(margins).sum()

    log_slope, intercept = minimize(compute_loss, [0.0, 0.0]).x
    return float(np.exp(log_slope)), float(intercept)
