"""Loaders of the timed systems. Each takes a model directory and returns a function from texts to predictions.

Imports are deferred, so that a system's cold start and memory include only its own dependencies.
"""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

PredictFunction = Callable[[list[str]], Sequence[object]]

LARGE_LOOKUPS_FILE = "lookups.json"  # next to the model directory

_BATCH_SIZE = 32


def _load_parser(directory: Path, lookups: Path | None = None) -> PredictFunction:
    from modeling_msim import Parser

    return Parser.from_pretrained(directory, threads=1, lookups=lookups).parse


def _load_msim_pipeline(directory: Path) -> PredictFunction:
    from transformers import pipeline

    return pipeline("intent-slot", model=str(directory), trust_remote_code=True, device="cpu")


def _load_classical_baseline(directory: Path) -> PredictFunction:
    from ..classical import ClassicalBaseline

    return ClassicalBaseline(directory)


def _load_setfit(directory: Path) -> PredictFunction:
    from setfit import SetFitModel

    model = SetFitModel.from_pretrained(directory, device="cpu")
    return lambda texts: [
        {"text": text, "intent": str(intent), "slots": []}
        for text, intent in zip(texts, model.predict(texts), strict=True)
    ]


def _load_bert_pipeline(directory: Path) -> PredictFunction:
    """Load BERT into the token classification pipeline, which omits the cost of the intent head."""
    from transformers import pipeline

    tagger = pipeline("token-classification", model=str(directory), aggregation_strategy="simple", device="cpu")
    return lambda texts: tagger(sorted(texts, key=len), batch_size=min(len(texts), _BATCH_SIZE))


def _load_bert_int8(directory: Path) -> PredictFunction:
    """Load BERT with both heads as a fused int8 ONNX graph. Batches are bucketed by length."""
    import numpy as np
    import onnxruntime
    from tokenizers import Tokenizer

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(directory / "int8.onnx", options)
    tokenizer = Tokenizer.from_file(str(directory / "tokenizer.json"))
    tokenizer.no_padding()
    labels = json.loads((directory / "labels.json").read_bytes())

    def predict_texts(texts: list[str]) -> list[object]:
        encodings = [tokenizer.encode(text) for text in texts]
        predictions: list[object] = [None] * len(texts)
        order = sorted(range(len(texts)), key=lambda index: len(encodings[index]))
        for start in range(0, len(order), _BATCH_SIZE):
            indexes = order[start : start + _BATCH_SIZE]
            length = len(encodings[indexes[-1]])
            ids = np.array([encodings[index].ids + [0] * (length - len(encodings[index])) for index in indexes])
            inputs = {"input_ids": ids, "attention_mask": (ids > 0).astype(np.int64)}
            tag_logits, intent_logits = session.run(None, inputs)
            outputs = zip(indexes, tag_logits.argmax(-1).tolist(), intent_logits.argmax(-1), strict=True)
            for index, tag_ids, intent_id in outputs:
                slots = _decode_bio_tags(tag_ids[1:], encodings[index].offsets[1:-1], labels["slots"])
                predictions[index] = {"text": texts[index], "intent": labels["intents"][intent_id], "slots": slots}
        return predictions

    return predict_texts


def _decode_bio_tags(tag_ids: list[int], offsets: list[tuple[int, int]], labels: list[str]) -> list[dict[str, object]]:
    """Return the slots of `tag_ids`, where 0 is O, and slot type s has B = 2s + 1 and I = 2s + 2."""
    slots: list[dict[str, object]] = []
    previous_id = 0
    for tag_id, (start, end) in zip(tag_ids, offsets, strict=False):
        if tag_id and tag_id % 2 == 0 and previous_id in (tag_id - 1, tag_id):
            slots[-1]["end"] = end
        elif tag_id:
            slots.append({"label": labels[(tag_id - 1) // 2], "start": start, "end": end})
        previous_id = tag_id
    return slots


LOADERS: dict[str, Callable[[Path], PredictFunction]] = {
    "parser": _load_parser,
    "parser-lookups": lambda directory: _load_parser(directory, directory.with_name(LARGE_LOOKUPS_FILE)),
    "pipeline": _load_msim_pipeline,
    "classical": _load_classical_baseline,
    "setfit": _load_setfit,
    "bert-pipeline": _load_bert_pipeline,
    "bert-int8": _load_bert_int8,
}
