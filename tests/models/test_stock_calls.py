"""Tests standard Transformers calls. They go through the Auto classes, and so run the checkpoint's remote code."""

import json

import pytest
import torch
from datasets import Dataset
from helpers import build_example, read_code_blocks, run_python
from transformers import AutoModel, AutoProcessor, AutoTokenizer, pipeline

from modeling_msim import MsimProcessor
from modeling_msim.models.registry import load_model

REMOTE = {"trust_remote_code": True}
TEXT = "明天北京天气怎么样"
NEW_EXAMPLES = [
    build_example("order a [dish:burrito]", "order_food"),
    build_example("order a [dish:taco]", "order_food"),
]

LOADED_OBJECTS_SCRIPT = """
import json, sys
sys.modules["modeling_msim"] = None
from transformers import AutoModel, AutoProcessor, pipeline

directory, text = sys.argv[1:]
model = AutoModel.from_pretrained(directory, trust_remote_code=True)
processor = AutoProcessor.from_pretrained(directory, trust_remote_code=True)
tasks = "intent-slot", "intent-classification", "slot-filling"
print(json.dumps([pipeline(task, model=model, processor=processor)(text) for task in tasks]))
"""


def save_copy(source, destination):
    load_model(source).save_pretrained(destination)
    MsimProcessor.from_pretrained(source).save_pretrained(destination)
    return str(destination)


@pytest.fixture(scope="module")
def directory(checkpoint, tmp_path_factory):
    return save_copy(checkpoint, tmp_path_factory.mktemp("stock"))


@pytest.fixture(scope="module")
def classifier(directory):
    return pipeline("text-classification", model=directory, **REMOTE)


@pytest.fixture(scope="module")
def model(classifier):
    return classifier.model


@pytest.fixture(scope="module")
def processor(classifier):
    return classifier.processor


def test_text_classification_returns_stock_shapes(classifier):
    [top_entry] = classifier(TEXT)
    assert top_entry.keys() == {"label", "score"} and top_entry["label"] == "get_weather"
    assert [entry["label"] for entry in classifier([TEXT, TEXT])] == ["get_weather"] * 2
    assert classifier(TEXT, top_k=1) == [top_entry]
    assert [len(entries) for entries in classifier([TEXT, TEXT], top_k=4)] == [4, 4]
    assert [classifier(item) for item in ([], "")] == [[], [{"label": None, "score": 1.0, "reason": "unreadable"}]]


def test_text_classification_with_top_k_none_returns_distribution(classifier, pipe):
    entries = classifier(TEXT, top_k=None)
    scores = [entry["score"] for entry in entries]
    assert sorted(entry["label"] for entry in entries) == sorted(classifier.model.config.intents)
    assert scores == sorted(scores, reverse=True) and sum(scores) == pytest.approx(1)
    assert scores[:3] == pytest.approx([entry["score"] for entry in pipe(TEXT)["ranking"]], abs=1e-4)


def test_text_classification_of_rejected_text_starts_with_none_label(classifier):
    rejection, top_entry = classifier(TEXT, top_k=2, threshold=1)
    assert rejection == {"label": None, "score": 1.0, "reason": "unfamiliar"}
    assert top_entry["label"] == "get_weather"


@pytest.mark.parametrize("top_k", [0, "2"])
def test_text_classification_with_invalid_top_k_raises_value_error(classifier, top_k):
    with pytest.raises(ValueError, match="top_k must be"):
        classifier(TEXT, top_k=top_k)


