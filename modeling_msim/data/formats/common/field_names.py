"""Mapping of JSON keys and column headings to the fields of an example."""

import re
import unicodedata
from functools import lru_cache

# The aliases of each field, in order of precedence.
_ALIASES = {
    "text": "text utt utterance sentence query question example phrase message input content data "
    "文本 句子 语句 语料 话术 问句 问题 问法 说法 例句 内容 文本内容 用户输入 用户问题 用户说法",
    "annotated": "annot_utt sentence_annotation answer_annotation annotated annotated_text",
    "tokens": "tokens words",
    "intent": "intent intent_name intent_label intention 意图 意图名称 意图名 意图标签 意图类别 cats "
    "label_text label category class 标签 类别 分类",
    "slots": "slots entities spans annotations ner_tags slot_labels slot_tags slot ner tags 槽位 实体 label",
    "split": "split partition 划分 数据集",
}
TEXT_FIELDS = {"text", "annotated", "tokens"}


def normalize_key(key: str) -> str:
    """Return `key` in NFKC lower snake case, without parenthesized remarks such as `(required)`.

    Args:
        key: A JSON key or a column heading.
    """
    name = re.sub(r"\([^()]*\)|[*:\ufeff]", "", unicodedata.normalize("NFKC", key)).strip().lower()
    return re.sub(r"[\s-]+", "_", name)


@lru_cache(maxsize=256)
def find_candidate_keys(keys: tuple[str, ...]) -> dict[str, list[str]]:
    """Return, for each field, the members of `keys` that are its aliases, in order of precedence.

    Args:
        keys: JSON keys or column headings.
    """
    key_by_name = _index_keys(keys)
    candidates = {}
    for field, aliases in _ALIASES.items():
        names = (name for alias in aliases.split() for name in (alias, alias + "s"))
        candidates[field] = list(dict.fromkeys(key_by_name[name] for name in names if name in key_by_name))
    return candidates


@lru_cache(maxsize=256)
def find_fields(keys: tuple[str, ...]) -> dict[str, str]:
    """Return the key of each field that `keys` provides. The key `label` can map to both `intent` and `slots`.

    Args:
        keys: JSON keys or column headings.
    """
    key_by_name = _index_keys(keys)
    fields = {field: candidates[0] for field, candidates in find_candidate_keys(keys).items() if candidates}
    # SLURP and HWU64 store the intent as a scenario and an action.
    action_key = key_by_name.get("action") if "sentence_annotation" in key_by_name else None
    if "scenario" in key_by_name and (action_key or ("answer_annotation" in key_by_name and "intent" in fields)):
        fields |= {"scenario": key_by_name["scenario"], "intent": action_key or fields["intent"]}
    if "annotated" in fields:
        fields.pop("slots", None)  # SLURP duplicates its slots as token indexes
    if "slots" not in fields and ("text" in fields or "annotated" in fields):
        fields.pop("tokens", None)
    return fields


def is_annotation_tool_export(keys: tuple[str, ...]) -> bool:
    """Return whether `keys` are those of a doccano export or a flat Label Studio export.

    Args:
        keys: JSON keys or column headings.
    """
    return bool({"cats", "annotation_id"} & {*keys}) or ("id" in keys and bool({"Comments", "data"} & {*keys}))


def _index_keys(keys: tuple[str, ...]) -> dict[str, str]:
    return {normalize_key(str(key)): key for key in reversed(keys)}
