"""Builders of predictions for the evaluation tests."""

from helpers import build_example


def build_structured_example(annotated_text, intent=None):
    """Like `build_example`, but `[-label:word]` is an excluded slot and `[label@2:word]` has the group "2"."""
    example = build_example(annotated_text, intent)
    fields = {"slots": [], "excluded": []}
    for slot in example["slots"]:
        label, _, group = slot["label"].lstrip("-").partition("@")
        key = "excluded" if slot["label"].startswith("-") else "slots"
        fields[key].append(slot | {"label": label} | ({"group": group} if group else {}))
    return example | fields


def build_prediction(annotated_text, intent, top_intent=None, score=0.9, familiarity=0.5):
    """Return a single-request prediction. It is rejected if `intent` is None, and unreadable if `top_intent` is too."""
    prediction = build_structured_example(annotated_text, intent)
    top_intent = top_intent or intent
    for key in ("slots", "excluded"):
        prediction[key] = [slot | {"score": score} for slot in prediction[key]]
    if top_intent is None:
        return prediction | {"score": 0.0, "familiarity": 0.0, "ranking": [], "requests": [], "reason": "unreadable"}
    prediction |= {"score": score, "familiarity": familiarity, "ranking": [{"label": top_intent, "score": score}]}
    prediction |= {} if intent else {"reason": "unfamiliar"}
    return prediction | {"requests": [prediction | {"start": 0, "end": len(prediction["text"])}]}


def join_requests(*parts):
    """Concatenate `parts`, which are single-request examples or predictions, into one with a request for each."""
    requests = []
    offset = 0
    for part in parts:
        request = {key: value for key, value in part.items() if key not in ("text", "requests")}
        for key in ("slots", "excluded"):
            request[key] = [
                slot | {"start": slot["start"] + offset, "end": slot["end"] + offset} for slot in part.get(key, ())
            ]
        requests.append(request | {"start": offset, "end": offset + len(part["text"])})
        offset += len(part["text"]) + 1
    first = next((request for request in requests if request["intent"]), requests[0])
    slots = {key: [slot for request in requests for slot in request[key]] for key in ("slots", "excluded")}
    return first | slots | {"text": " ".join(part["text"] for part in parts), "requests": requests}


def build_multi_intent_prediction(*intents):
    """Return a prediction with one request for each of `intents`. The prefix `-` marks a rejected request."""
    return join_requests(
        *(build_prediction("x", None, name[1:]) if name[0] == "-" else build_prediction("x", name) for name in intents)
    )