def test_token_classification_marks_excluded_and_negated_slots(directory):
    tagger = pipeline("token-classification", model=directory, **REMOTE)
    ham = {"label": "topping", "start": 3, "end": 6, "group": "1"}
    pizza = {"label": "dish", "start": 7, "end": 12, "group": "1"}
    coke = {"label": "drink", "start": 26, "end": 30}
    requests = [
        {"intent": "order", "slots": [pizza], "excluded": [ham]},
        {"intent": None, "reason": "negated", "slots": [coke], "excluded": []},
    ]
    prediction = {"excluded": [ham], "requests": requests}
    assert tagger.postprocess(prediction) == [
        {"entity_group": "excluded:topping", "start": 3, "end": 6, "group": "1", "intent": "order", "excluded": True},
        {"entity_group": "dish", "start": 7, "end": 12, "group": "1", "intent": "order"},
        {"entity_group": "excluded:drink", "start": 26, "end": 30, "intent": None, "excluded": True},
    ]
    entities = tagger.postprocess(prediction, ignore_labels=["topping", "excluded:drink"])
    assert [entity["entity_group"] for entity in entities] == ["dish"]


def test_token_classification_applies_ignore_labels_and_rejects_unsupported_options(directory):
    tagger = pipeline("ner", model=directory, ignore_labels=["O", "date"], **REMOTE)
    assert [entity["word"] for entity in tagger(TEXT)] == ["北京"]
    assert len(tagger(TEXT, ignore_labels=[])) == 2
    for option in ({"stride": 8}, {"is_split_into_words": True}, {"aggregation_strategy": "none"}):
        with pytest.raises(ValueError, match=next(iter(option))):
            tagger("hi", **option)


def test_pipeline_with_loaded_model_and_processor_works_without_package(directory):
    prediction, [top_entry], entities = json.loads(run_python("-c", LOADED_OBJECTS_SCRIPT, directory, TEXT).stdout)
    assert prediction["intent"] == top_entry["label"] == "get_weather"
    assert [entity["word"] for entity in entities] == ["明天", "北京"]


def test_auto_tokenizer_raises_error_that_names_auto_processor(directory):
    with pytest.raises(ValueError, match=r"AutoProcessor\.from_pretrained"):
        AutoTokenizer.from_pretrained(directory, **REMOTE)


def test_processor_with_is_split_into_words_uses_callers_segmentation(processor):
    words = ["明", "天北京", "天气"]
    assert processor(words, is_split_into_words=True)["word_index"].tolist() == [[0, 1, 1, 1, 2, 2]]
    batch = processor([words, ["play", "music"]], is_split_into_words=True, return_offsets_mapping=True)
    assert batch["word_index"][0].tolist() == [0, 1, 1, 1, 2, 2]
    assert batch["offset_mapping"][1] == processor("play music", return_offsets_mapping=True)["offset_mapping"][0]


@pytest.mark.parametrize(("text", "is_split_into_words"), [("play music", True), ([["play"]], False), ([[1]], True)])
def test_processor_with_wrong_input_type_raises_type_error(processor, text, is_split_into_words):
    with pytest.raises(TypeError, match="is_split_into_words"):
        processor(text, is_split_into_words=is_split_into_words)


def test_documentation_examples_run(directory):
    namespace = {}
    exec(
        "\n".join(read_code_blocks("docs/transformers.md", "python")).replace('"my-model"', repr(directory)), namespace
    )
    assert "order" in namespace["model"].config.intents


def test_forward_returns_hidden_states_and_attentions_on_request(model, processor):
    batch = processor([TEXT, "hi"], return_tensors="pt")
    default_output = model(**batch)
    output = model(**batch, output_hidden_states=True, output_attentions=True)
    assert default_output.hidden_states is None and default_output.attentions is None
    torch.testing.assert_close(output.logits, default_output.logits)
    assert [states.shape[:2] for states in output["hidden_states"]] == [batch["input_ids"].shape] * 3
    for weights, ids in zip(output["attentions"], (batch["input_ids"], batch["word_ids"]), strict=True):
        assert weights.shape == (2, 1, ids.shape[1], ids.shape[1])
        torch.testing.assert_close((weights * (ids != 0)[:, None, None]).sum(-1), torch.ones(weights.shape[:3]))
    attention = model.token_channel.attention
    values = attention.projection(output.hidden_states[0]).split(attention.sizes, -1)[2]
    expected = attention(output.hidden_states[0], batch["attention_mask"].bool())
    torch.testing.assert_close(output.attentions[0][:, 0] @ values, expected)


