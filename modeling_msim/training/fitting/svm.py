"""A one-versus-rest linear SVM that scales to thousands of classes.

Fitting every class on all rows takes time proportional to classes times rows. A class has few support vectors, so with
many classes each is fitted on a working set of rows, which grows until the other rows add almost no loss.
"""

import warnings
from itertools import batched

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.svm import LinearSVC

_NEGATIVES_PER_ROUND = 128  # a round adds at most this many rows to a working set, plus one per positive row
_MIN_ROW_REDUCTION = 16  # working sets are used if their initial size is smaller than the data by this factor
_MAX_RELATIVE_GAP = 0.01  # maximum loss of the rows outside a working set, relative to the objective on it
_MAX_ROUNDS = 20
_MIN_RETAINED_MARGIN = -1.05  # a negative row with a lower margin is not a support vector, and leaves the working set
_CLASSES_PER_CHUNK = 128  # bounds the size of the margin matrix


def fit_one_versus_rest(
    features: sparse.csr_array, labels: np.ndarray, cost: float, initial_weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Minimize the L2-regularized squared hinge loss of each class against all others.

    Args:
        features: [rows, features].
        labels: The class of each row. Must contain every id from 0 to its maximum, which is at least 1.
        cost: The weight of the loss relative to the regularizer.
        initial_weights: [features, classes], from a fit to similar data. Only selects the first working sets.

    Returns:
        The weights, [features, classes], and the biases, [classes].
    """
    class_count = labels.max() + 1
    # scikit-learn warns that many small classes look like a regression target.
    with warnings.catch_warnings(action="ignore"), config_context(assume_finite=True, skip_parameter_validation=True):
        if len(labels) > _MIN_ROW_REDUCTION * (len(labels) / class_count + _NEGATIVES_PER_ROUND):
            return _WorkingSetSolver(features, labels, cost).fit(initial_weights)
        svm = _build_svm(cost).fit(features, labels)
    signs = np.array([-1, 1]) if class_count == 2 else 1  # a binary SVM has only the second class's coefficients
    return svm.coef_.T * signs, svm.intercept_ * signs


def _build_svm(cost: float) -> LinearSVC:
    return LinearSVC(C=cost, tol=0.1, dual=True, random_state=0)


class _WorkingSetSolver:
    """Alternates between fitting each class on its working set and adding its worst margin violators to that set."""

    def __init__(self, features: sparse.csr_array, labels: np.ndarray, cost: float) -> None:
        self.features = features.astype(np.float64)  # liblinear's type
        self.labels = labels
        self.cost = cost
        # The sentence encoder's columns are dense, and a dense product is ten times faster than a sparse one.
        self.is_dense = np.bincount(features.indices, minlength=features.shape[1]) > len(labels) / 2
        self.dense_features = features[:, self.is_dense].toarray().astype(np.float32)
        self.sparse_features = features[:, ~self.is_dense].astype(np.float32)

    def fit(self, initial_weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        class_count = self.labels.max() + 1
        weights = np.empty((self.features.shape[1], class_count), np.float32)
        bias = np.empty(class_count, np.float32)
        for chunk in batched(range(class_count), _CLASSES_PER_CHUNK, strict=False):
            columns = slice(chunk[0], chunk[-1] + 1)
            is_positive = self.labels == np.array(chunk)[:, None]
            if initial_weights is None:
                directions = (sparse.csr_array(is_positive) @ self.features).toarray()  # the class centroids
            else:
                directions = initial_weights[:, columns].T
            chunk_weights, bias[columns] = self._fit_classes(is_positive, self._compute_margins(directions))
            weights[:, columns] = chunk_weights.T
        return weights, bias

    def _compute_margins(self, weights: np.ndarray) -> np.ndarray:
        """Return the margins without bias, [classes, rows], for `weights` of shape [classes, features]."""
        transposed = np.ascontiguousarray(weights.T, np.float32)
        margins = self.sparse_features @ transposed[~self.is_dense] + self.dense_features @ transposed[self.is_dense]
        return np.ascontiguousarray(margins.T)

    def _fit_classes(self, is_positive: np.ndarray, margins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Fit one class per row of `is_positive`, starting from the negative rows with the highest `margins`."""
        weights = np.zeros((len(is_positive), self.features.shape[1]), np.float32)
        bias = np.zeros(len(is_positive), np.float32)
        in_working_set = is_positive.copy()
        active = np.arange(len(is_positive))
        for round_index in range(_MAX_ROUNDS):
            for index in active:
                count = min(_NEGATIVES_PER_ROUND + is_positive[index].sum(), len(self.labels) - 1)
                outside_margins = np.where(in_working_set[index], -np.inf, margins[index])
                in_working_set[index, np.argpartition(-outside_margins, count)[:count]] = True
                if round_index:
                    in_working_set[index] &= is_positive[index] | (margins[index] > _MIN_RETAINED_MARGIN)
                rows = np.flatnonzero(in_working_set[index])
                svm = _build_svm(self.cost).fit(self.features[rows], is_positive[index, rows])
                weights[index] = svm.coef_[0]
                bias[index] = svm.intercept_[0]
            margins[active] = self._compute_margins(weights[active]) + bias[active, None]
            losses = (
                self.cost * np.maximum(np.where(is_positive[active], -margins[active], margins[active]) + 1, 0) ** 2
            )
            outside_losses = (losses * ~in_working_set[active]).sum(1)
            penalties = (np.square(weights[active]).sum(1) + np.square(bias[active])) / 2
            active = active[outside_losses > _MAX_RELATIVE_GAP * (penalties + losses.sum(1) - outside_losses)]
            if not len(active):
                break
        return weights, bias
