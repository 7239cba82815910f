"""Three parallel files: tokens in `seq.in`, tags in `seq.out`, and intents in `label`."""

from ...notes import Drafts, Notes
from ..common.tags import is_chinese_corpus, join_tokens
from ..file import File

NAME = "seq.in with seq.out and label"
SUFFIXES = ()


def recognises(file: File) -> bool:
    """Return whether `file` is one of the three files, and `seq.in` exists.

    Args:
        file: The candidate file or directory.
    """
    return file.name in ("seq.in", "seq.out", "label") and file.get_sibling("seq.in").is_file


def read(file: File, notes: Notes) -> Drafts:
    """Yield a draft per line of `seq.in`. `seq.out` and `label` are optional.

    Args:
        file: The file to read.
        notes: The state of the current read.
    """
    token_file = file.get_sibling("seq.in")
    notes.consumed_files.add(token_file.canonical_path)
    sentences = token_file.text.rstrip().split("\n")
    tag_lines = _read_parallel_file(file.get_sibling("seq.out"), len(sentences), notes)
    intents = _read_parallel_file(file.get_sibling("label"), len(sentences), notes)
    chinese = is_chinese_corpus(sentences)
    for index, sentence in enumerate(sentences):
        tokens = sentence.split()
        tags = tag_lines[index].split() if tag_lines else ["O"] * len(tokens)
        intent = intents[index].strip() if intents else ""
        if tokens or tags or intent:
            with notes.at(token_file, index + 1):
                text, spans = join_tokens(tokens, tags, chinese)
                yield {"text": text, "intent": intent, "slots": spans}


def _read_parallel_file(file: File, line_count: int, notes: Notes) -> list[str]:
    if not file.is_file:
        return []
    notes.consumed_files.add(file.canonical_path)
    lines = file.text.rstrip().split("\n")
    if len(lines) != line_count:
        line = min(len(lines), line_count) + 1
        raise ValueError(f"{file}, line {line}: the file has {len(lines):,} lines, but seq.in has {line_count:,}")
    return lines
