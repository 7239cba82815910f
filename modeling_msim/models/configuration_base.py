"""The configuration shared by both model families: labels, input features, heads and loss."""

from collections import Counter
from dataclasses import asdict, field
from pathlib import Path
from typing import Any, Self

from huggingface_hub.dataclasses import strict
from transformers import PreTrainedConfig

from ..checkpoint.migrations.config import FORMAT_VERSION, ConfigDict, check_version, migrate_config
from ..checkpoint.remote_code import RemoteCodeMixin, write_remote_code
from ..checkpoint.requirements import REQUIRED_VERSIONS
from ..decoding.calibration import Calibration
from ..decoding.config import DecodingConfig
from ..preprocessing.tags import get_tag_names
from ..records import format_slot_name

_PIPELINE_CLASS_NAMES = {
    "intent-slot": "IntentSlotPipeline",
    "intent-classification": "IntentClassificationPipeline",
    "text-classification": "IntentClassificationPipeline",
    "slot-filling": "SlotTaggingPipeline",
    "token-classification": "SlotTaggingPipeline",
    "ner": "SlotTaggingPipeline",
}
_OPTIONAL_SIZES = ("vector_size", "hash_size", "num_cycles")  # 0 disables the component
# Stored settings that become invalid if `from_pretrained` overrides the labels, or also the vocabulary.
_LABEL_DEPENDENT_KEYS = ("use_linear_classifier", "example_counts", "retrieval_intents", "calibration")
_VOCABULARY_DEPENDENT_KEYS = ("vector_size", "encoder_config", "sentence_encoder_config", "sentence_layer")


