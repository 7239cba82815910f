"""AUROC, the paired test and the regression gate."""

import pytest
from helpers import build_example
from hypothesis import given
from hypothesis import strategies as st
from predictions import build_prediction
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from modeling_msim.evaluation.analysis import Analysis
from modeling_msim.evaluation.comparison import Comparison, compute_mcnemar_p_value
from modeling_msim.evaluation.rejection import compute_auroc
from modeling_msim.evaluation.result import Evaluation
from modeling_msim.evaluation.scoring import compare_predictions

FAMILIARITIES = st.lists(st.sampled_from([0.0, 0.01, 0.3, 0.9]), min_size=1, max_size=8)


@given(FAMILIARITIES, FAMILIARITIES)
def test_auroc_matches_scikit_learn(in_scope, out_of_scope):
    references = [build_example("x", "a")] * len(in_scope) + [build_example("x")] * len(out_of_scope)
    results = compare_predictions(
        references, [build_prediction("x", "a", familiarity=value) for value in in_scope + out_of_scope]
    )
    assert compute_auroc(results) == pytest.approx(
        roc_auc_score([bool(example["intent"]) for example in references], in_scope + out_of_scope)
    )


@pytest.mark.parametrize(("fixed", "regressed"), [(1, 0), (6, 0), (3, 3), (4, 13), (5100, 4900)])
def test_mcnemar_p_value_matches_exact_binomial_test(fixed, regressed):
    assert compute_mcnemar_p_value(fixed, regressed) == pytest.approx(binomtest(fixed, fixed + regressed).pvalue)


def test_comparison_reports_change_on_unseen_examples_separately():
    references = [build_example(f"go {number}", "go") for number in range(9)] + [build_example("to [city:Oslo]", "go")]
    old = [build_prediction(example["text"], "stop") for example in references[:9]] + [
        build_prediction("to [city:Oslo]", "go")
    ]
    new = [build_prediction(example["text"], "go") for example in references[:9]] + [
        build_prediction("[city:to Oslo]", "go")
    ]
    analysis = Analysis(references, new, ["go", "stop"], [True] * 8 + [False] * 2)
    result = Evaluation(
        analysis, comparison=Comparison(analysis, Analysis(references, old, training_mask=[False] * 10), "v1")
    )
    against = result.as_dict()["against"]
    text = result.as_text()
    assert (against["answered_accuracy"], against["intents"]["fixed"], against["slots"]["broke"]) == (0.1, 9, 1)
    assert against["intents"]["unseen"] == {"fixed": 1, "broke": 0, "p_value": 1}
    assert "Intents against v1: 9 fixed, 0 regressed; significantly better (p = 0.0039)." in text
    assert "On the 2 that neither model was trained on: 1 fixed, 0 regressed; the difference is not significant" in text
    assert "expected city = Oslo; the new model predicts city = to Oslo" in text


@pytest.mark.parametrize(("max_regressions", "passed"), [(None, True), (8, True), (7, False), (0, False)])
def test_regression_gate_counts_each_utterance_once_and_lists_all_on_failure(max_regressions, passed):
    texts = [f"trip {index} to [city:Oslo]" for index in range(10)]
    references = [build_example(text, "go") for text in texts]
    old = [build_prediction(text, "go") for text in texts[:8]] + [build_prediction(text, "stop") for text in texts[8:]]
    new = [build_prediction(example["text"], "stop") for example in references[:7]]  # intent and slots regress
    new += [build_prediction(references[7]["text"], "go"), *(build_prediction(text, "go") for text in texts[8:])]
    analysis = Analysis(references, new, ["go", "stop"])
    comparison = Comparison(analysis, Analysis(references, old), "v1")
    result = Evaluation(analysis, comparison=comparison, max_regressions=max_regressions)
    assert result.passed == passed and result.as_dict()["against"]["regressions"] == 8
    assert all(f"regressed  trip {index}" in result.as_text() for index in range(8)) != passed
