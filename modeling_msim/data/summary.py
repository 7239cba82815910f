"""The data summary that is printed before training."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..file_io.terminal import escape_control_characters
from ..preprocessing.gazetteer import get_matching_key
from ..records import Example, SlotRule, get_slot_key
from ..system_entities.resolver import has_grammar
from .accessors import truncate_repr
from .loading import Data
from .segments import get_spans

MAX_SHOWN_LABELS = 24
MAX_SHOWN_EXAMPLES = 3
MIN_EXAMPLES_PER_INTENT = 3  # a label with fewer examples is often a typo

_WORDINGS_DIRECTORY = Path(__file__).parents[1] / "training" / "augmentation" / "wordings"


def summarize(data: Data) -> str:
    """Return a multi-line report of `data`: counts per split, intent and slot, warnings, and unused parts.

    Args:
        data: The loaded data.
    """
    sizes = ", ".join(f"{len(examples):,} {split}" for split, examples in data.splits.items())
    examples = next(iter(data.splits.values()))
    intent_counts = _count_intents(examples)
    lines = [f"{data.name}: {sizes}", *([data.credit] if data.credit else [])]
    if data.languages:
        lines.append(f"Languages: {', '.join(data.languages)}")
    lines += [_format_counts("Intents", intent_counts), _format_counts("Slots", _count_slots(examples))]
    if intent_counts and (out_of_scope_count := sum(example["intent"] is None for example in examples)):
        lines.append(f"Out of scope: {out_of_scope_count:,}")
    if data.lookups:
        table_sizes = Counter({label: len(table) for label, table in data.lookups.items()})
        lines.append(_format_counts("Lookup values", table_sizes))
    if data.synonyms:
        lines.append(f"Synonyms for any slot: {len(data.synonyms):,}")
    if data.schema:
        rules = [f"{label} ({_format_rule(rule)})" for label, rule in data.schema.items()]
        lines.append(f"Slot rules: {_join_truncated(rules, MAX_SHOWN_LABELS)}")
    if templates := [example["template"] for example in examples if "template" in example]:
        lines.append(f"Generated from templates: {len(templates):,} utterances from {len(set(templates)):,}")
    if data.responses:
        retrieval_intents = Counter(intent.partition("/")[0] for intent in data.responses)
        lines.append(_format_counts("Retrieval intents", retrieval_intents))
    lines += [f"Check: {warning}" for warning in collect_warnings(data)]
    if data.unused:
        lines.append(f"Not used: {_join_truncated(data.unused, MAX_SHOWN_LABELS, '; ')}")
    return escape_control_characters(lines).rstrip("\n")


def collect_warnings(data: Data) -> list[str]:
    """Return the warnings about the texts, the labels and the parsing of `data`.

    Args:
        data: The loaded data.
    """
    return [*_check_texts(data), *_check_labels(data), *_check_languages(data), *data.warnings]


def _format_rule(rule: SlotRule) -> str:
    parts = [rule.get("kind"), rule.get("closed") and "closed", "pattern" in rule and f"/{rule['pattern']}/"]
    parts.append(rule.get("synonyms_only") and "synonyms only")
    return ", ".join(str(part) for part in parts if part)


def _count_intents(examples: list[Example]) -> Counter[str]:
    counts = Counter(example["intent"] for example in examples if "requests" not in example)
    counts.update(request["intent"] for example in examples for request in example.get("requests", ()))
    return Counter({intent: count for intent, count in counts.items() if intent is not None})


def _count_slots(examples: Iterable[Example]) -> Counter[str]:
    return Counter(slot["label"] for example in examples for slot in get_spans(example))


def _format_counts(title: str, counts: Counter[str]) -> str:
    if not counts:
        return f"{title}: none"
    ranked = counts.most_common()
    line = f"{title} ({len(ranked):,}): " + ", ".join(f"{label} {n:,}" for label, n in ranked[:MAX_SHOWN_LABELS])
    if omitted := [count for _, count in ranked[MAX_SHOWN_LABELS:]]:
        upper_bound = f" to {max(omitted):,}" if max(omitted) > min(omitted) else ""
        line += f", and {len(omitted):,} more with {min(omitted):,}{upper_bound} each"
    return line


def _join_truncated(items: list[str], limit: int = MAX_SHOWN_EXAMPLES, separator: str = ", ") -> str:
    return separator.join(items[:limit]) + (f" and {len(items) - limit:,} more" if len(items) > limit else "")


def _format_warning(description: str, instances: list[str]) -> Iterator[str]:
    """Yield one warning that counts and lists `instances`, or nothing if there are none."""
    if instances:
        yield f"{description} ({len(instances):,}): {_join_truncated(instances)}"


def _get_text_key(text: str) -> str:
    """Return the matching key of `text`, or `text` itself if it consists only of emoji and punctuation."""
    return get_matching_key(text) or text


def _get_slot_keys(example: Example) -> list[tuple[object, str]]:
    text = example["text"]
    return [(get_slot_key(slot), _get_text_key(text[slot["start"] : slot["end"]])) for slot in example["slots"]]


def _check_texts(data: Data) -> Iterator[str]:
    train = data.splits.get("train", [])
    first_by_key: dict[str, Example] = {}
    intent_conflicts: dict[str, list[Example]] = {}
    slot_conflicts: dict[str, None] = {}
    for example in train:
        key = _get_text_key(example["text"])
        first = first_by_key.setdefault(key, example)
        if first is example or first.get("expect") != example.get("expect"):
            continue
        if first["intent"] != example["intent"]:
            intent_conflicts.setdefault(key, [first]).append(example)
        elif first["slots"] != example["slots"] and _get_slot_keys(first) != _get_slot_keys(example):
            slot_conflicts[truncate_repr(example["text"])] = None
    descriptions = [
        " / ".join(dict.fromkeys(truncate_repr(example["text"]) for example in examples))
        + f" ({' / '.join(sorted({example['intent'] or 'out of scope' for example in examples}))})"
        for examples in intent_conflicts.values()
    ]
    yield from _format_warning("same text under different intents", descriptions)
    yield from _format_warning("same text with different slots", list(slot_conflicts))
    for split in ("validation", "test"):
        texts = (example["text"] for example in data.splits.get(split, []))
        duplicates = [truncate_repr(text) for text in texts if _get_text_key(text) in first_by_key]
        yield from _format_warning(f"training texts repeated in {split}", duplicates)
    multiline_texts = {example["text"]: None for example in train if "\n" in example["text"].strip()}
    yield from _format_warning("texts with a line break", list(map(truncate_repr, multiline_texts)))


def _check_languages(data: Data) -> Iterator[str]:
    for tag in data.languages:
        if not has_grammar(tag):
            yield f"{tag} has no value grammar, so only wordless forms such as 18:00, ISO dates and €20 are resolved"
        if not (_WORDINGS_DIRECTORY / f"{tag.partition('-')[0]}.yaml").is_file():
            yield (
                f"{tag} has no wordings for sentence structure, so negation, corrections and conjunctions are learned "
                "only from examples with `excluded` or `requests`"
            )


def _check_labels(data: Data) -> Iterator[str]:
    if "train" not in data.splits:
        yield "there is no training split"
        return
    for label_type, count_labels in (("intents", _count_intents), ("slots", _count_slots)):
        train_counts = count_labels(data.splits["train"])
        for split in ("validation", "test"):
            unseen = [label for label in count_labels(data.splits.get(split, [])) if label not in train_counts]
            yield from _format_warning(f"{label_type} in {split} but not in training, scored as misses", unseen)
        rare = [label for label, count in train_counts.items() if count < MIN_EXAMPLES_PER_INTENT]
        yield from _format_warning(f"{label_type} with fewer than {MIN_EXAMPLES_PER_INTENT} examples", rare)
        spellings = defaultdict(list)
        for label in train_counts:
            spellings["".join(filter(str.isalnum, label.casefold())) or label].append(label)
        near_duplicates = [" / ".join(labels) for labels in spellings.values() if len(labels) > 1]
        yield from _format_warning(f"{label_type} that differ only in case or punctuation", near_duplicates)
