"""The Markdown training data of Rasa 1."""

import re

from ...accessors import parse_name, truncate_repr
from ...notes import Drafts, Notes
from ..file import File
from .sections import SECTION_TYPES, read_lookup_file, read_section_item

NAME = "Rasa"
SUFFIXES = (".md",)

_HEADING = re.compile(rf"^[ \t]*#+[ \t]*({'|'.join(SECTION_TYPES)})[ \t]*[:：](.*)", re.IGNORECASE | re.MULTILINE)


def recognises(file: File) -> bool:
    """Return whether `file` has a heading such as `## intent:greet`.

    Args:
        file: The candidate file or directory.
    """
    return bool(_HEADING.search(file.text))


def read(file: File, notes: Notes) -> Drafts:
    """Yield a draft per list item under an intent heading, and add the synonyms, regexes and lookup tables.

    Args:
        file: The file to read.
        notes: The state of the current read.
    """
    head, terminator, tail = file.text.rpartition("-->")  # unterminated comments in `tail` would take quadratic time
    text = (
        re.sub(r"<!--.*?-->", lambda comment: "\n" * comment[0].count("\n"), head + terminator, flags=re.DOTALL) + tail
    )
    section_type = ""
    name = ""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        with notes.at(file, number):
            is_list_item = line.startswith(("-", "*", "+"))
            if heading := _HEADING.match(line):
                name = parse_name(heading[2], "the section name")
                section_type = heading[1].lower()
            elif line.startswith("##"):
                section_type = "other"
                notes.skip(f"section {truncate_repr(line)}")
            elif not line or line.startswith("#") or section_type == "other" or not (section_type or is_list_item):
                continue
            elif is_list_item and section_type:
                yield from read_section_item(section_type, name, line[1:].strip(), notes)
            elif section_type == "lookup":
                read_lookup_file(name, line, file, notes)
            else:
                notes.drop_example("lines that are not list items under a heading such as `## intent:greet`")
