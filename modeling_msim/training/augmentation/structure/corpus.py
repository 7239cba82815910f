"""The user's examples as sources for composition, with what each intent's examples allow."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ....preprocessing.featurizer import Featurizer
from ....records import Example, get_slot_key
from ....system_entities.resolver import scan_entities
from .analysis import SLOT_MASK, Source, analyze_example, mask_slots, split_words
from .annotated_text import AnnotatedText, Annotation
from .keywords import KeywordClassifier
from .labels import EXCLUDED_BIT, annotate_example, uses_item_boundaries
from .wordings import Wordings, select_supported_languages, select_wordings

_MAX_SOURCE_COUNT = 3000
_MIN_SOURCES_PER_INTENT = 20
_MAX_SOURCE_LENGTH = 200
_MIN_CONTENT_WORDS = 3  # of a request that has no slot and is neither a command nor a question
_MAX_STATE_WORDS = 8
_MIN_ACTION_FRACTION = 0.35
_FREE_TEXT_SAMPLE_SIZE = 30
_MIN_TITLE_WORDS = 2
_MIN_MODIFIER_FRACTION = 0.9
_MIN_CONVENTION_FRACTION = 0.02


@dataclass(frozen=True)
class IntentProfile:
    """What the examples of one intent have in common.

    Attributes:
        text: All its masked examples, one on each line.
        is_standalone: Whether most are requests, as opposed to greetings or bare values.
        is_action: Whether many are commands that change something.
        is_state: Whether most describe a state, which a negator can deny.
        has_negative_examples: Whether any contains a negator.
        has_exclusion_convention: Whether it has slots after an exclusion cue that are not labelled as `excluded`.
    """

    text: str
    is_standalone: bool
    is_action: bool
    is_state: bool
    has_negative_examples: bool
    has_exclusion_convention: bool


class Corpus:
    """Analyses a sample of the in-scope examples, and indexes their values.

    Args:
        examples: The training examples, each with one request.
        featurizer: The featurizer of the model.
    """

    def __init__(self, examples: Sequence[Example], featurizer: Featurizer) -> None:
        self.normalizer = featurizer.pre_tokenizer.normalizer
        self.languages = featurizer.languages
        self.entity_labels = set(featurizer.gazetteer.kinds or ())
        self.has_intents = bool(featurizer.intents)
        self.has_items = uses_item_boundaries(featurizer)
        languages = select_supported_languages(featurizer.languages)
        texts_by_intent: dict[str | None, list[AnnotatedText]] = defaultdict(list)
        for example in examples:
            if example["intent"] is not None or not self.has_intents:
                texts_by_intent[example["intent"]].append(annotate_example(example, self.has_items))
        sample_size = max(_MIN_SOURCES_PER_INTENT, _MAX_SOURCE_COUNT // max(1, len(texts_by_intent)))
        rng = random.Random(0)
        self.sources: list[Source] = []
        self.profiles: dict[str | None, IntentProfile] = {}
        for intent, texts in texts_by_intent.items():
            short_texts = [text for text in texts if len(text) <= _MAX_SOURCE_LENGTH]
            sources = [
                analyze_example(
                    _annotate_entities(text, self.languages),
                    intent,
                    select_wordings(text.text, languages),
                    self.normalizer,
                )
                for text in rng.sample(short_texts, min(len(short_texts), sample_size))
            ]
            self.sources += [source for source in sources if not source.is_filler]
            self.profiles[intent] = self._build_profile(sources, texts)
        standalone_sources = [source for source in self.sources if self.profiles[source.intent].is_standalone]
        self.classifier = KeywordClassifier((source.masked, source.intent) for source in standalone_sources)
        self.segments = [source for source in standalone_sources if is_segment(source)]
        self._index_values()

    def _build_profile(self, sources: list[Source], texts: list[AnnotatedText]) -> IntentProfile:
        def is_majority(predicate: Callable[[Source], bool]) -> bool:
            return 2 * sum(map(predicate, sources)) > len(sources)

        convention_count = sum(map(_has_unlabelled_exclusion, sources))
        return IntentProfile(
            text="\n".join(mask_slots(text, self.normalizer) for text in texts),
            is_standalone=is_majority(is_segment),
            is_action=sum(map(self.is_action, sources)) > _MIN_ACTION_FRACTION * len(sources),
            is_state=is_majority(_describes_state),
            has_negative_examples=any(source.is_negative for source in sources),
            has_exclusion_convention=convention_count > _MIN_CONVENTION_FRACTION * len(sources),
        )

    def is_action(self, source: Source) -> bool:
        """Return whether `source` is a command whose verb changes something."""
        verb = source.parts.get("verb")
        return bool(verb and source.wordings.get_pattern("{action_verbs}").fullmatch(self.normalizer(verb.text)))

    def _index_values(self) -> None:
        """Build `values` and `nominal_values`, and find the labels of counts and of modifiers."""
        label_counts: Counter[str] = Counter()
        count_counts: Counter[str] = Counter()
        pair_counts: Counter[tuple[str, str]] = Counter()
        self.values: dict[object, list[AnnotatedText]] = defaultdict(list)
        for source in self.sources:
            for value in source.segment.values:
                text = extract_value(source.segment, value)
                if not self.contains_verb(source, text.text):
                    self.values[get_value_key(source, value)].append(text)
                if value.slot_type:
                    label_counts[value.slot_type["label"]] += 1
                    count_counts[value.slot_type["label"]] += self._is_count(source, text.text)
            for left, right in pairwise(source.segment.slots):
                if left.slot_type and right.slot_type and source.segment.text[left.end : right.start] == " ":
                    pair_counts[left.slot_type["label"], right.slot_type["label"]] += 1
        self.count_labels = {label for label, count in label_counts.items() if 2 * count_counts[label] > count}
        self.modifier_labels = {
            left
            for (left, _), count in pair_counts.items()
            if count >= max(3, _MIN_MODIFIER_FRACTION * label_counts[left])
        } - self.count_labels
        self.nominal_values: dict[tuple[str | None, Wordings], list[AnnotatedText]] = defaultdict(list)
        for source in self.sources:
            self.nominal_values[source.intent, source.wordings] += [
                concatenate_values(source.segment, start, end)
                for start, end in self.find_nominal_spans(source, source.segment)
            ]

    def _is_count(self, source: Source, word: str) -> bool:
        normalized = self.normalizer(word)
        is_number = any(
            entity.kind == "number" and entity.end - entity.start == len(word)
            for entity in scan_entities(word, self.languages)
        )
        return is_number or bool(source.wordings.get_pattern("{determiners}").fullmatch(normalized))

    def contains_verb(self, source: Source, word: str) -> bool:
        """Return whether `word` is, or in a script without spaces starts with, a verb of the language of `source`.

        Args:
            source: The analysed example.
            word: A slot value.
        """
        pattern = source.wordings.get_pattern("{action_verbs}")
        return bool((pattern.fullmatch if source.wordings.space else pattern.match)(self.normalizer(word)))

    def find_nominal_spans(self, source: Source, text: AnnotatedText) -> list[tuple[int, int]]:
        """Return the spans of the slots that can be listed or refused, each with the modifier before it.

        Args:
            source: The source that `text` was composed from.
            text: A request.
        """
        spans = []
        modifier = None
        for slot in text.slots:
            assert slot.slot_type
            label = slot.slot_type["label"]
            if label in self.modifier_labels:
                modifier = slot
            elif label not in self.count_labels and not self.contains_verb(source, text.text[slot.start : slot.end]):
                spans.append((modifier.start if modifier and modifier.end + 1 == slot.start else slot.start, slot.end))
        return spans

    def is_free_text(self, source: Source, slot: Annotation) -> bool:
        """Return whether the values of `slot` are mostly distinct phrases without a system entity, as titles are.

        Args:
            source: The analysed example.
            slot: One of its slots.
        """
        values = self.values.get(get_value_key(source, slot), [])[:_FREE_TEXT_SAMPLE_SIZE]
        min_length = _MIN_TITLE_WORDS if source.wordings.space else 2 * _MIN_TITLE_WORDS
        phrases = {value.text for value in values if len(split_words(value.text)) >= min_length}
        return 2 * len(phrases) > len(values) and not (slot.slot_type and slot.slot_type["label"] in self.entity_labels)

    def is_item(self, source: Source, text: AnnotatedText) -> bool:
        """Return whether `text`, composed from `source`, is a further item after a request of the same intent.

        That holds if it starts with a value, or if its first slot counts something.

        Args:
            source: The analysed example.
            text: The text.
        """
        if not text.slots:
            return False
        first = text.slots[0]
        starts_with_value = first.start == 0 and not self.contains_verb(source, text.text[: first.end])
        return starts_with_value or bool(first.slot_type and first.slot_type["label"] in self.count_labels)

    def predict_intent(self, text: AnnotatedText) -> str | None:
        """Return the standalone intent whose examples `text` resembles most, or None."""
        return self.classifier.predict_intent(mask_slots(text, self.normalizer))


def is_segment(source: Source) -> bool:
    """Return whether `source` can stand beside another request, unlike a greeting or a bare value."""
    if source.is_filler:
        return False
    if source.is_command or "question" in source.parts:
        return True
    masked = source.masked
    for value in source.segment.values:
        masked = masked[: value.start] + SLOT_MASK * (value.end - value.start) + masked[value.end :]
    function_word = source.wordings.get_pattern("{function_words}")
    content_count = sum(word[0] != SLOT_MASK and not function_word.fullmatch(word) for word in split_words(masked))
    return content_count >= (1 if source.segment.slots else _MIN_CONTENT_WORDS)


def get_value_key(source: Source, value: Annotation) -> tuple[object, ...]:
    """Return the key within which the values of `source` like `value` are interchangeable.

    Args:
        source: The analysed example.
        value: A slot or entity annotation.
    """
    if value.slot_type:
        return source.intent, get_slot_key(value.slot_type), source.wordings
    return value.entity_kind, source.wordings


def extract_value(text: AnnotatedText, value: Annotation) -> AnnotatedText:
    """Return the characters of `value` in `text`, with its type but without structure labels.

    Args:
        text: The text.
        value: A slot or entity annotation.
    """
    return AnnotatedText(text.text[value.start : value.end], (Annotation(0, value.end - value.start, 0, *value[3:]),))


def concatenate_values(text: AnnotatedText, start: int, end: int) -> AnnotatedText:
    """Return `text[start:end]` with its values but without structure labels.

    Args:
        text: The text.
        start: The start offset.
        end: The end offset.
    """
    excerpt = text[start:end]
    return AnnotatedText(excerpt.text, tuple(value._replace(bits=0) for value in excerpt.values))


def _annotate_entities(text: AnnotatedText, languages: Sequence[str]) -> AnnotatedText:
    slots = text.slots
    entities = [
        Annotation(entity.start, entity.end, entity_kind=entity.kind)
        for entity in scan_entities(text.text, languages)
        if entity.end - entity.start > 1
        and not any(slot.start < entity.end and entity.start < slot.end for slot in slots)
    ]
    return AnnotatedText(text.text, (*text.annotations, *entities))


def _describes_state(source: Source) -> bool:
    is_segment_form = source.is_command or "question" in source.parts
    return not is_segment_form and len(split_words(source.masked)) <= _MAX_STATE_WORDS


def _has_unlabelled_exclusion(source: Source) -> bool:
    cue = source.wordings.get_pattern(r"\b{exclusion_cues} ?$")
    return any(
        not slot.bits & EXCLUDED_BIT and cue.search(source.masked, max(0, slot.start - 20), slot.start)
        for slot in source.segment.slots
    )
