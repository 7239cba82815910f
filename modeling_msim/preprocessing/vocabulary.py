"""Builds a featurizer from training examples.

A word is private if it occurs in fewer than `MIN_PUBLIC_COUNT` utterances and in no pretrained vocabulary. It is stored
only as a fingerprint. Its pieces, character n-grams and token bigrams would spell it out, so they enter a vocabulary
only if public words or `MIN_PUBLIC_COUNT` utterances contain them.
"""

import string
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple, TypeVar, cast

from tokenizers import Tokenizer, models, trainers

from ..records import Example, Lookups, Schema, SlotType, get_slot_key
from .entity_spans import infer_slot_kinds
from .featurizer import (
    RESERVED_TOKENS,
    UNKNOWN_ID,
    Featurizer,
    get_hashed_form,
    get_stored_form,
    get_word_spans,
    split_text,
    split_word,
)
from .gazetteer import Gazetteer
from .hashing import hash_bigrams, hash_ngrams, hash_units
from .masking import mask_training_data
from .matching.approximate import LanguageResources
from .matching.fingerprints import LONG_NUMBER_PATTERN
from .matching.pinyin import PinyinTable, load_pinyin_table
from .matching.spelling import KnownWords
from .matching.training_values import MIN_PUBLIC_COUNT, TrainingValues, count_values
from .normalizer import Normalizer, hash_text, normalize_text
from .pre_tokenizer import CHINESE, DIGITS, LETTERS, PreTokenizer, is_chinese, is_unspaced_letter
from .segmentation import parse_user_dictionary
from .subwords import SubwordTokenizer
from .tags import get_all_slots

Entry = TypeVar("Entry", str, int)

_BPE_VOCABULARY_SIZE = 16_000
# These two bound the model size and the time of a training step for any dataset.
_MAX_VOCABULARY_SIZE = 100_000
_MAX_EMBEDDING_COUNT = 30_000
_NUMERALS = "0123456789+-.,:"  # always in the vocabulary, so that different numbers have different tokens
_CHINESE_NUMERALS = "零〇一二两三四五六七八九十百千万亿点负半"


class _Word(NamedTuple):
    """A word of the training data."""

    text: str
    type: int
    is_public: bool


