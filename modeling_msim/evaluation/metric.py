"""Adapters of the scorer for `evaluate.Metric` and for `transformers.Trainer`."""

from collections.abc import Iterable, Sequence
from typing import cast

import datasets
import evaluate
from transformers import EvalPrediction

from ..decoding.viterbi import decode_spans
from ..preprocessing.tags import IGNORE_INDEX, Span, tags_to_spans
from ..records import Example, Prediction
from .scoring import Scores, score_predictions


class IntentSlotMetric(evaluate.Metric):
    """Computes answered accuracy, exact-span slot F1, intent accuracy and sentence accuracy from records."""

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description=self.__doc__,
            citation="",
            inputs_description="predictions, references: lists of records, each with `intent` and `slots`. "
            "intents: the model's intents, required if any of them contains `#`.",
            features=datasets.Features({"predictions": datasets.Json(), "references": datasets.Json()}),
        )

    def _compute(self, predictions: list[Prediction], references: list[Example], intents: Sequence[str] = ()) -> Scores:
        return score_predictions(references, predictions, intents)


def compute_metrics(eval_prediction: EvalPrediction) -> Scores:
    """Compute the metrics for a stock `Trainer`, from the top-ranked intents and without rejection.

    Args:
        eval_prediction: The model's outputs and the label ids.
    """
    _, intent_logits, emissions = eval_prediction.predictions
    # A model without intents has a single intent logit, and all of its intent labels are 0.
    has_intents = intent_logits.shape[1] > 1 or eval_prediction.label_ids[1].any()
    references = []
    predictions = []
    for tags, intent_id, tag_scores, logits in zip(*eval_prediction.label_ids, emissions, intent_logits, strict=True):
        tag_ids = tags[tags != IGNORE_INDEX].tolist()
        references.append(_build_example(intent_id if has_intents else None, tags_to_spans(tag_ids) or []))
        spans = decode_spans(tag_scores[: len(tag_ids)])
        predictions.append(cast(Prediction, _build_example(logits.argmax() if has_intents else None, spans)))
    return score_predictions(references, predictions)


def _build_example(intent_id: int | None, spans: Iterable[Span]) -> Example:
    """Build an example from `intent_id` and `spans`, using the ids as label names."""
    return {
        "text": "",
        "intent": None if intent_id is None else str(intent_id),
        "slots": [{"label": str(slot_id), "start": start, "end": end} for slot_id, start, end in spans],
    }
