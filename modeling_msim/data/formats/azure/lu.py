"""Bot Framework `.lu` files. Each is translated to the LUIS JSON schema and read by `luis.read_app`."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NotRequired, TypedDict

from ....file_io.parsing import MAX_DEPTH, Node
from ...accessors import require_annotated_text, truncate_repr
from ...notes import Drafts, Notes
from ..common.languages import is_file_selected
from ..file import DIRECTORY, File
from .luis import read_app

NAME = "LUIS .lu"
SUFFIXES = (".lu",)

_WORD = re.compile(r"""\"[^"]+"|'[^']+'|[^\s,]+""")
_LABEL_TOKEN = re.compile(r"\\[][{}()|?\\]|\{\s*+@?([^{}=]++)=\s*|(?<!\s)\s*+\}|\}|\{|.", re.DOTALL)
_PATTERN_SYNTAX = re.compile(r"(?<!\\)(\{[^{}=]+\}|\[[^][]*\]|\([^()|]*\|[^()]*\))")
_LINK = re.compile(r"\[[^]]*\]\(([^)]+)\)")
_INTERCHANGEABLE = re.compile(r"(?i)\s*\(interchangeable\)")
_APP_KEYS = {  # entity type -> key in the LUIS JSON schema
    **dict.fromkeys(("ml", "simple", "composite"), "entities"),
    **{"list": "closedLists", "regex": "regex_entities", "prebuilt": "prebuiltEntities", "phraselist": "phraselists"},
    **{"patternany": "patternAnyEntities", "intent": "intent features"},
}


class _EntityLabel(TypedDict):
    entity: str
    role: str
    startPos: int
    endPos: NotRequired[int]
    children: list[_EntityLabel]


@dataclass
class _Section:
    """An intent or entity definition. `app_key` is its key in the LUIS JSON schema, or "other" if it is ignored."""

    app_key: str
    name: str = ""
    line: int = 1
    roles: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    children: list[_Section | str] = field(default_factory=list)
    sublists: list[tuple[int, str, list[str]]] = field(default_factory=list)  # line, canonical value, synonyms
    words: str = ""
    pattern: str | None = None
    instance_of: str | None = None
    is_active: bool = True


def recognises(file: File) -> bool:
    """Return whether `file` has the `.lu` suffix, or a line that is specific to the format.

    Args:
        file: The candidate file or directory.
    """
    signature = r"^(> *!# *@app\.|> *# Intent definitions|@ *(ml|list|prebuilt|regex) )"
    return file.suffix in SUFFIXES or bool(re.search(signature, file.text, re.MULTILINE))


def read(file: File, notes: Notes) -> Drafts:
    """Yield the drafts of `file` and of its transitive imports, reading each file once.

    Args:
        file: The file to read.
        notes: The state of the current read.
    """
    queue = [file]
    for current in queue:
        if current.canonical_path in notes.consumed_files:
            continue
        notes.consumed_files.add(current.canonical_path)
        culture = _find_directive(current.text, "app.culture")
        if is_file_selected(current, notes, culture):
            parser = _Parser(current, notes)
            queue += parser.imports
            with notes.at(current, 1):
                yield from read_app({**parser.build_app(), "culture": culture}, current, notes)


def _find_directive(text: str, name: str) -> str | None:
    """Return the value of the directive `name` in `text`, written `> !# @name = value`, or None."""
    match = re.search(rf"^[ \t]*>[ \t]*!#[ \t]*@{re.escape(name)}[ \t]*=[ \t]*(\S+)", text, re.MULTILINE)
    return match[1] if match else None


def _build_node(line: int, **fields: object) -> Node:
    node = Node(fields)
    node.line = line
    return node