def build_featurizer(
    examples: Sequence[Example],
    *,
    labels_from: Sequence[Example] = (),
    public_texts: Sequence[str] = (),
    pretrained_pieces: Sequence[str] = (),
    word_pieces: bool = True,
    min_count: int = 2,
    min_token_count: int = 1,
    ngram_lengths: Sequence[int] = (),
    lookups: Lookups | None = None,
    synonyms: dict[str, str] | None = None,
    schema: Schema | None = None,
    user_dictionary: str | None = None,
    languages: Sequence[str] = (),
    subwords: SubwordTokenizer | None = None,
    sentence_subwords: SubwordTokenizer | None = None,
) -> Featurizer:
    """Build the vocabularies, the label sets and the gazetteer, after applying `mask_training_data`.

    Args:
        examples: The training examples.
        labels_from: Additional examples, of which only the intent and slot names are used.
        public_texts: Built-in phrases that augmentation inserts into utterances. Their tokens, words and bigrams always
            get embeddings, and their punctuation is kept. They are not training utterances.
        pretrained_pieces: The word pieces that have pretrained vectors. If empty, pieces are learned with BPE.
        word_pieces: If false, an alphabetic word is a single token, which is unknown unless it occurs in `examples`.
        min_count: The number of utterances in which a word or bigram must occur to get an embedding.
        min_token_count: The number of utterances in which a character or word piece must occur to get an embedding.
        ngram_lengths: The character n-gram lengths of the linear intent classifier.
        lookups: Slot label -> canonical value -> synonyms.
        synonyms: Spelling -> canonical value, for all slots.
        schema: The constraints on each slot.
        user_dictionary: The content of a dictionary in jieba's format, for Chinese word segmentation.
        languages: The BCP 47 tags of `examples`, which select the system entity grammars. Defaults to English and
            Chinese.
        subwords: The tokenizer of the fine-tuned encoder.
        sentence_subwords: The tokenizer of the frozen sentence encoder.

    Raises:
        ValueError: If `user_dictionary` is malformed or unusable, or if an example's `words` are not in its text.
    """
    word_spans = list(map(get_word_spans, examples))  # masking changes the text, but not the offsets
    examples, lookups, synonyms = mask_training_data(examples, lookups or {}, synonyms or {})
    pre_tokenizer = _build_pre_tokenizer(examples, public_texts, user_dictionary or "")
    encoder = sentence_subwords or subwords
    phrases = [
        [_Word(word, word_type, True) for word, _, word_type in pre_tokenizer.split_words(normalized)]
        for normalized in map(pre_tokenizer.normalizer, public_texts)
    ]
    public_words = {*pretrained_pieces, *(word.text for words in phrases for word in words)}
    public_words.update(pre_tokenizer.normalizer(entry.word) for entry in parse_user_dictionary(user_dictionary or ""))
    utterances = _mark_public_words(
        (
            split_text(example["text"], pre_tokenizer, spans)[0]
            for example, spans in zip(examples, word_spans, strict=True)
        ),
        pre_tokenizer,
        lambda word: word in public_words or (encoder is not None and word in encoder),
    )
    candidates = _build_candidate_pieces(utterances, pretrained_pieces, word_pieces, pre_tokenizer)
    candidates += sorted(_get_phrase_pieces(phrases, bool(pretrained_pieces) and word_pieces).difference(candidates))
    # Repeating the phrases raises their entries to the minimum counts.
    sequences = utterances + phrases * max(min_count, min_token_count)

    tokens = _tokenize_utterances(sequences, [*RESERVED_TOKENS, *candidates], pre_tokenizer)
    token_sequences = [[pair for pair in sequence if pair[0] not in RESERVED_TOKENS] for sequence in tokens]
    if not pretrained_pieces:  # private words are then spelled with single letters, which need embeddings
        alphabet = {
            token for sequence in token_sequences for token, _ in sequence if len(token.removeprefix("##")) == 1
        }
        token_sequences.append([(token, True) for token in alphabet])
    training_pieces, token_embedding_count = _sort_by_frequency(token_sequences, min_token_count)
    pieces = list(dict.fromkeys([*RESERVED_TOKENS, *training_pieces, *candidates]))
    tokenizer = _build_tokenizer(pieces)
    resources = LanguageResources(
        pre_tokenizer,
        KnownWords(_list_public_words(sequences), tokenizer, encoder),
        load_pinyin_table() if pre_tokenizer.chinese else PinyinTable(),
        tuple(languages),
    )
    get_form = cache(lambda word: get_stored_form(word.text, word.type, resources))
    words, word_count = _sort_by_frequency(
        ([(hash_text(get_form(w)), True) for w in sequence] for sequence in sequences), min_count
    )
    words = words[:word_count]
    bigrams, bigram_count = _sort_by_frequency(
        (_pair_hashes([(hash_text(token), is_public) for token, is_public in sequence]) for sequence in tokens),
        min_count,
    )
    bigrams = bigrams[:bigram_count]
    ngrams = _build_ngram_vocabulary(utterances, ngram_lengths, get_form) if ngram_lengths else []

    labelled = [*examples, *labels_from]
    gazetteer = Gazetteer(_get_slot_types(labelled), resources, lookups=lookups, synonyms=synonyms, schema=schema or {})
    return Featurizer(
        pieces=tokenizer,
        words=words,
        bigrams=bigrams,
        ngrams=ngrams,
        ngram_lengths=list(ngram_lengths),
        utterances=sorted({pre_tokenizer.hash_utterance(example["text"]) for example in examples}),
        sizes={
            "vocab_size": len(pieces),
            "num_token_embeddings": len(RESERVED_TOKENS) + token_embedding_count,
            "num_word_embeddings": len(RESERVED_TOKENS) + len(words),
            "num_bigram_embeddings": len(RESERVED_TOKENS) + len(bigrams),
            "ngram_sizes": [len(RESERVED_TOKENS) + len(ngrams)],
            "vocabulary_fingerprint": f"{hash_text(repr([pieces, bigrams, words, ngrams])):08x}",
        },
        intents=_get_intents(labelled),
        pre_tokenizer=pre_tokenizer,
        gazetteer=_add_training_values(gazetteer, examples),
        subwords=subwords,
        sentence_subwords=sentence_subwords,
    )


def add_labels(featurizer: Featurizer, examples: Sequence[Example]) -> Featurizer:
    """Return a copy of `featurizer` with the new intents and slot types of `examples` appended to its own.

    Args:
        featurizer: Its vocabularies and existing label ids are unchanged.
        examples: Labelled examples.
    """
    slots = featurizer.gazetteer.slots
    slot_keys = set(map(get_slot_key, slots))
    new_slots = [slot for slot in _get_slot_types(examples) if get_slot_key(slot) not in slot_keys]
    return replace(
        featurizer,
        intents=list(dict.fromkeys([*featurizer.intents, *_get_intents(examples)])),
        gazetteer=replace(featurizer.gazetteer, slots=[*slots, *new_slots]),
    )


