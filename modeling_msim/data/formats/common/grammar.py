"""Seeded sampling from the sentence templates of `hassil`, Home Assistant's template parser."""

import random
import re
from collections.abc import Callable, Iterator, Mapping

from hassil.expression import Alternative, Expression, Group, ListReference, Permutation, RuleReference, TextChunk
from hassil.parse_expression import parse_sentence
from hassil.parser import ParseError

from ....file_io.parsing import MAX_DEPTH
from ...accessors import require_annotated_text, truncate_repr
from ...drafts import Chunk

_MAX_NODES = 10_000  # visited for one sample


def parse_template(template: object) -> Expression:
    """Return the syntax tree of a sentence template.

    Args:
        template: A string with `(a|b)`, `[optional]`, `(a;b)`, `{list}`, `{list:slot}` and `<rule>`.

    Raises:
        ValueError: If `template` is not a string, or has a syntax error.
    """
    if not isinstance(template, str):
        raise ValueError(
            f"a template must be a string, got {truncate_repr(template)}; quote one that starts with [ or {{"
        )
    try:
        return parse_sentence(require_annotated_text(str(template))).expression
    except ParseError, AssertionError, RecursionError:
        raise ValueError(
            f"empty, unbalanced or too deeply nested brackets in the template {truncate_repr(template)}"
        ) from None


class TemplateSampler:
    """Samples sentences from one template, in time proportional to the length of a sentence.

    Each alternation is sampled without replacement until it is exhausted, so its branches occur equally often.

    Args:
        template: The template source, which also seeds the generator.
        rules: The expansion rules by name. They are resolved during sampling.
        build_placeholder: Converts a list reference to a chunk.
    """

    def __init__(
        self, template: object, rules: Mapping[str, Expression], build_placeholder: Callable[[ListReference], Chunk]
    ) -> None:
        self._expression = parse_template(template)
        self._rules = rules
        self._build_placeholder = build_placeholder
        self._generator = random.Random(str(template))
        self._remaining_branches: dict[int, list[Expression]] = {}  # by `id(alternation)`
        self._node_count = 0

    def sample_chunks(self, separator: str = " ") -> list[Chunk]:
        """Return the chunks of the next sentence, with whitespace trimmed.

        Args:
            separator: The replacement for each run of whitespace.

        Raises:
            ValueError: If a rule is undefined or recursive, or the expansion is too large.
        """
        self._node_count = 0
        chunks = [Chunk("")]
        for chunk in self._expand_node(self._expression, 0):
            if chunk.text is None:
                chunks += [chunk, Chunk("")]
            else:
                chunks[-1] = Chunk(f"{chunks[-1].text}{chunk.text}")
        chunks[0] = Chunk(str(chunks[0].text).lstrip())
        chunks[-1] = Chunk(str(chunks[-1].text).rstrip())
        return [chunk if chunk.text is None else Chunk(re.sub(r"\s+", separator, chunk.text)) for chunk in chunks]

    def _shuffle_nodes(self, nodes: list[Expression]) -> list[Expression]:
        return sorted(nodes, key=lambda _: self._generator.random())

    def _expand_node(self, node: Expression, depth: int) -> Iterator[Chunk]:
        self._node_count += 1
        if depth > 2 * MAX_DEPTH or self._node_count > _MAX_NODES:
            raise ValueError(f"the template's rules are recursive, or expand to more than {_MAX_NODES:,} nodes")
        if isinstance(node, TextChunk):
            yield Chunk(node.original_text)
        elif isinstance(node, ListReference):
            yield self._build_placeholder(node)
        elif isinstance(node, RuleReference):
            if node.rule_name not in self._rules:
                raise ValueError(f"the expansion rule <{node.rule_name}> is not defined")
            yield from self._expand_node(self._rules[node.rule_name], depth + 1)
        elif isinstance(node, Alternative):
            if not self._remaining_branches.get(id(node)):
                self._remaining_branches[id(node)] = self._shuffle_nodes(node.items)
            yield from self._expand_node(self._remaining_branches[id(node)].pop(), depth + 1)
        elif isinstance(node, Group):
            for child in self._shuffle_nodes(node.items) if isinstance(node, Permutation) else node.items:
                yield from self._expand_node(child, depth + 1)
