"""Compares Viterbi decoding and the CRF with an enumeration of all tag paths."""

import math
from itertools import pairwise, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from modeling_msim.decoding.viterbi import compute_span_probabilities, decode_spans
from modeling_msim.models.layers.crf import compute_log_marginals, compute_log_partition
from modeling_msim.preprocessing.tags import get_tag_names, spans_to_tags, tags_to_spans

TAG_NAMES = get_tag_names("xy")


def is_legal_path(path):
    for previous, current in pairwise(["O", *(TAG_NAMES[tag] for tag in path), "O"]):
        if (previous[0] in "BI") != (current[0] in "IE") or (previous[0] in "BI" and previous[2:] != current[2:]):
            return False
    return True


LEGAL_PATHS = {
    length: list(filter(is_legal_path, product(range(len(TAG_NAMES)), repeat=length))) for length in range(1, 6)
}


@st.composite
def generate_emissions(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    scores = rng.normal(size=(draw(st.integers(1, 5)), len(TAG_NAMES))) * draw(st.sampled_from([0.5, 3, 8]))
    return torch.tensor(scores).log_softmax(-1).numpy()


def compute_path_probabilities(scores):
    weights = {path: math.exp(scores[range(len(path)), path].sum()) for path in LEGAL_PATHS[len(scores)]}
    return {path: weight / sum(weights.values()) for path, weight in weights.items()}


def compute_negative_log_likelihood(emissions, tags):
    mask = tags >= 0
    gold_scores = emissions.gather(2, tags.clamp(min=0)[..., None])[..., 0] * mask
    return compute_log_partition(emissions, mask) - gold_scores.sum(1)


def test_tags_to_spans_accepts_only_legal_paths():
    for path in product(range(len(TAG_NAMES)), repeat=4):
        spans = tags_to_spans(path)
        assert (spans is not None) == is_legal_path(path)
        assert spans is None or tuple(spans_to_tags(spans, 4)) == path


@given(generate_emissions())
def test_viterbi_path_and_span_probabilities_match_enumeration(scores):
    paths = compute_path_probabilities(scores)
    spans = decode_spans(scores)
    assert tuple(spans_to_tags(spans, len(scores))) == max(paths, key=paths.get)
    expected = [sum(p for path, p in paths.items() if span in tags_to_spans(path)) for span in spans]
    assert compute_span_probabilities(scores, spans) == pytest.approx(expected, abs=1e-4)


@given(generate_emissions(), st.integers(0, 3), st.randoms())
def test_likelihood_and_marginals_with_padding_match_enumeration(scores, padding, rng):
    paths = compute_path_probabilities(scores)
    path = rng.choice(list(paths))
    padded = torch.cat([torch.tensor(scores), torch.full((padding, len(TAG_NAMES)), 3.0)]).float()[None]
    tags = torch.tensor([[*path, *[-100] * padding]])
    assert compute_negative_log_likelihood(padded, tags).item() == pytest.approx(-math.log(paths[path]), abs=1e-3)
    expected = np.zeros_like(scores)
    for legal_path, probability in paths.items():
        expected[range(len(legal_path)), legal_path] += probability
    assert np.allclose(compute_log_marginals(padded, tags >= 0)[0, : len(path)].exp(), expected, atol=1e-4)


@given(generate_emissions())
def test_likelihood_gradient_matches_enumeration(scores):
    actual = torch.tensor(scores, requires_grad=True)
    expected = torch.tensor(scores, requires_grad=True)
    paths = torch.tensor(LEGAL_PATHS[len(scores)])
    compute_negative_log_likelihood(actual[None], paths[-1:]).sum().backward()
    path_scores = expected[range(len(scores)), paths].sum(1)
    (path_scores.logsumexp(0) - path_scores[-1]).backward()
    torch.testing.assert_close(actual.grad, expected.grad, atol=1e-6, rtol=1e-6)


def test_loss_and_gradient_with_long_extreme_emissions_are_finite():
    scores = (torch.randn(1, 600, 41, generator=torch.Generator().manual_seed(0)) * 80).requires_grad_()
    loss = compute_negative_log_likelihood(scores.log_softmax(-1), torch.zeros(1, 600, dtype=torch.long))
    loss.backward()
    assert loss.isfinite().all() and scores.grad.isfinite().all()
    emissions = scores[0].detach().log_softmax(-1).numpy()
    assert all(0 <= probability <= 1 for probability in compute_span_probabilities(emissions, decode_spans(emissions)))
