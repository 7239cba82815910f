"""Text decoding, and JSON and YAML parsing. Errors are `ValueError`s that include the path and the line number."""

import gc
import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import yaml

JsonObject = Mapping[str, object]  # an unvalidated JSON object or YAML mapping

ENCODINGS = ["ascii", "utf_8", "utf_16", "gb18030", "cp950", "cp1252"]
MAX_DEPTH = 50
FLOW_STYLE = "["  # `Scalar.style` of an unquoted scalar in a flow sequence such as [a, b]
MAX_ALIAS_EXPANSION = 1_000_000  # characters and nodes that the aliases of a YAML file may expand to

# Removing an even number of bytes after the start of a run keeps GBK, Big5 and UTF-16 characters intact.
_LONG_ASCII_RUN = re.compile(rb"([\x01-\x7f]{32})(?:[\x01-\x7f]{32})++")
_NEXT_BRACE = re.compile(r'(?:"(?:[^"\\]++|\\.)*+"|[^"{}]++)*+([{}])')


class FileError(ValueError):
    """An error whose message already includes the file path."""


class EncodingError(FileError):
    """Raised if a file cannot be decoded with any of `ENCODINGS`."""


class Node(dict[str, object]):
    """A JSON object or YAML mapping with its starting line number."""

    __slots__ = ("line",)
    line: int


class Scalar(str):
    """An untyped YAML scalar with its starting line number and its style (`|`, `>`, a quote, `FLOW_STYLE` or "")."""

    __slots__ = ("line", "style")
    line: int
    style: str


