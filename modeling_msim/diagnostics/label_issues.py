"""Detection of mislabelled intents with a label noise model over out-of-fold scores.

The model is a mixture: a label is drawn from a softmax over its scores, or replaced uniformly by another label.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, log_softmax, logit

from ..data import Data
from ..data.summary import MIN_EXAMPLES_PER_INTENT
from ..decoding.out_of_scope import OutOfScopeScorer
from ..training.fitting.linear_classifier import FeatureMatrix, cross_validate, quantize_example_vectors
from ..training.recipe import Recipe
from .locations import LocatedText, locate_example

_L2_PENALTY = 0.01  # on the distance of the fitted weights from their defaults
_EPSILON = 1e-9


class LabelIssue(LocatedText):
    """An example whose `intent` is wrong with `probability`, and the best other label. None means out of scope."""

    intent: str | None
    suggested: str | None
    probability: float


class OutOfFoldScores(NamedTuple):
    """Scores of every label for the held-out examples. The last label id is out of scope.

    Attributes:
        indexes: Row index of each example in the feature matrix.
        labels: Annotated label id of each example.
        scores: [examples, labels, 3]: the SVM margin, and the cosines to the nearest example and to the centroid.
        is_supported: Whether the other folds have at least `MIN_EXAMPLES_PER_INTENT` rows with the annotated label.
    """

    indexes: np.ndarray
    labels: np.ndarray
    scores: np.ndarray
    is_supported: np.ndarray


@dataclass(frozen=True)
class LabelNoiseModel:
    """Parameters of the mixture. The defaults are the prior of `fit`.

    Attributes:
        error_rate: Fraction of mislabelled examples.
        weights: Weight of each score type in the softmax logits.
    """

    error_rate: float = 0.005
    weights: Sequence[float] = (3.0, 4.0, 4.0)

    @classmethod
    def fit(cls, out_of_fold: OutOfFoldScores) -> LabelNoiseModel:
        """Return the MAP estimate, with a prior of one mislabelled example per `1 / error_rate` correct ones.

        Args:
            out_of_fold: Scores of the examples to fit to.
        """

        bounds = [(logit(_EPSILON), 0), *[(0, None)] * len(cls.weights)]
        initial = [logit(cls.error_rate), *cls.weights]
        parameters = minimize(compute_noise_loss, initial, (out_of_fold,), jac=True, bounds=bounds).x
        return cls(expit(parameters[0]), parameters[1:].tolist())

    def compute_label_logits(self, out_of_fold: OutOfFoldScores) -> np.ndarray:
        """Return the softmax logits, of shape [examples, labels].

        Args:
            out_of_fold: Scores to weight.
        """
        return np.tensordot(out_of_fold.scores, self.weights, 1)

    def compute_error_logits(self, out_of_fold: OutOfFoldScores) -> np.ndarray:
        """Return each example's posterior logit of being mislabelled, or -inf where `is_supported` is false.

        Args:
            out_of_fold: Scores and annotated labels of the examples.
        """
        log_probabilities = log_softmax(self.compute_label_logits(out_of_fold), axis=1)
        incorrect, correct = self._compute_log_likelihoods(log_probabilities, out_of_fold.labels)
        return np.where(out_of_fold.is_supported, incorrect - correct, -np.inf)

    def _compute_log_likelihoods(
        self, log_probabilities: np.ndarray, labels: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the joint log-likelihoods of each of `labels` being incorrect, and being correct."""
        annotated = log_probabilities[np.arange(len(labels)), labels]
        alternative_count = max(1, log_probabilities.shape[1] - 2)
        incorrect = np.log(self.error_rate / alternative_count * (_EPSILON - np.expm1(annotated)))
        return incorrect, np.log1p(-self.error_rate) + annotated


