"""Tests that private strings of the training data cannot be recovered from a checkpoint."""

import itertools
import random

import pytest
from helpers import SHORT_PRESET, build_example

from modeling_msim import MsimProcessor, train
from modeling_msim.data import read_data
from modeling_msim.preprocessing.hashing import hash_bigrams
from modeling_msim.preprocessing.masking import mask_private_data, mask_training_data
from modeling_msim.preprocessing.matching.fingerprints import compute_word_fingerprint
from modeling_msim.preprocessing.normalizer import hash_text, normalize_text
from modeling_msim.preprocessing.vocabulary import build_featurizer

PRIVATE_VALUES = {
    "(415) 555-0171": "+14155550171",
    "4111 1111 1111 1234": "4111111111111234",
    "Jane.Roe@acme-corp.com": "jane.roe@acme-corp.com",
    "5500-0000-0000-9876": "visa-gold",
    "my usual card": "4111111111111234",
}


def build_synonym_example(word, value):
    example = build_example(f"please use [account:{word}]", "pay")
    example["slots"][0]["value"] = value
    return example


@pytest.mark.parametrize(
    ("sentence", "first", "second"),
    [
        ("my card is {} thanks", "4111 1111 1111 1111", "4156 7890 1234 5678"),
        ("打给{}吧", "13812345678", "13987654321"),
        ("打给{}吧", "１３８１２３４５６７８", "１３９８７６５４３２１"),
        ("call {}", "(415) 555-0134", "(412) 867-5309"),
        ("发到{}邮箱", "ana.lee@mail.example.com", "bob.kim@post.another.com"),
        ("see {} now", "https://example.com/a?id=77", "https://another.com/b?me=12"),
    ],
)
def test_masked_text_is_independent_of_private_string(sentence, first, second):
    masked = [mask_private_data(build_example(sentence.format(secret))) for secret in (first, second)]
    assert masked[0] == masked[1] == mask_private_data(masked[0])
    assert len(masked[0]["text"]) == len(sentence.format(first)) and first not in masked[0]["text"]


@pytest.mark.parametrize("text", ["on 2027-01-08 at 10:30", "send $1,250,000.50", "order 551902", "meet @ana at 5"])
def test_masking_preserves_dates_amounts_and_short_numbers(text):
    assert mask_private_data(build_example(text))["text"] == text


@pytest.mark.parametrize("entry_point", ["train", "from_records"])
def test_masked_slot_with_value_is_in_no_checkpoint_file(entry_point, tmp_path):
    examples = [build_synonym_example(word, value) for word, value in (PRIVATE_VALUES | {"joint": "shared"}).items()]
    examples.append(build_example("hello", "greet"))
    if entry_point == "train":
        train(examples, tmp_path, preset=SHORT_PRESET, epochs=1)
    else:
        data = read_data(examples)
        MsimProcessor.from_records(data.splits["train"], lookups=data.lookups).save_pretrained(tmp_path)
    content = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()).lower()
    for secret in {*PRIVATE_VALUES, *PRIVATE_VALUES.values()} - {"my usual card"}:
        assert secret.lower().encode() not in content
        assert str(hash_text(normalize_text.get_matching_key(secret))).encode() not in content
    assert MsimProcessor.from_pretrained(tmp_path).featurizer.gazetteer.lookups == {"account": {"shared": ["joint"]}}


def test_mask_training_data_keeps_entries_that_no_utterance_contains():
    examples = [build_synonym_example("4111 1111 1111 1234", "gold"), build_synonym_example("savings", "12345678")]
    lookups = {"account": {"gold": ["4111 1111 1111 1234", "premium"], "12345678": ["savings"], "87654321": []}}
    _, lookups, synonyms = mask_training_data(examples, lookups, {"4111 1111 1111 1234": "gold", "two": "2"})
    assert lookups == {"account": {"gold": ["premium"], "12345678": ["savings"], "87654321": []}}
    assert synonyms == {"two": "2"}


def save_processor_files(directory, secret, options):
    """Return the saved files of a processor whose training data contains `secret` twice, in and across slots."""
    texts = [f"my password is [secret:{secret}]", f"[secret:{secret}]s and [secret:{secret}!]", "reset my password"]
    examples = [build_example(text, "login") for text in texts]
    MsimProcessor.from_records(examples, ngram_lengths=[3, 4], **options).save_pretrained(directory)
    return {path.name: path.read_bytes() for path in directory.glob("*.json")}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"word_pieces": False, "min_count": 1},
        {"pretrained_pieces": ["my", "password", "xy", "##lo", "##fr", "##ump", "##kin"], "min_token_count": 2},
    ],
)
def test_rare_word_is_stored_only_as_its_fingerprint(options, tmp_path):
    secret = "xylofrumpkin"
    rng = random.Random(0)
    anagrams = ("x" + "".join(rng.sample(secret[1:], len(secret) - 1)) for _ in itertools.count())
    other = next(word for word in anagrams if compute_word_fingerprint(word) == compute_word_fingerprint(secret))
    assert other != secret
    assert save_processor_files(tmp_path / "a", secret, options) == save_processor_files(tmp_path / "b", other, options)
    assert MsimProcessor.from_pretrained(tmp_path / "a").featurizer.gazetteer.contains_value("secret", "XyloFrumpkin")


def test_featurizer_stores_only_length_of_rare_number():
    first, second = (
        build_featurizer([build_example(f"my pin is [secret:{pin}]", "login")], min_count=1, ngram_lengths=[3])
        for pin in ("483921", "129384")
    )
    for name in ("words", "bigrams", "ngrams", "utterances", "sizes"):
        assert getattr(first, name) == getattr(second, name)
    assert first.gazetteer.training_values == second.gazetteer.training_values


def test_characters_of_rare_chinese_name_are_not_stored():
    examples = [build_example(text, "call") for text in ("打给[name:欧阳锋]", "呼叫[name:欧阳锋]")]
    featurizer = build_featurizer(examples, min_count=1, ngram_lengths=[3])
    hashes = list(map(hash_text, "欧阳锋"))
    assert {*hashes, *hash_bigrams(hashes), hash_text(" 欧阳锋")}.isdisjoint(featurizer.ngrams + featurizer.bigrams)
    assert set("欧阳锋").isdisjoint(featurizer.pieces.get_vocab())
    assert not featurizer.gazetteer.training_values.max_key_lengths
    assert featurizer("找欧阳锋")["candidate_spans"] == [(0, 1, 4)]
