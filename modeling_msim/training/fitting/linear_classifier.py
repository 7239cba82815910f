"""Fits and cross-validates the linear intent classifier, a support vector machine (SVM)."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse

from ...decoding.out_of_scope import EXAMPLE_INT8_SCALE
from ...models.layers.linear_classifier import LinearIntentClassifier
from ...models.modeling_base import IntentSlotModel
from ...preprocessing.featurizer import PADDING_ID, UNKNOWN_ID, Features, Featurizer, pad_ids
from ...preprocessing.tags import get_slot_type, view_by_slot_type
from ...records import Example
from ..messages import create_progress_bar
from ..pretrained.frozen_encoder import FrozenEncoder
from ..recipe import Recipe
from .batches import encode_examples
from .svm import fit_one_versus_rest

_PROGRESS_DELAY_SECONDS = 2
_BATCH_SIZE = 128


@dataclass(frozen=True)
class FeatureMatrix:
    """The inputs and labels of the linear classifier.

    Attributes:
        features: [examples, n-grams + the sentence encoder's hidden size, if there is one].
        vectors: [examples, size], the sentence vectors that the out-of-scope scorer compares.
        intents: The intent ids. The id after the last intent means out of scope.
    """

    features: sparse.csr_array
    vectors: np.ndarray
    intents: np.ndarray

    def __getitem__(self, indexes: np.ndarray) -> FeatureMatrix:
        return FeatureMatrix(self.features[indexes], self.vectors[indexes], self.intents[indexes])


def build_intent_name_examples(intents: Sequence[str]) -> list[Example]:
    """Return one example per intent whose text is the intent's name, split into words.

    Args:
        intents: The intent names.
    """
    texts = (re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", intent).strip() for intent in intents)
    return [{"text": text, "intent": intent, "slots": []} for text, intent in zip(texts, intents, strict=True) if text]


def build_training_matrix(
    classifier: LinearIntentClassifier,
    samples: list[Features],
    featurizer: Featurizer,
    encoder: FrozenEncoder | None,
    recipe: Recipe,
) -> FeatureMatrix:
    """Fit the classifier's IDF weights, and return the features of `samples` followed by those of the intent names.

    Args:
        classifier: The classifier.
        samples: The featurized training examples.
        featurizer: The featurizer that produced them.
        encoder: The sentence encoder, if the model has one.
        recipe: Provides `sentence_weight`.
    """
    samples = samples + encode_examples(build_intent_name_examples(featurizer.intents), featurizer)
    if encoder:
        encoder.precompute_encodings(samples)
    _fit_idf(classifier, samples)
    return _build_feature_matrix(classifier, samples, encoder, recipe)


def _fit_idf(classifier: LinearIntentClassifier, samples: Sequence[Features]) -> None:
    """Set the smoothed inverse document frequencies of `classifier` from `samples`, and its random hashing signs."""
    ngram_ids = [ngram_id for sample in samples for ngram_id in sample["ngram_ids"]]
    document_counts = np.bincount(ngram_ids, minlength=len(classifier.idf))
    document_counts[UNKNOWN_ID] = 0
    classifier.idf.copy_(torch.from_numpy(1 + np.log((1 + len(samples)) / (1 + document_counts)))[:, None])
    classifier.idf[PADDING_ID] = 0
    if hasattr(classifier, "signs"):
        signs = np.random.default_rng(0).choice([-1, 1], len(document_counts)) * (document_counts > 0)
        classifier.signs.copy_(torch.from_numpy(signs)[:, None])


def _build_feature_matrix(
    classifier: LinearIntentClassifier, samples: Sequence[Features], encoder: FrozenEncoder | None, recipe: Recipe
) -> FeatureMatrix:
    input_names = ["ngram_ids", *(["sentence_ids", "sentence_index"] if encoder else [])]
    ngram_blocks = []
    vector_blocks = []
    for start in range(0, len(samples), _BATCH_SIZE):
        batch = pad_ids(samples[start : start + _BATCH_SIZE], input_names)
        batch |= encoder.encode_batch(batch) if encoder else {}
        ngram_ids, tf_idf, batch_vectors = classifier.compute_features(
            {name: torch.from_numpy(array).to(classifier.idf.device) for name, array in batch.items()}
        )
        assert batch_vectors is not None
        row_indexes = np.arange(len(ngram_ids), dtype=np.int32).repeat(ngram_ids.shape[1])
        column_indexes = ngram_ids.flatten().int().cpu().numpy()
        values = tf_idf.flatten().cpu().numpy() * (column_indexes > UNKNOWN_ID)
        shape = (len(ngram_ids), len(classifier.idf))
        ngram_blocks.append(sparse.csr_array((values, (row_indexes, column_indexes)), shape))
        vector_blocks.append(batch_vectors.cpu().numpy())
    features = sparse.vstack(ngram_blocks, "csr")
    features.eliminate_zeros()
    vectors = np.concatenate(vector_blocks)
    if encoder:
        features = sparse.hstack([features, sparse.csr_array(recipe.sentence_weight * vectors)], "csr")
    return FeatureMatrix(features, vectors, np.array([sample["intent_labels"] for sample in samples]))


def fit_svm(
    matrix: FeatureMatrix, intent_count: int, recipe: Recipe, initial_weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Fit a one-versus-rest SVM. The margin of the out-of-scope class is subtracted from that of every intent.

    Args:
        matrix: The training examples. An intent without any gets a constant margin of -1.
        intent_count: The number of intents.
        recipe: Provides `svm_cost`.
        initial_weights: The weights of a fit to similar examples. They shorten the fit, and don't change its optimum.

    Returns:
        The weights, [features, intents], and the biases, [intents].
    """
    weights = np.zeros((matrix.features.shape[1], intent_count + 1), np.float32)
    bias = np.full(intent_count + 1, -1, np.float32)
    classes, labels = np.unique(matrix.intents, return_inverse=True)
    if len(classes) < 2:
        bias[classes] = 1
        return weights[:, :intent_count], bias[:intent_count]
    if initial_weights is not None:  # it has no out-of-scope column, so that class starts from the last intent's
        initial_weights = initial_weights.take(classes, axis=1, mode="clip")
    weights[:, classes], bias[classes] = fit_one_versus_rest(matrix.features, labels, recipe.svm_cost, initial_weights)
    return weights[:, :intent_count] - weights[:, intent_count:], bias[:intent_count] - bias[intent_count] - 1


def quantize_example_vectors(matrix: FeatureMatrix, intent_count: int, recipe: Recipe) -> tuple[np.ndarray, list[int]]:
    """Return the int8 sentence vectors of a sample of each intent's examples, and the sample size of each intent.

    Args:
        matrix: The training examples.
        intent_count: The number of intents.
        recipe: Provides `max_examples`, the maximum sample size.
    """
    order = np.random.default_rng(0).permutation(len(matrix.intents))
    indexes = [order[matrix.intents[order] == intent][: recipe.max_examples] for intent in range(intent_count)]
    vectors = matrix.vectors[np.concatenate(indexes)] * EXAMPLE_INT8_SCALE
    return vectors.round().clip(-EXAMPLE_INT8_SCALE, EXAMPLE_INT8_SCALE).astype(np.int8), list(map(len, indexes))


def cross_validate(
    matrix: FeatureMatrix, folds: np.ndarray, intent_count: int, recipe: Recipe
) -> Iterator[tuple[np.ndarray, np.ndarray, FeatureMatrix]]:
    """Yield for each fold its row indexes, their out-of-fold margins, and the rows that the SVM was fitted to.

    Args:
        matrix: The examples.
        folds: The fold of each row. Rows of fold -1 are never held out.
        intent_count: The number of intents.
        recipe: Provides `svm_cost`.
    """
    weights = None
    fold_ids = np.unique(folds[folds >= 0])
    for fold in create_progress_bar(fold_ids, desc="Cross-validating", unit="fold", delay=_PROGRESS_DELAY_SECONDS):
        indexes = np.flatnonzero(folds == fold)
        training_matrix = matrix[np.flatnonzero(folds != fold)]
        weights, bias = fit_svm(training_matrix, intent_count, recipe, weights)
        yield indexes, matrix.features[indexes] @ weights + bias, training_matrix


@torch.no_grad()
def fit_linear_classifier(
    model: IntentSlotModel, matrix: FeatureMatrix, samples: Sequence[Features], recipe: Recipe
) -> None:
    """Set the model's linear classifier, its slot priors and its stored example vectors.

    Args:
        model: A model with a linear classifier.
        matrix: The result of `build_training_matrix`.
        samples: The featurized training examples, whose labels show which slots each intent has.
        recipe: The hyperparameters.
    """
    classifier = model.ngrams
    assert classifier is not None
    intent_count = len(model.config.intents)
    weights, bias = map(torch.from_numpy, fit_svm(matrix, intent_count, recipe))
    ngram_weights = weights[: len(classifier.idf)]
    classifier.step.fill_(ngram_weights.abs().max().clamp(min=1e-9) / 127)
    classifier.weights.copy_((ngram_weights / classifier.step.item()).round())
    classifier.bias.copy_(bias)
    if model.config.prior_weight:
        counts = np.bincount(matrix.intents, minlength=intent_count)[:intent_count] + recipe.prior_smoothing
        classifier.log_prior.copy_(torch.from_numpy(np.log(counts)))
    if model.sentence_encoder:
        classifier.sentence_weights.copy_(weights[len(classifier.idf) :] * recipe.sentence_weight)
    example_vectors, model.config.example_counts = quantize_example_vectors(matrix, intent_count, recipe)
    model.register_buffer("examples", torch.from_numpy(example_vectors))

    classifier.tag_odds[:, 1:] = recipe.unseen_slot_weight
    pairs = {(sample["intent_labels"], get_slot_type(tag)) for sample in samples for tag in sample["labels"] if tag}
    for intent, slot_type in pairs:
        view_by_slot_type(classifier.tag_odds)[intent if intent < intent_count else slice(None), slot_type] = 1
