"""Scores model-written messages with refusals, corrections, prohibitions, lists, items, several requests and fillers.

Each row of a message file names the corpus of its `model`, and has these columns:

- `intents`: the accepted intents in order; `-` for none, `!name` for anything but that one, `*` for any.
- `required`: substrings that a slot or value must contain, separated by `;`. A `/` separates items.
- `refused`: substrings that no slot or value of an accepted request may contain.
- `expect`: the slot that the bot has asked for.
"""

import csv
from collections import Counter

from modeling_msim import Parser
from modeling_msim.records import Prediction

from .corpora import MESSAGES_DIRECTORY

MESSAGE_SETS = ("development", "test")
MESSAGE_CORPORA = ("assistant", "financial-demo", "ccir", "negated-state", "pizza-plain")


def count_message_outcomes(parser: Parser, corpus: str) -> dict[str, int]:
    """Return counts named `SET_LANGUAGE_OUTCOME`, where the outcome is "total", "correct" or "refused".

    Args:
        parser: A model.
        corpus: Name of its training corpus.
    """
    counts: Counter[str] = Counter()
    for name in MESSAGE_SETS:
        with (MESSAGES_DIRECTORY / f"structure_{name}.csv").open(encoding="utf-8") as file:
            rows = [row for row in csv.DictReader(file) if row["model"] == corpus]
        for row in rows:
            is_correct, is_refused = check_message(parser.parse(row["text"], expect=row["expect"] or None), row)
            language = "zh" if any("\u3400" <= character <= "\u9fff" for character in row["text"]) else "en"
            counts[f"{name}_{language}_total"] += 1
            counts[f"{name}_{language}_correct"] += is_correct
            counts[f"{name}_{language}_refused"] += is_refused
    return dict(counts)


def check_message(prediction: Prediction, row: dict[str, str]) -> tuple[bool, bool]:
    """Return whether `prediction` is correct, and whether it has an action or value that the speaker did not ask for.

    Args:
        prediction: Model output for the message.
        row: The message's row.
    """
    accepted = [request["intent"] for request in prediction["requests"] if request["intent"] is not None]
    expected = row["intents"]
    if expected.startswith("!"):
        has_expected_intents = expected[1:] not in accepted
    else:
        has_expected_intents = expected == "*" or accepted == expected.removeprefix("-").split()
    words = [slot["word"] for slot in prediction["slots"]]
    words += [value["word"] for value in prediction["values"] if not value.get("excluded")]
    has_refused_value = bool(accepted or expected == "*") and any(
        refused in word for refused in filter(None, row["refused"].split(";")) for word in words
    )
    is_refused = has_refused_value or (not has_expected_intents and expected[0] in "-!")
    items = [item.split(";") for item in row["required"].split("/") if item]
    if len(items) > 1:
        has_required = all(
            any(required in slot["word"] and slot.get("group") == str(number) for slot in prediction["slots"])
            for number, item in enumerate(items, 1)
            for required in item
        )
    else:
        has_required = all(any(required in word for word in words) for item in items for required in item)
    return has_expected_intents and has_required and not is_refused, is_refused
