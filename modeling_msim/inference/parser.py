"""`Parser`: prediction on ONNX Runtime, without torch or Transformers."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import TypedDict, Unpack, overload

from safetensors import safe_open

from ..checkpoint.featurizer_io import load_featurizer
from ..checkpoint.files import CONFIG_FILE, PROCESSOR_FILE, WEIGHTS_FILE, read_config, verify_model
from ..checkpoint.migrations.config import ConfigDict
from ..checkpoint.predictor_io import DECODER_TENSOR_NAMES, build_predictor
from ..decoding.context import DialogueContext
from ..decoding.predictor import Predictor
from ..hub.download import get_public_name, resolve_checkpoint_directory
from ..records import Prediction, get_text
from .runtime import OnnxNetwork, load_or_export_graphs

_MAX_DEFAULT_THREADS = 4  # beyond this, featurizing and decoding under the GIL are the bottleneck

ParserInput = str | Mapping[str, object]
MappingOrPath = Mapping[str, object] | str | Path


class ParseOptions(TypedDict, total=False):
    """The keyword arguments of `Parser.parse`."""

    threshold: float | None
    lookups: MappingOrPath | None
    schema: MappingOrPath | None
    now: datetime | str | None
    expect: str | Iterable[str] | None
    intents: str | Iterable[str] | None


class Parser:
    """Runs a checkpoint on ONNX Runtime, without torch or Transformers. It is thread-safe.

    Attributes:
        name: The model's Hub id, or the name of its directory.
        checksum: The SHA-256 of the model and processor configs, which contain the checksums of all other files.
        config: The model's config, migrated to the current format.
    """

    def __init__(self, predictor: Predictor, name: str, checksum: str, config: ConfigDict) -> None:
        """Wrap a loaded predictor. `from_pretrained` loads one from a checkpoint.

        Args:
            predictor: The predictor, with an ONNX network.
            name: The value of the attribute `name`.
            checksum: The value of the attribute `checksum`.
            config: The parsed `config.json`, migrated to the current format.
        """
        self.predictor = predictor
        self.name = name
        self.checksum = checksum
        self.config = config

    @classmethod
    def from_pretrained(
        cls,
        model: str | Path,
        *,
        threshold: float | None = None,
        lookups: MappingOrPath | None = None,
        schema: MappingOrPath | None = None,
        threads: int | None = None,
        revision: str | None = None,
    ) -> Parser:
        """Load a checkpoint.

        Args:
            model: A directory or a Hub id, optionally with a revision, as in `team/name@v2`.
            threshold: The approximate fraction of in-scope utterances to reject; 0 disables rejection.
            lookups: Lists of slot values, as a mapping or a file. Each replaces that slot's list in the checkpoint.
            schema: Constraints on slot values, as a mapping or a file.
            threads: The number of threads for a list of texts. The default is the CPU count, up to 4.
            revision: The Hub revision, as an alternative to `@`.
        """
        directory = resolve_checkpoint_directory(model, revision)
        config = read_config(directory)
        # Hashing and session creation release the GIL, so they overlap with parsing the vocabularies.
        with ThreadPoolExecutor(2) as pool:
            verification = pool.submit(verify_model, directory.joinpath)
            network = pool.submit(lambda: OnnxNetwork(load_or_export_graphs(directory), config))
            featurizer = load_featurizer(directory.joinpath)
            verification.result()
        with safe_open(directory / WEIGHTS_FILE, "numpy") as weights:
            tensors = {name: weights.get_tensor(name) for name in {*DECODER_TENSOR_NAMES} & {*weights.keys()}}
        options = {"threads": threads or min(os.cpu_count() or 1, _MAX_DEFAULT_THREADS)}
        if config.get("encoder_config") and config["encoder_int8"]:
            options["batch_tokens"] = 1
        predictor = build_predictor(featurizer, network.result(), config, tensors, **options)
        predictor = predictor.with_overrides(threshold, lookups, schema)
        return cls(predictor, get_public_name(model), _compute_config_checksum(directory), config)

    @overload
    def parse(self, text: ParserInput, **options: Unpack[ParseOptions]) -> Prediction: ...  # type: ignore[overload-overlap]

    @overload
    def parse(self, text: Iterable[ParserInput], **options: Unpack[ParseOptions]) -> list[Prediction]: ...

    def parse(
        self,
        text: ParserInput | Iterable[ParserInput],
        *,
        threshold: float | None = None,
        lookups: MappingOrPath | None = None,
        schema: MappingOrPath | None = None,
        now: datetime | str | None = None,
        expect: str | Iterable[str] | None = None,
        intents: str | Iterable[str] | None = None,
    ) -> Prediction | list[Prediction]:
        """Return the prediction for one text, or a list of predictions for an iterable of texts.

        Args:
            text: A text, a mapping with the key "text", or an iterable of those.
            threshold: Overrides the `threshold` of `from_pretrained` for this call.
            lookups: Overrides the `lookups` of `from_pretrained` for this call.
            schema: Overrides the `schema` of `from_pretrained` for this call.
            now: The reference time for relative dates, as an aware `datetime` or in ISO 8601. The default is the
                current local time.
            expect: The names of the slots that the bot has just asked for.
            intents: Restricts the ranking to these intents.
        """
        predictor = self.predictor.with_overrides(threshold, lookups, schema)
        context = DialogueContext.from_names(predictor.featurizer, now, expect, intents)
        if isinstance(text, str | Mapping):
            return predictor([get_text(text)], context)[0]
        return predictor(list(map(get_text, text)), context)


def _compute_config_checksum(directory: Path) -> str:
    content = (directory / CONFIG_FILE).read_bytes() + (directory / PROCESSOR_FILE).read_bytes()
    return hashlib.sha256(content).hexdigest()