class _Parser:
    """A line-based parser. List items belong to `section`, the most recent intent or entity definition."""

    def __init__(self, file: File, notes: Notes) -> None:
        self.file = file
        self.notes = notes
        self.imports: list[File] = []
        self.sections: list[_Section] = []
        self.entities: dict[str, _Section] = {}
        self.utterances: list[Node] = []
        self.patterns: list[Node] = []
        self.labels: list[_EntityLabel] = []
        self.section = _Section("")
        self.parents: list[tuple[int, _Section]] = []  # the stack of open entities, with their indentation
        self.line = 1
        self.is_top_level = True
        self.has_nested_sections = _find_directive(file.text, "enableSections") == "true"
        self.merges_nested_intents = _find_directive(file.text, "enableMergeIntents") == "true"
        self.parent_intent: str | None = None  # the last top-level heading, unless it has utterances of its own
        text = re.sub(r"```.*?```", lambda block: "\n" * block[0].count("\n"), file.text, flags=re.DOTALL)
        for number, line in enumerate(text.split("\n"), 1):
            self.line = number
            with notes.at(file, number):
                self._parse_line(line.strip(), len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip()))

    def _parse_line(self, line: str, indent: int) -> None:
        if not line or line[0] == ">":
            return
        if re.match(r"#+\s*\?", line):
            self.notes.skip("QnA pairs")
            self.section = _Section("other")
        elif line[0] == "#":
            self._parse_heading(line)
        elif line[0] in "@$":
            parse_definition = self._parse_definition if line[0] == "@" else self._parse_legacy_definition
            self.section = parse_definition(line[1:].strip())
            self.parents = [(-1, self.section)]
        elif link := _LINK.fullmatch(line):
            self._add_import(link[1].strip())
        elif line[0] in "-+*" and self.section.app_key:
            self._parse_list_item(line[1:].strip(), indent)
        elif self.section.app_key != "other":
            raise ValueError(f"expected `# intent`, `- example` or `@ entity`, got {truncate_repr(line)}")

    def _parse_heading(self, line: str) -> None:
        """Start the intent in `line`. With `@enableSections`, `## B` below an empty `# A` is named `A.B`."""
        name = line.lstrip("#").strip()
        if not line.startswith("##"):
            self.parent_intent = name
        elif self.has_nested_sections and self.parent_intent is not None:
            if self.sections and self.sections[-1] is self.section and self.section.name == self.parent_intent:
                self.sections.pop()
            name = self.parent_intent if self.merges_nested_intents else f"{self.parent_intent}.{name}"
        self.is_top_level = not line.startswith("##")
        self.section = _Section("intents", name, self.line)
        self.sections.append(self.section)

    def _add_import(self, target: str) -> None:
        if "://" in target or "#" in target or not target.endswith((".lu", "*")):
            self.notes.skip(f"the reference to {target}")
        elif target.endswith("*"):
            directories = [self.file.get_sibling(target.rstrip("*") or ".")]
            for directory in directories:
                self.imports += directory.list_children(".lu")
                if target.endswith("**"):
                    directories += [child for child in directory.list_children(DIRECTORY) if not child.is_symlink]
        elif (file := self.file.get_sibling(target.replace("\\", "/"))).is_file:
            self.imports.append(file)
        else:
            raise ValueError(f"the imported file {truncate_repr(target)} is missing")

    def _get_or_create_entity(self, app_key: str, name: str) -> _Section:
        name = _INTERCHANGEABLE.sub("", name).strip("'\" ")
        if (existing := self.entities.get(name)) and app_key in ("", existing.app_key):
            return existing
        entity = _Section(app_key or "entities", name, self.line)
        self.sections.append(entity)
        if app_key != "intent features" and not (existing and app_key == "phraselists"):
            self.entities[name] = entity
        return entity

    def _parse_definition(self, line: str) -> _Section:
        """Parse `line` as `@ type name hasRoles a, b usesFeature c = body`, where only the name is required."""
        header, _, body = line.partition("=")
        words = _WORD.findall(_INTERCHANGEABLE.sub("", header))
        app_key = _APP_KEYS[words.pop(0).lower()] if len(words) > 1 and words[0].lower() in _APP_KEYS else ""
        if not words:
            raise ValueError("the entity definition has no name")
        entity = self._get_or_create_entity(app_key, words[0])
        _parse_modifiers(entity, words[1:])
        if body.strip():
            self._parse_entity_body(entity, body.strip())
        return entity

    def _parse_legacy_definition(self, line: str) -> _Section:
        """Parse `line` as `$name:simple`, `$name:phraseList`, `$name:/regex/`, `$name:value=` or `$PREBUILT:name`."""
        name, _, body = (part.strip() for part in line.partition(":"))
        body, *roles = re.split(r"(?i)\s+roles?\s*=", body, maxsplit=1)
        if name.upper() == "PREBUILT":
            entity = self._get_or_create_entity("prebuiltEntities", body)
        elif body.endswith("=") or body.startswith("/"):
            entity = self._get_or_create_entity("closedLists" if body.endswith("=") else "regex_entities", name)
            self._parse_entity_body(entity, body.removesuffix("=") + ":" * body.endswith("="))
        else:
            app_key = "phraselists" if body.lower().startswith("phraselist") else "entities"
            entity = self._get_or_create_entity(app_key, name)
        _parse_modifiers(entity, _WORD.findall("".join(roles)))
        return entity

    def _parse_list_item(self, line: str, indent: int) -> None:
        app_key = self.section.app_key
        if app_key == "intents":
            require_annotated_text(line)
            self.parent_intent = None if self.is_top_level else self.parent_intent
        if app_key == "intents" and (link := _LINK.fullmatch(line)) and re.search(r"\.(lu|qna)|://", link[1]):
            self.notes.skip(f"the reference to {link[1]}")
        elif app_key == "intents" and _PATTERN_SYNTAX.search(line) and not re.search(r"\{[^{}]*=", line):
            self.patterns.append(_build_node(self.line, pattern=line, intent=self.section.name))
        elif app_key == "intents":
            text, labels = _parse_labels(line)
            self.labels += labels
            self.utterances.append(_build_node(self.line, text=text, intent=self.section.name, entities=labels))
        elif app_key == "entities" and line.startswith("@") and len(words := _WORD.findall(line[1:].strip(" ="))) > 1:
            self.parents = [parent for parent in self.parents if parent[0] < indent][:MAX_DEPTH]
            instance_of = None if words[0].lower() in ("ml", "simple") else words[0].strip("'\"")
            child = _Section("entities", words[1].strip("'\""), self.line, instance_of=instance_of)
            _parse_modifiers(child, words[2:])
            self.parents[-1][1].children.append(child)
            self.parents.append((indent, child))
        elif app_key != "other":
            self._parse_entity_body(self.section, line)

    def _parse_entity_body(self, entity: _Section, line: str) -> None:
        if entity.app_key == "regex_entities":
            entity.pattern = line.removeprefix("/").removesuffix("/")
        elif entity.app_key == "phraselists":
            entity.words += "," + line.replace(";", ",")
        elif entity.app_key == "closedLists" and line.endswith((":", "：")):
            entity.sublists.append((self.line, line[:-1], []))
        elif entity.app_key == "closedLists" and entity.sublists:
            entity.sublists[-1][2].extend(re.split("[,;]", line))
        elif entity.app_key == "closedLists":
            raise ValueError(f"expected a list value followed by a colon, got {truncate_repr(line)}")
        elif line.startswith("["):
            entity.children += [word.strip("'\"") for word in _WORD.findall(line.strip("[]"))]
        else:
            raise ValueError(f"{truncate_repr(line)} is under the entity {entity.name!r}; expected it under an intent")

    def build_app(self) -> dict[str, list[Node]]:
        """Return the parsed file in the LUIS JSON schema. A label that names a role is resolved to its entity."""
        entity_by_role = {role: name for name, entity in self.entities.items() for role in entity.roles}
        labels = list(self.labels)
        for label in labels:
            labels += label["children"]
            if label["entity"] in entity_by_role and label["entity"] not in self.entities:
                label["role"] = label["entity"]
                label["entity"] = entity_by_role[label["entity"]]
        phrase_lists = {section.name for section in self.sections if section.app_key == "phraselists"}
        app = defaultdict(list, utterances=self.utterances, patterns=self.patterns)
        for section in self.sections:
            app[section.app_key].append(_serialize_section(section, phrase_lists))
        return app