def _build_pre_tokenizer(examples: list[Example], public_texts: Sequence[str], user_dictionary: str) -> PreTokenizer:
    has_chinese = any(is_chinese(example["text"]) for example in examples)
    if user_dictionary and not has_chinese:
        raise ValueError("`user_dictionary` is for Chinese word segmentation, but no training text is Chinese.")
    if user_dictionary and not parse_user_dictionary(user_dictionary):
        raise ValueError(f"`user_dictionary` must list a word of Han characters, got {user_dictionary!r:.60}.")
    pre_tokenizer = PreTokenizer.from_examples(examples, Normalizer.from_opencc() if has_chinese else normalize_text)
    pre_tokenizer.add_inner_punctuation(public_texts)
    return replace(pre_tokenizer, user_dictionary=user_dictionary)


def _mark_public_words(
    utterances: Iterable[list[tuple[str, int, int]]], pre_tokenizer: PreTokenizer, is_pretrained: Callable[[str], bool]
) -> list[list[_Word]]:
    """Return the distinct `utterances` in sorted order, with each word marked as public or private."""
    distinct = sorted({tuple((word, word_type) for word, _, word_type in words) for words in utterances})
    counts = Counter(word for words in distinct for word in {word for word, _ in words})

    @cache
    def mark_word(word: str, word_type: int) -> _Word:
        if word_type == DIGITS:
            is_common = not LONG_NUMBER_PATTERN.search(word)
        else:
            is_common = len(word) == 1 or (word_type >= CHINESE and pre_tokenizer.is_dictionary_word(word))
        is_public = is_common or counts[word] >= MIN_PUBLIC_COUNT or is_pretrained(word)
        return _Word(word, word_type, is_public and not is_unspaced_letter(word))

    return [[mark_word(*word) for word in words] for words in distinct]


def _list_public_words(utterances: list[list[_Word]]) -> list[str]:
    """Return the public, non-numeric, multi-character words of `utterances`, in descending order of frequency."""
    return _sort_by_frequency(
        (
            [(w.text, True) for w in words if w.is_public and w.type != DIGITS and len(w.text) > 1]
            for words in utterances
        ),
        min_count=1,
    )[0]


def _tokenize_utterances(
    utterances: list[list[_Word]], pieces: list[str], pre_tokenizer: PreTokenizer
) -> list[list[tuple[str, bool]]]:
    """Split `utterances` into `pieces`, as `(token, is_public)` pairs. The fingerprint of a word is public."""
    tokenizer = _build_tokenizer(pieces)

    @cache
    def tokenize_word(word: _Word) -> list[tuple[str, bool]]:
        tokens = [pieces[token_id] for token_id, _ in split_word(tokenizer, word.text, word.type, pre_tokenizer)]
        return [(token, word.is_public or token.startswith("[")) for token in tokens]

    return [[token for word in words for token in tokenize_word(word)] for words in utterances]


def _pair_hashes(hashes: list[tuple[int, bool]]) -> list[tuple[int, bool]]:
    """Return `hash_bigrams` of the `(hash, is_public)` pairs `hashes`. A bigram is public if both elements are."""
    flags = map(all, pairwise([True, *(is_public for _, is_public in hashes), True]))
    return list(zip(hash_bigrams([value for value, _ in hashes]), flags, strict=True))


def _build_ngram_vocabulary(
    utterances: list[list[_Word]], lengths: Sequence[int], get_form: Callable[[_Word], str]
) -> list[int]:
    @cache
    def get_ngrams(word: _Word) -> list[tuple[int, bool]]:
        word_hash, *parts = hash_ngrams(word.text, word.type, lengths, get_form(word))
        return [(word_hash, True), *((part, word.is_public) for part in parts)]

    @cache
    def get_units(word: _Word) -> list[tuple[int, bool]]:
        is_spelled_out = word.type >= CHINESE or is_unspaced_letter(word.text)
        return [
            (unit, word.is_public or not is_spelled_out) for unit in hash_units(word.text, word.type, get_form(word))
        ]

    sequences = (
        [ngram for word in words for ngram in get_ngrams(word)]
        + _pair_hashes([unit for word in words for unit in get_units(word)])
        for words in utterances
    )
    return _sort_by_frequency(sequences, min_count=1)[0]


def _get_intents(examples: Sequence[Example]) -> list[str]:
    return sorted({example["intent"] for example in examples if example["intent"] is not None})


def _get_slot_types(examples: Sequence[Example]) -> list[SlotType]:
    keys = sorted({get_slot_key(slot) for example in examples for slot in get_all_slots(example)})
    names = ("label", "role", "group")
    return [cast(SlotType, {name: part for name, part in zip(names, key, strict=True) if part}) for key in keys]


def _add_training_values(gazetteer: Gazetteer, examples: list[Example]) -> Gazetteer:
    counts = count_values(examples, gazetteer.normalizer)
    kinds, number_splitting_labels = infer_slot_kinds(examples, gazetteer.resources.languages)
    closed_labels = set(filter(gazetteer.is_closed, counts))
    return replace(
        gazetteer,
        training_values=TrainingValues.from_examples(examples, gazetteer.normalizer, closed_labels),
        kinds=kinds,
        number_splitting_labels=number_splitting_labels,
        atomic_labels=[label for label, keys in counts.items() if not any(_is_compound(key, keys) for key in keys)],
    )


