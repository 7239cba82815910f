"""Converts text to network inputs. The processor, the pipelines and `Parser` all use this featurizer."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, NotRequired, TypedDict, TypeVar, cast

import numpy as np
from tokenizers import Tokenizer

from ..records import Example, Lookups, Schema, get_slot_key, get_validation_error
from ..system_entities.resolver import EntityMatch, scan_entities
from .entity_spans import get_entity_spans, get_standalone_entity_spans
from .gazetteer import Gazetteer
from .hashing import hash_bigrams, hash_ngrams, hash_units
from .matching.approximate import LanguageResources
from .matching.training_values import get_slot_values
from .normalizer import hash_text, is_punctuation
from .patterns import find_pattern_matches
from .pre_tokenizer import CHINESE, DIGITS, LETTERS, SYMBOL, PreTokenizer, Word, get_word_form
from .segmentation import align_words
from .subwords import SUBWORD_PADDING_ID, SubwordTokenizer
from .tags import (
    BEGIN,
    END,
    IGNORE_INDEX,
    SINGLE,
    Span,
    count_tags,
    get_all_slots,
    get_span_positions,
    get_span_tags,
    spans_to_tags,
)

PADDING_ID = 0  # in every vocabulary
UNKNOWN_ID = 1
RESERVED_TOKENS = ("[PAD]", "[UNK]")  # normalized text has no upper case, so user input never equals one of these
INPUT_NAMES = ("input_ids", "bigram_ids", "place_ids", "word_ids", "word_index", "matches")

_PADDING_VALUES = {"subword_ids": SUBWORD_PADDING_ID, "sentence_ids": SUBWORD_PADDING_ID}
_DECODER_KEYS = ("entities", "candidate_spans", "entity_spans", "pattern_spans")
_MAX_CACHE_SIZE = 50_000
_MAX_CACHED_WORD_LENGTH = 32

Item = TypeVar("Item")
WordSpans = Sequence[tuple[int, int]]
ExampleFeatures = Mapping[str, Any]  # `Features`, or a dataset row with the same keys and possibly more labels


class Features(TypedDict):
    """The features of one utterance.

    Attributes:
        input_ids: The id of each token.
        bigram_ids: The id of the token bigram at each token boundary, including both ends.
        place_ids: `4 * word type + position in the word` for each token.
        word_ids: The id of each word.
        word_index: The index of each token's word.
        matches: The gazetteer features, as `token * num_tags + tag`. A lookup match occurs twice.
        offsets: The start and end of each token in the text. Empty if the text has no words.
        entities: The system entities in the text.
        candidate_spans: The spans of known values, of compatible entities and of pattern matches.
        entity_spans: The spans of entities whose kind equals the slot's kind.
        pattern_spans: The spans that match a slot's `pattern`.
        ngram_ids: The inputs of the linear intent classifier.
        subword_ids: The inputs of the fine-tuned encoder.
        subword_index: The index in `subword_ids` of each token.
        sentence_ids: The inputs of the frozen sentence encoder.
        sentence_index: The index in `sentence_ids` of each token.
        labels: The gold tag of each token.
        intent_labels: The gold intent id.
    """

    input_ids: list[int]
    bigram_ids: list[int]
    place_ids: list[int]
    word_ids: list[int]
    word_index: list[int]
    matches: list[int]
    offsets: NotRequired[list[tuple[int, int]]]
    entities: NotRequired[list[EntityMatch]]
    candidate_spans: NotRequired[list[Span]]
    entity_spans: NotRequired[list[Span]]
    pattern_spans: NotRequired[list[Span]]
    ngram_ids: NotRequired[list[int]]
    subword_ids: NotRequired[list[int]]
    subword_index: NotRequired[list[int]]
    sentence_ids: NotRequired[list[int]]
    sentence_index: NotRequired[list[int]]
    labels: NotRequired[list[int]]
    intent_labels: NotRequired[int]


class VocabularySizes(TypedDict, total=False):
    """The model config's settings that are derived from the vocabularies."""

    vocab_size: int
    num_token_embeddings: int
    num_word_embeddings: int
    num_bigram_embeddings: int
    ngram_sizes: list[int]
    vocabulary_fingerprint: str