def compute_noise_loss(parameters: np.ndarray, out_of_fold: OutOfFoldScores) -> tuple[float, np.ndarray]:
    """Return the negative log posterior of a `LabelNoiseModel`, and its gradient.

    Args:
        parameters: The logit of `error_rate`, followed by `weights`.
        out_of_fold: Scores and annotated labels of the examples. Unsupported ones are ignored.
    """
    prior = LabelNoiseModel()
    model = LabelNoiseModel(expit(parameters[0]), parameters[1:].tolist())
    log_probabilities = log_softmax(model.compute_label_logits(out_of_fold), axis=1)
    incorrect, correct = model._compute_log_likelihoods(log_probabilities, out_of_fold.labels)
    deviations = parameters[1:] - prior.weights
    log_prior = log_expit(parameters[0]) + log_expit(-parameters[0]) / prior.error_rate
    log_likelihood = np.logaddexp(incorrect, correct) @ out_of_fold.is_supported
    loss = _L2_PENALTY * deviations @ deviations - log_likelihood - log_prior

    annotated = (np.arange(len(out_of_fold.labels)), out_of_fold.labels)
    probabilities = np.exp(log_probabilities)
    error_probabilities = expit(incorrect - correct)
    rate_gradient = (model.error_rate - error_probabilities) @ out_of_fold.is_supported
    rate_gradient += model.error_rate / prior.error_rate + model.error_rate - 1
    # The derivative of each log-likelihood by the annotated label's log-probability, and of that by the weights.
    slopes = 1 - error_probabilities * (
        1 + probabilities[annotated] / (_EPSILON - np.expm1(log_probabilities[annotated]))
    )
    residuals = out_of_fold.scores[annotated] - np.vecmat(probabilities, out_of_fold.scores)
    weight_gradient = 2 * _L2_PENALTY * deviations - (slopes * out_of_fold.is_supported) @ residuals
    return loss, np.array([rate_gradient, *weight_gradient])


def compute_out_of_fold_scores(
    matrix: FeatureMatrix, folds: np.ndarray, intent_count: int, recipe: Recipe
) -> OutOfFoldScores:
    """Score each fold with a linear classifier fitted to the other folds.

    Args:
        matrix: Features and labels of the examples.
        folds: Fold id of each row. Rows with -1 are never held out.
        intent_count: Number of intents, excluding out of scope.
        recipe: Hyperparameters of the linear classifier.
    """
    label_count = intent_count + 1
    centroid_cosines = _compute_centroid_cosines(matrix, label_count)
    fold_scores = []
    for indexes, margins, training_matrix in cross_validate(matrix, folds, label_count, recipe):
        quantized = quantize_example_vectors(training_matrix, label_count, recipe)
        vectors_by_label = OutOfScopeScorer.from_table(*quantized, similarity_weight=1).examples
        vectors = matrix.vectors[indexes]
        labels = matrix.intents[indexes]
        nearest_cosines = np.stack([(vectors @ others.T).max(1, initial=0) for others in vectors_by_label], 1)
        is_supported = np.bincount(training_matrix.intents, minlength=label_count)[labels] >= MIN_EXAMPLES_PER_INTENT
        scores = np.stack([margins, nearest_cosines, centroid_cosines[indexes]], 2)
        fold_scores.append((indexes, labels, scores, is_supported))
    return OutOfFoldScores(*map(np.concatenate, zip(*fold_scores, strict=True)))


def find_label_issues(
    out_of_fold: OutOfFoldScores, min_probability: float, data: Data, intent_names: Sequence[str]
) -> dict[int, LabelIssue]:
    """Fit the noise model and return the probably mislabelled examples.

    Args:
        out_of_fold: Scores of the training examples.
        min_probability: Minimum posterior probability of an incorrect label.
        data: Dataset whose "train" split was scored.
        intent_names: Name of each intent id.

    Returns:
        The issues keyed by example index, by descending probability.
    """
    noise_model = LabelNoiseModel.fit(out_of_fold)
    error_logits = noise_model.compute_error_logits(out_of_fold)
    label_logits = noise_model.compute_label_logits(out_of_fold)
    label_logits[np.arange(len(label_logits)), out_of_fold.labels] = -np.inf
    label_names = [*intent_names, None]
    issues: dict[int, LabelIssue] = {}
    for position in np.argsort(-error_logits, kind="stable")[: np.sum(error_logits >= logit(min_probability))]:
        index = int(out_of_fold.indexes[position])
        issues[index] = {
            **locate_example(data, index),
            "intent": data.splits["train"][index]["intent"],
            "suggested": label_names[label_logits[position].argmax()],
            "probability": float(expit(error_logits[position])),
        }
    return issues


def _compute_centroid_cosines(matrix: FeatureMatrix, label_count: int) -> np.ndarray:
    """Return the cosines [rows, `label_count`] of each row of `matrix` to each leave-one-out label centroid."""
    vectors = matrix.vectors
    labels = matrix.intents
    sums = np.stack([vectors[labels == label].sum(0) for label in range(label_count)])
    cosines = vectors @ sums.T / (np.linalg.norm(sums, axis=1) + _EPSILON)
    other_sums = sums[labels] - vectors
    other_norms = np.linalg.norm(other_sums, axis=1) + _EPSILON
    cosines[np.arange(len(labels)), labels] = (vectors * other_sums).sum(1) / other_norms
    return cosines
