"""A seeded synthetic reconstruction of CSLQ from the description in its paper: five intents and two slots."""

import json
import random
import re
from pathlib import Path
from typing import TypedDict

from ..formats.common.spans import parse_markup
from ..formats.common.synthetic_values import choose_item
from ..notes import Drafts, Notes

SPLIT_SIZES = {"train": 1506, "validation": 200, "test": 200}
SEED = 0

_SPLIT_CYCLE = ("train", "train", "validation", "train", "train", "test")


class _Grammar(TypedDict):
    questions: dict[str, list[str]]
    openings: list[str]
    interests: list[str]
    names: dict[str, dict[str, str]]


def generate_cslq(notes: Notes) -> Drafts:
    """Yield questions about researchers and their fields. Templates, names and fields are disjoint across splits.

    Args:
        notes: The state of the current read.
    """
    grammar: _Grammar = json.loads(Path(__file__).with_name("cslq.json").read_text(encoding="utf-8"))
    intents = list(grammar["questions"])
    generator = random.Random(SEED)
    for split, size in SPLIT_SIZES.items():
        seen_texts: set[str] = set()
        while len(seen_texts) < size:
            intent = intents[len(seen_texts) % len(intents)]
            text, spans = parse_markup(_generate_question(intent, split, grammar, generator))
            if text not in seen_texts:
                seen_texts.add(text)
                with notes.at(f"cslq {split}", len(seen_texts), "record"):
                    yield {"text": text, "intent": intent, "slots": spans, "split": split}


def _generate_question(intent: str, split: str, grammar: _Grammar, generator: random.Random) -> str:
    def choose_for_split(items: list[str]) -> str:
        partition = [item for index, item in enumerate(items) if _SPLIT_CYCLE[index % len(_SPLIT_CYCLE)] == split]
        return choose_item(partition, generator)

    def fill_placeholder(placeholder: re.Match[str]) -> str:
        if placeholder[1] == "interest":
            return f"[interest : {choose_for_split(grammar['interests'])}]"
        origin = "chinese" if intent == "Chinesename" else choose_item(["chinese", "other", "other"], generator)
        first_name = choose_for_split(grammar["names"][origin]["given"].split())
        last_name = choose_for_split(grammar["names"][origin]["family"].split())
        initial = f" {choose_item('ABDEHJKLMRST', generator)}." if origin == "other" else ""
        return f"[person : {first_name}{choose_item([initial, '', '', '', '', ''], generator)} {last_name}]"

    question = re.sub(r"\{(\w+)\}", fill_placeholder, choose_for_split(grammar["questions"][intent]))
    question = choose_item(grammar["openings"], generator) + question
    return choose_item([question[0], question[0].upper()], generator) + question[1:]
