"""Classical baselines: a TF-IDF SVM for intents, and a CRFsuite tagger conditioned on the intent."""

import math
import pickle
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pycrfsuite

from modeling_msim.records import Example

_TOKEN_PATTERN = re.compile(r"[a-z]+|\d+|\S")


def _extract_ngrams(tokens: list[str]) -> set[str]:
    """Return the word unigrams, word bigrams and character trigrams of `tokens`."""
    trigrams = (
        f"#{f'<{token}>'[start : start + 3]}" for token in tokens if len(token) > 3 for start in range(len(token))
    )
    return {*tokens, *map(" ".join, pairwise(["^", *tokens, "$"])), *trigrams}


def _extract_token_features(tokens: list[str], intent: str) -> list[list[str]]:
    """Return the CRF features of each token `c`, from its context window `a b c d e`."""
    padded = ["^", "^", *tokens, "$", "$"]
    return [
        [
            *(f"a{a}", f"b{b}", f"c{c}", f"d{d}", f"e{e}", f"ab{a} {b}", f"bc{b} {c}", f"cd{c} {d}", f"de{d} {e}"),
            *(f"p{c[:3]}", f"s{c[-3:]}", f"n{c.isdigit() and len(c)}", f"i{intent}", f"ic{intent} {c}"),
        ]
        for a, b, c, d, e in zip(padded, padded[1:], padded[2:], padded[3:], padded[4:], strict=False)
    ]


def train_baseline(examples: Sequence[Example], output_directory: Path) -> None:
    """Train and save the SVM and the CRF.

    Args:
        examples: Training examples.
        output_directory: Existing directory for the model files.
    """
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.svm import LinearSVC

    token_matches = [list(_TOKEN_PATTERN.finditer(example["text"].lower())) for example in examples]
    token_lists = [[match[0] for match in matches] for matches in token_matches]
    vectorizer = TfidfVectorizer(analyzer=_extract_ngrams)
    intents = [example["intent"] for example in examples]
    svm = LinearSVC(random_state=0).fit(vectorizer.fit_transform(token_lists), intents)
    weights = (svm.coef_ * vectorizer.idf_).T.astype(np.float32, order="C")
    state = (vectorizer.vocabulary_, vectorizer.idf_**2, weights, svm.intercept_, svm.classes_.tolist())
    (output_directory / "intents.pickle").write_bytes(pickle.dumps(state))
    trainer = pycrfsuite.Trainer(params={"c1": 0.05, "c2": 0.05, "max_iterations": 60}, verbose=False)
    for example, matches, tokens in zip(examples, token_matches, token_lists, strict=True):
        tags = ["O"] * len(tokens)
        for slot in example["slots"]:
            indexes = [index for index, match in enumerate(matches) if slot["start"] <= match.start() < slot["end"]]
            for index in indexes:
                tags[index] = ("B" if index == indexes[0] else "I") + slot["label"]
        trainer.append(_extract_token_features(tokens, str(example["intent"])), tags)
    trainer.train(str(output_directory / "slots.crfsuite"))


def evaluate_character_svm(train_examples: Sequence[Example], test_examples: Sequence[Example]) -> dict[str, float]:
    """Train and score an SVM on character n-grams.

    Args:
        train_examples: In-scope training examples.
        test_examples: Examples to score, which may be out of scope.

    Returns:
        `in_scope_accuracy` and, with out-of-scope test examples, the `auroc` of the maximum margin.
    """
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics import roc_auc_score
    from sklearn.svm import LinearSVC

    texts = [example["text"] for example in train_examples]
    ngram_range = (1, 2) if 2 * sum(map(str.isascii, texts)) < len(texts) else (2, 5)
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=ngram_range, sublinear_tf=True)
    intents = [example["intent"] for example in train_examples]
    svm = LinearSVC(random_state=0).fit(vectorizer.fit_transform(texts), intents)
    margins = svm.decision_function(vectorizer.transform(example["text"] for example in test_examples))
    is_in_scope = np.array([example["intent"] is not None for example in test_examples])
    is_correct = svm.classes_[margins.argmax(1)] == np.array([str(example["intent"]) for example in test_examples])
    auroc = {} if is_in_scope.all() else {"auroc": float(roc_auc_score(is_in_scope, margins.max(1)))}
    return {"in_scope_accuracy": float(is_correct[is_in_scope].mean()), **auroc}


class ClassicalBaseline:
    """Inference without scikit-learn, whose input validation takes ten times as long as the prediction.

    Args:
        directory: Output directory of `train_baseline`.
    """

    def __init__(self, directory: Path) -> None:
        state = pickle.loads((directory / "intents.pickle").read_bytes())
        self.vocabulary, self.squared_idf, self.weights, self.bias, self.intents = state
        self.tagger = pycrfsuite.Tagger()
        self.tagger.open(str(directory / "slots.crfsuite"))

    def __call__(self, texts: Sequence[str]) -> list[Example]:
        return [self._predict_text(text) for text in texts]

    def _predict_text(self, text: str) -> Example:
        matches = list(_TOKEN_PATTERN.finditer(text.lower()))
        tokens = [match[0] for match in matches]
        ids = np.array([self.vocabulary[ngram] for ngram in _extract_ngrams(tokens) if ngram in self.vocabulary], int)
        margins = self.weights[ids].sum(0) / math.sqrt(self.squared_idf[ids].sum() or 1) + self.bias
        intent = self.intents[margins.argmax()]
        prediction: Example = {"text": text, "intent": intent, "slots": []}
        previous_tag = "O"
        for match, tag in zip(matches, self.tagger.tag(_extract_token_features(tokens, intent)), strict=True):
            if tag[0] == "I" and tag[1:] == previous_tag[1:]:
                prediction["slots"][-1]["end"] = match.end()
            elif tag != "O":
                prediction["slots"].append({"label": tag[1:], "start": match.start(), "end": match.end()})
            previous_tag = tag
        return prediction
