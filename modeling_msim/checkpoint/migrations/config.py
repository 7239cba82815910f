"""Checkpoint format versions, and the in-memory migration of older configs to the current format."""

from dataclasses import fields
from typing import Any

from .rule_settings import RULES_KEY, StructureRules

FORMAT_VERSION = 3

ConfigDict = dict[str, Any]  # a parsed `config.json`, or one of its sections

_FORMAT_1_SETTINGS = {
    "ngram_inputs": ["input_ids", "bigram_ids", "word_ids"],
    "hash_size": 0,
    "network_weight": 1.0,
    "prior_weight": 0.0,
    "slot_temperature": 2.0,
    "logit_weight": 1.0,
    "margin_weight": 0.3,
    "saturation": 3.0,
    "encoder_int8": False,
    "vector_gain": 3.0,
    "bigram_gain": 2.0,
    "vector_steps": 32,
    "list_bonus": 3.0,
}

_FORMAT_3_KEYS = {
    "ngram_path": "use_linear_classifier",
    "list_bonus": "lookup_logit_bias",
    "vector_gain": "pretrained_embedding_scale",
    "bigram_gain": "bigram_embedding_scale",
    "vector_steps": "vector_int8_scale",
    "sentence_encoder_settings": "sentence_encoder_config",
    "encoder_settings": "encoder_config",
    "network_weight": "neural_weight",
    "gibberish_margin": "random_string_margin",
    "ranking_length": "top_k",
    "value_bonus": "entity_logit_bias",
    "expect_bonus": "expected_slot_logit_bias",
}


def check_version(version: object) -> None:
    """Raise `ValueError` unless this release supports the checkpoint format.

    Args:
        version: The checkpoint's `format_version`.
    """
    if version not in (1, 2, FORMAT_VERSION):
        raise ValueError(
            f"Unsupported checkpoint format version {version!r}: expected a format_version from 1 to {FORMAT_VERSION}. "
            "Upgrade modeling-msim."
        )


def migrate_config(config: ConfigDict) -> ConfigDict:
    """Return `config` in the current format, without modifying it.

    Args:
        config: The parsed `config.json` of a checkpoint of any released format.
    """
    check_version(config.get("format_version", FORMAT_VERSION))
    if config.get("format_version", FORMAT_VERSION) == FORMAT_VERSION:
        return config
    if config["format_version"] == 1:
        config = config | _FORMAT_1_SETTINGS
    config = _rename_keys(config)
    if not config.get("boundary_size"):
        config.pop("boundary_size", None)
    answers = _rename_keys(config.get("answers", {}))
    answers.pop("letters_per_typo", None)
    rules = {field.name: answers.pop(field.name) for field in fields(StructureRules) if field.name in answers}
    return config | {"answers": answers, RULES_KEY: rules, "format_version": FORMAT_VERSION}


def _rename_keys(settings: ConfigDict) -> ConfigDict:
    return {_FORMAT_3_KEYS.get(key, key): value for key, value in settings.items()}
