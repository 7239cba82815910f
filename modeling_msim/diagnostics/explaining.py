"""`explain`: the recorded decisions behind one prediction, with the nearest training examples."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import TypedDict

import numpy as np

from ..data import Data, Source, read_data
from ..decoding.context import DialogueContext
from ..decoding.decisions import NEGATED, SegmentDecision
from ..file_io.terminal import escape_control_characters
from ..inference.parser import MappingOrPath, Parser
from ..preprocessing.entity_spans import get_entity_spans
from ..preprocessing.featurizer import Features
from ..preprocessing.gazetteer import Gazetteer
from ..records import Prediction, Segment, Slot, SystemEntity
from .embeddings import embed_ngrams, embed_texts, select_embedding
from .locations import LocatedText, format_location, locate_example, select_training_split

_NEIGHBOR_COUNT = 5
_MAX_CANDIDATES_PER_INTENT = 250  # examples that the model embeds, per ranked intent and for all other intents together


class Neighbor(LocatedText):
    """A training example with its cosine `similarity` to a request."""

    intent: str | None
    similarity: float


class GazetteerMatch(TypedDict):
    """A candidate span for the slot `label`. `sources` is a subset of "list", "training data", "pattern" and "kind"."""

    label: str
    start: int
    end: int
    word: str
    sources: list[str]


class RequestExplanation(TypedDict):
    """The reason `why` a request was accepted or rejected, and its `nearest` training examples."""

    why: str
    nearest: list[Neighbor]


@dataclass(frozen=True)
class Explanation:
    """Result of `explain`.

    Attributes:
        record: The model's prediction.
        requests: One explanation for each entry of `record["requests"]`.
        matches: The gazetteer matches in the whole text.
    """

    record: Prediction
    requests: list[RequestExplanation]
    matches: list[GazetteerMatch]

    def as_dict(self) -> dict[str, object]:
        """Return the JSON object that `msim explain --json` prints."""
        return asdict(self)

    def as_text(self) -> str:
        """Return the report that `msim explain` prints, with control characters escaped."""
        prediction = self.record
        if not self.requests:
            message = prediction.get("error", "The text has no word or number.")
            return escape_control_characters([f"Unreadable. {message}"])
        excluded_starts = {slot["start"] for slot in prediction["excluded"]}
        sections = [
            [
                repr(prediction["text"][request["start"] : request["end"]]),
                *_format_request(request, explanation, excluded_starts),
            ]
            for request, explanation in zip(prediction["requests"], self.requests, strict=True)
        ]
        if self.matches:
            sections.append(["Matches:", *map(_format_match, self.matches)])
        if prediction["values"]:
            sections.append(["Values:", *map(_format_entity, prediction["values"])])
        return "\n".join(map(escape_control_characters, sections))


def explain(
    model: str | Path,
    text: str,
    *,
    data: Source | None = None,
    threshold: float | None = None,
    lookups: MappingOrPath | None = None,
    schema: MappingOrPath | None = None,
    now: datetime | str | None = None,
    expect: str | Iterable[str] | None = None,
    intents: str | Iterable[str] | None = None,
    revision: str | None = None,
    threads: int | None = None,
) -> Explanation:
    """Report why each request in a text was accepted or rejected, and which examples and slot values it resembles.

    Args:
        model: Checkpoint directory or Hub id.
        text: One utterance.
        data: The training data, which is required for the nearest examples.
        threshold, lookups, schema, revision, threads: As for `Parser.from_pretrained`.
        now, expect, intents: As for `Parser.parse`.

    Raises:
        ValueError: If `text` is not a string.
    """
    if not isinstance(text, str):
        raise ValueError(f"Expected `text` to be a string, got {type(text).__name__}.")
    parser = Parser.from_pretrained(
        model, threshold=threshold, lookups=lookups, schema=schema, revision=revision, threads=threads
    )
    predictor = parser.predictor
    index = None if data is None else _ExampleIndex(parser, select_training_split(read_data(data, split_requests=True)))
    [trace] = predictor.trace([text], DialogueContext.from_names(predictor.featurizer, now, expect, intents))
    explanations: list[RequestExplanation] = [
        {
            "why": describe_decision(decision, text, predictor.calibration.threshold),
            "nearest": index.find_neighbors(decision) if index else [],
        }
        for decision in trace.segments
    ]
    matches = _list_matches(predictor.featurizer.gazetteer, text, trace.output.features) if trace.output else []
    return Explanation(trace.prediction, explanations, matches)


def describe_decision(decision: SegmentDecision, text: str, threshold: float) -> str:
    """Return the recorded reason for accepting or rejecting a request, in one or two sentences.

    Args:
        decision: The decoder's decision on the request.
        text: The whole utterance.
        threshold: The minimum familiarity that was applied.
    """
    if decision.top_intent is None:
        return "The model has no intents; it only predicts slots."
    reason = decision.get_rejection_reason(threshold)
    if reason == NEGATED and decision.negation:
        negated_text = text[slice(*decision.negation)].strip(" ,.;:!")
        return f"Rejected as negated: {negated_text!r} prohibits or retracts the action {decision.top_intent}."
    outcome = f"Rejected as {reason}" if reason else f"Accepted as {decision.top_intent}"
    familiarity = decision.ranking.familiarity
    if threshold in (0, 1):
        return f"{outcome}: a threshold of {threshold:g} rejects {'everything' if threshold else 'nothing'}."
    if decision.answered_slot:
        return f"{outcome}: it fills the expected slot {decision.answered_slot}, so the threshold does not apply."
    if decision.is_mention:
        return f"{outcome}: it asks about, reports or cancels the action {decision.top_intent} without requesting it."
    if familiarity is None:
        return f"{outcome}: this model never rejects."
    return (
        f"{outcome}: its familiarity, {familiarity:.3g}, {'is below' if reason else 'reaches'} the threshold, "
        f"{threshold:g}. About {familiarity:.1%} of new in-scope utterances are less similar to the training data."
    )


class _ExampleIndex:
    """Nearest-neighbor search over the training split: retrieval by n-grams, then reranking by model embeddings."""

    def __init__(self, parser: Parser, data: Data) -> None:
        self.parser = parser
        self.data = data
        self.examples = data.splits["train"]
        featurizer = parser.predictor.featurizer
        self.ngram_embeddings = np.array([embed_ngrams(example["text"], featurizer) for example in self.examples])

    def find_neighbors(self, decision: SegmentDecision) -> list[Neighbor]:
        """Return the `_NEIGHBOR_COUNT` examples nearest to `decision`, plus the nearest one of its top intent."""
        candidates = self._retrieve_candidates(decision)
        query = select_embedding(self.parser, decision.text, decision.output.vector)
        embeddings = embed_texts(self.parser, [self.examples[index]["text"] for index in candidates])
        neighbors: list[Neighbor] = [
            {
                **locate_example(self.data, candidates[position]),
                "intent": self.examples[candidates[position]]["intent"],
                "similarity": float(embedding @ query),
            }
            for position, embedding in sorted(embeddings.items())
        ]
        neighbors.sort(key=lambda neighbor: -neighbor["similarity"])
        nearest = neighbors[:_NEIGHBOR_COUNT]
        same_intent = [neighbor for neighbor in neighbors if neighbor["intent"] == decision.top_intent]
        return nearest + [neighbor for neighbor in same_intent[:1] if neighbor not in nearest]

    def _retrieve_candidates(self, decision: SegmentDecision) -> list[int]:
        ranked_intents = {entry["label"] for entry in decision.ranking.entries}
        similarities = self.ngram_embeddings @ embed_ngrams(decision.text, self.parser.predictor.featurizer)
        bucket_sizes = Counter[str | None]()
        candidates = []
        for index in np.argsort(-similarities, kind="stable").tolist():
            intent = self.examples[index]["intent"]
            bucket = intent if intent in ranked_intents else None
            bucket_sizes[bucket] += 1
            if bucket_sizes[bucket] <= _MAX_CANDIDATES_PER_INTENT:
                candidates.append(index)
        return candidates


def _list_matches(gazetteer: Gazetteer, text: str, features: Features) -> list[GazetteerMatch]:
    """Return the candidate spans in `features` with the sources of each, sorted by position."""
    entity_spans = set(get_entity_spans(features["entities"]))
    matches: list[GazetteerMatch] = []
    for span in sorted(set(features["candidate_spans"]), key=lambda span: (*span[1:], span[0])):
        slot_id, start_token, end_token = span
        label = gazetteer.slots[slot_id]["label"]
        start = features["offsets"][start_token][0]
        end = features["offsets"][end_token - 1][1]
        word = text[start:end]
        is_approximate = not gazetteer.contains_value(label, word) and gazetteer.find_value(label, word) not in (
            word,
            None,
        )
        is_source = {
            "list": gazetteer.is_listed(label, word) or (is_approximate and label in gazetteer.lookups),
            "training data": gazetteer.is_training_value(label, word),
            "pattern": span in features["pattern_spans"],
            "kind": any(
                slot_id in slot_ids and (start, end, kind) in entity_spans
                for kind, slot_ids in gazetteer.slots_by_kind.items()
            ),
        }
        sources = [source for source in is_source if is_source[source]]
        matches.append({"label": label, "start": start, "end": end, "word": word, "sources": sources})
    return matches


def _format_request(
    request: Segment, explanation: RequestExplanation, excluded_starts: Collection[int]
) -> Iterator[str]:
    yield f"  {explanation['why']}"
    if request["ranking"]:
        yield "  Ranking: " + ", ".join(f"{entry['label']} {entry['score']:.2f}" for entry in request["ranking"])
    slots = {slot["start"]: slot for slot in (*request["slots"], *request["excluded"])}
    for start, slot in sorted(slots.items()):
        is_excluded = start in excluded_starts or slot in request["excluded"]
        yield f"  {'Excluded slot' if is_excluded else 'Slot'} {_format_slot(slot)}"
    yield from _format_neighbors(explanation["nearest"], has_intents=bool(request["ranking"]))


def _format_slot(slot: Slot) -> str:
    role = f":{slot['role']}" if slot.get("role") else ""
    group = f", group {slot['group']}" if slot.get("group") else ""
    value = f", value {slot['value']!r}" if slot["value"] != slot["word"] else ""
    return f"{slot['label']}{role}{group}: {slot['word']!r}{value} ({slot['score']:.2f})"


def _format_neighbors(neighbors: Sequence[Neighbor], has_intents: bool) -> Iterator[str]:
    if neighbors:
        yield "  Nearest examples:"
    for neighbor in neighbors:
        intent = f" ({neighbor['intent'] or 'out of scope'})" if has_intents else ""
        yield f"    {neighbor['similarity']:.2f}  {format_location(neighbor)}: {neighbor['text']!r}{intent}"


def _format_match(match: GazetteerMatch) -> str:
    return f"  {match['word']!r} matches {match['label']}: {', '.join(match['sources'])}"


def _format_entity(entity: SystemEntity) -> str:
    line = f"  {entity['word']!r}: {entity['kind']} {entity['value']} {entity.get('unit') or ''}".rstrip()
    return f"{line} (excluded)" if entity.get("excluded") else line
