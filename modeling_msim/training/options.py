"""Reads and validates the inputs of a training run, before any slow step."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..data import Data, Source, read_data, read_utterances
from ..file_io.lookups import read_lookups
from ..file_io.schema import read_schema
from ..preprocessing.masking import mask_text, mask_training_data
from ..records import Example
from .augmentation.structure.labels import split_requests
from .presets import Preset, Settings, load_preset

type SlotFile = str | Path | Mapping[str, object]  # a lookups or schema file, or its parsed content


def resolve_preset(
    preset: str | Path,
    *,
    output_directory: Path | None = None,
    **sources: str | Path | None,
) -> Preset:
    """Load a preset and apply the options that override its recipe.

    Args:
        preset: The name of a built-in preset, or the path of a JSON file.
        output_directory: Where the model will be saved. No source may be this directory.
        **sources: Any of `vectors`, `encoder` and `teacher`: a Hub id, a directory, "none", or None for no override.

    Raises:
        ValueError: If the preset is invalid, or a source is empty or is `output_directory`.
    """
    settings = load_preset(preset)
    overrides: Settings = {name: str(source) for name, source in sources.items() if source is not None}
    for name in sources:
        source = overrides.get(name, getattr(settings.recipe, name))
        if source == "":
            raise ValueError(f"--{name} must be a Hub id or a directory, got an empty string.")
        if source and source.lower() == "none":
            overrides[name] = "none" if name == "vectors" else None
        elif (
            source
            and output_directory
            and Path(source).is_dir()
            and Path(source).resolve() == output_directory.resolve()
        ):
            raise ValueError(
                f"--{name} and --out are the same directory, {output_directory}: saving would overwrite the {name}."
            )
    recipe = replace(settings.recipe, **overrides)
    if recipe.teacher or (recipe.vectors == "none" and recipe.sentence_encoder == "auto"):
        recipe = replace(recipe, sentence_encoder="none")
    return replace(settings, recipe=recipe)


def read_training_data(
    source: Source, lookups: SlotFile | None, schema: SlotFile | None, language: str | Sequence[str] | None
) -> Data:
    """Read labelled data, mask the private strings of its training split, and merge in the slot files.

    Args:
        source: Any source that `read_data` accepts.
        lookups: Further slot values.
        schema: Further slot rules.
        language: As for `read_data`.

    Raises:
        ValueError: If `source` has no training split or no labels.
    """
    data = read_data(source, language=language, lookups=lookups, schema=schema)
    if "train" not in data.splits:
        raise ValueError(f"{data.name} has no `train` split; its splits are: {', '.join(data.splits)}.")
    if not any(example["intent"] is not None or example["slots"] for example in data.splits["train"]):
        raise ValueError(f"{data.name} has no labels: expected at least one training example with an intent or a slot.")
    data.splits["train"], data.lookups, data.synonyms = mask_training_data(
        data.splits["train"], data.lookups, data.synonyms
    )
    data.splits = {name: split_requests(examples) for name, examples in data.splits.items()}
    if lookups is not None:
        for label, entries in read_lookups(lookups).items():
            data.lookups[label] = entries
            data.schema.get(label, {}).pop("synonyms_only", None)  # described the list that is replaced
    for label, rule in read_schema(schema).items() if schema is not None else ():
        data.schema[label] = data.schema.get(label, {}) | rule
    return data


def read_evaluation_examples(source: Source, language: str | Sequence[str] | None = None) -> list[Example]:
    """Return the examples of the only split of `source`, or of its `validation` split.

    Args:
        source: Any source that `read_data` accepts.
        language: As for `read_data`.

    Raises:
        ValueError: If `source` has several splits, and none is named `validation`.
    """
    splits = read_data(source, language=language, split_requests=True).splits
    if len(splits) > 1 and "validation" not in splits:
        raise ValueError(f"Validation data must have one split or a `validation` split, got: {', '.join(splits)}.")
    return splits.get("validation") or next(iter(splits.values()))


def read_unlabelled_texts(unlabelled: str | Path | Iterable[str] | None, preset: Preset) -> list[str]:
    """Return the unlabelled utterances, with private strings masked.

    Args:
        unlabelled: Texts, a file with one per line, or None.
        preset: The resolved preset.

    Raises:
        ValueError: If there are utterances, but `preset` has no teacher.
    """
    if unlabelled is None:
        return []
    if not preset.recipe.teacher:
        raise ValueError("--unlabelled requires --teacher, the model that labels the utterances.")
    texts = read_utterances(unlabelled)
    return [mask_text(text) for text in texts]
