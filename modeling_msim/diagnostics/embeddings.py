"""Utterance embeddings for any model type. Each has norm 1, or 0 for a text without tokens."""

from collections.abc import Sequence

import numpy as np

from ..inference.parser import Parser
from ..preprocessing.featurizer import Featurizer
from ..preprocessing.hashing import hash_bigrams, hash_ngrams, hash_units

_HASH_DIMENSION = 512
_NGRAM_LENGTHS = (3, 4)


def has_sentence_encoder(parser: Parser) -> bool:
    """Return whether the model outputs sentence encoder embeddings.

    Args:
        parser: Loaded model.
    """
    return parser.predictor.featurizer.sentence_subwords is not None and parser.config["use_linear_classifier"]


def embed_ngrams(text: str, featurizer: Featurizer) -> np.ndarray:
    """Return the signed feature-hashing vector of the n-grams of `text`, including out-of-vocabulary ones.

    Args:
        text: Utterance to embed.
        featurizer: Provides the normalizer and the pre-tokenizer.
    """
    words = featurizer.pre_tokenizer(featurizer.pre_tokenizer.normalizer(text))
    ngrams = {ngram for word, _, kind in words for ngram in hash_ngrams(word, kind, _NGRAM_LENGTHS)}
    ngrams.update(hash_bigrams([unit for word, _, kind in words for unit in hash_units(word, kind)]) if words else ())
    signs, columns = np.divmod(np.fromiter(ngrams, np.int64) % (2 * _HASH_DIMENSION), _HASH_DIMENSION)
    embedding = np.bincount(columns, 2 * signs - 1, _HASH_DIMENSION).astype(np.float32)
    return embedding / max(1.0, float(np.linalg.norm(embedding)))


def select_embedding(parser: Parser, text: str, network_vector: np.ndarray | None) -> np.ndarray:
    """Return `network_vector` if it comes from a sentence encoder, and the n-gram embedding of `text` otherwise.

    Args:
        parser: Loaded model.
        text: Utterance to embed.
        network_vector: The model's sentence vector for `text`, if it outputs one.
    """
    if network_vector is not None and has_sentence_encoder(parser):
        return network_vector
    return embed_ngrams(text, parser.predictor.featurizer)


def embed_texts(parser: Parser, texts: Sequence[str]) -> dict[int, np.ndarray]:
    """Return the embedding of each readable text, keyed by its index in `texts`.

    Args:
        parser: Loaded model.
        texts: Utterances to embed.
    """
    return {
        output.text_index: select_embedding(parser, texts[output.text_index], output.vector)
        for output in parser.predictor.run_network(texts)
    }