def test_input_embeddings_can_be_read_and_replaced(directory, processor):
    model = AutoModel.from_pretrained(directory, **REMOTE)
    batch = processor(TEXT, return_tensors="pt")
    original_logits = model(**batch).logits
    shape = model.get_input_embeddings().weight.shape
    assert shape == (model.config.num_token_embeddings, model.config.embedding_size)
    model.set_input_embeddings(torch.nn.Embedding(*shape))
    assert not torch.allclose(model(**batch).logits, original_logits)


@pytest.mark.parametrize("output_format", [None, "torch", "numpy"])
def test_collate_of_batched_map_matches_unbatched_encoding(processor, examples, output_format):
    dataset = Dataset.from_list(examples[::9]).map(processor.encode, batched=True, batch_size=7, new_fingerprint="test")
    expected = processor.collate([processor.encode(example) for example in examples[::9]])
    torch.testing.assert_close(processor.collate(list(dataset.with_format(output_format))), expected)


@pytest.mark.parametrize(
    ("example", "label"),
    [(build_example("a taco", "order_food"), "order_food"), (build_example("a [dish:taco]", "get_weather"), "dish")],
)
def test_encode_with_unknown_label_raises_value_error_only_for_training(processor, example, label):
    with pytest.raises(ValueError, match=f"lacks .*{label}"):
        processor.encode(example)
    assert processor.encode(example, training=False)["input_ids"]


@pytest.mark.parametrize("name", ["labels", "intent_labels"])
def test_forward_with_out_of_range_label_raises_value_error_only_in_training(directory, processor, examples, name):
    model = AutoModel.from_pretrained(directory, **REMOTE)
    batch = processor.collate([processor.encode(examples[0])])
    batch[name] = batch[name] + 1000
    assert model(**batch).loss.isfinite()
    with pytest.raises(ValueError, match=f"`{name}` contains an id above"):
        model.train()(**batch)


@pytest.mark.parametrize("keeps_vocabulary", [True, False])
def test_ignore_mismatched_sizes_with_new_labels_gives_trainable_model(
    with_sentence_encoder, tmp_path, keeps_vocabulary
):
    source = save_copy(with_sentence_encoder, tmp_path / "source")
    processor = AutoProcessor.from_pretrained(source, **REMOTE)
    processor = processor.with_labels(NEW_EXAMPLES) if keeps_vocabulary else processor.from_records(NEW_EXAMPLES * 3)
    model = AutoModel.from_pretrained(source, ignore_mismatched_sizes=True, **processor.model_settings, **REMOTE)
    assert "S-dish" in model.config.label2id and model.config.calibration == {}
    assert (model.sentence_encoder is not None) == keeps_vocabulary
    torch.testing.assert_close(model.fusion.state_dict(), load_model(with_sentence_encoder).fusion.state_dict())
    batch = processor.collate(list(map(processor.encode, NEW_EXAMPLES)))
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(15):
        optimizer.zero_grad()
        model(**batch).loss.backward()
        optimizer.step()
    model.save_pretrained(tmp_path / "tuned")
    processor.save_pretrained(tmp_path / "tuned")
    prediction = pipeline("intent-slot", model=str(tmp_path / "tuned"), **REMOTE)("order a taco")
    assert (prediction["intent"], prediction["slots"][0]["label"]) == ("order_food", "dish")


def test_from_pretrained_with_num_labels_raises_value_error(directory):
    with pytest.raises(ValueError, match="Cannot override num_labels"):
        AutoModel.from_pretrained(directory, num_labels=3, ignore_mismatched_sizes=True, **REMOTE)
