"""Renders the model card from the config alone, so that it contains no training utterance."""

import hashlib
import html
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import yaml
from huggingface_hub import EvalResult, ModelCardData
from huggingface_hub.repocard import metadata_load

from ..checkpoint.files import CARD_FILE, CONFIG_FILE, JsonObject, read_json
from ..checkpoint.requirements import REQUIRED_VERSIONS

_ARCHITECTURE_NAMES = {"msim_sog": "MSIM-SOG", "slot_gated": "a slot-gated network"}
_SAMPLE_UTTERANCES = {"zh": "明天北京天气怎么样", "en": "what is the weather in Paris tomorrow"}
_MODEL_LINE = re.compile(r'^model = ".*"  # a \w+ or a Hub id$', re.MULTILINE)
_CODE_LICENSE = "apache-2.0"
_BASE_MODEL_KEYS = ("parent", "encoder", "sentence_encoder", "vectors", "teacher")
_REPO_ID = re.compile(r"([\w-]+/)?[\w.-]+", re.ASCII)  # the Hub rejects a card that has any other id
_TEMPLATE = """---
{metadata}
---

# Intents and slots with {architecture}

A joint model for intent detection and slot filling, made with modeling-msim.

## Use

It needs {packages}, with Python {python} and Transformers {transformers} or later. Its code is in this repository.

```python
from transformers import pipeline

{model_line}
parse = pipeline("intent-slot", model=model, trust_remote_code=True)
print(parse("{example}"))
```

The prediction has the `intent` (`None` when out of scope), a `ranking` of intents, and `slots` with character offsets.
`pipeline("token-classification", ...)` gives the slots in the stock shape.

## Labels

Intents: {intents}

Slots: {slots}

## Data

{data}

The model holds the labels, lists and synonyms as text, and words and slot values that at least three utterances have.
Of rarer ones it holds only hashes and vectors, which can still confirm a guess. Long numbers and addresses were masked.

## Scores

{scores}

## Settings

{sources}

<pre>
{settings}
</pre>
"""


def write_card(config: JsonObject, directory: Path) -> None:
    """Write a model card whose usage example loads the model from the card's own directory.

    Args:
        config: The model's config.
        directory: The checkpoint directory.
    """
    (directory / CARD_FILE).write_text(_append_signature(_render_card(config)), encoding="utf-8")


def build_repository_card(directory: Path, repo_id: str) -> str:
    """Return a checkpoint's model card for upload, keeping any manual edits.

    Args:
        directory: The checkpoint directory.
        repo_id: The Hub id that the usage example loads.
    """
    path = directory / CARD_FILE
    card = path.read_text(encoding="utf-8") if path.exists() else ""
    # A README with neither card metadata nor the usage example is an unrelated document, and is not uploaded.
    if is_generated_card(card) or not (card.startswith("---") or _MODEL_LINE.search(card)):
        card = _append_signature(_render_card(read_json(directory / CONFIG_FILE)))
    return _MODEL_LINE.sub(_format_model_line(repo_id), card)


def is_generated_card(card: str) -> bool:
    """Return whether a model card is unmodified since it was generated.

    Args:
        card: The card's text, including its trailing signature.
    """
    return card == _append_signature(card.rpartition("\n<!--")[0])


def read_license(directory: Path) -> str | None:
    """Return the license identifier in a model card's metadata, or None if there is none.

    Args:
        directory: The directory of a model, which may lack a card.
    """
    try:
        license_id = (metadata_load(directory / CARD_FILE) or {}).get("license")
    except (OSError, ValueError, yaml.YAMLError):
        return None
    return license_id if isinstance(license_id, str) else None


def _append_signature(card: str) -> str:
    return f"{card}\n<!-- generated {hashlib.sha256(_MODEL_LINE.sub('', card).encode()).hexdigest()[:12]} -->\n"


def _format_model_line(model: str) -> str:
    return f'model = "{model}"  # a directory or a Hub id'


def _render_card(config: JsonObject) -> str:
    training = config["training"]
    languages = training.get("languages", ["zh", "en"])
    has_chinese = any(tag.startswith("zh") for tag in languages)
    dataset = training.get("data", "unnamed")
    results = [
        EvalResult("token-classification", dataset, dataset, metric, round(100 * value, 2), dataset_split=split)
        for split, values in training.get("scores", {}).items()
        for metric, value in values.items()
        if value is not None
    ]
    sources = [training[key].partition("@")[0] for key in _BASE_MODEL_KEYS if training.get(key)]
    # A source without a namespace is the name of a local directory.
    base_models = [source for source in dict.fromkeys(sources) if "/" in source and _REPO_ID.fullmatch(source)]
    metadata = ModelCardData(
        license=training.get("license") or ("other" if sources else _CODE_LICENSE),
        base_model=base_models or None,
        datasets=list(filter(_REPO_ID.fullmatch, training.get("datasets") or [training.get("data", "")])) or None,
        library_name="transformers",
        pipeline_tag="token-classification",
        tags=["intent-detection", "slot-filling", "custom_code"],
        language=list(dict.fromkeys(re.split("[-_]", tag)[0].lower() for tag in languages)) or None,
        model_name=config["model_type"],
        eval_results=results or None,
    )
    rows = [f"| {result.dataset_split} | {result.metric_type} | {result.metric_value:.2f} |" for result in results]
    return _TEMPLATE.format(
        metadata=metadata.to_yaml(),
        architecture=_ARCHITECTURE_NAMES[config["model_type"]],
        packages="transformers, torch and rjieba" if has_chinese else "transformers and torch",
        model_line=_format_model_line("."),
        example=_SAMPLE_UTTERANCES["zh" if has_chinese else "en"],
        **REQUIRED_VERSIONS,
        intents=_format_names(config["intents"]),
        slots=_format_names(dict.fromkeys(slot["label"] for slot in config["slots"])),
        data=f"{_format_names([dataset])}, {training['examples']:,} utterances. {training['credit'] or ''}".strip()
        if "examples" in training
        else "Not recorded.",
        scores="\n".join(["| Split | Metric | Percent |", "|---|---|---|", *rows]) if rows else "Not measured.",
        sources=" ".join(_describe_sources(training)),
        settings=html.escape(json.dumps(training.get("settings", {}), indent=2), quote=False),
    )


def _describe_sources(training: JsonObject) -> Iterator[str]:
    if parent := training.get("parent"):
        yield f"Training continued from {_format_names([parent])}."
    if vectors := training.get("vectors"):
        yield f"Pretrained vectors: from {_format_names([vectors])}."
    else:
        yield "Trained without pretrained vectors."
    if sentence_encoder := training.get("sentence_encoder"):
        yield f"It contains the sentence encoder {_format_names([sentence_encoder])}, whose license also applies."
    if encoder := training.get("encoder"):
        yield f"It contains a fine-tuned {_format_names([encoder])}, whose license also applies."
    if teacher := training.get("teacher"):
        yield f"Distilled from {_format_names([teacher])}."
    if count := training.get("unlabelled"):
        yield f"It was also trained on {count:,} utterances that the teacher labelled."


def _format_names(names: Iterable[str]) -> str:
    """Return `names` as comma-separated `<code>` elements, with Markdown and HTML metacharacters escaped."""
    escaped = (re.sub(r"[^\w ./-]|(?<![^\W_])_", lambda match: f"&#{ord(match[0])};", name) for name in names)
    return ", ".join(f"<code>{name}</code>" for name in escaped) or "none"