@strict
class IntentSlotConfig(RemoteCodeMixin, PreTrainedConfig):
    """Base class of `MsimSogConfig` and `SlotGatedConfig`. `MsimProcessor.model_settings` provides labels and sizes.

    Args:
        intents: The intent names. An empty list gives a slots-only model.
        slots: The slot types, each a `label` with an optional `role` and `group`. `id2label` is derived from them.
        retrieval_intents: The intents, such as `faq/ask_name`, that a Rasa response reports by their prefix.
        vocab_size: The number of characters and word pieces.
        num_token_embeddings: The number of token ids with a learned embedding. Higher ids map to the unknown id.
        num_word_embeddings: The same for word ids.
        num_bigram_embeddings: The same for bigram ids.
        vocabulary_fingerprint: The vocabulary hash of the processor that the model was trained with.
        embedding_size: The size of token and word embeddings.
        embedding_scale: The standard deviation to which each embedding is normalized; 0 disables normalization.
        vector_size: The size of the frozen pretrained vectors; 0 for none.
        pretrained_embedding_scale: The weight of the pretrained vector in an embedding.
        bigram_embedding_scale: The weight of the bigrams in a token embedding.
        vector_noise: The standard deviation of the Gaussian noise added to the pretrained vectors in training.
        vector_int8_scale: The factor by which the unit-variance pretrained vectors are scaled for int8 storage.
        bigram_size: The size of a bigram embedding.
        extra_features: Whether token embeddings include bigram, word position, part-of-speech and gazetteer features.
        lookup_logit_bias: The bias added to the score of each tag that a lookup match implies.
        sentence_encoder_config: The config of the frozen sentence encoder; empty for none.
        sentence_window: The maximum number of subwords in one forward pass of the sentence encoder.
        sentence_layer: The index of the sentence encoder layer that feeds the token channel; 0 for none.
        sentence_pooling: The pooling mode, Dense layers and prompt length of the sentence encoder; empty for mean
            pooling.
        use_linear_classifier: Whether to combine the network with a `LinearIntentClassifier`, which `train` fits.
        ngram_inputs: The names of the inputs that contain the linear classifier's n-gram ids.
        ngram_sizes: The number of features for each of `ngram_inputs`.
        hash_size: The size of the hashed n-gram vector that is the sentence vector if there is no sentence encoder.
        neural_confidence: The confidence `c` in the neural network, in (0, 1]. `train` derives it from the data size.
            With None, `ngram_weight`, `neural_weight` and `logit_weight` apply unscaled.
        ngram_weight: The intent logits include the linear classifier's margins times `ngram_weight * (1 + 1 / c)`.
        neural_weight: The intent logits include the network's logits times `neural_weight * c`.
        prior_weight: The fraction of each intent's log frequency that is subtracted from its logit.
        slot_temperature: The softmax temperature of the intent distribution that reweights the slot tags.
        margin_weight: The weight of the linear classifier's maximum margin in the in-scope score.
        logit_weight: The in-scope score includes the network's maximum logit times `logit_weight * c`.
        saturation: The approximate logit above which that term grows logarithmically.
        example_counts: The number of stored training sentence vectors for each intent.
        out_of_scope: Whether the intent loss has an additional out-of-scope class with a fixed logit of 0.
        random_string_margin: The margin below 0 that the intent loss requires for the logits of random strings.
        crf: Whether the slot loss is normalized over legal tag paths instead of per token.
        token_loss_weight: The weight of the token cross-entropy that is added to the CRF loss.
        dropout: The dropout probability after the encoder and before the intent head.
        embedding_dropout: The dropout probability before the encoder.
        token_dropout: The probability that training replaces a token id with the unknown id.
        word_dropout: The same for word and bigram ids.
        answers: The fields of `DecodingConfig`.
        calibration: The fields of `Calibration`.
        training: The dataset, settings and scores that the model card reports.
        checksums: The SHA-256 of each weights file, written on saving.
        requires: The minimum Python and Transformers versions for the checkpoint's remote code.
        format_version: The version of the checkpoint format.
    """

    # `Trainer` passes the remaining outputs to `compute_metrics` as a tuple.
    keys_to_ignore_at_inference = ["in_scope_score", "structure_logits", "hidden_states", "attentions"]

    intents: list[str] = field(default_factory=list)
    slots: list[Any] = field(default_factory=list)
    retrieval_intents: list[str] = field(default_factory=list)
    vocab_size: int = 2
    num_token_embeddings: int = 2
    num_word_embeddings: int = 2
    num_bigram_embeddings: int = 2
    vocabulary_fingerprint: str | None = None
    embedding_size: int = 128
    embedding_scale: float | int = 0.35
    vector_size: int = 0
    pretrained_embedding_scale: float | int = 3.0
    bigram_embedding_scale: float | int = 2.0
    vector_noise: float | int = 0.5
    vector_int8_scale: int = 32
    bigram_size: int = 32
    extra_features: bool = True
    lookup_logit_bias: float | int = 3.0
    sentence_encoder_config: ConfigDict = field(default_factory=dict)
    sentence_window: int = 128
    sentence_layer: int = 0
    sentence_pooling: ConfigDict = field(default_factory=dict)
    use_linear_classifier: bool = False
    ngram_inputs: list[str] = field(default_factory=lambda: ["ngram_ids"])
    ngram_sizes: list[int] = field(default_factory=lambda: [2])
    hash_size: int = 256
    neural_confidence: float | int | None = None
    ngram_weight: float | int = 1.0
    neural_weight: float | int = 0.5
    prior_weight: float | int = 0.5
    slot_temperature: float | int = 1.0
    margin_weight: float | int = 4.0
    logit_weight: float | int = 2.0
    saturation: float | int = 3.0
    example_counts: list[int] = field(default_factory=list)
    out_of_scope: bool = False
    random_string_margin: float | int = 10.0
    crf: bool = True
    token_loss_weight: float | int = 0.3
    dropout: float | int = 0.3
    embedding_dropout: float | int = 0.4
    token_dropout: float | int = 0.1
    word_dropout: float | int = 0.3
    answers: ConfigDict = field(default_factory=dict)
    calibration: ConfigDict = field(default_factory=dict)
    training: ConfigDict = field(default_factory=dict)
    checksums: dict[str, str] = field(default_factory=dict)
    requires: dict[str, str] = field(default_factory=lambda: dict(REQUIRED_VERSIONS))
    format_version: object = FORMAT_VERSION

    def __post_init__(self, **kwargs: object) -> None:
        check_version(self.format_version)
        defaults = asdict(DecodingConfig())
        conventions = defaults["conventions"] | self.answers.get("conventions", {})
        self.answers = defaults | self.answers | {"conventions": conventions}
        self.id2label = dict(enumerate(get_tag_names(map(format_slot_name, self.slots))))
        self.label2id = {name: index for index, name in self.id2label.items()}
        super().__post_init__(**kwargs)
        class_prefix = type(self).__name__.removesuffix("Config")
        model_class_path = f"models_modeling_{self.model_type}.{class_prefix}Model"
        self.auto_map = {
            "AutoConfig": f"models_configuration_{self.model_type}.{class_prefix}Config",
            "AutoModel": model_class_path,
            "AutoModelForTokenClassification": model_class_path,
            "AutoProcessor": "models_processing_msim.MsimProcessor",
        }
        self.custom_pipelines = {
            task: {"impl": f"models_pipelines.{class_name}", "pt": ["AutoModel"]}
            for task, class_name in _PIPELINE_CLASS_NAMES.items()
        }

    @classmethod
    def from_dict(cls, config_dict: ConfigDict, **kwargs: object) -> Self:
        """Migrate `config_dict` to the current format and build the config.

        Args:
            config_dict: The parsed `config.json` of a checkpoint of any released format.
            **kwargs: Overrides. Different `intents`, `slots` or `vocabulary_fingerprint` reset the settings that
                were fitted to the stored ones.

        Raises:
            ValueError: If `kwargs` overrides `num_labels`, `id2label` or `label2id`, which are derived from `slots`.
        """
        if derived_names := sorted(kwargs.keys() & {"num_labels", "id2label", "label2id"}):
            raise ValueError(
                f"Cannot override {', '.join(derived_names)}: the tags are derived from `slots`. Pass `intents` and "
                "`slots` instead, as in `**processor.with_labels(records).model_settings`."
            )
        stored = migrate_config(config_dict)
        label_keys = ("intents", "slots", "vocabulary_fingerprint")
        changes = {key: kwargs[key] for key in label_keys if key in kwargs and kwargs[key] != stored.get(key)}
        stale_keys = [*_LABEL_DEPENDENT_KEYS] if changes else []
        if "vocabulary_fingerprint" in changes:
            stale_keys += _VOCABULARY_DEPENDENT_KEYS
        valid_settings = {key: value for key, value in stored.items() if key not in stale_keys}
        return super().from_dict(valid_settings | changes, **kwargs)

    def save_pretrained(self, save_directory: str | Path, push_to_hub: bool = False, **kwargs: object) -> None:
        """Write `config.json` and the remote code that its `auto_map` refers to.

        Args:
            save_directory: The output directory.
            push_to_hub: Passed to `PreTrainedConfig.save_pretrained`.
            **kwargs: Passed to `PreTrainedConfig.save_pretrained`.
        """
        super().save_pretrained(save_directory, push_to_hub, **kwargs)
        write_remote_code(Path(save_directory))

    def validate_ranges(self) -> None:
        """Check the ranges of the numeric fields. `strict` calls this on construction and on saving."""
        for name, value in vars(self).items():
            if name.endswith("dropout") and not 0 <= value < 1:
                raise ValueError(f"{name} must be at least 0 and less than 1, got {value}.")
            min_value = 0 if name in _OPTIONAL_SIZES else 1
            if (name.endswith("_size") or name.startswith("num_")) and isinstance(value, int) and value < min_value:
                raise ValueError(f"{name} must be at least {min_value}, got {value}.")
        if self.neural_confidence is not None and not 0 < self.neural_confidence <= 1:
            raise ValueError(f"neural_confidence must be greater than 0 and at most 1, got {self.neural_confidence}.")
        Calibration(**self.calibration)
        DecodingConfig(**self.answers)

    def validate_labels(self) -> None:
        """Check that `intents` are unique and that each of `slots` has a label."""
        if duplicates := [intent for intent, count in Counter(self.intents).items() if count > 1]:
            raise ValueError(f"intents must be unique, got duplicates: {duplicates}.")
        for slot in self.slots:
            if "label" not in slot:
                raise ValueError(
                    f'Each item of slots must have the key "label", as in {{"label": "city"}}, got {slot}.'
                )
