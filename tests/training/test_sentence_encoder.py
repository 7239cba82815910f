"""Compares the converted sentence encoder with a direct computation of what sentence-transformers defines."""

import json

import numpy as np
import pytest
import torch
from helpers import assert_same, build_example
from safetensors.torch import save_file
from tiny_encoders import create_tiny_encoder
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import AutoModel, AutoTokenizer, PreTrainedTokenizerFast

from modeling_msim import IntentSlotPipeline, MsimProcessor, MsimSogModel, Parser, train
from modeling_msim.inference.sentence_encoder import OnnxSentenceEncoder
from modeling_msim.models.configuration_base import IntentSlotConfig
from modeling_msim.models.layers.sentence_encoder import SentenceEncoder
from modeling_msim.preprocessing.vocabulary import build_featurizer
from modeling_msim.training.pretrained import conversion
from modeling_msim.training.pretrained.conversion import ConversionOptions
from modeling_msim.training.pretrained.frozen_encoder import encode_with_torch, load_sentence_encoder
from modeling_msim.training.pretrained.restoring import load_components_from_checkpoint

TEXTS = ["play jazz", "stop it", "play some rock music now", "stop the music"]
PROMPT = "query : "
POOLING_FUNCTIONS = {
    "mean": lambda states: states.mean(0),
    "cls": lambda states: states[0],
    "max": lambda states: states.amax(0),
    "lasttoken": lambda states: states[-1],
}


def create_sentence_encoder(directory, pooling=None, prompt="", dense=None, model_type="bert", **config):
    """Save a tiny model in the sentence-transformers format. `dense` is an optional `nn.Linear`, followed by tanh."""
    create_tiny_encoder(model_type, [*TEXTS, PROMPT], directory, **config)
    files = {"1_Pooling/config.json": pooling or {"pooling_mode_mean_tokens": True}}
    modules = [("Transformer", ""), ("Pooling", "1_Pooling")]
    if prompt:
        files["config_sentence_transformers.json"] = {"prompts": {"query": prompt}, "default_prompt_name": "query"}
    if dense:
        modules.append(("Dense", "2_Dense"))
        files["2_Dense/config.json"] = {
            "in_features": dense.in_features,
            "out_features": dense.out_features,
            "activation_function": "torch.nn.modules.activation.Tanh",
        }
    files["modules.json"] = [
        {"idx": index, "name": str(index), "path": path, "type": f"sentence_transformers.models.{name}"}
        for index, (name, path) in enumerate(modules)
    ]
    for name, content in files.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_text(json.dumps(content))
    if dense:
        save_file(dense.state_dict(prefix="linear."), directory / "2_Dense" / "model.safetensors")
    return directory


@torch.no_grad()
def compute_expected_vectors(directory, pool=POOLING_FUNCTIONS["mean"], prompt="", texts=TEXTS):
    model = AutoModel.from_pretrained(directory)
    tokenizer = AutoTokenizer.from_pretrained(directory)
    vectors = [pool(model(torch.tensor([tokenizer(prompt + text)["input_ids"]]))[0][0]) for text in texts]
    return torch.nn.functional.normalize(torch.stack(vectors)).numpy()


def load_encoder(directory, layer=0, device="cpu"):
    return load_sentence_encoder(str(directory), ConversionOptions(layer), device)


def featurize_texts(encoder, texts=TEXTS):
    featurizer = build_featurizer([build_example(text, "play") for text in TEXTS], sentence_subwords=encoder.subwords)
    return featurizer.pad([featurizer(text) for text in texts])


def build_torch_module(encoder):
    module = SentenceEncoder(IntentSlotConfig(**encoder.config_overrides))
    encoder.copy_weights_to(module)
    return module.eval()


def assert_vectors_match(encoder, expected, texts=TEXTS):
    """Assert that both the ONNX graph and the torch module return the `expected` vectors."""
    batch = featurize_texts(encoder, texts)
    torch_outputs = build_torch_module(encoder)({name: torch.from_numpy(array) for name, array in batch.items()})
    np.testing.assert_allclose(encoder.encode_batch(batch)["sentence_vectors"], expected, atol=0.02)
    np.testing.assert_allclose(torch_outputs["sentence_vectors"], expected, atol=0.02)