def _is_compound(key: str, keys: Collection[str]) -> bool:
    """Return whether `key` is the concatenation of two of `keys`, each at least two characters long."""
    return any(key[:index] in keys and key[index:] in keys for index in range(2, len(key) - 1))


def _build_candidate_pieces(
    utterances: list[list[_Word]], pretrained: Sequence[str], word_pieces: bool, pre_tokenizer: PreTokenizer
) -> list[str]:
    """Return word pieces that cover all of `utterances`, except for the rare characters of private Chinese words."""
    sequences = (
        [(c, word.is_public) for word in words if word.type != LETTERS for c in word.text] for words in utterances
    )
    characters = {*_count_utterances(sequences), *_NUMERALS, *_CHINESE_NUMERALS * pre_tokenizer.chinese}
    alphabetic = {word for words in utterances for word in words if word.type == LETTERS}
    if not word_pieces:
        forms = {
            w.text if w.is_public or len(w.text) == 1 else get_hashed_form(w.text, pre_tokenizer) for w in alphabetic
        }
        return sorted({*pretrained, *forms, *characters})
    learned = {*"".join(word.text for word in alphabetic), *string.ascii_lowercase}
    if not pretrained:
        learned |= _train_bpe_pieces([{word.text for word in words if word.type == LETTERS} for words in utterances])
    return list(dict.fromkeys([*pretrained, *sorted(learned | characters), *(f"##{p}" for p in sorted(learned))]))


def _get_phrase_pieces(phrases: list[list[_Word]], has_pretrained_pieces: bool) -> set[str]:
    """Return the pieces that `phrases` require. Alphabetic words are whole pieces, unless pretrained pieces exist."""
    pieces: set[str] = set()
    for word in (word for words in phrases for word in words):
        if word.type != LETTERS:
            pieces.update(word.text)
        elif not has_pretrained_pieces:
            pieces.add(word.text)
    return pieces


def _train_bpe_pieces(word_sets: list[set[str]]) -> set[str]:
    """Return the BPE pieces that occur in at least `MIN_PUBLIC_COUNT` of `word_sets`.

    BPE is used because the WordPiece trainer is not deterministic.
    """
    bpe = Tokenizer(models.BPE())
    trainer = trainers.BpeTrainer(vocab_size=_BPE_VOCABULARY_SIZE, min_frequency=MIN_PUBLIC_COUNT, show_progress=False)
    bpe.train_from_iterator(sorted(word for words in word_sets for word in words), trainer)
    pieces = set(bpe.get_vocab())
    max_length = max(map(len, pieces), default=0)

    @cache
    def find_pieces(word: str) -> set[str]:
        return pieces & {word[i : i + n] for i in range(len(word)) for n in range(2, min(len(word), max_length) + 1)}

    counts = Counter(piece for words in word_sets for piece in set().union(*map(find_pieces, words)))
    return {piece for piece, count in counts.items() if count >= MIN_PUBLIC_COUNT}


def _count_utterances(utterances: Iterable[list[tuple[Entry, bool]]]) -> Counter[Entry]:
    """Return the number of `utterances` that contain each entry. An utterance consists of `(entry, is_public)` pairs.

    Private occurrences are counted only for an entry that occurs in `MIN_PUBLIC_COUNT` utterances.
    """
    counts: Counter[Entry] = Counter()
    public_counts: Counter[Entry] = Counter()
    for pairs in utterances:
        counts.update({entry for entry, _ in pairs})
        public_counts.update({entry for entry, is_public in pairs if is_public})
    return public_counts | Counter({entry: count for entry, count in counts.items() if count >= MIN_PUBLIC_COUNT})


def _sort_by_frequency(utterances: Iterable[list[tuple[Entry, bool]]], min_count: int) -> tuple[list[Entry], int]:
    """Return the entries of `utterances` by descending count, and how many reach `min_count` and get an embedding.

    Ties are sorted by value, because the order of first occurrence would reveal rare utterances.
    """
    counts = _count_utterances(utterances)
    entries = sorted(counts, key=lambda entry: (-counts[entry], entry))[:_MAX_VOCABULARY_SIZE]
    return entries, sum(counts[entry] >= min_count for entry in entries[:_MAX_EMBEDDING_COUNT])


def _build_tokenizer(pieces: list[str]) -> Tokenizer:
    vocabulary = {piece: index for index, piece in enumerate(pieces)}
    return Tokenizer(models.WordPiece(vocabulary, unk_token=RESERVED_TOKENS[UNKNOWN_ID]))
