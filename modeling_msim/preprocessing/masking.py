"""Masks long numbers, email addresses and URLs in training data, so that a checkpoint derives nothing from them."""

import random
import re
import string
from collections.abc import Iterable, Mapping

from ..records import Example, Lookups
from .normalizer import to_half_width
from .tags import get_all_slots

_DATE = r"(?:19|20)\d\d[-.]\d\d?[-.]\d\d?(?!\d)|\d\d?[-.]\d\d?[-.](?:19|20)\d\d(?!\d)"
_NAME = r"(?:(?![\u2e80-\uffff])[\w%+-])"
# Only the named groups are masked. The remainder of a match indicates the entity kind and is not identifying.
_PRIVATE_PATTERN = re.compile(
    rf"(?<!{_NAME})(?<!\.)(?P<email>(?:{_NAME}|\.)++@{_NAME}+(?:\.{_NAME}+)*)\.[a-z]{{2,}}"
    rf"|(?:https?://|www\.)(?P<host>{_NAME}+(?:\.{_NAME}+)*?)(?:\.[a-z]{{2,}})?(?P<path>[/:?#][!-~]*)?(?!\.?{_NAME})"
    rf"|(?<!\d)(?:{_DATE}|\d\d(?P<digits>(?:(?:[ .-]|\) ?)?\d){{5,}}))",
    re.IGNORECASE,
)


def mask_text(text: str) -> str:
    """Return `text` with random characters in its email addresses, URLs and runs of seven or more digits.

    The length is preserved. The random seed is the unmasked remainder of `text`, so the function is idempotent.

    Args:
        text: An utterance.
    """
    half_width = to_half_width(text)
    alphabets = {
        index: string.digits if half_width[index].isdigit() else string.ascii_lowercase
        for match in _PRIVATE_PATTERN.finditer(half_width)
        for group in match.groupdict()
        for index in range(*match.span(group))
        if half_width[index].isalnum()
    }
    if not alphabets:
        return text
    rng = random.Random("".join(character for index, character in enumerate(text) if index not in alphabets))
    return "".join(rng.choice(alphabets[i]) if i in alphabets else character for i, character in enumerate(text))


def mask_private_data(example: Example) -> Example:
    """Return `example` with `mask_text` applied to its text. Slot offsets remain valid.

    Args:
        example: A training example. It is not modified.
    """
    masked = mask_text(example["text"])
    return example if masked == example["text"] else example | {"text": masked}


def mask_training_data(
    examples: Iterable[Example], lookups: Lookups, synonyms: Mapping[str, str]
) -> tuple[list[Example], Lookups, dict[str, str]]:
    """Mask `examples`, and remove the list entries through which a masked string would still be stored.

    A slot with a `value` contributes a synonym. That synonym is removed if the slot's text is masked, or if its `value`
    is masked in any example. Other entries of `lookups` and `synonyms` are the user's configuration and are kept.

    Args:
        examples: The training examples, not yet masked.
        lookups: Slot label -> canonical value -> synonyms.
        synonyms: Spelling -> canonical value, for all slots.

    Returns:
        New `examples`, `lookups` and `synonyms`.
    """
    examples = list(examples)
    masked_examples = list(map(mask_private_data, examples))
    pairs = list(zip(examples, masked_examples, strict=True))
    masked_keys = {key for old, new in pairs if old is not new for key in _get_private_keys(old["text"])}
    private: set[str] = set()
    for example, masked in pairs:
        for slot in get_all_slots(example):
            span = slice(slot["start"], slot["end"])
            if "value" in slot and example["text"][span] != masked["text"][span]:
                private.add(example["text"][span])
                masked_keys |= _get_private_keys(slot["value"])
    values = {slot["value"] for example in examples for slot in get_all_slots(example) if "value" in slot}
    private.update(value for value in values if masked_keys & _get_private_keys(value))
    if not private:
        return masked_examples, lookups, dict(synonyms)
    return (
        masked_examples,
        {label: table for label, entries in lookups.items() if (table := _remove_entries(entries, private))},
        {word: value for word, value in synonyms.items() if private.isdisjoint((word, value))},
    )


def _get_private_keys(text: str) -> set[str]:
    """Return a key for each private string in `text` that ignores case, separators and a phone number's prefix."""
    matches = [match for match in _PRIVATE_PATTERN.finditer(to_half_width(text)) if match.lastgroup]
    return {re.sub(r"\W", "", match[0].casefold())[-7 if match["digits"] else 0 :] for match in matches}


def _remove_entries(entries: Mapping[str, list[str]], private: set[str]) -> dict[str, list[str]]:
    """Return `entries` without the strings in `private`, and without values that had only such synonyms."""
    return {
        value: [word for word in words if word not in private]
        for value, words in entries.items()
        if value not in private and not (words and private.issuperset(words))
    }