@pytest.fixture(scope="module")
def encoder_directory(tmp_path_factory):
    return create_sentence_encoder(tmp_path_factory.mktemp("encoder"), positions=10)


@pytest.mark.parametrize(
    ("mode", "pooling"),
    [
        ("cls", {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}),
        ("max", {"pooling_mode": "max"}),
        ("lasttoken", {"pooling_mode": ["lasttoken"]}),
    ],
)
def test_declared_pooling_mode_is_applied(mode, pooling, tmp_path):
    directory = create_sentence_encoder(tmp_path, pooling)
    assert_vectors_match(load_encoder(directory), compute_expected_vectors(directory, POOLING_FUNCTIONS[mode]))


@pytest.mark.parametrize("include_prompt", [True, False])
def test_default_prompt_is_prepended_and_tokens_stay_aligned(include_prompt, tmp_path):
    directory = create_sentence_encoder(tmp_path, {"pooling_mode": "mean", "include_prompt": include_prompt}, PROMPT)
    encoder = load_encoder(directory)
    start = 0 if include_prompt else 3  # <s> query :
    assert_vectors_match(encoder, compute_expected_vectors(directory, lambda states: states[start:].mean(0), PROMPT))
    assert set(featurize_texts(encoder, ["play jazz"])["sentence_index"][0]) == {3, 4}


def test_dense_layer_is_applied_and_stored_in_checkpoint(tmp_path):
    dense = torch.nn.Linear(16, 8)
    directory = create_sentence_encoder(tmp_path / "encoder", dense=dense)
    expected = compute_expected_vectors(directory, lambda states: dense(states.mean(0)).tanh())
    assert_vectors_match(load_encoder(directory), expected)
    examples = [build_example(text.replace("jazz", "[genre:jazz]"), text.split()[0]) for text in TEXTS]
    train(examples, tmp_path / "model", vectors=directory, epochs=2)
    model = MsimSogModel.from_pretrained(tmp_path / "model")
    pipeline = IntentSlotPipeline(model=model, processor=MsimProcessor.from_pretrained(tmp_path / "model"))
    assert torch.equal(model.sentence_encoder.pooler.dense[0][0].weight, dense.weight)
    assert_same(pipeline(TEXTS), Parser.from_pretrained(tmp_path / "model").parse(TEXTS), tolerance=0.05)


@pytest.mark.parametrize("do_lower_case", [False, True])
def test_cased_encoder_receives_case_unless_it_declares_lowercasing(do_lower_case, tmp_path):
    directory = create_sentence_encoder(tmp_path)
    (directory / "sentence_bert_config.json").write_text(json.dumps({"do_lower_case": do_lower_case}))
    expected = compute_expected_vectors(directory, texts=["play jazz" if do_lower_case else "Play Jazz"])
    assert_vectors_match(load_encoder(directory), expected, ["Play Jazz"])


@pytest.mark.parametrize(
    ("model_type", "config"),
    [
        ("distilbert", {"hidden_dim": 16}),
        ("mpnet", {}),
        ("gemma3_text", {"num_key_value_heads": 1, "head_dim": 8, "initializer_range": 0.1}),
    ],
)
def test_other_architecture_returns_original_vectors(model_type, config, tmp_path):
    directory = create_sentence_encoder(tmp_path, model_type=model_type, **config)
    assert_vectors_match(load_encoder(directory, layer=3), compute_expected_vectors(directory))


def test_vocabulary_pruning_keeps_uppercase_special_tokens(tmp_path):
    directory = create_sentence_encoder(tmp_path, model_type="albert", embedding_size=8)
    pieces = ["<unk>", "<pad>", "[CLS]", "[SEP]", "▁ข้าว", *(f"▁{word}" for word in sorted({*" ".join(TEXTS).split()}))]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=0))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>").save_pretrained(directory)
    encoder = load_sentence_encoder(str(directory), ConversionOptions(ignores_case=True))
    assert encoder.config_overrides["sentence_encoder_config"]["vocab_size"] == len(pieces) - 1
    assert_vectors_match(encoder, compute_expected_vectors(directory))


