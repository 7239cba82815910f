"""An NLP.js corpus: intents with `utterances` and `tests`, and enum and regex entities."""

import re

from ....file_io.parsing import JsonObject
from ...accessors import get_nested_value, parse_name, parse_names, require_list, require_mapping, require_text
from ...drafts import Chunk
from ...entities import get_builtin_kind, register_builtin_type
from ...notes import Drafts, Notes
from ..common.chunks import build_chunk_draft, split_chunks
from ..common.languages import is_file_selected, is_language_selected
from ..file import JSON, File

NAME = "NLP.js"
SUFFIXES = JSON

_OUT_OF_SCOPE_INTENT = "None"
_PLACEHOLDER = re.compile(r"(?<![A-Za-z0-9])@([A-Za-z]\w*)|%([A-Za-z]\w*)%", re.ASCII)
_REGEX_LITERAL = re.compile(r"/(.*)/[a-z]*", re.DOTALL)


def recognises(file: File) -> bool:
    """Return whether `file`, or its first domain, has a `locale` and `data` with `utterances`.

    Args:
        file: The candidate file or directory.
    """
    domains = file.json_object.get("domains")
    corpus = domains[0] if isinstance(domains, list) and domains else file.json
    data = get_nested_value(corpus, "data")
    has_utterances = isinstance(data, list) and any(isinstance(item, dict) and "utterances" in item for item in data)
    return has_utterances and get_nested_value(corpus, "locale") is not None


def read(file: File, notes: Notes) -> Drafts:
    """Yield a draft per utterance. `tests` are the test split, and the intent `None` is out of scope.

    Args:
        file: The file to read.
        notes: The state of the current read.
    """
    corpus = file.json_object
    with notes.at(file, 1):
        domains = list(notes.iterate_objects(file, corpus.get("domains"), "`domains`"))
        if domains:
            _read_entities(corpus, notes)
        for domain in domains or [corpus]:
            locale = domain.get("locale")
            if is_language_selected(locale, notes) if domains else is_file_selected(file, notes, locale):
                _read_entities(domain, notes)
                for group in notes.iterate_objects(file, domain.get("data"), "`data`"):
                    with notes:
                        yield from _read_intent(group, str(locale or ""), notes)


def _read_entities(corpus: JsonObject, notes: Notes) -> None:
    for name, value in require_mapping(corpus.get("entities"), "`entities`").items():
        definition = {"regex": value} if isinstance(value, str) else require_mapping(value, f"the entity {name!r}")
        entity = notes.entity(name)
        entity.is_unlabelled = True
        entity.closed = not definition.get("trim")
        for option, texts in require_mapping(definition.get("options"), "`options`").items():
            entity.add_value(option, [texts] if isinstance(texts, str) else texts, matches_value=False)
        patterns = definition.get("regex")
        for pattern in parse_names([patterns] if isinstance(patterns, str) else patterns, "a pattern"):
            entity.patterns.append(literal[1] if (literal := _REGEX_LITERAL.fullmatch(pattern)) else pattern)
        if definition.get("trim"):
            notes.skip(f"the trim rules of {name!r}")


def _read_intent(group: JsonObject, language: str, notes: Notes) -> Drafts:
    def build_placeholder(match: re.Match[str]) -> Chunk:
        name = match[1] or match[2]
        if name not in notes.entities:
            name = re.sub(r"_\d+$", "", name)  # `@hero_0` is the first mention of `hero`
        if name not in notes.entities and get_builtin_kind(name):
            register_builtin_type(name, notes)
        return Chunk(None, name, name)

    name = parse_name(group.get("intent"), "`intent`")
    intent = None if name == _OUT_OF_SCOPE_INTENT else name
    for key in group:
        if key not in ("intent", "utterances", "tests"):
            notes.skip(f"key {key!r}")
    if intent and not group.get("utterances"):
        notes.skip(f"intent {name!r} (no examples)")
    for key, split in (("utterances", None), ("tests", "test")):
        for text in require_list(group.get(key), f"`{key}`"):
            with notes:
                chunks = split_chunks(require_text(text), _PLACEHOLDER, build_placeholder)
                yield build_chunk_draft(chunks, intent, notes, language) | {"split": split}
