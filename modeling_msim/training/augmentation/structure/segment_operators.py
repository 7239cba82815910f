"""Operators on a whole request: shortening, negation, mentions, fillers and background talk.

Each takes a source and a request composed from it, and returns the new request, or None if it does not apply.
"""

import random
import re
from collections import defaultdict

from .analysis import Source
from .annotated_text import AnnotatedText, fill_template
from .corpus import Corpus, is_segment
from .labels import FILLER_BIT, IGNORE_FILLER_BIT, MENTIONED_BIT, NEGATED_BIT, RETRACTION_BIT
from .value_operators import ValueOperators
from .wordings import Wordings

_MENTION_CANDIDATE_COUNT = 12


class SegmentOperators:
    """Composes requests that are shortened, negated, affirmed, mentioned, or surrounded by other talk.

    Args:
        corpus: The analysed examples.
        values: The value operators, for templates and value swapping.
        rng: The source of randomness.
    """

    def __init__(self, corpus: Corpus, values: ValueOperators, rng: random.Random) -> None:
        self.corpus = corpus
        self.values = values
        self.rng = rng
        self._backgrounds: dict[Wordings, list[str]] = defaultdict(list)
        self._action_sources: dict[Wordings, list[Source]] = defaultdict(list)
        for source in corpus.sources:
            if corpus.profiles[source.intent].is_action and corpus.is_action(source) and not source.is_negative:
                self._action_sources[source.wordings].append(source)
            self._backgrounds[source.wordings] += source.backgrounds
            if is_statement(source) and is_segment(source) and corpus.profiles[source.intent].is_standalone:
                self._backgrounds[source.wordings].append(source.segment.text)

    def _fill_from_parts(self, source: Source, name: str, segment: AnnotatedText) -> AnnotatedText | None:
        """Fill a template from the parts of `source`, and resample some of the values."""
        composed = self.values.fill_random_template(source, name, source.parts | {"segment": segment})
        return composed and self.values.swap_values(source, composed)

    def _belongs_to_other_intent(self, source: Source, text: AnnotatedText) -> bool:
        """Return whether the user has another intent for wording like `text`, which then takes precedence."""
        return self.corpus.predict_intent(text) not in (source.intent, None)

    def shorten_segment(self, source: Source, segment: AnnotatedText) -> AnnotatedText | None:
        """Reduce `segment` to its verb and object.

        `麻烦帮我把灯关掉吧` becomes `关灯`. People say less than the examples do.

        Args:
            source: The analysed example.
            segment: A request composed from `source`.
        """
        short = self._fill_from_parts(source, "short_segments", segment)
        return short if short and self.corpus.predict_intent(short) == source.intent else None

    def prohibit_segment(self, source: Source, segment: AnnotatedText) -> AnnotatedText | None:
        """Prohibit the action.

        `turn off the fan` becomes `don't turn off the fan`.

        Args:
            source: The analysed example.
            segment: A request composed from `source`.
        """
        if source.is_negative or not self.corpus.profiles[source.intent].is_standalone:
            return None
        prohibition = self._fill_from_parts(source, "prohibitions", segment)
        if not prohibition or self._matches_other_negative_intent(source, prohibition):
            return None
        return prohibition.add_bits(NEGATED_BIT)

    def _matches_other_negative_intent(self, source: Source, text: AnnotatedText) -> bool:
        intent = self.corpus.predict_intent(text)
        return intent not in (source.intent, None) and self.corpus.profiles[intent].has_negative_examples

    def affirm_segment(self, source: Source, segment: AnnotatedText) -> AnnotatedText | None:
        """Paraphrase without negating.

        `turn off the fan` becomes `don't forget to turn off the fan`, the contrast to `prohibit_segment`.

        Args:
            source: The analysed example.
            segment: A request composed from `source`.
        """
        contrast = "affirmed_states" if self.corpus.profiles[source.intent].is_state else "complaints"
        return self._fill_from_parts(source, self.rng.choice(["affirmations", "affirmations", contrast]), segment)

    def paraphrase_negative_example(self, source: Source, segment: AnnotatedText) -> AnnotatedText | None:
        """Reword `no more emails` as `don't send me emails`: an intent's own negation is no prohibition.

        Args:
            source: The analysed example.
            segment: A request composed from `source`.
        """
        refused = source.parts.get("refused")
        if not refused or not self.corpus.profiles[source.intent].is_standalone or self.rng.random() < 0.5:
            return segment
        return self.values.fill_random_template(source, "refusals", {"refused": refused})

    def negate_state(self, source: Source, segment: AnnotatedText) -> AnnotatedText | None:
        """Negate a state.

        `I am happy` becomes `I am not happy`.

        Args:
            source: The analysed example.
            segment: A request composed from `source`.
        """
        profile = self.corpus.profiles[source.intent]
        if source.is_command or source.is_negative or not profile.is_state:
            return None
        state = self._fill_from_parts(source, "negated_states", segment)
        return state.add_bits(NEGATED_BIT) if state and not self._matches_other_negative_intent(source, state) else None

    def retract_segment(self, source: Source, segment: AnnotatedText) -> AnnotatedText | None:
        """Append a retraction.

        `turn off the fan` becomes `turn off the fan, actually never mind`.

        Args:
            source: The analysed example.
            segment: A request composed from `source`.
        """
        return (
            self.values.fill_random_template(source, "retractions", {"segment": segment}, RETRACTION_BIT | FILLER_BIT)
            if source.is_command
            else None
        )

    def mention_action(self, source: Source, segment: AnnotatedText) -> AnnotatedText | None:
        """Turn a command into a question or report.

        `turn on the oven` becomes `is the oven on`, unless the user's examples have such wording.

        Args:
            source: The analysed example.
            segment: A request composed from `source`.
        """
        actions = self._action_sources[source.wordings]
        if not actions or not (template := source.wordings.sample_template("mentions", None, self.rng)):
            return None
        # The template is chosen first, so that one that fits few examples is as frequent as any other.
        candidates = self.rng.choices(actions, k=_MENTION_CANDIDATE_COUNT)
        action = next((candidate for candidate in candidates if template.placeholders <= candidate.parts.keys()), None)
        if not action:
            return None
        examples_text = self.corpus.profiles[action.intent].text
        mention = self.values.swap_values(action, fill_template(template.text, action.parts))
        undo_verb = action.wordings.get_pattern(r"\b{undo_verbs}\b")
        if undo_verb.fullmatch(template.cue) and undo_verb.search(examples_text):
            return mention  # the intent itself undoes something, so this is one of its requests
        boundary = r"\b" if action.wordings.space else ""
        is_cue_in_examples = re.search(boundary + re.escape(template.cue) + boundary, examples_text)
        return (
            None
            if is_cue_in_examples or self._belongs_to_other_intent(action, mention)
            else mention.add_bits(MENTIONED_BIT)
        )

    def describe_target(self, source: Source, segment: AnnotatedText) -> AnnotatedText | None:
        """Move the object into a preceding clause.

        `turn off the fan` becomes `the fan is too loud, turn it off`, which is still one request.

        Args:
            source: The analysed example.
            segment: A request composed from `source`.
        """
        return self._fill_from_parts(source, "described_targets", segment) if self.corpus.is_action(source) else None

    def add_background(self, source: Source, segment: AnnotatedText) -> AnnotatedText | None:
        """Add a background clause.

        `turn on the light` becomes `it's too dark, turn on the light`, which is still one request.

        Args:
            source: The analysed example.
            segment: A request composed from `source`.
        """
        corpus_backgrounds = self._backgrounds[source.wordings]
        background = source.wordings.sample_phrase("backgrounds", self.rng)
        if corpus_backgrounds and self.rng.random() < min(0.5, len(corpus_backgrounds) / 50):
            background = self.rng.choice(corpus_backgrounds)
        if background is None:
            return None
        name = self.rng.choice(["background_before", "background_before", "background_after"])
        composed = self.values.fill_random_template(
            source, name, {"segment": segment, "background": AnnotatedText(background)}
        )
        return composed and _propagate_polarity(segment, composed)

    def add_negative_context(self, source: Source, segment: AnnotatedText) -> AnnotatedText | None:
        """Add a negator that does not negate the request: in a neighbouring clause, or as a negative question.

        `turn on the light` becomes `I can't see, turn on the light` or `why don't you turn on the light`.

        Args:
            source: The analysed example.
            segment: A request composed from `source`.
        """
        if self.rng.random() < 0.3:
            return self._fill_from_parts(source, "negative_questions", segment)
        background = source.wordings.sample_phrase("negative_backgrounds", self.rng)
        if background is None:
            return None
        if self.rng.random() < 0.4:  # speech recognition gives no punctuation
            return AnnotatedText(background + source.wordings.space) + segment
        name = self.rng.choice(["background_before", "background_before", "background_after"])
        return self.values.fill_random_template(
            source, name, {"segment": segment, "background": AnnotatedText(background)}
        )

    def add_fillers(self, source: Source, segment: AnnotatedText) -> AnnotatedText | None:
        """Add a greeting, a closing or a hesitation to `segment`.

        Args:
            source: The analysed example.
            segment: A request composed from `source`.
        """
        name = self.rng.choice(["openers", "closers", "hesitations"])
        phrase = source.wordings.sample_phrase(name, self.rng)
        if phrase is None:
            return None
        space = source.wordings.space
        separator = self.rng.choice([space, f",{space}"])
        if name == "openers":
            return _propagate_polarity(segment, AnnotatedText(phrase + separator).add_bits(FILLER_BIT) + segment)
        if name == "closers":
            return _propagate_polarity(segment, segment + AnnotatedText(separator + phrase).add_bits(FILLER_BIT))
        offset = self.rng.choice([0, *(value.start for value in segment.values)])
        if offset and not segment.text[:offset].endswith(space):
            return None
        hesitation = AnnotatedText(phrase + space).add_bits(IGNORE_FILLER_BIT)
        return _propagate_polarity(segment, segment.replace_span(offset, offset, hesitation))

    def generate_filler_reply(self, source: Source, segment: AnnotatedText) -> AnnotatedText | None:
        """Return a reply that consists of fillers, such as `um, hold on`.

        Args:
            source: The analysed example.
            segment: A request composed from `source`.
        """
        wordings = source.wordings
        phrase = wordings.sample_phrase("non_answers", self.rng)
        if phrase is None:
            return None
        if self.rng.random() < 0.35:
            opener = wordings.sample_phrase(self.rng.choice(["hesitations", "openers", "non_answers"]), self.rng)
            phrase = f"{opener}{self.rng.choice(['', ','])}{wordings.space}{phrase}"
        return AnnotatedText(phrase).add_bits(FILLER_BIT)


def is_statement(source: Source) -> bool:
    """Return whether `source` has no slot, and is neither a command nor a question."""
    return not (source.segment.slots or source.is_command or "question" in source.parts)


def _propagate_polarity(segment: AnnotatedText, composed: AnnotatedText) -> AnnotatedText:
    """Return `composed` with the negation or mention label of `segment` on all its text, as decoding takes the mean."""
    return composed.add_bits(segment.get_bits(0) & (NEGATED_BIT | MENTIONED_BIT))