def test_incorrect_conversion_raises_error_with_model_type(tmp_path, monkeypatch):
    directory = create_sentence_encoder(tmp_path)
    monkeypatch.setattr(
        conversion,
        "get_backbone_weights",
        lambda model: {
            name: weight.flip(0) for name, weight in model.state_dict().items() if not name.startswith("pooler")
        },
    )
    with pytest.raises(ValueError, match=r"model_type='bert', which is not supported.*cosine similarity"):
        load_encoder(directory)


def test_unsupported_pooling_mode_raises_error_with_mode(tmp_path):
    with pytest.raises(ValueError, match="Unsupported pooling_mode='weightedmean'"):
        load_encoder(create_sentence_encoder(tmp_path, {"pooling_mode_weightedmean_tokens": True}))


def test_onnx_encoding_does_not_depend_on_batch(encoder_directory):
    encoder = load_encoder(encoder_directory, layer=1)
    runtime = OnnxSentenceEncoder(encoder.graph, encoder.config_overrides)
    utterances = [(0, 5, 6, 2), (0, 9, 7, 2), (0, 8, 2), tuple(range(4, 16))]
    for ids, encoding in zip(utterances, runtime.encode_utterances(utterances), strict=True):
        [separate_encoding] = runtime.encode_utterances([ids])
        np.testing.assert_allclose(encoding.vector, separate_encoding.vector, atol=1e-6)
        np.testing.assert_allclose(encoding.states, separate_encoding.states, atol=1e-6)


def test_padded_torch_batch_matches_onnx_across_windows(encoder_directory):
    encoder = load_encoder(encoder_directory, layer=1)
    utterances = [(0, 8, 2), tuple(range(4, 24))]
    expected = OnnxSentenceEncoder(encoder.graph, encoder.config_overrides).encode_utterances(utterances)
    actual = encode_with_torch(build_torch_module(encoder), torch.device("cpu"), utterances)
    for actual_encoding, expected_encoding in zip(actual, expected, strict=True):
        np.testing.assert_allclose(actual_encoding.vector, expected_encoding.vector, atol=1e-3)
        np.testing.assert_allclose(actual_encoding.states, expected_encoding.states, atol=1e-3)


@pytest.mark.gpu
def test_gpu_encoding_matches_cpu(encoder_directory):
    cpu_encoder = load_encoder(encoder_directory, layer=1)
    batch = featurize_texts(cpu_encoder)
    torch.cuda.reset_peak_memory_stats()
    initial_memory = torch.cuda.memory_allocated()
    outputs = load_encoder(encoder_directory, layer=1, device="cuda").encode_batch(batch)
    assert torch.cuda.max_memory_allocated() > initial_memory
    for name, expected in cpu_encoder.encode_batch(batch).items():
        np.testing.assert_allclose(outputs[name], expected, atol=1e-2)


def test_centering_subtracts_mean_of_training_texts(encoder_directory):
    encoder = load_encoder(encoder_directory)
    vectors = encoder.encode_batch(featurize_texts(encoder))["sentence_vectors"]
    centered = vectors - vectors.sum(0) / (len(TEXTS) + 1)
    centered_encoder = encoder.center_on_texts(TEXTS)
    expected = centered / np.linalg.norm(centered, axis=1, keepdims=True)
    assert_vectors_match(centered_encoder, expected)
    runtime = OnnxSentenceEncoder(encoder.graph, centered_encoder.config_overrides)
    np.testing.assert_allclose(runtime(featurize_texts(encoder))["sentence_vectors"], expected, atol=1e-4)


def test_components_restored_from_checkpoint_match_its_model(with_sentence_encoder):
    model = MsimSogModel.from_pretrained(with_sentence_encoder)
    featurizer = MsimProcessor.from_pretrained(with_sentence_encoder).featurizer
    components = load_components_from_checkpoint(with_sentence_encoder, model, featurizer)
    assert components.sentence_encoder.source == components.vectors.source == "tiny-sentences"
    assert torch.equal(
        components.vectors.build_embedding_table(featurizer.pieces.get_vocab()), model.embeddings.vectors
    )
    batch = featurizer.pad([featurizer(text) for text in TEXTS])
    expected = model.sentence_encoder({name: torch.from_numpy(array) for name, array in batch.items()})
    for name, array in components.sentence_encoder.encode_batch(batch).items():
        np.testing.assert_allclose(array, expected[name].detach(), atol=1e-3)
