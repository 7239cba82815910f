"""`suggest`: active learning over unlabelled logs, and clustering of their unfamiliar utterances."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from statistics import mode
from typing import NamedTuple, TypedDict

import numpy as np

from ..data import Source, read_data, read_utterances
from ..decoding.batching import SORT_WINDOW_SIZE
from ..decoding.decisions import NEGATED, UNFAMILIAR
from ..file_io.terminal import escape_control_characters
from ..inference.parser import MappingOrPath, Parser
from ..preprocessing.featurizer import Featurizer
from ..preprocessing.masking import mask_text
from ..records import Prediction, Segment
from .clustering import find_clusters
from .embeddings import embed_texts, has_sentence_encoder, select_embedding
from .selection import sample_indexes, select_representatives

_MAX_SCORED_TEXTS = 20_000  # bounds the inference time on large logs, unless `n` requires more
_MIN_SCORED_TEXTS_PER_SUGGESTION = 20
_MIN_UNCERTAINTY = 0.01
_MIN_UNFAMILIAR_UNCERTAINTY = 0.5
_FREQUENCY_EXPONENT = 0.5  # an utterance's weight is proportional to this power of its frequency
_MIN_ENCODER_SIMILARITY = 0.5  # cosine within a cluster, for sentence encoder embeddings
_MIN_CENTERED_SIMILARITY = 0.3  # the same for mean-centered embeddings, whose cosines are about 0.6 times as large
_MIN_NGRAM_SIMILARITY = 0.4  # the same for n-gram embeddings
# A new intent is often accepted as its nearest known intent, so clustering includes accepted utterances up to this.
_MAX_CLUSTERED_FAMILIARITY = 0.3
_FAMILIARITY_FLOOR = 0.01  # caps the clustering weight, which is the negative log familiarity
_MAX_CLUSTERS = 10
_PRINTED_TEXTS_PER_CLUSTER = 4


class Cluster(TypedDict):
    """Similar unfamiliar utterances.

    Attributes:
        texts: The distinct utterances, by descending similarity to the cluster's mean.
        lines: Their total frequency in the logs.
        rejected: The total frequency of those that the model rejects.
        nearest: Their most common top-ranked intent.
    """

    texts: list[str]
    lines: int
    rejected: int
    nearest: str


@dataclass(frozen=True)
class Suggestions:
    """Result of `suggest`.

    Attributes:
        records: Predictions for the selected utterances, in selection order.
        groups: Clusters by descending total weight. None if the model has no familiarity score.
        line_count: Number of lines in the logs.
        unlabelled_count: Number of distinct valid utterances that are not labelled yet.
        sample_size: Number of those that the model scored, or None if it scored all.
    """

    records: list[Prediction]
    groups: list[Cluster] | None
    line_count: int
    unlabelled_count: int
    sample_size: int | None = None

    def format_summary(self) -> str:
        """Return the report that `msim suggest` prints to stderr, with control characters escaped."""
        lines = [
            f"Suggested {len(self.records):,} of the {self.unlabelled_count:,} new texts in {self.line_count:,} lines."
        ]
        if self.sample_size:
            lines.append(f"Suggestions and groups come from a frequency-weighted sample of {self.sample_size:,} texts.")
        if self.groups is None:
            lines.append("The model never rejects, so there are no groups of unfamiliar lines.")
        elif self.groups:
            lines.append("These groups of rejected or low-familiarity lines may be new intents.")
        for number, cluster in enumerate(self.groups or (), 1):
            counts = f"{cluster['lines']:,} lines, {cluster['rejected']:,} rejected"
            lines += ["", f"Group {number}: {counts}, nearest to {cluster['nearest']}"]
            lines += [f"  {text}" for text in cluster["texts"][:_PRINTED_TEXTS_PER_CLUSTER]]
        return escape_control_characters(lines)


class _Candidate(NamedTuple):
    """A distinct unlabelled utterance with the parts of its prediction that selection and clustering use."""

    text: str
    frequency: int
    uncertainty: float
    familiarity: float | None
    rejection_reason: str | None
    top_intent: str | None
    embedding: np.ndarray


def suggest(
    model: str | Path,
    logs: str | Path | Iterable[str],
    *,
    n: int = 50,
    data: Source | None = None,
    threshold: float | None = None,
    lookups: MappingOrPath | None = None,
    schema: MappingOrPath | None = None,
    revision: str | None = None,
    threads: int | None = None,
) -> Suggestions:
    """Select diverse utterances with uncertain predictions, and cluster those with a low familiarity.

    Args:
        model: Checkpoint directory or Hub id.
        logs: Utterances, or a text file with one per line.
        n: Maximum number of utterances to select.
        data: Labelled data. Its utterances are skipped, as are the model's training utterances.
        threshold, lookups, schema, revision, threads: As for `Parser.from_pretrained`.

    Raises:
        ValueError: If `n` is negative, or `logs` is an empty file or contains a non-string item.
    """
    if n < 0:
        raise ValueError(f"Expected `n` to be at least 0, got {n}.")
    texts = read_utterances(logs)
    parser = Parser.from_pretrained(
        model, threshold=threshold, lookups=lookups, schema=schema, revision=revision, threads=threads
    )
    splits = {} if data is None else read_data(data).splits
    labelled_texts = [example["text"] for examples in splits.values() for example in examples]
    frequencies = _count_unlabelled_texts(parser.predictor.featurizer, texts, labelled_texts)
    sample = _sample_texts(frequencies, max(_MAX_SCORED_TEXTS, _MIN_SCORED_TEXTS_PER_SUGGESTION * n))
    candidates = _score_texts(parser, sample)
    selected = select_representatives(
        np.array([candidate.embedding for candidate in candidates]),
        np.array([candidate.uncertainty * candidate.frequency**_FREQUENCY_EXPONENT for candidate in candidates]),
        _embed_labelled_texts(parser, [example["text"] for example in splits.get("train", [])]),
        n,
    )
    return Suggestions(
        records=parser.parse([candidates[index].text for index in selected]),
        groups=_cluster_unfamiliar_texts(parser, candidates) if parser.predictor.calibration.quantiles else None,
        line_count=len(texts),
        unlabelled_count=len(frequencies) - len(sample) + len(candidates),
        sample_size=len(sample) if len(sample) < len(frequencies) else None,
    )


def _count_unlabelled_texts(
    featurizer: Featurizer, texts: Iterable[str], labelled_texts: Iterable[str]
) -> Counter[str]:
    """Count the valid `texts` that are in neither `labelled_texts` nor the training data, by their first spelling."""
    normalizer = featurizer.pre_tokenizer.normalizer
    labelled_keys = {normalizer.get_matching_key(mask_text(text)) for text in labelled_texts}
    first_spellings: dict[str, str] = {}
    frequencies: Counter[str] = Counter()
    for text, frequency in Counter(texts).items():
        if "\0" in text or featurizer.get_validation_error(text):
            continue
        masked_text = mask_text(text)
        key = normalizer.get_matching_key(masked_text)
        if key not in labelled_keys and not featurizer.was_trained_on(masked_text):
            frequencies[first_spellings.setdefault(key, text)] += frequency
    return frequencies


def _sample_texts(frequencies: Mapping[str, int], size: int) -> dict[str, int]:
    """Return at most `size` entries of `frequencies` in their original order, sampled by frequency."""
    entries = list(frequencies.items())
    return dict(entries[index] for index in np.sort(sample_indexes(np.array(list(frequencies.values())), size)))


def _score_texts(parser: Parser, frequencies: Mapping[str, int]) -> list[_Candidate]:
    """Run `parser` on the texts in `frequencies`. Skip invalid ones and those with only training utterances."""
    featurizer = parser.predictor.featurizer
    candidates = []
    for texts in batched(frequencies, SORT_WINDOW_SIZE, strict=False):  # traces are too large to keep for all texts
        for text, (prediction, decisions, output) in zip(texts, parser.predictor.trace(texts), strict=True):
            if output is None:
                continue
            if len(decisions) > 1 and all(featurizer.was_trained_on(mask_text(part.text)) for part in decisions):
                continue
            candidate = _Candidate(
                text=text,
                frequency=frequencies[text],
                uncertainty=max(map(compute_uncertainty, prediction["requests"])),
                familiarity=prediction["familiarity"],
                rejection_reason=prediction.get("reason"),
                top_intent=prediction["ranking"][0]["label"] if prediction["ranking"] else None,
                embedding=select_embedding(parser, text, output.vector),
            )
            candidates.append(candidate)
    return candidates


def compute_uncertainty(request: Segment) -> float:
    """Return 1 minus the lowest of the intent margin and the scores of all slots, including excluded ones.

    Args:
        request: One predicted request. If it is rejected as unfamiliar, the result is at least 0.5.
    """
    top_score, *other_scores = [entry["score"] for entry in request["ranking"]] or [1]
    slot_scores = [slot["score"] for slot in (*request["slots"], *request["excluded"])]
    confidence = min([top_score - max(other_scores, default=0), *slot_scores])
    return max(1 - confidence, _MIN_UNFAMILIAR_UNCERTAINTY if request.get("reason") == UNFAMILIAR else _MIN_UNCERTAINTY)


def _embed_labelled_texts(parser: Parser, texts: Sequence[str]) -> np.ndarray:
    """Return the checkpoint's stored example vectors, and the embeddings of the `texts` that those do not cover."""
    predictor = parser.predictor
    stored_by_intent = predictor.out_of_scope_scorer.examples if has_sentence_encoder(parser) else ()
    if stored_by_intent:
        texts = [text for text in texts if not predictor.featurizer.was_trained_on(mask_text(text))]
    stored = [vector for vectors in stored_by_intent for vector in vectors]
    return np.array([*stored, *embed_texts(parser, texts).values()])


