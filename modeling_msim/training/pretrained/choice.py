"""Selects the pretrained models for a dataset, and falls back to training without them if the Hub is unreachable."""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch

from ...hub.download import HubUnreachableError, summarize_error
from ...models.configuration_base import IntentSlotConfig
from ...records import Example
from ..presets import Preset
from .conversion import ConversionOptions, get_script
from .download import MODULES_FILE, download_encoder
from .encoders import Encoder, load_encoder
from .frozen_encoder import FrozenEncoder, load_sentence_encoder
from .languages import detect_main_language
from .vectors import Vectors, load_vectors

ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
VECTOR_SOURCES = {"en": ENGLISH_ENCODER, "zh": "google-bert/bert-base-chinese", "mixed": MULTILINGUAL_ENCODER}

LARGE_ENGLISH_ENCODER = "sentence-transformers/all-mpnet-base-v2"
LARGE_MULTILINGUAL_ENCODER = "intfloat/multilingual-e5-base"
# The English and the multilingual encoder for each automatic value of `Recipe.sentence_encoder`.
SENTENCE_ENCODERS = {
    "auto": (ENGLISH_ENCODER, MULTILINGUAL_ENCODER),
    "large": (LARGE_ENGLISH_ENCODER, LARGE_MULTILINGUAL_ENCODER),
}
# E5 models require this prompt but do not declare it, and their vectors all lie in a narrow cone unless centered.
_E5_MODEL_ID = re.compile(r"intfloat/(multilingual-)?e5-(small|base|large)(-v2)?(@.+)?")
_E5_PROMPT = "query: "

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PretrainedComponents:
    """The pretrained components of a model."""

    vectors: Vectors | None = None
    sentence_encoder: FrozenEncoder | None = None
    encoder: Encoder | None = None

    @property
    def license(self) -> str | None:
        """The license that all components share; "other" if they differ or one declares none; None without any."""
        components = (self.vectors, self.sentence_encoder, self.encoder)
        licenses = {component.license or "other" for component in components if component}
        return "other" if len(licenses) > 1 else next(iter(licenses), None)


def fetch_pretrained(
    preset: Preset, examples: Sequence[Example], device: str | torch.device = "cpu", languages: Sequence[str] = ()
) -> PretrainedComponents:
    """Load the pretrained components that a preset specifies.

    Args:
        preset: The training preset. A component set to "auto" is omitted, with a warning, if the Hub is unreachable.
        examples: The training examples, whose language selects each "auto" or "large" component.
        device: The training device, on which the frozen sentence encoder runs.
        languages: The declared BCP 47 tags of the data. Any but English or Chinese selects the multilingual models.

    Raises:
        OSError: A component cannot be loaded, and the fallback does not apply.
    """
    recipe = preset.recipe
    language = detect_main_language(examples, languages)
    encoder = load_encoder(recipe.encoder) if recipe.encoder else None
    int8_scale = preset.model.get("vector_int8_scale", IntentSlotConfig.vector_int8_scale)
    vectors = _load_component(
        "pretrained vectors",
        recipe.vectors,
        VECTOR_SOURCES[language] if recipe.vectors == "auto" else recipe.vectors,
        lambda source: load_vectors(source, int8_scale),
    )
    setting = recipe.sentence_encoder
    if language != "en" and all(example["intent"] is None for example in examples):
        setting = "none"
    elif setting == "auto" and recipe.vectors not in ("auto", "none") and _is_sentence_encoder(recipe.vectors):
        setting = recipe.vectors
    characters = set().union(*(example["text"] for example in examples))
    scripts = {"LATIN", "CJK", *(get_script(character) for character in characters if character.isalpha())}
    uses_token_states = language == "en" and preset.model_type == "msim_sog" and not encoder
    layer = recipe.sentence_layer if uses_token_states and any(example["slots"] for example in examples) else 0
    english_source, multilingual_source = SENTENCE_ENCODERS.get(setting, (setting, setting))

    def load_frozen_encoder(source: str) -> FrozenEncoder:
        is_e5 = bool(_E5_MODEL_ID.fullmatch(source))
        is_built_in = any(source in sources for sources in SENTENCE_ENCODERS.values())
        options = ConversionOptions(layer, tuple(sorted(scripts)), _E5_PROMPT if is_e5 else "", is_built_in)
        frozen_encoder = load_sentence_encoder(source, options, device)
        return frozen_encoder.center_on_texts([example["text"] for example in examples]) if is_e5 else frozen_encoder

    sentence_source = english_source if language == "en" else multilingual_source
    sentence_encoder = _load_component("sentence encoder", setting, sentence_source, load_frozen_encoder)
    return PretrainedComponents(vectors, sentence_encoder, encoder)


def _is_sentence_encoder(source: str) -> bool:
    """Return whether `source` was saved by sentence-transformers."""
    return (download_encoder(source).directory / MODULES_FILE).exists()


def _load_component[Component](
    name: str, setting: str, source: str, load: Callable[[str], Component]
) -> Component | None:
    """Return `load(source)`, or None if `setting` is "none", or is "auto" and the Hub is unreachable."""
    if setting == "none":
        return None
    try:
        return load(source)
    except Exception as error:
        message = f"Loading the {name} from {source} failed: {summarize_error(error)}"
        if setting != "auto" or not isinstance(error, HubUnreachableError):
            raise OSError(message) from error
        logger.warning(
            "%s\nTraining continues without the %s, which reduces accuracy. "
            "Set HF_ENDPOINT to a mirror, or pass --vectors with a local copy of that model.",
            message,
            name,
        )
        return None