class _WordFeatures(NamedTuple):
    """The context-independent features of a word."""

    word_id: int
    token_ids: list[int]
    token_hashes: list[int]
    place_ids: list[int]
    token_bounds: list[tuple[int, int]]  # first and last character of each token, inclusive
    units: list[tuple[str, int, int]]  # matching key, first token, end token
    unit_hashes: list[int]
    ngram_ids: frozenset[int]  # of the known n-grams
    unknown_ngram_count: int
    correction: str | None  # the training word that this word may be a typo of


def get_hashed_form(word: str, pre_tokenizer: PreTokenizer) -> str:
    """Return the vocabulary entry for a whole word that may not be stored as text.

    Args:
        word: A normalized word.
        pre_tokenizer: Computes the hash.
    """
    return f"[{pre_tokenizer.hash_word(word):X}]"


def get_stored_form(word: str, word_type: int, resources: LanguageResources) -> str:
    """Return the entry for `word` in the word and n-gram vocabularies. That of an unknown word is a fingerprint.

    Args:
        word: A normalized word.
        word_type: The type of `word`.
        resources: The known words and the pre-tokenizer.
    """
    if word_type == DIGITS or len(word) == 1 or word in resources.known_words:
        return get_word_form(word, word_type)
    return get_hashed_form(word, resources.pre_tokenizer)


def split_word(pieces: Tokenizer, word: str, word_type: int, pre_tokenizer: PreTokenizer) -> list[tuple[int, int]]:
    """Return `(id, length)` for each token of `word`: characters for Chinese and numbers, and word pieces otherwise.

    Args:
        pieces: The token vocabulary.
        word: A normalized word.
        word_type: The type of `word`.
        pre_tokenizer: See `get_hashed_form`.
    """
    if word_type >= CHINESE or word_type == DIGITS:
        return [(pieces.token_to_id(character) or UNKNOWN_ID, 1) for character in word]
    tokens = pieces.model.tokenize(word)
    if len(tokens) != 1:
        return [(token.id, len(token.value.removeprefix("##"))) for token in tokens]
    if tokens[0].id != UNKNOWN_ID:
        return [(tokens[0].id, len(word))]
    return [(pieces.token_to_id(get_hashed_form(word, pre_tokenizer)) or UNKNOWN_ID, len(word))]


def split_text(
    text: str, pre_tokenizer: PreTokenizer, word_spans: WordSpans | None
) -> tuple[list[Word], Sequence[int], Sequence[int]]:
    """Normalize and pre-tokenize `text`.

    Args:
        text: The utterance.
        pre_tokenizer: The model's pre-tokenizer.
        word_spans: The start and end in `text` of each word of the user's segmentation, if any.

    Returns:
        The words, and the start and end offset in `text` of each character of the normalized text.
    """
    normalized, starts, ends = pre_tokenizer.normalizer.normalize_with_offsets(text)
    boundaries = None if word_spans is None else {bisect_left(starts, offset) for span in word_spans for offset in span}
    return pre_tokenizer(normalized, boundaries), starts, ends


def get_word_spans(example: Example) -> WordSpans | None:
    """Return the spans of the example's `words`, or None if it has none.

    Args:
        example: A labelled example.
    """
    return align_words(example["text"], words) if (words := example.get("words")) else None


