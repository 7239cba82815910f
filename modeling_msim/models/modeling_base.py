"""The base class of both model families: forward pass, prediction, loading and saving."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, initialization
from transformers.utils import ModelOutput

from ..checkpoint.files import verify_model
from ..checkpoint.migrations.structure_rules import get_legacy_buffer_sizes
from ..checkpoint.predictor_io import DECODER_TENSOR_NAMES, build_predictor
from ..decoding.predictor import Predictor
from ..hub.download import FileResolver
from ..preprocessing.featurizer import PADDING_ID, Featurizer
from .configuration_base import IntentSlotConfig
from .layers.blocks import Dropout, SelfAttention
from .layers.crf import compute_log_marginals
from .layers.embeddings import TokenEmbeddings
from .layers.gates import AdapterGate
from .layers.heads import ClassificationHeads, build_word_boundary_mask
from .layers.linear_classifier import LinearIntentClassifier
from .layers.sentence_encoder import SentenceEncoder, get_sentence_vector_size
from .layers.structure import StructureHead
from .losses import check_training_labels, compute_intent_loss, compute_slot_loss
from .pipelines import register_pipelines
from .saving import SaveMixin, finalize_checkpoint


@dataclass
class IntentSlotOutput(ModelOutput):
    """The output of both model families.

    Args:
        loss: The training objective, averaged over the utterances, if labels were passed. In both modes it is
            computed from the neural network's scores alone, so training and evaluation losses are comparable.
        logits: [batch, tokens, tags], the log-probability of each slot tag. With `config.crf` and in evaluation
            mode, these are the CRF marginals.
        intent_logits: [batch, intents], uncalibrated. In evaluation mode they include the linear classifier.
        emissions: [batch, tokens, tags], the input of Viterbi decoding.
        in_scope_score: [batch], uncalibrated. A low score indicates an out-of-scope utterance.
        structure_logits: [batch, tokens, STRUCTURE_SIZE], if the model has a structure head.
        hidden_states: With `output_hidden_states`: the token embeddings, the encoder's states and the input of the
            slot head, each [batch, tokens, size].
        attentions: With `output_attentions`: the self-attention probabilities over the tokens,
            [batch, 1, tokens, tokens], and for MSIM-SOG also those over the words, [batch, 1, words, words].
    """

    loss: Tensor | None = None
    logits: Tensor | None = None
    intent_logits: Tensor | None = None
    emissions: Tensor | None = None
    in_scope_score: Tensor | None = None
    structure_logits: Tensor | None = None
    hidden_states: tuple[Tensor, ...] | None = None
    attentions: tuple[Tensor, ...] | None = None


class EncodedBatch(NamedTuple):
    """The output of `IntentSlotModel.encode_batch`."""

    slot_states: Tensor  # [batch, tokens, slot_size]
    intent_state: Tensor  # [batch, intent_size]
    intermediate_states: tuple[Tensor, ...]  # each [batch, tokens, size], starting with the embeddings
    attention_calls: Sequence[tuple[SelfAttention, Tensor, Tensor]]  # each layer with its inputs and mask


class NeuralScores(NamedTuple):
    """The outputs of the neural network, without the linear classifier."""

    tag_scores: Tensor  # [batch, tokens, tags]
    intent_logits: Tensor  # [batch, intents]
    structure_logits: Tensor | None  # [batch, tokens, STRUCTURE_SIZE]
    encoded: EncodedBatch


class IntentSlotModel(SaveMixin, PreTrainedModel):
    """Base class of `MsimSogModel` and `SlotGatedModel`, which implement `encode_batch`.

    Args:
        config: The model's config.
        slot_size: The size of the slot representations that `encode_batch` returns.
        intent_size: The size of the intent representation that `encode_batch` returns.
    """

    config: IntentSlotConfig
    examples: Tensor
    source_resolver: FileResolver | None = None  # resolves the files of the checkpoint that the model was loaded from
    accepts_loss_kwargs = False

    def __init__(self, config: IntentSlotConfig, slot_size: int, intent_size: int) -> None:
        super().__init__(config)
        self.embeddings = TokenEmbeddings(config)
        self.embedding_dropout = Dropout(config.embedding_dropout)
        self.heads = ClassificationHeads(config, slot_size, intent_size)
        self.structure_head: StructureHead | None = None
        self.sentence_encoder = SentenceEncoder(config) if config.sentence_encoder_config else None
        self.ngrams = LinearIntentClassifier(config) if config.use_linear_classifier else None
        for name, size in get_legacy_buffer_sizes(config).items():
            self.register_buffer(name, torch.zeros(size, dtype=torch.int8))
        if config.example_counts:
            shape = sum(config.example_counts), get_sentence_vector_size(config)
            self.register_buffer("examples", torch.zeros(shape, dtype=torch.int8))

    def _init_weights(self, module: nn.Module) -> None:
        # These are torch's default distributions. Transformers' std of 0.02 lowers accuracy by about three points.
        if isinstance(module, nn.Embedding):
            initialization.normal_(module.weight)
        elif isinstance(module, nn.Linear | nn.RNNBase):
            bound = (module.in_features if isinstance(module, nn.Linear) else module.hidden_size) ** -0.5
            for parameter in module.parameters():
                initialization.uniform_(parameter, -bound, bound)
        elif isinstance(module, ClassificationHeads):
            initialization.copy_(module.word_boundary_mask, build_word_boundary_mask(len(self.config.slots)))
        elif isinstance(module, TokenEmbeddings | LinearIntentClassifier | IntentSlotModel):
            for name, buffer in module.named_buffers(recurse=False):  # uninitialized if their stored shapes mismatch
                initialization.constant_(buffer, 1 if name == "tag_odds" else 0)
        elif isinstance(module, AdapterGate):
            initialization.zeros_(module.bias)

    def get_input_embeddings(self) -> nn.Embedding:
        """Return the learned token embeddings, which cover the ids below `config.num_token_embeddings`."""
        return self.embeddings.tokens

    def set_input_embeddings(self, value: nn.Embedding) -> None:
        """Replace the learned token embeddings.

        Args:
            value: An `nn.Embedding`, whose weight is shared. Ids beyond its size map to the unknown token.
        """
        self.embeddings.tokens.weight = value.weight
        self.embeddings.tokens.num_embeddings = value.num_embeddings
        self.config.num_token_embeddings = value.num_embeddings

    def encode_batch(
        self, batch: dict[str, Tensor], embeddings: Tensor, vectors: Tensor | None, mask: Tensor
    ) -> EncodedBatch:
        """Compute the inputs of the heads.

        Args:
            batch: The model inputs by name.
            embeddings: The token embeddings, with shape [batch, tokens, embedding_size].
            vectors: The tokens' pretrained vectors, or None if the model has none.
            mask: False at padding, with shape [batch, tokens].
        """
        raise NotImplementedError

    def compute_neural_scores(self, batch: dict[str, Tensor]) -> NeuralScores:
        """Run the neural network without the linear classifier.

        Args:
            batch: The model inputs by name, including the outputs of the sentence encoder if the model has one.
        """
        mask = batch["input_ids"] != PADDING_ID
        embeddings, vectors = self.embeddings(batch)
        encoded = self.encode_batch(batch, self.embedding_dropout(embeddings), vectors, mask)
        tag_scores, intent_logits = self.heads(encoded.slot_states, encoded.intent_state, batch)
        structure_logits = None
        if self.structure_head and not self.training:
            structure_logits = self.structure_head(batch, vectors, tag_scores.softmax(-1), mask)
        return NeuralScores(tag_scores, intent_logits, structure_logits, encoded)

    def compute_outputs(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        """Return the outputs that the decoder reads. The ONNX export traces this method.

        Args:
            batch: The model inputs by name.

        Returns:
            `emissions`, `intent_logits` and `in_scope_score`, and depending on the config the sentence `vectors`
            and `structure_logits`.
        """
        batch = self._add_sentence_encoder_outputs(batch)
        return self._combine_scores(batch, self.compute_neural_scores(batch))

    def _add_sentence_encoder_outputs(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        if self.sentence_encoder and "sentence_ids" in batch and "sentence_vectors" not in batch:
            return batch | self.sentence_encoder(batch)
        return batch

    def _combine_scores(self, batch: dict[str, Tensor], scores: NeuralScores) -> dict[str, Tensor]:
        """Return the outputs for `scores`, combined with the linear classifier in evaluation mode."""
        tag_scores = scores.tag_scores
        intent_logits = scores.intent_logits
        vectors = None
        if self.ngrams and not self.training:
            tag_scores, intent_logits, in_scope_score, vectors = self.ngrams(batch, tag_scores, intent_logits)
        else:
            in_scope_score = intent_logits.amax(-1)
        outputs = {
            "emissions": tag_scores.log_softmax(-1),
            "intent_logits": intent_logits,
            "in_scope_score": in_scope_score,
            "vectors": vectors,
            "structure_logits": scores.structure_logits,
        }
        return {name: output for name, output in outputs.items() if output is not None}

    def forward(
        self,
        input_ids: Tensor,
        bigram_ids: Tensor,
        place_ids: Tensor,
        word_ids: Tensor,
        word_index: Tensor,
        matches: Tensor,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        intent_labels: Tensor | None = None,
        return_dict: bool | None = None,
        subword_ids: Tensor | None = None,
        subword_index: Tensor | None = None,
        ngram_ids: Tensor | None = None,
        sentence_ids: Tensor | None = None,
        sentence_index: Tensor | None = None,
        sentence_vectors: Tensor | None = None,
        sentence_states: Tensor | None = None,
        output_hidden_states: bool | None = None,
        output_attentions: bool | None = None,
    ) -> IntentSlotOutput | tuple[Tensor, ...]:
        """Compute the scores, and the loss if labels are passed, for a batch from `MsimProcessor`.

        Args:
            input_ids: [batch, tokens], the ids of characters and word pieces; 0 is padding.
            bigram_ids: [batch, tokens + 1], the id of the token pair at each token boundary.
            place_ids: [batch, tokens], each token's position in its word, combined with the word type.
            word_ids: [batch, words]; 0 is padding.
            word_index: [batch, tokens], the index of the word that contains each token (Eq. 8).
            matches: [batch, tokens, tags], the gazetteer features: 1 where a known value implies the tag, and 2
                where an unambiguous lookup or pattern match does.
            attention_mask: [batch, tokens]. Ignored, because the mask is derived from `input_ids`.
            labels: [batch, tokens], tag ids; -100 is padding.
            intent_labels: [batch], intent ids; the id after the last intent means out of scope.
            return_dict: Whether to return an `IntentSlotOutput` instead of a tuple.
            subword_ids: [batch, subwords], the input of the fine-tuned encoder; -1 is padding.
            subword_index: [batch, tokens], the index of the subword in which each token starts.
            ngram_ids: [batch, n-grams], the input of the linear classifier; 0 is padding.
            sentence_ids: Like `subword_ids`, for the frozen sentence encoder.
            sentence_index: Like `subword_index`, for the frozen sentence encoder.
            sentence_vectors: [batch, hidden_size], a precomputed output of the sentence encoder.
            sentence_states: [batch, tokens, hidden_size], a precomputed output of the sentence encoder.
            output_hidden_states: Whether to return `hidden_states`. The default is the config's value.
            output_attentions: Whether to return `attentions`. The default is the config's value.
        """
        batch = {name: value for name, value in locals().items() if isinstance(value, Tensor)}
        if self.training:
            check_training_labels(labels, intent_labels, self.config)
        batch = self._add_sentence_encoder_outputs(batch)
        scores = self.compute_neural_scores(batch)
        outputs = self._combine_scores(batch, scores)
        emissions = outputs["emissions"]
        losses = []
        if labels is not None:
            neural_emissions = emissions if self.training else scores.tag_scores.log_softmax(-1)
            losses.append(compute_slot_loss(neural_emissions, labels, self.config))
        if intent_labels is not None:
            losses.append(compute_intent_loss(scores.intent_logits, intent_labels, self.config))
        use_marginals = self.config.crf and not self.training
        output = IntentSlotOutput(
            loss=torch.stack(losses).sum(0).mean() if losses else None,
            logits=compute_log_marginals(emissions, input_ids != PADDING_ID) if use_marginals else emissions,
            intent_logits=outputs["intent_logits"],
            emissions=emissions,
            in_scope_score=outputs["in_scope_score"],
            structure_logits=scores.structure_logits,
        )
        if self._resolve_flag("output_hidden_states", output_hidden_states):
            output.hidden_states = (*scores.encoded.intermediate_states, scores.encoded.slot_states)
        if self._resolve_flag("output_attentions", output_attentions):
            calls = scores.encoded.attention_calls
            output.attentions = tuple(layer.compute_weights(inputs, mask) for layer, inputs, mask in calls)
        return output if self._resolve_flag("return_dict", return_dict) else output.to_tuple()

    def _resolve_flag(self, name: str, value: bool | None) -> bool:
        return getattr(self.config, name) if value is None else value

    def build_predictor(self, featurizer: Featurizer) -> Predictor:
        """Return a `Predictor` that runs this model, which must be in evaluation mode.

        Args:
            featurizer: The featurizer that the model was trained with.
        """
        # Transformers imports a separate copy of the remote code for each class. The decoder's isinstance checks
        # require entities from this copy, so the featurizer is rebuilt with this copy's class.
        featurizer = Featurizer(**{field.name: getattr(featurizer, field.name) for field in fields(featurizer)})
        tensors = {name: getattr(self, name).cpu().numpy() for name in DECODER_TENSOR_NAMES if hasattr(self, name)}
        return build_predictor(featurizer, self.run_network, self.config.to_dict(), tensors, batch_tokens=4096)

    @torch.inference_mode()
    def run_network(self, batch: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Return the result of `compute_outputs` as float32 NumPy arrays.

        Args:
            batch: The model inputs by name, as NumPy arrays.
        """
        device = self.device
        outputs = self.compute_outputs({name: torch.from_numpy(array).to(device) for name, array in batch.items()})
        return {name: output.float().cpu().numpy() for name, output in outputs.items()}

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | Path, *args: object, **kwargs: Any) -> Any:
        """Verify the checksums and the vocabulary fingerprint of a checkpoint, and load its model.

        Args:
            pretrained_model_name_or_path: A directory or a Hub id.
            *args: Passed to `PreTrainedModel.from_pretrained`.
            **kwargs: Passed to `PreTrainedModel.from_pretrained`.

        Raises:
            ValueError: If a file is corrupt or belongs to another checkpoint.
        """
        resolver = FileResolver(pretrained_model_name_or_path, kwargs)
        verify_model(resolver)
        result = super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)
        model = result[0] if isinstance(result, tuple) else result
        model.source_resolver = resolver
        return result

    def write_files(self, directory: Path, is_main_process: bool = True, *args: Any, **kwargs: Any) -> None:
        """Write the weights, the config with their checksums, the model card and any up-to-date ONNX export.

        Args:
            directory: An existing output directory.
            is_main_process: False in all but one process of a distributed run.
            *args: Passed to `PreTrainedModel.save_pretrained`.
            **kwargs: Passed to `PreTrainedModel.save_pretrained`.
        """
        # `Trainer` sets `use_cache` and loading drops it, which would change the cache key of the ONNX export.
        with suppress(AttributeError):
            del self.config.use_cache
        PreTrainedModel.save_pretrained(self, directory, is_main_process, *args, **kwargs)
        if is_main_process:
            finalize_checkpoint(self.config, self.source_resolver, directory)


register_pipelines()