def _cluster_unfamiliar_texts(parser: Parser, candidates: Sequence[_Candidate]) -> list[Cluster]:
    """Cluster the low-familiarity `candidates`. Negated ones refer to a known intent, so they are skipped."""
    max_familiarity = max(_MAX_CLUSTERED_FAMILIARITY, parser.predictor.calibration.threshold)
    candidates = [
        candidate
        for candidate in candidates
        if candidate.familiarity is not None
        and candidate.familiarity < max_familiarity
        and candidate.rejection_reason != NEGATED
    ]
    if not candidates:
        return []
    familiarities = np.array([candidate.familiarity for candidate in candidates]).clip(min=_FAMILIARITY_FLOOR)
    frequencies = np.array([candidate.frequency for candidate in candidates])
    clusters = find_clusters(
        np.array([candidate.embedding for candidate in candidates]),
        np.log(max_familiarity / familiarities) * frequencies**_FREQUENCY_EXPONENT,
        _get_min_cluster_similarity(parser),
        _MAX_CLUSTERS,
    )
    return [_build_cluster([candidates[index] for index in members]) for members in clusters]


def _get_min_cluster_similarity(parser: Parser) -> float:
    if not has_sentence_encoder(parser):
        return _MIN_NGRAM_SIMILARITY
    is_centered = (parser.config.get("sentence_pooling") or {}).get("center")
    return _MIN_CENTERED_SIMILARITY if is_centered else _MIN_ENCODER_SIMILARITY


def _build_cluster(members: Sequence[_Candidate]) -> Cluster:
    return {
        "texts": [member.text for member in members],
        "lines": sum(member.frequency for member in members),
        "rejected": sum(member.frequency for member in members if member.rejection_reason),
        "nearest": str(mode(member.top_intent for member in members)),
    }
