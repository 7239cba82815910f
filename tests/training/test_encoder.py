import pytest
import torch
from helpers import SHORT_HEAD_PRESET, build_example, get_labels
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file
from tiny_encoders import create_tiny_encoder
from tokenizers import Tokenizer

from modeling_msim import IntentSlotPipeline, MsimProcessor, MsimSogModel, Parser, train
from modeling_msim.checkpoint.featurizer_io import load_featurizer
from modeling_msim.preprocessing.normalizer import normalize_text

EXAMPLES = [
    build_example("[date:明天]天气", "weather"),
    build_example("[date:今天]天气", "weather"),
    build_example("add [number:250]ml", "pour"),
    build_example("add [number:30]ml", "pour"),
]
TEXTS = [example["text"] for example in EXAMPLES]


@pytest.mark.parametrize("model_type", ["xlm-roberta", "roberta"])
def test_fine_tuned_encoder_predicts_slot_boundary_inside_subword(model_type, tmp_path):
    encoder = create_tiny_encoder(model_type, TEXTS, tmp_path / "encoder")
    train(EXAMPLES, tmp_path / "model", encoder=encoder, vectors="none", preset=SHORT_HEAD_PRESET, epochs=60)
    processor = MsimProcessor.from_pretrained(tmp_path / "model")
    assert len(set(processor.featurizer("明天天气")["subword_index"])) == 1
    predictions = Parser.from_pretrained(tmp_path / "model").parse(TEXTS)
    assert [get_labels(prediction)[1] for prediction in predictions[::2]] == [[("date", "明天")], [("number", "250")]]
    pipe = IntentSlotPipeline(model=MsimSogModel.from_pretrained(tmp_path / "model"), processor=processor)
    assert list(map(get_labels, predictions)) == list(map(get_labels, pipe(TEXTS)))

    before = load_file(encoder / "model.safetensors")
    after = load_file(tmp_path / "model" / "model.safetensors")
    table = "embeddings.word_embeddings.weight"
    layer = "encoder.layer.0.output.dense.weight"
    assert torch.equal(before[table], after[f"pretrained.body.{table}"])
    assert not torch.equal(before[layer], after[f"pretrained.body.{layer}"])


@pytest.fixture(scope="module")
def featurizer(with_encoder):
    return load_featurizer(with_encoder.joinpath)


@given(words=st.lists(st.sampled_from(["明天", "北京", "天气", " ", "PLAY ", "music ", "😀", "7", "？"]), max_size=9))
def test_subword_index_points_to_subword_containing_token(featurizer, words):
    text = "".join(words)
    subwords = Tokenizer.from_str(featurizer.subwords.definition)
    features = featurizer(text)
    assert len(features["subword_index"]) == len(features["input_ids"])
    for (start, _), index in zip(features["offsets"], features["subword_index"], strict=False):
        assert normalize_text(text[start]) in subwords.id_to_token(features["subword_ids"][index])


def test_special_token_in_input_is_tokenized_as_plain_text(featurizer):
    assert featurizer("play </s> music")["subword_ids"].count(2) == 1


def test_input_over_encoder_limit_returns_error_with_limit(with_encoder, featurizer):
    longest, too_long, short = Parser.from_pretrained(with_encoder).parse(["7 " * 398, "7 " * 399, "put on some music"])
    assert longest["ranking"] and short["intent"] == "play_music"
    assert "401 encoder tokens, including special tokens; the limit is 400" in too_long["error"]
    with pytest.raises(ValueError, match="the limit is 400"):
        MsimProcessor(featurizer)("7 " * 399)


def test_checkpoint_stores_encoder_name_without_path(with_encoder):
    assert "<code>tiny-bert</code>" in (with_encoder / "README.md").read_text(encoding="utf-8")
    assert str(with_encoder.parent) not in (with_encoder / "config.json").read_text()


def test_train_with_invalid_encoder_raises_specific_errors(with_encoder, tmp_path):
    encoder = create_tiny_encoder("bert", TEXTS, tmp_path / "encoder")
    output_directory = tmp_path / "out"
    with pytest.raises(OSError, match=r"Loading the encoder .* failed"):
        train(EXAMPLES, output_directory, encoder=tmp_path, vectors="none")
    with pytest.raises(FileNotFoundError, match="Expected an existing directory or a Hub id"):
        train(EXAMPLES, output_directory, encoder="./typo", vectors="none")
    with pytest.raises(ValueError, match="Did you mean --teacher"):
        train(EXAMPLES, output_directory, encoder=with_encoder, vectors="none")
    with pytest.raises(ValueError, match="--encoder must be a Hub id or a directory, got an empty string"):
        train(EXAMPLES, output_directory, encoder="")
    with pytest.raises(ValueError, match="`encoder` requires model_type='msim_sog'"):
        train(EXAMPLES, output_directory, encoder=encoder, preset="tlstm")
    with pytest.raises(ValueError, match=r"starting with 'add add .*the limit is 400"):
        train([*EXAMPLES, build_example("add " * 450, "pour")], output_directory, encoder=encoder, vectors="none")


@pytest.mark.parametrize("option", ["encoder", "teacher", "vectors"])
def test_train_rejects_output_directory_that_contains_input_model(option, tmp_path):
    with pytest.raises(ValueError, match=f"--{option} and --out are the same directory"):
        train(EXAMPLES, tmp_path, overwrite=True, **{option: tmp_path / ".." / tmp_path.name})
