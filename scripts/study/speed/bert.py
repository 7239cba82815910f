"""BERT baseline with tag and intent heads: fine-tuning, operator fusion and int8 quantization for ONNX Runtime."""

import json
import random
import time
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model
from torch import Graph, Tensor, Value, nn
from transformers import AutoModelForTokenClassification, AutoTokenizer, get_linear_schedule_with_warmup

from modeling_msim.records import Example

_BATCH_SIZE = 32
_LEARNING_RATE = 5e-5
_EPOCH_COUNT = 5


class _EncodedExample(NamedTuple):
    input_ids: Tensor
    tag_ids: Tensor
    intent_id: int


class _JointBert(nn.Module):
    """A BERT token classifier with a linear intent head on the first token."""

    def __init__(self, encoder: str, tag_count: int, intent_count: int) -> None:
        super().__init__()
        self.tagger = AutoModelForTokenClassification.from_pretrained(encoder, num_labels=tag_count)
        self.intent_head = nn.Linear(self.tagger.config.hidden_size, intent_count)

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> tuple[Tensor, Tensor]:
        bert = self.tagger.bert
        mask = attention_mask.int() if torch.onnx.is_in_onnx_export() else attention_mask[:, None, None]
        states = bert.encoder(bert.embeddings(input_ids), attention_mask=mask)[0]
        return self.tagger.classifier(states), self.intent_head(states[:, 0])


class _AttentionOperator(torch.autograd.Function):
    """Exports as ONNX Runtime's fused attention, whose pattern its optimizer does not match in Transformers 5."""

    @staticmethod
    def forward(context: object, states: Tensor, weight: Tensor, bias: Tensor, mask: Tensor, head_count: int) -> Tensor:
        return states.clone()  # tracing requires only the output shape

    @staticmethod
    def symbolic(graph: Graph, states: Value, weight: Value, bias: Value, mask: Value, head_count: int) -> Value:
        output = graph.op("com.microsoft::Attention", states, weight, bias, mask, num_heads_i=head_count)
        return output.setType(states.type())


class _FusedAttention(nn.Module):
    def __init__(self, attention: nn.Module) -> None:
        super().__init__()
        projections = (attention.query, attention.key, attention.value)
        self.head_count = attention.num_attention_heads
        self.weight = nn.Parameter(torch.cat([projection.weight for projection in projections]).T.contiguous())
        self.bias = nn.Parameter(torch.cat([projection.bias for projection in projections]))

    def forward(self, states: Tensor, attention_mask: Tensor, **unused: object) -> tuple[Tensor, None]:
        return _AttentionOperator.apply(states, self.weight, self.bias, attention_mask, self.head_count), None


def train_bert(encoder: str, examples: Sequence[Example], output_directory: Path, max_steps: int | None) -> float:
    """Fine-tune BERT, and save it as a Transformers token classifier and as an int8 ONNX graph.

    Args:
        encoder: Hub id of the pretrained model.
        examples: Training examples.
        output_directory: Directory for the model files.
        max_steps: Number of optimizer steps after which to stop, or None for all epochs.

    Returns:
        The duration of all epochs in seconds, extrapolated if `max_steps` is set.
    """
    intents = sorted({str(example["intent"]) for example in examples})
    slot_labels = sorted({slot["label"] for example in examples for slot in example["slots"]})
    tokenizer = AutoTokenizer.from_pretrained(encoder)
    model = _JointBert(encoder, 1 + 2 * len(slot_labels), len(intents))
    dataset = []
    for example in examples:
        encoding = tokenizer(example["text"], return_offsets_mapping=True)
        tag_ids = torch.zeros(len(encoding.input_ids), dtype=torch.long)
        for slot in example["slots"]:
            offsets = enumerate(encoding.offset_mapping)
            indexes = [index for index, (start, end) in offsets if slot["start"] <= start < min(end, slot["end"])]
            for index in indexes:
                tag_ids[index] = 2 * slot_labels.index(slot["label"]) + (1 if index == indexes[0] else 2)
        dataset.append(
            _EncodedExample(torch.tensor(encoding.input_ids), tag_ids, intents.index(str(example["intent"])))
        )
    seconds = _fine_tune_model(model, dataset, max_steps)
    tags = ["O", *(f"{prefix}-{label}" for label in slot_labels for prefix in "BI")]
    model.tagger.config.id2label = dict(enumerate(tags))
    model.tagger.save_pretrained(output_directory)
    tokenizer.save_pretrained(output_directory)
    (output_directory / "labels.json").write_text(json.dumps({"intents": intents, "slots": slot_labels}))
    _export_int8_graph(model.eval(), output_directory)
    return seconds


def _fine_tune_model(model: _JointBert, dataset: list[_EncodedExample], max_steps: int | None) -> float:
    """Train with bf16 where the CPU supports it, fused AdamW and length-bucketed batches. Return the seconds."""
    rng = random.Random(0)
    torch.manual_seed(0)
    batches = []
    for _ in range(_EPOCH_COUNT):
        ordered = sorted(rng.sample(dataset, len(dataset)), key=lambda example: len(example.input_ids))
        epoch_batches = [ordered[start : start + _BATCH_SIZE] for start in range(0, len(dataset), _BATCH_SIZE)]
        batches += rng.sample(epoch_batches, len(epoch_batches))
    optimizer = torch.optim.AdamW(model.train().parameters(), _LEARNING_RATE, fused=True)
    scheduler = get_linear_schedule_with_warmup(optimizer, len(batches) // 10, len(batches))
    capabilities = torch.cpu.get_capabilities()
    has_bf16 = bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
    step_seconds = []
    for batch in batches[:max_steps]:
        start_time = time.perf_counter()
        input_ids = nn.utils.rnn.pad_sequence([example.input_ids for example in batch], True)
        tag_ids = nn.utils.rnn.pad_sequence([example.tag_ids for example in batch], True, -100)
        with torch.autocast("cpu", enabled=has_bf16):
            tag_logits, intent_logits = model(input_ids, input_ids > 0)
            loss = nn.functional.cross_entropy(tag_logits.flatten(0, 1), tag_ids.flatten())
            loss += nn.functional.cross_entropy(intent_logits, torch.tensor([example.intent_id for example in batch]))
        loss.backward()
        optimizer.step()
        scheduler.step()
        optimizer.zero_grad()
        step_seconds.append(time.perf_counter() - start_time)
    if max_steps:
        del step_seconds[: len(step_seconds) // 3]  # warm-up steps
    return sum(step_seconds) / len(step_seconds) * len(batches)


def _export_int8_graph(model: _JointBert, output_directory: Path) -> None:
    input_ids = torch.tensor([[1, 2, 3], [1, 2, 0]])
    input_names = ["input_ids", "attention_mask"]
    fp32_path = output_directory / "fp32.onnx"
    config = model.tagger.config
    for layer in model.tagger.bert.encoder.layer:
        layer.attention.self = _FusedAttention(layer.attention.self)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model,
            (input_ids, (input_ids > 0).long()),
            fp32_path,
            input_names=input_names,
            dynamic_axes={name: {0: "batch", 1: "tokens"} for name in input_names},
            dynamo=False,
            autograd_inlining=False,
        )
    fused = optimize_model(str(fp32_path), "bert", config.num_attention_heads, config.hidden_size)
    print("Fused operators:", {name: count for name, count in fused.get_fused_operator_statistics().items() if count})
    fused.save_model_to_file(str(fp32_path))
    quantize_dynamic(fp32_path, output_directory / "int8.onnx", extra_options={"DefaultTensorType": 1})
    fp32_path.unlink()
