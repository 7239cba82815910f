"""Migrates the stored featurizer of formats 1 and 2."""

import re
import unicodedata
from typing import Any, NamedTuple

from ...preprocessing.featurizer import RESERVED_TOKENS, Featurizer
from ...preprocessing.gazetteer import Gazetteer
from ...preprocessing.hashing import hash_bigrams
from ...preprocessing.matching.approximate import ApproximateMatcher, is_name_variant
from ...preprocessing.matching.spelling import KnownWords
from ...preprocessing.matching.training_values import hash_values
from ...preprocessing.normalizer import HAN_RANGES, QUOTE_TABLE, Normalizer, hash_text, is_combining
from ...preprocessing.pre_tokenizer import PreTokenizer, compile_word_pattern
from ..files import PIECES_FILE, ResolveFile, read_json

FeaturizerFiles = dict[str, dict[str, Any]]  # "words", "features" or "gazetteer" -> the parsed JSON file

_PRE_TOKENIZER_KEYS = {
    "cuts": "split_offsets",
    "marks": "inner_punctuation",
    "endings": "final_punctuation",
    "folding": "normalizer",
}
_GAZETTEER_KEYS = {"cuts_numbers": "number_splitting_labels", "simple": "atomic_labels"}
_TRAINING_VALUES_KEYS = {"values": "counts", "longest": "max_key_lengths", "frequent": "texts"}
_NUMERALS = re.compile(r"[\d零一二两三四五六七八九十]+")


class Format2PreTokenizer(PreTokenizer):
    """Format 2's pre-tokenizer, which stores words and utterances under their CRC32."""

    version = 2

    def hash_word(self, word: str) -> int:
        return hash_text(word)

    def hash_utterance(self, text: str) -> int:
        return hash_text(self.normalizer.get_matching_key(text))


class Format2KnownWords(KnownWords):
    """Format 2 neither replaces unknown words by fingerprints nor corrects their spelling."""

    def __contains__(self, word: str) -> bool:
        return True


class Format2Gazetteer(Gazetteer):
    """Format 2's matching: features need an exact match, and closed slots match by edit distance alone."""

    def _find_approximate_spans(self, *arguments: object) -> list[tuple[int, int]]:
        return []

    def _find_closed_value(self, label: str, word: str, matchers: list[ApproximateMatcher]) -> str | None:
        key = self.normalizer.get_matching_key(word)
        neighbors = [
            (distance, entry)
            for matcher in (matchers if key else ())
            for distance, entry in matcher.find_misspellings(key)
            if (key[0] == entry[0] or key[-1] == entry[-1]) and _NUMERALS.findall(key) == _NUMERALS.findall(entry)
        ]
        value = self._select_nearest_value(label, neighbors, matchers)
        return word if value and is_name_variant(word, value) else value


class Format1Normalizer(Normalizer):
    """Format 1's normalizer, which removes all combining marks and ignores the punctuation inside numbers."""

    number_prefix = ""

    def get_matching_key(self, text: str) -> str:
        return text.translate(self._key_table)

    def _normalize_printable(self, character: str, decomposed: str) -> str:
        base_characters = "".join(c for c in decomposed if not is_combining(c))
        return unicodedata.normalize("NFC", base_characters).translate(QUOTE_TABLE)


class Format1PreTokenizer(Format2PreTokenizer):
    """Format 1's pre-tokenizer, in which a number is a run of digits and `split_offsets` is keyed by exact words."""

    version = 1
    word_pattern = compile_word_pattern(rf"[^\W\d_{HAN_RANGES}]+", r"\d+")

    def _hash_split_key(self, word: str) -> int:
        return hash_text(word)


class FeaturizerClasses(NamedTuple):
    """The classes that implement one version of preprocessing."""

    normalizer: type[Normalizer]
    pre_tokenizer: type[PreTokenizer]
    known_words: type[KnownWords]
    gazetteer: type[Gazetteer]


# By the stored `PreTokenizer.version`.
FEATURIZER_CLASSES = {
    1: FeaturizerClasses(Format1Normalizer, Format1PreTokenizer, Format2KnownWords, Format2Gazetteer),
    2: FeaturizerClasses(Normalizer, Format2PreTokenizer, Format2KnownWords, Format2Gazetteer),
    3: FeaturizerClasses(Normalizer, PreTokenizer, KnownWords, Gazetteer),
}


def has_training_set_hashes(featurizer: Featurizer) -> bool:
    """Return whether `featurizer.was_trained_on` is usable. Format 1 stored no hashes of the training utterances.

    Args:
        featurizer: A featurizer of any format.
    """
    return bool(featurizer.utterances)


def migrate_vocabularies(files: FeaturizerFiles, version: int, resolve_file: ResolveFile) -> FeaturizerFiles:
    """Convert the files of a featurizer to the current format.

    Args:
        files: The parsed files.
        version: Their format version.
        resolve_file: Maps the name of a checkpoint file to its local path.
    """
    if version == 1:
        files = _migrate_format_1(files | {"pieces": read_json(resolve_file(PIECES_FILE))})
    return _migrate_format_2(files) if version <= 2 else files


def _migrate_format_1(files: FeaturizerFiles) -> FeaturizerFiles:
    """Convert the files of a format 1 featurizer, which stores plain strings, to format 2.

    Args:
        files: The parsed files, including "pieces".
    """
    features = dict(files["features"])
    gazetteer = dict(files["gazetteer"])
    token_hashes = {token_id: hash_text(piece) for piece, token_id in files["pieces"]["model"]["vocab"].items()}
    bigrams = [[token_hashes[int(index)] for index in pair.split()] for pair in _sort_by_id(features.pop("bigrams"))]
    vocabularies = {
        "words": list(map(hash_text, _sort_by_id(files["words"]["model"]["vocab"]))),
        "bigrams": [hash_bigrams(pair)[1] for pair in bigrams],
    }
    stored = features["splitter"]
    features["splitter"] = {
        "chinese": stored["chinese"],
        "marks": stored["marks"],
        "cuts": {hash_text(word): offsets for word, offsets in stored["cuts"].items()},
        "endings": {hash_text(word): suffixes for word, suffixes in stored["endings"].items()},
        "folding": {"keeps_marks": False},
    }
    gazetteer["values"], gazetteer["longest"] = hash_values(gazetteer["values"])
    return {"words": vocabularies, "features": features, "gazetteer": gazetteer}


def _migrate_format_2(files: FeaturizerFiles) -> FeaturizerFiles:
    """Convert the files of a format 2 featurizer to format 3.

    Args:
        files: The parsed files.
    """
    features = dict(files["features"])
    pre_tokenizer = {_PRE_TOKENIZER_KEYS.get(key, key): value for key, value in features.pop("splitter").items()}
    pre_tokenizer["version"] = 2 if pre_tokenizer["normalizer"].pop("keeps_marks") else 1
    gazetteer = {_GAZETTEER_KEYS.get(key, key): value for key, value in files["gazetteer"].items()}
    gazetteer["training_values"] = {
        new_key: gazetteer.pop(old_key, {}) for old_key, new_key in _TRAINING_VALUES_KEYS.items()
    } | {"rare_counts": {}}
    return {
        "words": files["words"] | {"training_words": []},
        "features": features | {"pre_tokenizer": pre_tokenizer, "pinyin": {}, "languages": []},
        "gazetteer": gazetteer,
    }


def _sort_by_id(ids: dict[str, int]) -> list[str]:
    """Return the keys of `ids` in id order, without the reserved tokens."""
    return sorted(ids, key=ids.__getitem__)[len(RESERVED_TOKENS) :]
