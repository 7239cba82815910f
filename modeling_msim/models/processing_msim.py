"""The Transformers processor, a wrapper around `Featurizer`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn, cast, overload

import torch
from transformers import BatchFeature, PreTrainedTokenizerFast, ProcessorMixin

from ..checkpoint.featurizer_io import load_featurizer, save_featurizer
from ..checkpoint.files import TOKENIZER_CONFIG_FILE
from ..checkpoint.migrations.config import ConfigDict
from ..checkpoint.remote_code import RemoteCodeMixin, write_remote_code
from ..hub.download import FileResolver
from ..preprocessing.featurizer import INPUT_NAMES, PADDING_ID, ExampleFeatures, Features, Featurizer
from ..preprocessing.segmentation import join_words
from ..preprocessing.tags import get_all_slots
from ..preprocessing.vocabulary import add_labels, build_featurizer
from ..records import Example, format_slot_name
from .saving import SaveMixin

Columns = Mapping[str, Sequence[object]]  # a batch of dataset rows

_TOKENIZER_CONFIG = {"auto_map": {"AutoTokenizer": ["models_processing_msim.UnsupportedTokenizer", None]}}


class UnsupportedTokenizer(RemoteCodeMixin):
    """The target of `AutoTokenizer`. A tokenizer cannot produce the model inputs, so loading one is an error."""

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | Path, *args: object, **kwargs: object) -> NoReturn:
        """Raise a ValueError that refers to `AutoProcessor`.

        Args:
            pretrained_model_name_or_path: The checkpoint, for the error message.
            *args: Ignored.
            **kwargs: Ignored.
        """
        raise ValueError(
            "This model has a processor instead of a tokenizer. Use "
            f"`AutoProcessor.from_pretrained({str(pretrained_model_name_or_path)!r}, trust_remote_code=True)`."
        )


class MsimProcessor(SaveMixin, ProcessorMixin):
    """Converts raw Chinese, English or mixed text to the inputs of both model families."""

    model_input_names = [*INPUT_NAMES, "attention_mask"]

    def __init__(self, featurizer: Featurizer) -> None:
        super().__init__()
        self.featurizer = featurizer

    @classmethod
    def from_records(cls, records: Sequence[Example], **options: Any) -> "MsimProcessor":
        """Build the vocabularies, labels and gazetteer from training examples.

        Args:
            records: The training examples.
            **options: Passed to `build_featurizer`.
        """
        return cls(build_featurizer(list(records), **options))

    def with_labels(self, records: Iterable[Example]) -> "MsimProcessor":
        """Return a processor with the same vocabularies, and with the new labels of `records` appended.

        Args:
            records: Training examples.
        """
        return type(self)(add_labels(self.featurizer, list(records)))

    @property
    def model_settings(self) -> ConfigDict:
        """The config parameters (labels and vocabulary sizes) of a model that is compatible with this processor."""
        return self.featurizer.model_settings

    @cached_property
    def tokenizer(self) -> PreTrainedTokenizerFast:
        """The token vocabulary as a tokenizer, which `Trainer` requires. It cannot produce the model inputs."""
        return PreTrainedTokenizerFast(tokenizer_object=self.featurizer.pieces)

    def __call__(
        self,
        text: str | Sequence[str] | Sequence[Sequence[str]],
        return_tensors: str = "np",
        return_offsets_mapping: bool = False,
        padding: bool | str = True,
        is_split_into_words: bool = False,
    ) -> BatchFeature:
        """Return a padded batch of model inputs. Texts are never truncated.

        Args:
            text: A text or a sequence of texts. With `is_split_into_words`, each text is a list of words.
            return_tensors: "np" or "pt".
            return_offsets_mapping: Whether to add `offset_mapping`, the character span of each token.
            padding: Ignored; the batch is always padded to its longest text.
            is_split_into_words: Whether to use the caller's word segmentation. Offsets then refer to the words joined
                with spaces, except next to a Chinese character.

        Raises:
            ValueError: If there is no text, or a text is invalid or exceeds the length limit.
        """
        is_single = isinstance(text, str) or (is_split_into_words and len(text) and isinstance(text[0], str))
        items = [text] if is_single else text
        features = [self._featurize_item(item, index, is_split_into_words) for index, item in enumerate(items)]
        if not features:
            raise ValueError("`text` must contain at least one text, got an empty sequence.")
        arrays = self.featurizer.pad(features)
        arrays["attention_mask"] = (arrays["input_ids"] != PADDING_ID).astype("int64")
        batch = BatchFeature(arrays, tensor_type=return_tensors)
        if return_offsets_mapping:
            batch["offset_mapping"] = [item["offsets"] for item in features]
        return batch

    def _featurize_item(self, item: Sequence[object], index: int, is_split_into_words: bool) -> Features:
        if isinstance(item, str) and not is_split_into_words:
            text = item
            word_spans = None
        elif is_split_into_words and isinstance(item, list | tuple) and all(isinstance(word, str) for word in item):
            text, word_spans = join_words(item)
        else:
            expected = "a list of strings" if is_split_into_words else "a string"
            raise TypeError(
                f"With {is_split_into_words=}, the text at index {index} must be {expected}, got {item!r:.60}."
            )
        if error := self.featurizer.get_validation_error(text):
            raise ValueError(f"Invalid text at index {index}: {error}")
        return self.featurizer(text, word_spans=word_spans)

    @overload
    def encode(self, example: Example, training: bool = True) -> Features: ...  # type: ignore[overload-overlap]

    @overload
    def encode(self, example: Columns, training: bool = True) -> Columns: ...

    def encode(self, example: Any, training: bool = True) -> Features | Columns:
        """Return the features and label ids of an example or of a batch of examples, for `Dataset.map`.

        Args:
            example: A labelled example or, with `batched=True`, a mapping from each key to a list of values.
            training: Pass False for evaluation data, where a label that the processor lacks is scored as an error.

        Raises:
            ValueError: If the text is invalid, or if `training` is set and the processor lacks one of the labels.
        """
        if not isinstance(example["text"], str):
            examples = (dict(zip(example, values, strict=True)) for values in zip(*example.values(), strict=True))
            encoded: list[ExampleFeatures] = [self.encode(cast(Example, item), training) for item in examples]
            names = dict.fromkeys(chain.from_iterable(encoded))
            return {name: [item.get(name) for item in encoded] for name in names}
        if error := self.featurizer.get_validation_error(example["text"]):
            raise ValueError(f"Invalid text starting with {example['text'][:30]!r}: {error}")
        features = self.featurizer.encode_example(example, training)
        if training and features["intent_labels"] > len(self.featurizer.intents):
            raise _build_unknown_label_error(example, f"the intent {example['intent']!r}")
        if training and max(features["labels"]) >= self.featurizer.num_tags:
            slot_names = set(map(format_slot_name, get_all_slots(example)))
            slot_names -= set(map(format_slot_name, self.featurizer.gazetteer.slots))
            raise _build_unknown_label_error(example, f"the slots {sorted(slot_names)}")
        del features["offsets"]
        return features

    def collate(self, batch_features: Sequence[ExampleFeatures]) -> dict[str, torch.Tensor]:
        """Pad encoded examples to a batch of tensors. Pass this method as the `data_collator` of a `Trainer`.

        Args:
            batch_features: Outputs of `encode`, with lists, NumPy arrays or tensors as values.
        """
        batch_features = [
            {name: value.tolist() if hasattr(value, "tolist") else value for name, value in features.items()}
            for features in batch_features
        ]
        return {name: torch.from_numpy(array) for name, array in self.featurizer.pad(batch_features).items()}

    def to_dict(self) -> ConfigDict:
        return {"processor_class": type(self).__name__}

    def write_files(self, directory: Path, *args: object, **kwargs: object) -> list[str]:
        """Write the featurizer and the remote code, and return the paths of the featurizer's files.

        Args:
            directory: An existing output directory.
        """
        write_remote_code(directory)
        (directory / TOKENIZER_CONFIG_FILE).write_text(json.dumps(_TOKENIZER_CONFIG) + "\n", encoding="utf-8")
        return [str(directory / name) for name in save_featurizer(self.featurizer, directory)]

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | Path, **kwargs: object) -> "MsimProcessor":
        """Load the processor of a checkpoint.

        Args:
            pretrained_model_name_or_path: A directory or a Hub id.
            **kwargs: Hub options such as `revision` and `token`.
        """
        return cls(load_featurizer(FileResolver(pretrained_model_name_or_path, kwargs)))


def _build_unknown_label_error(example: Example, description: str) -> ValueError:
    return ValueError(
        f"The model lacks {description} of the training example {example['text']!r}. Add new labels with "
        "`processor.with_labels(records)`, or pass `training=False` for evaluation data."
    )
