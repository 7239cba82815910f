"""Tests the user dictionary, pre-split words and label extension."""

import pickle

import pytest
from helpers import build_example

from modeling_msim import MsimProcessor
from modeling_msim.preprocessing.segmentation import align_words, join_words
from modeling_msim.preprocessing.vocabulary import add_labels, build_featurizer

EXAMPLES = [build_example("打开[device:云雾净化宝]", "turn_on")]
FEATURIZER = build_featurizer(EXAMPLES)


def test_user_dictionary_is_saved_and_affects_only_its_model(tmp_path):
    processor = MsimProcessor.from_records(EXAMPLES, user_dictionary="雲霧淨化寶 5 nz\n\n卡拉OK\n")
    processor.save_pretrained(tmp_path)
    assert processor.featurizer("打开云雾净化宝")["word_index"] == [0, 0, 1, 1, 1, 1, 1]
    for featurizer in (
        MsimProcessor.from_pretrained(tmp_path).featurizer,
        pickle.loads(pickle.dumps(processor.featurizer)),
    ):
        assert featurizer("打开云雾净化宝") == processor.featurizer("打开云雾净化宝")
    assert FEATURIZER("打开云雾净化宝")["word_index"][-1] > 1


@pytest.mark.parametrize(
    ("examples", "content", "message"),
    [
        (EXAMPLES, "云雾\n净化宝 n 5", "line 2: expected"),
        (EXAMPLES, "word,count", "must list a word of Han characters"),
        ([build_example("hello", "greet")], "云雾", "no training text is Chinese"),
    ],
)
def test_unusable_user_dictionary_raises(examples, content, message):
    with pytest.raises(ValueError, match=message):
        build_featurizer(examples, user_dictionary=content)


def test_word_spans_replace_builtin_segmentation():
    text, spans = join_words(["打", "开云", "雾", "a", "b"])
    assert text == "打开云雾a b"
    assert FEATURIZER(text, word_spans=spans)["word_index"] == [0, 1, 1, 2, 3, 4]


def test_example_words_are_used_for_vocabulary_and_features():
    example = EXAMPLES[0] | {"words": ["打", "开云雾净化宝"]}
    features = build_featurizer([example], min_count=1).encode_example(example)
    assert features["word_index"] == [0, 1, 1, 1, 1, 1, 1]
    assert min(features["word_ids"]) > 1


def test_align_words_raises_for_word_missing_from_text():
    assert align_words("好, 好", ["好", "好"]) == [(0, 1), (3, 4)]
    with pytest.raises(ValueError, match=r"words\[1\]` is '开'"):
        align_words("开灯", ["灯", "开"])


def test_add_labels_appends_new_labels_and_keeps_existing_ids():
    example = build_example("调到[color:红色]", "adjust")
    featurizer = add_labels(FEATURIZER, [example, *EXAMPLES])
    assert featurizer.intents == ["turn_on", "adjust"]
    assert featurizer.encode_example(EXAMPLES[0])["labels"] == FEATURIZER.encode_example(EXAMPLES[0])["labels"]
    assert featurizer.encode_example(example)["labels"] == [0, 0, 5, 7]
    assert featurizer.num_tags == 9
