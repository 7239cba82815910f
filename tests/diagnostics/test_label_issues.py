import numpy as np
import pytest
from scipy.optimize import approx_fprime

from modeling_msim.diagnostics.label_issues import LabelNoiseModel, OutOfFoldScores, compute_noise_loss


def generate_scores(example_count, error_rate):
    """Return scores whose maximum is at the true label, with `error_rate` of the annotated labels replaced."""
    rng = np.random.default_rng(0)
    true_labels = rng.integers(8, size=example_count)
    scores = rng.normal(0, 0.2, (example_count, 8, 3)) + np.eye(8)[true_labels, :, None]
    is_replaced = np.arange(example_count) < error_rate * example_count
    labels = (true_labels + is_replaced * rng.integers(1, 8, example_count)) % 8
    return OutOfFoldScores(np.arange(example_count), labels, scores, rng.random(example_count) < 0.95)


@pytest.mark.parametrize("parameters", [[-5, 3, 4, 4], [-1, 0.5, 0, 1]])
def test_noise_loss_gradient_matches_finite_differences(parameters):
    out_of_fold = generate_scores(50, 0.2)
    parameters = np.array(parameters, float)
    expected = approx_fprime(parameters, lambda point: compute_noise_loss(point, out_of_fold)[0], 1e-6)
    assert compute_noise_loss(parameters, out_of_fold)[1] == pytest.approx(expected, abs=1e-3)


def test_noise_model_fit_recovers_error_rate():
    assert LabelNoiseModel.fit(generate_scores(4000, 0.1)).error_rate == pytest.approx(0.1, abs=0.01)