@dataclass
class Featurizer:
    """The vocabularies, the pre-tokenizer and the gazetteer. Each vocabulary is in descending order of frequency.

    Attributes:
        pieces: The token vocabulary.
        words: The hashes of the words that have embeddings.
        bigrams: The hashes of the token bigrams that have embeddings.
        sizes: The config settings that are derived from the vocabularies.
        intents: The intent names, in id order.
        pre_tokenizer: Splits normalized text into words.
        gazetteer: The slot types and their known values.
        ngrams: The hashes of the linear classifier's features: words, word bigrams and character n-grams.
        ngram_lengths: The character n-gram lengths. Empty if the model has no linear classifier.
        utterances: The hashes of the training utterances.
        subwords: The tokenizer of the fine-tuned encoder, if any.
        sentence_subwords: The tokenizer of the frozen sentence encoder, if any.
    """

    pieces: Tokenizer
    words: list[int]
    bigrams: list[int]
    sizes: VocabularySizes
    intents: list[str]
    pre_tokenizer: PreTokenizer
    gazetteer: Gazetteer
    ngrams: list[int] = field(default_factory=list)
    ngram_lengths: list[int] = field(default_factory=list)
    utterances: list[int] = field(default_factory=list)
    subwords: SubwordTokenizer | None = None
    sentence_subwords: SubwordTokenizer | None = None
    # These are fields so that `dataclasses.replace` reuses them.
    _cache: dict[tuple[str, int], _WordFeatures] = field(default_factory=dict, repr=False)
    _word_ids: dict[int, int] = field(default_factory=dict, repr=False)
    _bigram_ids: dict[int, int] = field(default_factory=dict, repr=False)
    _ngram_ids: dict[int, int] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        self._word_ids = self._word_ids or _build_id_map(self.words)
        self._bigram_ids = self._bigram_ids or _build_id_map(self.bigrams)
        self._ngram_ids = self._ngram_ids or _build_id_map(self.ngrams)
        self.num_tags = count_tags(len(self.gazetteer.slots))

    def __call__(
        self, text: str, gold_values: Collection[tuple[str, str]] = (), word_spans: WordSpans | None = None
    ) -> Features:
        """Return the features of one utterance. A text without words has one unknown token and no offsets.

        Args:
            text: The utterance.
            gold_values: See `TrainingValues.find_matches`.
            word_spans: The start and end in `text` of each word, to replace the built-in Chinese segmentation.
        """
        words, starts, ends = split_text(text, self.pre_tokenizer, word_spans)
        entries = [self._cache.get((word, type_)) or self._featurize_word(word, type_) for word, _, type_ in words]
        input_ids: list[int] = []
        place_ids: list[int] = []
        token_hashes: list[int] = []
        word_index = []
        offsets = []
        units = []
        unit_tokens = []  # the first token and the end token of each unit
        for index, entry in enumerate(entries):
            start = words[index][1]
            first_token = len(input_ids)
            for unit, first, last in entry.units:
                units.append(unit)
                unit_tokens.append((first_token + first, first_token + last))
            for first, last in entry.token_bounds:
                word_index.append(index)
                offsets.append((starts[start + first], ends[start + last]))
            input_ids += entry.token_ids
            token_hashes += entry.token_hashes
            place_ids += entry.place_ids

        def get_text(first_unit: int, end_unit: int) -> str:
            return text[offsets[unit_tokens[first_unit][0]][0] : offsets[unit_tokens[end_unit - 1][1] - 1][1]]

        training_spans, lookup_spans = (
            [(slot_type, unit_tokens[start][0], unit_tokens[end - 1][1]) for slot_type, start, end in spans]
            for spans in self.gazetteer.find_matches(units, get_text, gold_values)
        )
        entities = scan_entities(text, self.languages)
        compatible_spans, entity_spans, pattern_spans = self._find_rule_spans(text, entities, offsets, place_ids)
        lookup_spans += pattern_spans
        candidate_spans = training_spans + compatible_spans + lookup_spans
        features: Features = {
            "input_ids": input_ids or [UNKNOWN_ID],
            "bigram_ids": [self._bigram_ids.get(pair, UNKNOWN_ID) for pair in hash_bigrams(token_hashes or [0])],
            "place_ids": place_ids or [4 * SYMBOL + SINGLE],
            "word_ids": [entry.word_id for entry in entries] or [UNKNOWN_ID],
            "word_index": word_index or [0],
            "matches": self._get_tag_indices(candidate_spans) + self._get_tag_indices(lookup_spans),
            "offsets": offsets,
            "entities": entities,
            "candidate_spans": candidate_spans,
            "entity_spans": entity_spans,
            "pattern_spans": pattern_spans,
        }
        corrections = _select_corrections(text, entries, features)
        if self.ngram_lengths:
            corrected = entries.copy()
            for index, correction in corrections.items():
                corrected[index] = self._get_word_features(correction)
            features["ngram_ids"] = self._get_ngram_ids(corrected)
        if self.subwords or self.sentence_subwords:
            token_starts = [(index, first) for index, entry in enumerate(entries) for first, _ in entry.token_bounds]
            token_starts = token_starts or [(0, 0)]
            if self.subwords:
                features["subword_ids"], features["subword_index"] = self.subwords(words, token_starts)
            if encode := self.sentence_subwords:
                spellings = (
                    _get_original_words(text, words, starts, ends) | corrections if encode.cased else corrections
                )
                features["sentence_ids"], features["sentence_index"] = encode(words, token_starts, spellings)
        return features

    def _get_ngram_ids(self, entries: list[_WordFeatures]) -> list[int]:
        """Return each known n-gram id of `entries` once, and `UNKNOWN_ID` once for each unknown n-gram."""
        ngram_ids: set[int] = set()
        unit_hashes: list[int] = []
        unknown_count = 0
        for entry in entries:
            ngram_ids |= entry.ngram_ids
            unit_hashes += entry.unit_hashes
            unknown_count += entry.unknown_ngram_count
        pair_ids = list(map(self._ngram_ids.get, hash_bigrams(unit_hashes)))
        ngram_ids.update(filter(None, pair_ids))
        return [*ngram_ids, *[UNKNOWN_ID] * (unknown_count + pair_ids.count(None))]

    @property
    def languages(self) -> tuple[str, ...]:
        """The BCP 47 tags of the model's languages. Empty for English and Chinese."""
        return self.gazetteer.resources.languages

    def get_validation_error(self, text: str) -> str | None:
        """Return an error message if `text` is not a valid input for this model, and None otherwise.

        Args:
            text: The utterance.
        """
        if (error := get_validation_error(text)) or not self.subwords:
            return error
        return self.subwords.get_validation_error(self.pre_tokenizer(self.pre_tokenizer.normalizer(text)))

    def was_trained_on(self, text: str) -> bool:
        """Return whether `text` is a training utterance, ignoring case, punctuation and the digits of long numbers.

        Args:
            text: The utterance.
        """
        return self.pre_tokenizer.hash_utterance(text) in self._utterance_hashes

    @cached_property
    def _utterance_hashes(self) -> frozenset[int]:
        return frozenset(self.utterances)

    def _find_rule_spans(
        self, text: str, entities: list[EntityMatch], offsets: list[tuple[int, int]], place_ids: list[int]
    ) -> list[list[Span]]:
        """Return word-aligned spans in `text`: of compatible `entities`, of those of a slot's kind, and of patterns."""
        gazetteer = self.gazetteer
        if not (entities and gazetteer.slots_by_kind) and not gazetteer.patterns:
            return [[], [], []]
        start_tokens: dict[int, int] = {}
        end_tokens: dict[int, int] = {}
        for token, ((start, end), word_position_id) in enumerate(zip(offsets, place_ids, strict=False)):
            word_type, position = divmod(word_position_id, 4)
            if word_type >= CHINESE or position in (BEGIN, SINGLE):
                start_tokens.setdefault(start, token)
            if word_type >= CHINESE or position in (END, SINGLE):
                end_tokens[end] = token + 1
        compatible = [
            (slot_type, start, end)
            for start, end, kind in get_entity_spans(entities)
            for slot_type in gazetteer.slots_by_kind.get(kind, ())
        ]
        exact = [
            (slot_type, start, end)
            for start, end, kind in get_standalone_entity_spans(entities)
            for slot_type in gazetteer.slots_of_kind.get(kind, ())
        ]
        patterns = [
            (gazetteer.slot_type_ids[label], start, end)
            for label, pattern in gazetteer.patterns.items()
            for start, end in find_pattern_matches(pattern, text)
        ]
        return [
            [
                (slot_type, start_tokens[start], end_tokens[end])
                for slot_type, start, end in character_spans
                if start in start_tokens and end in end_tokens
            ]
            for character_spans in (compatible, exact, patterns)
        ]

    def _get_tag_indices(self, spans: list[Span]) -> list[int]:
        """Return the distinct values of `token * num_tags + tag` for the tags of `spans`."""
        tag_count = self.num_tags
        return [*{token * tag_count + tag for span in spans for token, tag in enumerate(get_span_tags(span), span[1])}]

    def _get_word_features(self, alphabetic_word: str) -> _WordFeatures:
        return self._cache.get((alphabetic_word, LETTERS)) or self._featurize_word(alphabetic_word, LETTERS)

    def _featurize_word(self, word: str, word_type: int) -> _WordFeatures:
        token_ids = []
        token_bounds = []
        start = 0
        for token_id, length in split_word(self.pieces, word, word_type, self.pre_tokenizer):
            token_ids.append(token_id)
            token_bounds.append((start, start + length - 1))
            start += length
        if word_type >= CHINESE:
            units = [(character, index, index + 1) for index, character in enumerate(word)]
        elif word_type == SYMBOL and is_punctuation(word):
            units = []
        else:
            units = [(self.pre_tokenizer.normalizer.number_prefix * (word_type == DIGITS) + word, 0, len(token_ids))]
        resources = self.gazetteer.resources
        form = get_stored_form(word, word_type, resources)
        ngram_ids = [self._ngram_ids.get(n, UNKNOWN_ID) for n in hash_ngrams(word, word_type, self.ngram_lengths, form)]
        # The first n-gram is the whole word, so it is known for a private training word too.
        may_be_typo = word_type == LETTERS and self.ngram_lengths and ngram_ids[0] == UNKNOWN_ID
        entry = _WordFeatures(
            self._word_ids.get(hash_text(form), UNKNOWN_ID),
            token_ids,
            [hash_text(self.pieces.id_to_token(token_id) or "") for token_id in token_ids],
            [4 * word_type + position for position in get_span_positions(len(token_ids))],
            token_bounds,
            units,
            hash_units(word, word_type, form),
            frozenset(ngram_ids) - {UNKNOWN_ID},
            ngram_ids.count(UNKNOWN_ID),
            resources.known_words.correct_spelling(word) if may_be_typo else None,
        )
        if len(self._cache) >= _MAX_CACHE_SIZE:
            self._cache.clear()
        if len(word) <= _MAX_CACHED_WORD_LENGTH:
            self._cache[word, word_type] = entry
        return entry

    def encode_example(self, example: Example, training: bool = True) -> Features:
        """Return the network inputs of `example`, with `offsets`, `labels` and `intent_labels`.

        The out-of-scope label is `len(intents)`. An intent or slot type that the model lacks gets an id past the valid
        range, so that it is scored as an error. `excluded` slots are tagged like `slots`.

        Args:
            example: A labelled example.
            training: Whether to match the gazetteer leave-one-out; see `TrainingValues.find_matches`.
        """
        gold_values = get_slot_values(example, self.pre_tokenizer.normalizer) if training else ()
        items = self(example["text"], gold_values, get_word_spans(example)).items()
        features = cast(Features, {name: value for name, value in items if name not in _DECODER_KEYS})
        starts = [start for start, _ in features["offsets"]]
        slots = get_all_slots(example)
        slot_keys = list(map(get_slot_key, self.gazetteer.slots)) if slots else []
        spans = [
            (
                _find_index(slot_keys, get_slot_key(slot)),
                bisect_left(starts, slot["start"]),
                bisect_left(starts, slot["end"]),
            )
            for slot in slots
        ]
        features["labels"] = spans_to_tags([span for span in spans if span[1] < span[2]], len(features["input_ids"]))
        features["intent_labels"] = _find_index([*self.intents, None], example["intent"])
        return features

    @property
    def model_settings(self) -> dict[str, Any]:
        """The config keyword arguments (labels and sizes) of a model that is compatible with this featurizer."""
        return {"intents": self.intents, "slots": self.gazetteer.slots, **self.sizes}

    def pad(self, batch_features: Sequence[ExampleFeatures]) -> dict[str, np.ndarray]:
        """Collate `batch_features` into a batch of padded arrays.

        Args:
            batch_features: The features of each utterance. Per-token lists named `labels` or `*_labels` are padded with
                `IGNORE_INDEX`, which also fills an utterance that lacks the key.
        """
        batch = pad_ids(batch_features, [name for name in batch_features[0] if name.endswith(("_ids", "_index"))])
        batch_size, length = batch["input_ids"].shape
        row_size = length * self.num_tags
        matches = np.zeros(batch_size * row_size, dtype=np.float32)
        cells = matches.data  # for the few matches of an utterance, a memoryview is faster than `np.add.at`
        for index, features in enumerate(batch_features):
            for match in features["matches"]:
                cells[index * row_size + match] += 1
        batch["matches"] = matches.reshape(batch_size, length, -1)
        for name in sorted(name for name in set().union(*batch_features) if name.endswith("labels")):
            if name == "intent_labels":
                batch[name] = np.array([features[name] for features in batch_features], dtype=np.int64)
            else:
                batch[name] = _pad_lists([features.get(name, []) for features in batch_features], IGNORE_INDEX, length)
        return batch

    def with_overrides(self, lookups: Lookups, schema: Schema) -> "Featurizer":
        """Return a copy whose gazetteer has additional lookup tables and rules.

        Args:
            lookups: See `Gazetteer.with_overrides`.
            schema: See `Gazetteer.with_overrides`.
        """
        return replace(self, gazetteer=self.gazetteer.with_overrides(lookups, schema))


