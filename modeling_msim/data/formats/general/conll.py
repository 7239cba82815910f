"""CoNLL files: one token and tag per line, and a blank line between utterances."""

import re
from itertools import groupby

from ...accessors import truncate_repr
from ...drafts import Draft
from ...notes import Drafts, Notes
from ..common.tags import TAG, align_to_text, is_chinese_corpus, join_tokens
from ..file import File
from .delimited import has_header

NAME = "CoNLL"
SUFFIXES = (".conll", ".bio", ".iob", ".bmes")

Block = list[tuple[int, str]]  # the numbered lines of one utterance

_METADATA_COMMENT = re.compile(r"#\s*([\w-]+)\s*[=:]\s*(.*)")


def recognises(file: File) -> bool:
    """Return whether `file` has a CoNLL suffix, or has no table header and mostly token-tag lines at its start.

    Args:
        file: The candidate file or directory.
    """
    lines = [line for line in file.text[:5000].split("\n") if line.strip() and not line.startswith("#")]
    tagged_lines = [columns for columns in map(_split_columns, lines) if columns and len(columns[0].split()) <= 1]
    return file.suffix in SUFFIXES or (2 * len(tagged_lines) >= max(len(lines), 1) and not has_header(file))


def read(file: File, notes: Notes) -> Drafts:
    """Yield a draft per block. The intent is in an `# intent = ` comment, the last line, or `<name>.intent`.

    Args:
        file: The file to read.
        notes: The state of the current read.
    """
    numbered_lines = enumerate(file.text.split("\n"), 1)
    groups = (
        list(lines) for is_block, lines in groupby(numbered_lines, lambda line: bool(line[1].strip())) if is_block
    )
    blocks = [block for block in groups if not all(_is_comment(line) for _, line in block)]
    intents = _read_intent_file(file, len(blocks), notes)
    chinese = is_chinese_corpus([" ".join(_extract_token_columns(line) for _, line in block) for block in blocks])
    for block, intent in zip(blocks, intents, strict=True):
        with notes.at(file, block[0][0]):
            yield _parse_block(block, intent, chinese, file, notes)


def _read_intent_file(file: File, utterance_count: int, notes: Notes) -> list[str]:
    candidates = map(file.get_sibling, (f"{file.name}.intent", f"{file.path.stem}.intent"))
    intent_file = next((candidate for candidate in candidates if candidate.is_file), None)
    if intent_file is None:
        return [""] * utterance_count
    notes.consumed_files.add(intent_file.canonical_path)
    intents = intent_file.lines
    if len(intents) != utterance_count:
        raise ValueError(f"{intent_file}: {len(intents):,} intents, but {file.name} has {utterance_count:,} utterances")
    return intents


def _is_comment(line: str) -> bool:
    if line.startswith("#"):
        return bool(_METADATA_COMMENT.match(line)) or not _split_columns(line)
    return line.startswith("-DOCSTART-")


def _split_columns(line: str) -> list[str] | None:
    """Return the columns of `line` if the last is a tag. The token may be a space (CAIS) or empty (xSID)."""
    line = line.rstrip()
    columns = [column.strip() for column in line.split("\t")] if "\t" in line else line.split()
    if line[0].isspace() and len(line.split()) == 1:
        columns = [line[0].replace("\t", ""), columns[-1]]
    return columns if len(columns) > 1 and TAG.fullmatch(columns[-1]) else None


def _parse_block(block: Block, intent: str, chinese: bool, file: File, notes: Notes) -> Draft:
    metadata: dict[str, str] = {}
    rows: list[list[str]] = []
    for number, line in block:
        if _is_comment(line):
            if comment := _METADATA_COMMENT.match(line):
                if rows and comment[1].lower() in metadata:
                    notes.at(file, number)
                    raise ValueError(f"duplicate comment {comment[1]!r}; a blank line is missing before this utterance")
                metadata[comment[1].lower()] = comment[2].strip()
        elif columns := _split_columns(line):
            rows.append(columns)
        elif rows and number == block[-1][0] and not (intent or "intent" in metadata):
            intent = line.strip()
        else:
            notes.at(file, number)
            raise ValueError(f"expected a token and a tag such as O or B-city, got {truncate_repr(line)}")
    token_column = 1 if all(len(row) > 2 and row[0].isdigit() for row in rows) else 0
    text, spans = join_tokens([row[token_column] for row in rows], [row[-1] for row in rows], chinese)
    if "text" in metadata:
        text, spans = align_to_text(metadata["text"], text, spans, notes)
    return {"text": text, "intent": metadata.get("intent", intent), "slots": spans, "split": metadata.get("split")}


def _extract_token_columns(line: str) -> str:
    """Return `line` without its tag or intent, which may be Chinese in an English file."""
    return "" if line.startswith("#") else " ".join(line.split()[:-1][:2])
