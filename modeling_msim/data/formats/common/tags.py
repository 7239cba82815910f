"""Conversion of tokens with BIO-style tags to a text with spans."""

import re
from collections.abc import Sequence

from ....preprocessing.pre_tokenizer import is_chinese
from ...accessors import require_list, require_text, truncate_repr
from ...drafts import Span
from ...notes import Notes
from .offsets import align_spans

TAG = re.compile(r"[Oo]|[BIESMLU][-_].+")
_FULL_WIDTH = re.compile("[\u3001-\u303f\uff01-\uff60]")


def is_chinese_corpus(sentences: Sequence[str]) -> bool:
    """Return whether at least 10% of `sentences` contain Chinese. English corpora may quote a few Chinese titles.

    Args:
        sentences: The utterances of one file.
    """
    return 10 * sum(1 for sentence in sentences if is_chinese(sentence)) >= len(sentences)


def join_tokens(tokens: Sequence[str], tags: Sequence[str], chinese: bool) -> tuple[str, list[Span]]:
    """Return the space-joined `tokens`, and the spans that `tags` encode.

    Args:
        tokens: The tokens of one utterance.
        tags: One tag per token.
        chinese: Whether to omit spaces next to Chinese characters, and in character-tokenized text.
    """
    if len(tokens) != len(tags):
        raise ValueError(f"length mismatch: {len(tokens)} tokens but {len(tags)} tags")
    is_character_level = chinese and all(len(token) <= 1 for token in tokens)
    text = ""
    starts = []
    for token in tokens:
        if text and token and not is_character_level:
            boundary = text[-1] + token[0]
            is_unspaced = chinese and (is_chinese(boundary) or _FULL_WIDTH.search(boundary))
            text += "" if is_unspaced or boundary != boundary.strip() else " "
        starts.append(len(text))
        text += token
    return text, [
        {"label": label, "start": starts[first], "end": starts[last] + len(tokens[last])}
        for label, first, last in decode_tags(tags)
    ]


def parse_tagged_text(text: str | None, tokens: object, tags: object, notes: Notes) -> tuple[str, list[Span]]:
    """Return the text and the spans of one tagged record.

    Args:
        text: The original text, if the record has one.
        tokens: The tokens. If empty, `tags` must align with the words or the characters of `text`.
        tags: The tag names. If empty, the utterance has no slots.
        notes: The state of the current read.
    """
    tag_list = require_list(tags, "the tags")
    if any(type(tag) is int for tag in tag_list):
        raise ValueError(
            "the tags are integers; expected tag names, or a Parquet file that stores the ClassLabel names"
        )
    if tokens:
        token_list = [require_text(token) for token in require_list(tokens, "`tokens`")]
    else:
        token_list = require_text(text).split()
        for characters in (list("".join(token_list)), list(text or "")):
            token_list = characters if len(token_list) != len(tag_list) == len(characters) else token_list
    tag_names = list(map(str, tag_list)) or ["O"] * len(token_list)
    joined_text, spans = join_tokens(token_list, tag_names, chinese=any(map(is_chinese, token_list)))
    return align_to_text(text, joined_text, spans, notes) if text else (joined_text, spans)


def align_to_text(text: str, joined_text: str, spans: list[Span], notes: Notes) -> tuple[str, list[Span]]:
    """Return `text` with `spans` mapped onto it, or `joined_text` and `spans` if the texts cannot be aligned.

    Args:
        text: The original text.
        joined_text: The joined tokens.
        spans: Spans with offsets into `joined_text`.
        notes: The state of the current read.
    """
    if (aligned_spans := align_spans(spans, joined_text, text)) is not None:
        return text, aligned_spans
    notes.add_warning("the tokens differ from the text; the tokens take precedence")
    return joined_text, spans


def decode_tags(tags: Sequence[str]) -> list[tuple[str, int, int]]:
    """Return the label, first token index and last token index of each span, with conlleval's semantics.

    Args:
        tags: Tags in the BIO, BIOES, BMES or BILOU scheme.
    """
    spans: list[tuple[str, int, int]] = []
    open_label = None
    for index, tag in enumerate(tags):
        if tag in ("O", "o"):
            open_label = None
            continue
        if not TAG.fullmatch(tag):
            raise ValueError(f"invalid tag {truncate_repr(tag)}; expected a tag such as O, B-city or I-city")
        label = tag[2:]
        first = spans.pop()[1] if label == open_label and tag[0] not in "BSU" else index
        spans.append((label, first, index))
        open_label = None if tag[0] in "ESLU" else label
    return spans
