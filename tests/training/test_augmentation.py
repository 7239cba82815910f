"""Tests of the augmentations and of batch planning."""

import random
from itertools import islice

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from modeling_msim.training.augmentation.copies import (
    CopySettings,
    generate_noisy_copies,
    generate_swapped_copies,
    split_at_slots,
)
from modeling_msim.training.augmentation.negatives import NegativeSettings, generate_negatives
from modeling_msim.training.fitting.batches import SamplePool, plan_batches


def test_generated_copies_have_valid_spans_and_new_values(examples):
    rng = random.Random(0)
    swapped = list(islice(generate_swapped_copies(examples, {"city": {"Ouagadougou": []}}, CopySettings(), rng), 300))
    for copy in [*swapped, *islice(generate_noisy_copies(examples, rng), 300)]:
        assert all(value and value == value.strip() for value in split_at_slots(copy)[1::2])
    assert any("Ouagadougou" in copy["text"] for copy in swapped)
    assert sum(copy["text"] in {example["text"] for example in examples} for copy in swapped) < 60


def test_generate_negatives_yields_distinct_texts_absent_from_training_data(examples):
    negatives = islice(generate_negatives(examples, [], NegativeSettings(), random.Random(0)), 500)
    texts = {" ".join(negative["text"].split()) for negative in negatives}
    assert len(texts) > 480
    assert not texts & {example["text"].lower() for example in examples}


@given(st.lists(st.integers(1, 300), min_size=1, max_size=60), st.integers(1, 3))
def test_plan_batches_includes_every_sample_and_respects_max_tokens(lengths, epochs):
    samples = [{"input_ids": [2] * length, "index": index} for index, length in enumerate(lengths)]
    batches = plan_batches([SamplePool(samples, len(samples))], epochs, batch_size=8, max_tokens=200, seed=0)
    for batch in batches:
        assert len(batch) == 1 or len(batch) * max(len(sample["input_ids"]) for sample in batch) <= 200
    indexes = [sample["index"] for batch in batches for sample in batch]
    assert np.bincount(indexes, minlength=len(samples)).min() >= epochs