def _serialize_section(section: _Section, phrase_lists: set[str]) -> Node:
    features = [
        {"featureName": name} if name in phrase_lists else {"modelName": name.strip("*"), "isRequired": "*" in name}
        for name in section.features
    ]
    return _build_node(
        section.line,
        name=section.name,
        features=features,
        children=[c if isinstance(c, str) else _serialize_section(c, phrase_lists) for c in section.children],
        subLists=[_build_node(line, canonicalForm=value, list=synonyms) for line, value, synonyms in section.sublists],
        words=section.words,
        regexPattern=section.pattern,
        instanceOf=section.instance_of,
        activated=section.is_active,
    )


def _parse_modifiers(entity: _Section, words: list[str]) -> None:
    """Apply the `hasRoles`, `usesFeatures` and `disabled` modifiers in `words` to `entity`."""
    target = entity.roles
    for word in (word.strip("'\"") for word in words):
        if re.fullmatch(r"(?i)(has|uses)(role|feature)s?", word):
            target = entity.roles if "role" in word.lower() else entity.features
        elif word.lower() == "disabled":
            entity.is_active = False
        else:
            target.append(word)


def _parse_labels(line: str) -> tuple[str, list[_EntityLabel]]:
    """Return the text and nested labels of a `line` such as `fly to {@city:role = Oslo}`, with UTF-16 offsets."""
    text = ""
    offset = 0
    labels: list[_EntityLabel] = []
    stack: list[_EntityLabel] = []
    for match in _LABEL_TOKEN.finditer(line):
        if match[1] and len(stack) + 1 < MAX_DEPTH:
            name, *role = re.split(r"(?<!:):(?!:)", match[1], maxsplit=1)
            stack.append({"entity": name.strip(), "role": "".join(role).strip(), "startPos": offset, "children": []})
        elif match[0].strip() == "}" and stack:
            label = stack.pop()
            label["endPos"] = offset - 1
            (stack[-1]["children"] if stack else labels).append(label)
        elif match[1] or match[0].strip() in ("{", "}"):
            raise ValueError(f"expected a label of the form {{@entity=words}} in {truncate_repr(line)}")
        else:
            text += match[0][-1]
            offset += 1 + (match[0][-1] > "\uffff")
    if stack:
        raise ValueError(f"unterminated label in {truncate_repr(line)}")
    return text, labels
