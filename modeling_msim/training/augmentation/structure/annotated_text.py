"""Text whose slots and structure labels follow it through slicing and concatenation."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ....records import Example, SlotType
from .wordings import PLACEHOLDER_PATTERN


class Annotation(NamedTuple):
    """A character span with structure label bits, a slot type, or the kind of a system entity outside any slot."""

    start: int
    end: int
    bits: int = 0
    slot_type: SlotType | None = None
    entity_kind: str | None = None

    @property
    def is_value(self) -> bool:
        return bool(self.slot_type or self.entity_kind)


@dataclass(frozen=True, slots=True)
class AnnotatedText:
    """A string with annotations. Slicing clips them, and concatenation shifts them."""

    text: str
    annotations: tuple[Annotation, ...] = ()

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, span: slice) -> AnnotatedText:
        start, end, _ = span.indices(len(self.text))
        clipped = [
            Annotation(max(item.start, start) - start, min(item.end, end) - start, *item[2:])
            for item in self.annotations
            if max(item.start, start) < min(item.end, end)
        ]
        return AnnotatedText(self.text[start:end], tuple(clipped))

    def __add__(self, other: AnnotatedText | str) -> AnnotatedText:
        if isinstance(other, str):
            return AnnotatedText(self.text + other, self.annotations)
        offset = len(self.text)
        shifted = [Annotation(item.start + offset, item.end + offset, *item[2:]) for item in other.annotations]
        return AnnotatedText(self.text + other.text, (*self.annotations, *shifted))

    @property
    def values(self) -> list[Annotation]:
        """The slots and system entities, in text order."""
        return sorted((item for item in self.annotations if item.is_value), key=lambda item: item.start)

    @property
    def slots(self) -> list[Annotation]:
        return [item for item in self.values if item.slot_type]

    def add_bits(self, bits: int, start: int = 0, end: int | None = None) -> AnnotatedText:
        """Return a copy with the label `bits` on the characters from `start` to `end`, by default on all.

        Args:
            bits: Structure label bits.
            start: The start offset.
            end: The end offset.
        """
        annotation = Annotation(start, len(self.text) if end is None else end, bits)
        return AnnotatedText(self.text, (*self.annotations, annotation))

    def get_bits(self, offset: int) -> int:
        """Return the union of the label bits at the character `offset`."""
        bits = 0
        for item in self.annotations:
            if item.start <= offset < item.end:
                bits |= item.bits
        return bits

    def replace_span(self, start: int, end: int, replacement: AnnotatedText) -> AnnotatedText:
        """Return a copy with `replacement` in place of the characters from `start` to `end`.

        Args:
            start: The start offset.
            end: The end offset.
            replacement: The text to insert.
        """
        return self[:start] + replacement + self[end:]

    def replace_text(self, text: str) -> AnnotatedText:
        """Return `text` with the annotations that cover all of this text."""
        spanning = [item._replace(end=len(text)) for item in self.annotations if item.end - item.start == len(self)]
        return AnnotatedText(text, tuple(spanning))

    def to_example(self, intent: str | None) -> Example:
        """Return an example with `intent` whose `slots` are all the annotated slots, excluded ones too."""
        return {
            "text": self.text,
            "intent": intent,
            "slots": [
                {**item.slot_type, "start": item.start, "end": item.end} for item in self.values if item.slot_type
            ],
        }


def concatenate_texts(texts: Iterable[AnnotatedText]) -> AnnotatedText:
    """Return the concatenation of `texts`."""
    return sum(texts, AnnotatedText(""))


def fill_template(template: str, parts: Mapping[str, AnnotatedText], literal_bits: int = 0) -> AnnotatedText:
    """Replace the placeholders of a template.

    Args:
        template: Text with `{name}` placeholders.
        parts: The replacement for each name.
        literal_bits: The label bits of the template's own text.
    """
    return concatenate_texts(
        parts[piece] if index % 2 else AnnotatedText(piece).add_bits(literal_bits)
        for index, piece in enumerate(PLACEHOLDER_PATTERN.split(template))
        if piece
    )
