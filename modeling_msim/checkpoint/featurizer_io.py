"""Saves and loads a featurizer: its vocabularies, pre-tokenizer, gazetteer and encoder tokenizers."""

import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import TypeVar

from tokenizers import Tokenizer

from ..preprocessing.featurizer import Featurizer
from ..preprocessing.matching.approximate import LanguageResources
from ..preprocessing.matching.pinyin import PinyinTable
from ..preprocessing.matching.training_values import TrainingValues
from ..preprocessing.subwords import SubwordTokenizer
from .files import (
    FEATURES_FILE,
    GAZETTEER_FILE,
    PIECES_FILE,
    PROCESSOR_FILE,
    TOKENIZER_FILES,
    WORDS_FILE,
    ResolveFile,
    compute_checksum,
    read_json,
    verify_checksums,
)
from .migrations.config import FORMAT_VERSION, check_version
from .migrations.vocabularies import FEATURIZER_CLASSES, FeaturizerFiles, migrate_vocabularies
from .remote_code import flatten_module_name

_JSON_FILES = {"words": WORDS_FILE, "features": FEATURES_FILE, "gazetteer": GAZETTEER_FILE}

Value = TypeVar("Value")


def save_featurizer(featurizer: Featurizer, directory: Path) -> list[str]:
    """Write the featurizer's files, and the processor config with their checksums.

    Args:
        featurizer: The featurizer to save.
        directory: An existing output directory.

    Returns:
        The names of the written files.
    """
    gazetteer = featurizer.gazetteer
    vocabularies = {name: getattr(featurizer, name) for name in ("words", "bigrams", "ngrams", "utterances")}
    features = {name: getattr(featurizer, name) for name in ("sizes", "intents", "ngram_lengths", "languages")}
    features["pre_tokenizer"] = asdict(featurizer.pre_tokenizer) | {"version": featurizer.pre_tokenizer.version}
    features["pinyin"] = asdict(gazetteer.resources.pinyin)
    files: FeaturizerFiles = {
        "words": vocabularies | {"training_words": gazetteer.resources.known_words.training_words},
        "features": features,
        "gazetteer": {
            field.name: getattr(gazetteer, field.name)
            for field in fields(gazetteer)
            if field.name != "resources" and not field.name.startswith("_")
        }
        | {"training_values": asdict(gazetteer.training_values)},
    }
    contents = {PIECES_FILE: featurizer.pieces.to_str()}
    for name, filename in TOKENIZER_FILES.items():
        if subwords := getattr(featurizer, name):
            contents[filename] = subwords.definition
            files["features"][name] = {"limit": subwords.limit, "cased": subwords.cased}
    contents |= {filename: json.dumps(files[name], separators=(",", ":")) for name, filename in _JSON_FILES.items()}
    for filename, content in contents.items():
        (directory / filename).write_bytes(content.encode())
    config = {
        "processor_class": "MsimProcessor",
        "auto_map": {"AutoProcessor": f"{flatten_module_name('models.processing_msim')}.MsimProcessor"},
        "format_version": FORMAT_VERSION,
        "vocabulary_fingerprint": featurizer.sizes.get("vocabulary_fingerprint"),
        "checksums": {filename: compute_checksum(directory / filename) for filename in contents},
    }
    (directory / PROCESSOR_FILE).write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")
    return [*contents, PROCESSOR_FILE]


def load_featurizer(resolve_file: ResolveFile) -> Featurizer:
    """Load a featurizer of any supported format version.

    Args:
        resolve_file: Maps the name of a checkpoint file to its local path.

    Raises:
        ValueError: If the format version is unsupported or a file is corrupt.
    """
    config = read_json(resolve_file(PROCESSOR_FILE))
    version = config.get("format_version", 1)
    check_version(version)
    verify_checksums(resolve_file, config.get("checksums", {}))
    files = {name: read_json(resolve_file(filename)) for name, filename in _JSON_FILES.items()}
    try:
        return _deserialize_featurizer(resolve_file, migrate_vocabularies(files, version, resolve_file))
    except Exception as error:  # tokenizers raises the base class
        raise ValueError(
            f"The vocabulary files in {resolve_file(FEATURES_FILE).parent} are corrupt: {error}"
        ) from error


def _deserialize_featurizer(resolve_file: ResolveFile, files: FeaturizerFiles) -> Featurizer:
    features = files["features"]
    pieces = Tokenizer.from_str(resolve_file(PIECES_FILE).read_text(encoding="utf-8"))
    for name in TOKENIZER_FILES.keys() & features.keys():
        if "definition" not in features[name]:
            features[name]["definition"] = resolve_file(TOKENIZER_FILES[name]).read_text(encoding="utf-8")
        features[name] = SubwordTokenizer(**features[name])

    settings = features.pop("pre_tokenizer")
    classes = FEATURIZER_CLASSES[settings.pop("version")]
    settings["normalizer"] = classes.normalizer(**settings["normalizer"])
    for name in ("split_offsets", "final_punctuation"):
        settings[name] = _parse_integer_keys(settings[name])
    pre_tokenizer = classes.pre_tokenizer(**settings)

    encoder = features.get("sentence_subwords") or features.get("subwords")
    known_words = classes.known_words(files["words"].pop("training_words"), pieces, encoder)
    pinyin = PinyinTable(**features.pop("pinyin"))
    resources = LanguageResources(pre_tokenizer, known_words, pinyin, tuple(features.pop("languages")))
    values = files["gazetteer"].pop("training_values")
    for name in ("counts", "rare_counts"):
        values[name] = {label: _parse_integer_keys(counts) for label, counts in values[name].items()}
    gazetteer = classes.gazetteer(**files["gazetteer"], resources=resources, training_values=TrainingValues(**values))
    return Featurizer(pieces, **files["words"], **features, pre_tokenizer=pre_tokenizer, gazetteer=gazetteer)


def _parse_integer_keys(mapping: dict[str, Value]) -> dict[int, Value]:
    """Return `mapping` with its keys, which JSON stores as strings, converted to integers."""
    return {int(key): value for key, value in mapping.items()}
