"""Fits the structure head to real and composed utterances, apart from the rest of the network."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import TypedDict

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...models.modeling_base import IntentSlotModel
from ...preprocessing import structure_labels
from ...preprocessing.featurizer import PADDING_ID, Featurizer
from ...preprocessing.structure_labels import STRUCTURE_SIZE
from ...preprocessing.tags import IGNORE_INDEX, SINGLE, get_span_tags, get_tag_id, tags_to_spans
from ...records import Example
from ..augmentation.structure.analysis import label_fillers
from ..augmentation.structure.annotated_text import AnnotatedText
from ..augmentation.structure.composer import Composer
from ..augmentation.structure.corpus import Corpus
from ..augmentation.structure.labels import annotate_example, compute_token_labels, get_multi_segment_utterances
from ..augmentation.structure.wordings import select_supported_languages, select_wordings
from ..messages import log_message
from ..recipe import Recipe
from .batches import plan_batch_indexes

# An output that marks one token counts more than one that marks a whole request.
_OUTPUT_WEIGHTS = {
    structure_labels.SEGMENT_START: 4.0,
    structure_labels.ITEM_START: 3.0,
    structure_labels.FILLER: 0.5,
    structure_labels.NEGATED: 0.5,
    structure_labels.EXCLUDED: 2.0,
    structure_labels.MENTIONED: 0.5,
    structure_labels.CORRECTION: 2.0,
    structure_labels.RETRACTION: 1.0,
    structure_labels.SHARED_NEGATION: 2.0,
}
# The head is trained on gold tags and runs on predicted ones, so the gold tags get a tagger's kinds of error.
_MISSED_SPAN_RATE = 0.15
_WRONG_TYPE_RATE = 0.1
_FALSE_SPAN_RATE = 0.025  # per token outside the slots
_VECTOR_NOISE = 0.3
_WARMUP_FRACTION = 0.05
_MAX_GRADIENT_NORM = 5.0


class _Sample(TypedDict):
    input_ids: list[int]
    bigram_ids: list[int]
    place_ids: list[int]
    tags: list[int]
    labels: list[int]


def fit_structure_head(
    model: IntentSlotModel,
    featurizer: Featurizer,
    examples: Sequence[Example],
    recipe: Recipe,
    sample_count: float,
    device: torch.device,
    seed: int,
) -> None:
    """Train `model.structure_head` from its current weights, if the model has one.

    Args:
        model: The model. No other part of it changes.
        featurizer: Its featurizer.
        examples: The training examples, each with one request.
        recipe: The hyperparameters.
        sample_count: The total number of samples to train on.
        device: The device to train on.
        seed: The random seed.
    """
    head = model.structure_head
    if head is None or not sample_count:
        return
    log_message("Learning sentence structure from composed examples.")
    torch.manual_seed(seed)
    epochs = recipe.structure_epochs
    samples = _build_samples(examples, featurizer, recipe, math.ceil(sample_count / epochs), random.Random(seed))
    lengths = np.array([len(sample["input_ids"]) for sample in samples])
    rng = np.random.default_rng(seed)
    batches = [
        indexes
        for _ in range(epochs)
        for indexes in plan_batch_indexes(
            np.arange(len(samples)), lengths, recipe.structure_batch_size, recipe.max_batch_tokens, rng
        )
    ]
    head.to(device).requires_grad_(True).train()
    optimizer = torch.optim.AdamW(
        head.parameters(), recipe.structure_learning_rate, (0.9, 0.98), weight_decay=0.05, fused=True
    )
    warmup_steps = max(1.0, _WARMUP_FRACTION * len(batches))
    scheduler = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / warmup_steps, 1, 2 * (1 - step / len(batches)))
    )
    vector_table = model.embeddings.vectors.to(device)
    weights = torch.tensor([_OUTPUT_WEIGHTS[output] for output in range(STRUCTURE_SIZE)], device=device)
    for indexes in batches:
        batch = _collate_samples([samples[index] for index in indexes], device)
        vectors = vector_table[batch["input_ids"]] / model.config.vector_int8_scale
        vectors += _VECTOR_NOISE * torch.randn_like(vectors)
        tags = functional.one_hot(batch["tags"], featurizer.num_tags)
        logits = head(batch, vectors, tags, batch["input_ids"] != PADDING_ID)
        compute_structure_loss(logits, batch["labels"], weights).backward()
        torch.nn.utils.clip_grad_norm_(head.parameters(), _MAX_GRADIENT_NORM, foreach=True)
        optimizer.step()
        scheduler.step()
        optimizer.zero_grad()
    head.requires_grad_(False).eval().to(model.embeddings.vectors.device)


def compute_structure_loss(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """Return the weighted binary cross-entropy, summed over tokens and outputs and averaged over the batch.

    Args:
        logits: The head's outputs, [batch, tokens, STRUCTURE_SIZE].
        labels: Target and ignore bits, [batch, tokens]. A negative label is ignored.
        weights: The weight of each output.
    """
    bits = (labels[..., None] >> torch.arange(2 * STRUCTURE_SIZE, device=labels.device)) & 1
    targets, ignored = bits.to(logits.dtype).split(STRUCTURE_SIZE, -1)
    weights = weights * (1 - ignored) * (labels >= 0)[..., None]
    return functional.binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum") / len(labels)


def _build_samples(
    examples: Sequence[Example], featurizer: Featurizer, recipe: Recipe, count: int, rng: random.Random
) -> list[_Sample]:
    """Return about `count` samples: composed ones, and the user's examples repeated or subsampled to a fraction."""
    corpus = Corpus(examples, featurizer)
    languages = select_supported_languages(featurizer.languages)
    utterances = [example for example in examples if example["intent"] is not None or not featurizer.intents]
    utterances += get_multi_segment_utterances(examples) * 2
    real_count = math.ceil(recipe.structure_real_fraction * count)
    utterances = rng.sample(utterances, min(len(utterances), real_count))
    real_texts = [
        label_fillers(
            annotate_example(example, corpus.has_items), select_wordings(example["text"], languages), corpus.normalizer
        )
        for example in utterances
    ]
    compositions = islice(Composer(corpus, rng).generate_compositions(), count - real_count)
    featurizer = replace(featurizer, subwords=None, sentence_subwords=None)
    real_samples = _encode_texts(real_texts, featurizer)
    samples = real_samples * round(real_count / max(1, len(real_samples)))
    samples += _encode_texts([composition.text for composition in compositions], featurizer)
    slot_type_count = len(featurizer.gazetteer.slots)
    return [sample | {"tags": _corrupt_tags(sample["tags"], slot_type_count, rng)} for sample in samples]