@contextmanager
def disable_gc() -> Iterator[None]:
    """Disable the cyclic garbage collector, whose passes slow down the allocation of many acyclic objects."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def detect_encoding(content: bytes, path: str | Path) -> str:
    """Return the name of the codec in `ENCODINGS` that best decodes `content`.

    Args:
        content: The bytes to decode.
        path: The file path, for the error message.

    Raises:
        EncodingError: If no codec decodes `content`.
    """
    # A dynamic import keeps Transformers from requiring the library in order to load a checkpoint.
    detect = import_module("charset_normalizer").from_bytes
    # The library ranks encodings on a few evenly spaced chunks, which must contain the non-ASCII bytes.
    sample = _LONG_ASCII_RUN.sub(rb"\1", content)
    matches = detect(sample, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    if not matches:
        raise EncodingError(
            f"{path}: cannot decode the file as UTF-8, UTF-16, GBK, Big5 or Windows-1252. Save it as UTF-8."
        )
    # Valid UTF-8 takes precedence: the ranking prefers GBK for about 1% of short Chinese UTF-8 texts.
    is_utf8 = any({"ascii", "utf_8"} & {*match.could_be_from_charset} for match in matches)
    return "utf_8" if is_utf8 else matches[0].encoding


def decode_text(content: bytes, path: str | Path) -> str:
    """Decode `content`, strip the byte order mark and normalize line endings to LF.

    Args:
        content: The bytes to decode.
        path: The file path, for the error message.
    """
    text = content.decode(detect_encoding(content, path))
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: str | Path) -> str:
    """Return the content of `path`, decoded with `decode_text`.

    Args:
        path: The path of the file.
    """
    return decode_text(Path(path).read_bytes(), path)


def read_lines(path: str | Path) -> list[str]:
    """Return the non-empty lines of `path`, stripped of surrounding whitespace.

    Args:
        path: The path of the file.
    """
    return list(filter(None, map(str.strip, read_text(path).split("\n"))))


def read_mapping(source: str | Path | JsonObject, name: str, expected: str) -> tuple[JsonObject, str]:
    """Return the mapping in `source`, and the source name for error messages.

    Args:
        source: The path of a JSON or YAML file, or a mapping.
        name: The source name to return if `source` is a mapping.
        expected: A description of the expected content, for the error message.

    Raises:
        FileError: If the file does not contain exactly one mapping.
    """
    if isinstance(source, Mapping):
        return source, name
    path = Path(source).expanduser()
    text = read_text(path)
    documents = [parse_json(text, path)] if path.suffix.lower() == ".json" else parse_yaml(text, path)
    if len(documents) != 1 or not isinstance(documents[0], Mapping):
        raise FileError(f"{path}, line 1: expected {expected}, in one document")
    return documents[0], str(path)


def format_location(name: str, *values: object) -> str:
    """Return `name` with the line number of the first `Node` or `Scalar` in `values`, if there is one.

    Args:
        name: The source name.
        values: Parsed values, the most specific first.
    """
    return next((f"{name}, line {value.line}" for value in values if isinstance(value, Node | Scalar)), name)


def parse_bool(value: object, name: str) -> bool:
    """Parse a JSON or YAML 1.1 boolean.

    Args:
        value: A boolean, or its spelling.
        name: The field name, for the error message.
    """
    if str(value).lower() not in ("true", "yes", "on", "false", "no", "off"):
        raise ValueError(f"{name} must be true or false, got {value!r:.60}")
    return str(value).lower() in ("true", "yes", "on")


def parse_json(text: str, path: str | Path) -> object:
    """Parse a JSON document, returning its objects as `Node`s.

    Args:
        text: The JSON source.
        path: The file path, for error messages.

    Raises:
        FileError: If `text` is not valid JSON, or an object has a duplicate key.
    """
    line_numbers = _iterate_object_lines(text)

    def build_node(pairs: list[tuple[str, object]]) -> Node:
        node = Node(pairs)
        node.line = next(line_numbers)
        if len(node) < len(pairs):
            [(duplicate, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise FileError(f"{path}, line {node.line}: duplicate key {duplicate!r}")
        return node

    try:
        return json.loads(text, object_pairs_hook=build_node)
    except json.JSONDecodeError as error:
        raise FileError(f"{path}, line {error.lineno}: not valid JSON: {error.msg} (column {error.colno})") from None
    except RecursionError:
        raise FileError(f"{path}: the JSON is nested too deeply (recursion limit exceeded)") from None


def _iterate_object_lines(text: str) -> Iterator[int]:
    """Yield the first line number of each JSON object in `text`, in closing order like `object_pairs_hook`."""
    line = 1
    position = 0
    stack = []
    while match := _NEXT_BRACE.match(text, position):
        line += text.count("\n", position, match.end())
        position = match.end()
        if match[1] == "{":
            stack.append(line)
        else:
            yield stack.pop()


class _Loader(getattr(yaml, "CBaseLoader", yaml.BaseLoader)):  # type: ignore[misc]
    """A loader with a depth limit. libyaml composes recursively, so deep nesting would overflow the C stack."""

    depth = 0

    def descend_resolver(self, parent: yaml.Node, index: object) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise _build_yaml_error(parent, f"the YAML is nested more than {MAX_DEPTH} levels deep")

    def ascend_resolver(self) -> None:
        self.depth -= 1

    def resolve(self, *_: object) -> None:
        pass  # disables implicit tag resolution


def _build_yaml_error(node: yaml.Node, message: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=message, problem_mark=node.start_mark)


@disable_gc()
def parse_yaml(text: str, path: str | Path) -> list[object]:
    """Parse the non-empty YAML documents in `text` into `Node`s, lists and `Scalar`s. Tags are ignored.

    Args:
        text: The YAML source.
        path: The file path, for error messages.

    Raises:
        FileError: If `text` is not valid YAML, has a duplicate key, or exceeds the depth or alias limit.
    """
    budget = 2 * len(text) + MAX_ALIAS_EXPANSION

    def build_value(node: yaml.Node, depth: int, default_style: str = "") -> object:
        nonlocal budget
        budget -= 1 + len(node.value)
        if budget < 0 or depth > MAX_DEPTH:
            message = f"aliases expand to more than {MAX_ALIAS_EXPANSION:,} characters or {MAX_DEPTH} levels"
            raise _build_yaml_error(node, message)
        if isinstance(node, yaml.SequenceNode):
            return [build_value(child, depth + 1, FLOW_STYLE if node.flow_style else "") for child in node.value]
        if isinstance(node, yaml.ScalarNode):
            scalar = Scalar(node.value)
            scalar.line = node.start_mark.line + 1
            scalar.style = node.style or default_style
            return scalar
        mapping = Node()
        mapping.line = node.start_mark.line + 1
        for key, child in node.value:
            if key.id != "scalar":
                raise _build_yaml_error(key, f"a key must be a string, got a {key.id}")
            if key.value in mapping:
                raise _build_yaml_error(key, f"duplicate key {key.value!r}")
            mapping[key.value] = build_value(child, depth + 1)
        if isinstance(defaults := mapping.get("<<"), dict):
            del mapping["<<"]
            mapping.update(defaults | mapping)
        return mapping

    try:
        return [build_value(node, 0) for node in yaml.compose_all(text, _Loader) if node.value]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = error.problem if type(error) is yaml.MarkedYAMLError else f"not valid YAML: {error.problem}"
        raise FileError(f"{path}, line {line}: {cause}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, text.find(chr(error.character))) + 1
        raise FileError(f"{path}, line {line}: not valid YAML: {error.reason}") from None
