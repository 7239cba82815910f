"""Operators on the values of one request: exclusions, lists, items and corrections.

Each takes a source and a request composed from it, and returns the new request, or None if it does not apply.
"""

import random
import re
from collections import defaultdict
from collections.abc import Mapping

from .analysis import Source
from .annotated_text import AnnotatedText, Annotation, fill_template
from .corpus import Corpus, get_value_key
from .labels import CORRECTION_BIT, EXCLUDED_BIT, FILLER_BIT, ITEM_START_BIT, NEGATED_BIT
from .wordings import Wordings

_SWAP_PROBABILITY = 0.3
_NUMBER_PATTERN = re.compile(r"\d+")
_LATIN_WORD_PATTERN = re.compile("[A-Za-z]{3,}")


class ValueOperators:
    """Composes requests with refused, listed, grouped and corrected values.

    Args:
        corpus: The analysed examples.
        rng: The source of randomness.
    """

    def __init__(self, corpus: Corpus, rng: random.Random) -> None:
        self.corpus = corpus
        self.rng = rng
        self._item_sources: dict[tuple[str | None, Wordings], list[Source]] = defaultdict(list)
        for source in corpus.sources:
            if len(source.segment.slots) > 1 and not any(
                item.bits & ITEM_START_BIT for item in source.segment.annotations
            ):
                self._item_sources[source.intent, source.wordings].append(source)

    def fill_random_template(
        self, source: Source, name: str, parts: Mapping[str, AnnotatedText], literal_bits: int = 0
    ) -> AnnotatedText | None:
        """Return a random template of the list `name` in the language of `source`, filled with `parts`, or None.

        Args:
            source: The analysed example.
            name: The name of a template list.
            parts: The replacement for each placeholder.
            literal_bits: The label bits of the template's own text.
        """
        template = source.wordings.sample_template(name, parts, self.rng)
        return fill_template(template.text, parts, literal_bits) if template else None

    def swap_values(self, source: Source, text: AnnotatedText, probability: float = _SWAP_PROBABILITY) -> AnnotatedText:
        """Return `text` with each value replaced by another of its type, with `probability`.

        Args:
            source: The analysed example.
            text: The text.
            probability: The probability of replacing each value.
        """
        for value in reversed(text.values):
            if self.rng.random() < probability and (other := self._sample_other_value(source, text, value)):
                kept_bits = [item for item in text[value.start : value.end].annotations if item.bits]
                for item in kept_bits:
                    other = other.add_bits(item.bits, 0, 1 if item.bits & ITEM_START_BIT else None)
                text = text.replace_span(value.start, value.end, other)
        return text

    def _sample_other_value(self, source: Source, text: AnnotatedText, value: Annotation) -> AnnotatedText | None:
        word = text.text[value.start : value.end]
        candidates = self.corpus.values.get(get_value_key(source, value))
        if not candidates or self.corpus.contains_verb(source, word):
            return None
        other = self.rng.choice(candidates)
        if other.text == word:
            other = self.rng.choice(candidates)
        if value.entity_kind in ("number", "money") or other.text == word:
            other = other.replace_text(_NUMBER_PATTERN.sub(lambda match: self._sample_digits(match[0]), other.text, 1))
        return other

    def _sample_digits(self, digits: str) -> str:
        return str(self.rng.randint(1, max(9, int(digits[:6]))))

    def _sample_nominal(self, source: Source, max_count: int = 1) -> AnnotatedText | None:
        """Return up to `max_count` listed values of one slot of the source's intent."""
        candidates = self.corpus.nominal_values.get((source.intent, source.wordings))
        if not candidates:
            return None
        values = self.rng.choice(candidates)
        last_slot = values.slots[-1]
        first = values
        while max_count > 1 and self.rng.random() < 0.25:
            max_count -= 1
            other = self._sample_other_value(source, first, last_slot)
            values = (
                values + (source.wordings.sample_phrase("list_separators", self.rng) or "") + other if other else values
            )
        return values

    def exclude_value(self, source: Source, segment: AnnotatedText) -> AnnotatedText | None:
        """Add an excluded value.

        `a ham pizza` becomes `a ham pizza without olives`.

        Args:
            source: The analysed example.
            segment: A request composed from `source`.
        """
        value = self._sample_nominal(source, 3)
        if not value or self.corpus.profiles[source.intent].has_exclusion_convention:
            return None
        value = _exclude_values(value)
        spans = self.corpus.find_nominal_spans(source, segment)
        if spans and self.rng.random() < 0.12:
            start, end = self.rng.choice(spans)
            replacement = self.fill_random_template(
                source, "value_exclusions", {"value": _exclude_values(segment[start:end])}
            )
            start = self._find_prefix_start(source, segment, start, "{determiners}")
            return replacement and segment.replace_span(start, end, replacement)
        return self._attach_value(source, segment, "exclusions", value)

    def include_value(self, source: Source, segment: AnnotatedText) -> AnnotatedText | None:
        """Add a requested value.

        `a ham pizza` becomes `a ham pizza and add olives`, the contrast to `exclude_value`.

        Args:
            source: The analysed example.
            segment: A request composed from `source`.
        """
        value = self._sample_nominal(source, 2)
        return value and self._attach_value(source, segment, "inclusions", value)

    def _attach_value(
        self, source: Source, segment: AnnotatedText, name: str, value: AnnotatedText
    ) -> AnnotatedText | None:
        """Attach `value` at the end of `segment` or, sometimes, in front of a later phrase with a value."""
        end = len(segment)
        breaks = [match.start() for match in source.wordings.get_pattern(" {phrase_starts} ").finditer(segment.text)]
        breaks = [offset for offset in breaks if segment[:offset].slots and not segment[offset : offset + 1].slots]
        if breaks and self.rng.random() < 0.3:
            end = self.rng.choice(breaks)
        parts = {"segment": segment[:end], "value": value}
        if "verb" in source.parts:
            parts["verb"] = source.parts["verb"]
        composed = self.fill_random_template(source, name, parts)
        return composed and composed + segment[end:]

    def list_values(self, source: Source, segment: AnnotatedText) -> AnnotatedText | None:
        """Extend a slot to a list of values.

        `turn off the fan` becomes `turn off the fan, the lamp and the tv`.

        Args:
            source: The analysed example.
            segment: A request composed from `source`.
        """
        spans = self.corpus.find_nominal_spans(source, segment)
        if not spans:
            return None
        start, end = self.rng.choice([spans[-1], self.rng.choice(spans)])
        slot = next(slot for slot in segment.slots if slot.end == end)
        determiner = AnnotatedText(
            segment.text[self._find_prefix_start(source, segment, start, "{determiners}") : start]
        )
        if segment[start - len(determiner) : start].slots or self.rng.random() < 0.25:
            determiner = AnnotatedText("")
        addition = AnnotatedText("")
        for _ in range(self.rng.choice([1, 1, 2])):
            other = self._sample_other_value(source, segment, slot)
            separator = source.wordings.sample_phrase("list_separators", self.rng)
            if not other or separator is None:
                return None
            addition = (
                addition + separator + determiner + other.add_bits(slot.bits | segment.get_bits(end - 1) & EXCLUDED_BIT)
            )
        return segment[:end] + addition + segment[end:]

    def add_items(self, source: Source, segment: AnnotatedText) -> AnnotatedText | None:
        """Append items.

        `a ham pizza` becomes `a ham pizza and two small tuna pizzas`.

        Args:
            source: The analysed example.
            segment: A request composed from `source`.
        """
        candidates = self._item_sources.get((source.intent, source.wordings))
        slots = segment.slots
        if not candidates or not slots or not self.corpus.has_items:
            return None
        is_at_end = bool(source.wordings.space) and self.rng.random() < 0.7
        end = len(segment) if is_at_end else slots[-1].end
        addition = AnnotatedText("")
        for _ in range(self.rng.choice([1, 1, 2])):
            item = self._sample_item(self.rng.choice(candidates), segment, is_at_end)
            separator = source.wordings.sample_phrase("item_separators", self.rng)
            if not item or separator is None:
                return None
            addition = addition + separator + item
        return segment[:end] + addition + segment[end:]

    def _sample_item(self, source: Source, segment: AnnotatedText, keep_ending: bool) -> AnnotatedText | None:
        """Return `source` from its first slot on, if it shares two labels with `segment` and has no verb there."""
        text = self.swap_values(source, source.segment)
        slots = text.slots
        labels = [{slot.slot_type["label"] for slot in item.slots if slot.slot_type} for item in (text, segment)]
        start = slots[0].start
        if keep_ending and self.corpus.is_item(source, text) and self.rng.random() < 0.15:
            start = 0
        elif self.rng.random() < 0.6:
            start = self._find_prefix_start(source, text, start, "{function_words}")
        item = text.add_bits(ITEM_START_BIT, slots[0].start, slots[0].start + 1)[
            start : None if keep_ending else slots[-1].end
        ]
        has_verb = source.wordings.get_pattern(r"\b{action_verbs}\b").search(
            source.masked, source.segment.slots[0].start, source.segment.slots[-1].end
        )
        if (
            len(labels[0]) < 2
            or not labels[0] & labels[1]
            or has_verb
            or any(self.corpus.contains_verb(source, text.text[slot.start : slot.end]) for slot in slots)
        ):
            return None
        if keep_ending and self.rng.random() < 0.25:
            excluded = self.exclude_value(source, item)
            return excluded if excluded and excluded.text.startswith(item.text[:3]) else item
        return item

    def correct_value(self, source: Source, segment: AnnotatedText) -> AnnotatedText | None:
        """Add a corrected value.

        `wake me at 7` becomes `wake me at 6, no wait, 7` or `wake me at 7, not 6`.

        Args:
            source: The analysed example.
            segment: A request composed from `source`.
        """
        values = [value for value in segment.values if not segment.get_bits(value.start)]
        if not values:
            return None
        value = self.rng.choice(values)
        original_value = segment[value.start : value.end]
        other = self._sample_other_value(source, segment, value)
        is_determiner = source.wordings.get_pattern("{determiners}").fullmatch
        if (
            not other
            or other.text == original_value.text
            or is_determiner(original_value.text)
            or is_determiner(other.text)
        ):
            return None
        start = self._find_prefix_start(source, segment, value.start, "{function_words}")
        prefix = AnnotatedText(segment.text[start : value.start])
        if segment[start : value.start].values or self.rng.random() < 0.45:
            prefix = AnnotatedText("")
        draw = self.rng.random()
        if draw < 0.3:
            replacement = prefix + other.add_bits(CORRECTION_BIT)
            return self.fill_random_template(source, "trailing_corrections", {"segment": segment, "new": replacement})
        if draw < 0.4:
            return self.fill_random_template(
                source, "trailing_exclusions", {"segment": segment, "old": prefix + _exclude_values(other)}
            )
        if draw < 0.55:
            corrected = self.fill_random_template(
                source, "value_contrasts", {"old": prefix + _exclude_values(other), "new": prefix + original_value}
            )
        else:
            parts = {"old": prefix + other, "new": prefix + original_value.add_bits(CORRECTION_BIT)}
            corrected = self.fill_random_template(source, "value_corrections", parts)
        return corrected and segment.replace_span(value.start - len(prefix), value.end, corrected)

    def insert_negative_title(self, source: Source, segment: AnnotatedText) -> AnnotatedText | None:
        """Replace a free-text slot value by a name with a negator, as in `play Don't Go`.

        Args:
            source: The analysed example.
            segment: A request composed from `source`.
        """
        title = source.wordings.sample_phrase("negative_titles", self.rng)
        slots = [slot for slot in segment.slots if self.corpus.is_free_text(source, slot)]
        if not title or not slots:
            return None
        slot = self.rng.choice(slots)
        return segment.replace_span(slot.start, slot.end, segment[slot.start : slot.end].replace_text(title))

    def generate_bare_exclusion(self, source: Source, segment: AnnotatedText) -> AnnotatedText | None:
        """Return a bare refusal such as `not the fan`, unless an intent's examples label such wording themselves.

        Args:
            source: The analysed example.
            segment: A request composed from `source`.
        """
        value = self._sample_nominal(source)
        if not value or any(profile.has_exclusion_convention for profile in self.corpus.profiles.values()):
            return None
        exclusion = self.fill_random_template(source, "bare_exclusions", {"value": _exclude_values(value)})
        return exclusion and exclusion.add_bits(NEGATED_BIT)

    def generate_slot_reply(self, source: Source, segment: AnnotatedText) -> AnnotatedText | None:
        """Return a value among fillers, such as `it's uh Oslo`. Half the values are scrambled into unknown words.

        Args:
            source: The analysed example.
            segment: A request composed from `source`.
        """
        if not segment.values:
            return None
        value = self.rng.choice(segment.values)
        reply = self._sample_other_value(source, segment, value)
        if reply and value.slot_type and self.rng.random() < 0.5:
            reply = reply.replace_text(self._scramble_text(reply.text, source))
        return reply and self.fill_random_template(source, "answers", {"value": reply}, FILLER_BIT)

    def _scramble_text(self, text: str, source: Source) -> str:
        if source.wordings.space:
            return _LATIN_WORD_PATTERN.sub(lambda word: "".join(self.rng.sample(word[0], len(word[0]))), text)
        other = self._sample_nominal(source)
        characters = list(text + (other.text if other else ""))
        return "".join(self.rng.sample(characters, len(text))).strip() or text

    def _find_prefix_start(self, source: Source, text: AnnotatedText, offset: int, words: str) -> int:
        """Return the start of the one or two `words` that directly precede `offset`, or `offset` if there are none."""
        pattern = source.wordings.get_pattern(rf"(?:\b{words}{source.wordings.space}){{1,2}}$")
        match = pattern.search(text.text[:offset].lower())
        return match.start() if match and not text[match.start() : offset].values else offset


def _exclude_values(text: AnnotatedText) -> AnnotatedText:
    return AnnotatedText(text.text, tuple(value._replace(bits=EXCLUDED_BIT) for value in text.values))