def _encode_texts(texts: Sequence[AnnotatedText], featurizer: Featurizer) -> list[_Sample]:
    samples: list[_Sample] = []
    for text in texts:
        if not featurizer.get_validation_error(text.text):
            features = featurizer.encode_example(text.to_example(None))
            samples.append(
                {
                    "input_ids": features["input_ids"],
                    "bigram_ids": features["bigram_ids"],
                    "place_ids": features["place_ids"],
                    "tags": features["labels"],
                    "labels": compute_token_labels(text, features["offsets"]),
                }
            )
    return samples


def _corrupt_tags(tags: list[int], slot_type_count: int, rng: random.Random) -> list[int]:
    """Return `tags` with some spans missing, of another type, or added."""
    if not slot_type_count:
        return tags
    corrupted = [
        get_tag_id(rng.randrange(slot_type_count), SINGLE) if not tag and rng.random() < _FALSE_SPAN_RATE else 0
        for tag in tags
    ]
    for slot_type, first, last in tags_to_spans(tags) or ():
        if rng.random() >= _MISSED_SPAN_RATE:
            is_wrong = rng.random() < _WRONG_TYPE_RATE
            corrupted[first:last] = get_span_tags(
                (rng.randrange(slot_type_count) if is_wrong else slot_type, first, last)
            )
    return corrupted


def _collate_samples(samples: Sequence[_Sample], device: torch.device) -> dict[str, Tensor]:
    batch = {}
    for name in ("input_ids", "bigram_ids", "place_ids", "tags", "labels"):
        sequences = [sample[name] for sample in samples]
        length = max(map(len, sequences))
        padding = IGNORE_INDEX if name == "labels" else PADDING_ID
        batch[name] = torch.from_numpy(
            np.array([sequence + [padding] * (length - len(sequence)) for sequence in sequences])
        ).to(device)
    return batch
