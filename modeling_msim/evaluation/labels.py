"""Maps user-specified out-of-scope labels to rejections, in examples and in predictions."""

from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from typing import cast

from ..records import Example, Prediction, Segment
from .scoring import get_top_intent, split_joined_intents

OUT_OF_SCOPE_LABEL_REASON = "labelled"  # the `reason` of a prediction whose top-ranked intent is an out-of-scope label


def validate_labels(labels: Iterable[str], intents: Collection[str]) -> None:
    """Check that each out-of-scope label is a known intent, or a `#`-separated component of one.

    Args:
        labels: The out-of-scope labels.
        intents: The intents of the data and of the models.

    Raises:
        ValueError: If a label is unknown.
    """
    for label in sorted({*labels} - {*intents, *split_joined_intents(intents)}):
        intents_by_key = {intent.casefold(): intent for intent in intents}
        matches = get_close_matches(label.casefold(), intents_by_key, 1)
        hint = f" Did you mean {intents_by_key[matches[0]]!r}?" if matches else ""
        raise ValueError(f"Unknown `out_of_scope` label {label!r}: expected an intent of the data or the model.{hint}")


def remove_labels(examples: Sequence[Example], labels: frozenset[str]) -> list[Example]:
    """Return copies of `examples` without the intents in `labels`.

    Args:
        examples: The labelled examples.
        labels: The out-of-scope labels.
    """

    def filter_intent(intent: str | None) -> str | None:
        if intent is None or intent in labels:
            return None
        return "#".join(component for component in intent.split("#") if component not in labels) or None

    def filter_example(example: Example) -> Example:
        filtered = example.copy()
        filtered["intent"] = filter_intent(example["intent"])
        if requests := example.get("requests"):
            filtered["requests"] = [{**request, "intent": filter_intent(request["intent"])} for request in requests]
        return filtered

    return list(map(filter_example, examples))


def reject_labels(predictions: list[Prediction], labels: frozenset[str]) -> list[Prediction]:
    """Reject each request whose top-ranked intent is in `labels`, and set its `familiarity` to 0.

    Args:
        predictions: The model's predictions, which are not modified.
        labels: The out-of-scope labels.
    """

    def reject_request[T: (Segment, Prediction)](request: T) -> T:
        if get_top_intent(request) not in labels:
            return request
        familiarity = request["familiarity"] and 0.0
        return cast(T, {**request, "intent": None, "reason": OUT_OF_SCOPE_LABEL_REASON, "familiarity": familiarity})

    def update_prediction(prediction: Prediction) -> Prediction:
        requests = [reject_request(request) for request in prediction["requests"]]
        first = next((request for request in requests if request["intent"] is not None), None)
        if first is None:
            return {**reject_request(prediction), "requests": requests}
        # The top-level keys repeat those of the first accepted request.
        return {
            **prediction,
            "requests": requests,
            "intent": first["intent"],
            "score": first["score"],
            "familiarity": first["familiarity"],
            "ranking": first["ranking"],
        }

    return list(map(update_prediction, predictions)) if labels else predictions
