"""Loads a language's wordings: the patterns that analyse examples, and the templates that compose utterances."""

import random
import re
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from importlib.resources import files
from itertools import pairwise
from typing import NamedTuple

import yaml

from ....records import Example

FALLBACK_LANGUAGE = "und"
PLACEHOLDER_PATTERN = re.compile(r"\{([a-z_]+)\}")

_DIRECTORY = files("modeling_msim.training.augmentation") / "wordings"
_INNERMOST_GROUP_PATTERN = re.compile(r"\(([^()\[\]]*)\)|\[([^()\[\]]*)\]")
_CUE_PATTERN = re.compile(r"<(.*?)>")
_NEVER_MATCHES = "(?!)"


class Template(NamedTuple):
    """One expansion of a template.

    Attributes:
        text: The literal text, with `{name}` placeholders.
        placeholders: The names of those placeholders.
        cue: The words that were marked as `<cue>`; empty for none.
    """

    text: str
    placeholders: frozenset[str]
    cue: str


class Wordings:
    """The wordings of one language.

    Args:
        definition: The YAML source. docs/training.md describes its format.
    """

    def __init__(self, definition: str) -> None:
        content = yaml.safe_load(definition)
        self.script_pattern = re.compile(content["script"])
        self.space: str = content["space"]
        self.templates = {
            name: [list(map(_parse_template, expand_alternatives(expansions))) for expansions in template_groups]
            for name, template_groups in content["templates"].items()
        }
        self.patterns = [self.compile_pattern(pattern) for pattern in content.get("patterns", ())]
        self.inflections: dict[str, tuple[str, list[list[str]]]] = {
            name: (entry["source"], entry["rules"]) for name, entry in content.get("inflections", {}).items()
        }
        self._patterns_by_source: dict[str, re.Pattern[str]] = {}

    @cached_property
    def vocabulary_texts(self) -> list[str]:
        """Literal parts of the templates that together contain each of their unigrams and bigrams."""
        texts = []
        covered: set[tuple[str, str]] = set()
        for name in self.templates:
            for text in dict.fromkeys(
                part for phrase in self.get_phrases(name) for part in PLACEHOLDER_PATTERN.split(phrase)[::2]
            ):
                bigrams = set(pairwise(["", *(text.split() if self.space else text)]))
                if not bigrams <= covered:
                    covered |= bigrams
                    texts.append(text)
        return texts

    def get_phrases(self, name: str) -> list[str]:
        """Return all expansions of the template list `name`, or none if the language lacks it."""
        return [template.text for expansions in self.templates.get(name, ()) for template in expansions]

    def compile_pattern(self, pattern: str) -> re.Pattern[str]:
        """Compile `pattern`, in which `{name}` matches any expansion of that template list."""

        def build_alternation(match: re.Match[str]) -> str:
            phrases = sorted(self.get_phrases(match[1]), key=len, reverse=True)
            return f"(?:{'|'.join(map(re.escape, phrases)) or _NEVER_MATCHES})"

        return re.compile(PLACEHOLDER_PATTERN.sub(build_alternation, pattern))

    def get_pattern(self, pattern: str) -> re.Pattern[str]:
        """Return the cached `compile_pattern(pattern)`, with `\\b` removed for a language without spaces."""
        if pattern not in self._patterns_by_source:
            source = pattern if self.space else pattern.replace(r"\b", "")
            self._patterns_by_source[pattern] = self.compile_pattern(source)
        return self._patterns_by_source[pattern]

    def sample_template(self, name: str, parts: Iterable[str] | None, rng: random.Random) -> Template | None:
        """Return a random expansion whose placeholders can all be filled, or None. Each line is equally likely.

        Args:
            name: The template list.
            parts: The names that are available as placeholders; None for all.
            rng: The source of randomness.
        """
        if parts is None:
            return rng.choice(rng.choice(self.templates[name])) if name in self.templates else None
        available = set(parts)
        template_groups = [
            expansions for expansions in self.templates.get(name, ()) if expansions[-1].placeholders <= available
        ]
        template = rng.choice(rng.choice(template_groups)) if template_groups else None
        return template if template and template.placeholders <= available else None

    def sample_phrase(self, name: str, rng: random.Random) -> str | None:
        """Return a random expansion of the template list `name` without placeholders, or None if there is none.

        Args:
            name: The name of a template list.
            rng: The source of randomness.
        """
        template = self.sample_template(name, (), rng)
        return template.text if template else None


def expand_alternatives(template: str) -> list[str]:
    """Return every expansion of `(a|b)` and `[optional]` in `template`. The last one omits all optional parts."""
    match = _INNERMOST_GROUP_PATTERN.search(template)
    if not match:
        return [template]
    options = match[1].split("|") if match[2] is None else [*match[2].split("|"), ""]
    prefix = template[: match.start()]
    suffix = template[match.end() :]
    return [expansion for option in options for expansion in expand_alternatives(prefix + option + suffix)]


def list_languages() -> list[str]:
    """Return the codes of the languages that have wordings."""
    return sorted({entry.name.removesuffix(".yaml") for entry in _DIRECTORY.iterdir()} - {FALLBACK_LANGUAGE})


@cache
def load_wordings(language: str) -> Wordings:
    """Return the wordings of `language`, which is one of `list_languages()` or `FALLBACK_LANGUAGE`."""
    return Wordings((_DIRECTORY / f"{language}.yaml").read_text(encoding="utf-8"))


def select_wordings(text: str, languages: Sequence[str]) -> Wordings:
    """Return the wordings of the last of `languages` whose script occurs in `text`, or the language-neutral ones.

    Args:
        text: An utterance.
        languages: Codes from `list_languages()`, sorted, so that mixed Chinese and English text counts as Chinese.
    """
    candidates = map(load_wordings, reversed(languages))
    lowercase = text.lower()
    return next(
        (item for item in candidates if item.script_pattern.search(lowercase)), load_wordings(FALLBACK_LANGUAGE)
    )


def select_supported_languages(languages: Sequence[str] | None) -> list[str]:
    """Return those of the data's `languages` that have wordings; all of them if the data names no language."""
    codes = {language.partition("-")[0].lower() for language in languages or list_languages()}
    return sorted(codes.intersection(list_languages()))


def find_wordings(examples: Iterable[Example], languages: Sequence[str] | None) -> list[Wordings]:
    """Return the distinct wordings that apply to `examples`: the language-neutral ones only if no others do.

    Args:
        examples: The training examples.
        languages: The data's language tags, or None if it names none.
    """
    codes = select_supported_languages(languages)
    fallback = load_wordings(FALLBACK_LANGUAGE)
    selected = dict.fromkeys(select_wordings(example["text"], codes) for example in examples)
    return [wordings for wordings in selected if wordings is not fallback] or [fallback]


def collect_wording_texts(examples: Iterable[Example], languages: Sequence[str] | None) -> list[str]:
    """Return phrases that cover the words of all the wordings that apply to `examples`, for the vocabulary.

    Args:
        examples: The training examples.
        languages: The data's language tags, or None if it names none.
    """
    return [text for wordings in find_wordings(examples, languages) for text in wordings.vocabulary_texts]


def _parse_template(text: str) -> Template:
    cue = _CUE_PATTERN.search(text)
    return Template(
        _CUE_PATTERN.sub(r"\1", text).replace(",,", ","),
        frozenset(PLACEHOLDER_PATTERN.findall(text)),
        cue[1] if cue else "",
    )
