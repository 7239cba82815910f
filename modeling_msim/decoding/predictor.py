"""Runs the prediction stages in order, around any runtime that can run the network."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from ..file_io.lookups import read_lookups
from ..file_io.schema import read_schema
from ..preprocessing.featurizer import Featurizer
from ..records import Prediction
from ..system_entities.resolver import resolve_entities
from .bare_answers import Reply
from .batching import SORT_WINDOW_SIZE, BatchRunner, Network, UtteranceOutput
from .calibration import Calibration
from .config import DecodingConfig
from .context import DialogueContext
from .decisions import NEGATED, UNREADABLE, CharacterSpan, PredictionTrace, SegmentDecision
from .intent import IntentRanker
from .out_of_scope import OutOfScopeScorer
from .predictions import build_empty_prediction, build_prediction, build_segment
from .slots import SlotDecoder
from .structure.base import StructureDecoder, shift_slots
from .viterbi import decode_spans


@dataclass(frozen=True)
class Predictor:
    """A featurizer, a network and the decoding stages. It is immutable, so threads can share one.

    Attributes:
        batch_tokens: The maximum number of tokens in a batch, padding included.
        threads: The maximum number of batches that run concurrently.
    """

    featurizer: Featurizer
    network: Network
    calibration: Calibration
    out_of_scope_scorer: OutOfScopeScorer
    config: DecodingConfig
    structure_decoder: StructureDecoder = field(default_factory=StructureDecoder)
    batch_tokens: int = 256
    threads: int = 1

    def with_overrides(
        self,
        threshold: float | None = None,
        lookups: str | Path | Mapping[str, object] | None = None,
        schema: str | Path | Mapping[str, object] | None = None,
    ) -> "Predictor":
        """Return a predictor with other settings. An argument that is None changes nothing.

        Args:
            threshold: The minimum familiarity of an accepted request.
            lookups: Lists of slot values, as a mapping or a file path.
            schema: Slot rules, as a mapping or a file path.
        """
        predictor = self
        if threshold is not None:
            predictor = replace(predictor, calibration=replace(self.calibration, threshold=threshold))
        if lookups is not None or schema is not None:
            featurizer = self.featurizer.with_overrides(
                {} if lookups is None else read_lookups(lookups), {} if schema is None else read_schema(schema)
            )
            predictor = replace(predictor, featurizer=featurizer)
        return predictor

    @cached_property
    def intent_ranker(self) -> IntentRanker:
        return IntentRanker(self.featurizer.intents, self.calibration, self.out_of_scope_scorer, self.config.top_k)

    @cached_property
    def slot_decoder(self) -> SlotDecoder:
        return SlotDecoder(self.featurizer.gazetteer, self.config)

    @cached_property
    def _batch_runner(self) -> BatchRunner:
        return BatchRunner(self.featurizer, self.network, self.batch_tokens, self.threads)

    def __call__(
        self, texts: Sequence[str], context: DialogueContext | None = None, batch_size: int = SORT_WINDOW_SIZE
    ) -> list[Prediction]:
        """Return one prediction for each text, in order. An invalid text gets an empty one with an `error`.

        Args:
            texts: The utterances.
            context: The dialogue state.
            batch_size: The maximum number of utterances in a batch.
        """
        context = context or DialogueContext()
        predictions = {
            output.text_index: self._trace_utterance(texts[output.text_index], output, context).prediction
            for output in self.run_network(texts, batch_size)
        }
        return [predictions.get(index) or self._reject_unreadable(text) for index, text in enumerate(texts)]

    def trace(self, texts: Sequence[str], context: DialogueContext | None = None) -> list[PredictionTrace]:
        """Return each text's prediction with the decisions and the network outputs that it was built from.

        Args:
            texts: The utterances.
            context: The dialogue state, which applies to all of them.
        """
        context = context or DialogueContext()
        traces = {
            output.text_index: self._trace_utterance(texts[output.text_index], output, context)
            for output in self.run_network(texts)
        }
        return [
            traces.get(index) or PredictionTrace(self._reject_unreadable(text), [], None)
            for index, text in enumerate(texts)
        ]

    def run_network(self, texts: Sequence[str], batch_size: int = SORT_WINDOW_SIZE) -> Iterator[UtteranceOutput]:
        """Yield the network's outputs for each readable text, in arbitrary order.

        Args:
            texts: The utterances.
            batch_size: The maximum number of utterances in a batch.
        """
        return self._batch_runner(texts, batch_size)

    def decode_segment(
        self, text: str, output: UtteranceOutput, context: DialogueContext, offset: int = 0
    ) -> SegmentDecision:
        """Run the intent and slot stages on a text as one request.

        Args:
            text: An utterance, or a part of one.
            output: The network's outputs for `text`.
            context: The dialogue state.
            offset: The start of `text` in the utterance.
        """
        ranking = self.intent_ranker(output, context.intents)
        reply = None
        if context.expect and (content := self.structure_decoder.find_content(text, output)):
            is_unfamiliar = (ranking.familiarity or 0) < self.config.answer_familiarity
            is_untagged = self.structure_decoder.detects_fillers and not decode_spans(output.emissions)
            reply = Reply(list(context.expect), content, is_unfamiliar, is_untagged)
        slots, answered_slot = self.slot_decoder(text, output.features, output.emissions, context, reply)
        for slot in slots:
            slot["score"] = self.calibration.calibrate_span_probability(slot["score"])
        if answered_slot and reply and reply.is_unfamiliar:
            intent_names = self.featurizer.intents
            slot_intents = self.config.slot_intents.get(answered_slot, ())
            intent_ids = [i for i in context.intents or range(len(intent_names)) if intent_names[i] in slot_intents]
            ranking = self.intent_ranker(output, intent_ids or context.intents)
        return SegmentDecision(
            offset, text, output, ranking, shift_slots(slots, offset) if offset else slots, answered_slot
        )

    def _decode_parts(
        self, text: str, context: DialogueContext, spans: Sequence[CharacterSpan]
    ) -> dict[CharacterSpan, SegmentDecision]:
        parts = [text[start:end] for start, end in spans]
        return {
            spans[output.text_index]: self.decode_segment(
                parts[output.text_index], output, context, spans[output.text_index][0]
            )
            for output in self.run_network(parts)
        }

    def _trace_utterance(self, text: str, output: UtteranceOutput, context: DialogueContext) -> PredictionTrace:
        utterance = self.decode_segment(text, output, context)
        decisions = self.structure_decoder.split_segments(utterance, partial(self._decode_parts, text, context))
        threshold = self.calibration.threshold
        segments = [build_segment(decision, threshold) for decision in decisions]
        withdrawn = []
        if len(segments) > 1 and any(segment["intent"] is not None for segment in segments):
            withdrawn = [decision for decision in decisions if decision.get_rejection_reason(threshold) == NEGATED]
        matches = output.features["entities"]
        entities = resolve_entities(text, matches, context.now, self.slot_decoder.conventions) if matches else []
        withdrawn_spans = self.structure_decoder.get_withdrawn_spans(withdrawn)
        withdrawn_spans += [span for decision in decisions for span in decision.excluded_entities]
        return PredictionTrace(build_prediction(text, segments, entities, withdrawn_spans), decisions, output)

    def _reject_unreadable(self, text: str) -> Prediction:
        prediction = build_empty_prediction(text)
        if self.featurizer.intents:
            prediction["reason"] = UNREADABLE
            prediction["familiarity"] = 0.0 if self.calibration.quantiles else None
        if error := self.featurizer.get_validation_error(text):
            prediction["error"] = error
        return prediction
