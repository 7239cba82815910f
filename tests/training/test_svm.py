import numpy as np
import pytest
from scipy import sparse

from modeling_msim.training.fitting import svm

COST = 2.0


def compute_objectives(features, labels, weights, bias):
    signs = np.where(labels[:, None] == np.arange(len(bias)), 1, -1)
    losses = np.maximum(1 - signs * (features @ weights + bias), 0) ** 2
    return (np.square(weights).sum(0) + bias**2) / 2 + COST * losses.sum(0)


@pytest.mark.parametrize("has_initial_weights", [False, True])
def test_working_set_solver_reaches_objective_of_full_fit(has_initial_weights, monkeypatch):
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(12), [1, 200, *[20] * 10])
    dense = rng.normal(0, 0.3, (12, 16))[labels] + rng.normal(0, 0.15, (len(labels), 16))
    features = sparse.csr_array(np.hstack([0.3 * (rng.random((len(labels), 200)) < 0.05), dense]))
    expected = compute_objectives(features, labels, *svm.fit_one_versus_rest(features, labels, COST))

    monkeypatch.setattr(svm, "_NEGATIVES_PER_ROUND", 8)
    monkeypatch.setattr(svm, "_MIN_ROW_REDUCTION", 1)
    monkeypatch.setattr(svm, "_CLASSES_PER_CHUNK", 5)
    initial_weights = rng.normal(size=(features.shape[1], 12)) if has_initial_weights else None
    actual = compute_objectives(features, labels, *svm.fit_one_versus_rest(features, labels, COST, initial_weights))
    assert actual == pytest.approx(expected, rel=0.03)
    assert not np.array_equal(actual, expected)