def pad_ids(batch_features: Sequence[ExampleFeatures], names: Iterable[str]) -> dict[str, np.ndarray]:
    """Return one padded array of shape [batch, maximum length] for each of `names`.

    Args:
        batch_features: The features of each utterance.
        names: The keys of the id lists to collate.
    """
    batch = {}
    for name in names:
        lists = [features[name] for features in batch_features]
        batch[name] = _pad_lists(lists, _PADDING_VALUES.get(name, PADDING_ID), max(map(len, lists)))
    return batch


def _select_corrections(text: str, entries: list[_WordFeatures], features: Features) -> dict[int, str]:
    """Return index in `entries` -> corrected spelling, except for capitalized names and words in known slot values."""
    corrections = {index: entry.correction for index, entry in enumerate(entries) if entry.correction}
    if not corrections:
        return corrections
    word_index = features["word_index"]
    protected = {index for _, first, last in features["candidate_spans"] for index in word_index[first:last]}
    for index in corrections.keys() - {0}:
        start = features["offsets"][bisect_left(word_index, index)][0]
        if text[start : start + 2].istitle():
            protected.add(index)
    return {index: correction for index, correction in corrections.items() if index not in protected}


def _get_original_words(text: str, words: list[Word], starts: Sequence[int], ends: Sequence[int]) -> dict[int, str]:
    """Return index in `words` -> substring of `text`, for the words whose length normalization did not change."""
    typed = (text[starts[start] : ends[start + len(word) - 1]] for word, start, _ in words)
    return {index: word for index, word in enumerate(typed) if len(word) == len(words[index][0])}


def _pad_lists(lists: list[list[int]], value: int, length: int) -> np.ndarray:
    if len(lists) == 1 and len(lists[0]) == length:
        return np.fromiter(lists[0], np.int64, length)[None]
    padded = np.full((len(lists), length), value, np.int64)
    is_token = np.arange(length) < np.array(list(map(len, lists)))[:, None]
    padded[is_token] = np.fromiter(chain.from_iterable(lists), np.int64)
    return padded


def _build_id_map(hashes: list[int]) -> dict[int, int]:
    return {key: index for index, key in enumerate(hashes, len(RESERVED_TOKENS))}


def _find_index(items: list[Item], item: Item) -> int:
    """Return the index of `item` in `items`, or `len(items)` if it is absent."""
    return items.index(item) if item in items else len(items)
