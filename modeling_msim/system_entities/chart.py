"""A bottom-up chart parser with guarded rules and semantic actions."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple

from .tokens import PADDING, Sentence, tokenize_text

SemanticValue = Any  # the type depends on the node's symbol
KEYWORD = object()  # the semantic value of a symbol that only groups literals; such a node does not become a child
CONNECTOR = object()  # like KEYWORD, for an unguarded symbol that every pattern follows with another symbol
_MAX_NODE_TOKENS = 64  # keeps parsing time linear in the text length


class Node:
    """A grammar symbol that covers a span of tokens.

    Args:
        symbol: The name of the symbol.
        sentence: The tokenized text.
        first: The index of the first token.
        stop: The index after the last token.
        data: The semantic value.
        children: The nodes that the rule matched.
    """

    __slots__ = ("children", "data", "first", "sentence", "stop", "symbol")

    def __init__(
        self, symbol: str, sentence: Sentence, first: int, stop: int, data: object, children: tuple["Node", ...] = ()
    ) -> None:
        self.symbol = symbol
        self.sentence = sentence
        self.first = first
        self.stop = stop
        self.data: SemanticValue = data
        self.children = children

    def __getitem__(self, index: int) -> SemanticValue:
        """Return the semantic value of the child at `index`."""
        return self.children[index].data

    @property
    def start(self) -> int:
        return self.sentence.get_span(self.first)[0]

    @property
    def end(self) -> int:
        return self.sentence.get_span(self.stop - 1)[1]

    @property
    def words(self) -> list[str]:
        return self.sentence.words[self.first : self.stop]

    @property
    def previous_word(self) -> str:
        return self.sentence.words[self.first - 1]

    @property
    def next_word(self) -> str:
        return self.sentence.words[self.stop]

    def get_word(self, offset: int) -> str:
        """Return a token outside the node, or "" beyond the text.

        Args:
            offset: The distance in tokens, at most 4: -1 is the previous token and 1 the next.
        """
        return self.sentence.words[self.first + offset if offset < 0 else self.stop + offset - 1]

    def get_window(self, before: int, after: int) -> list[str]:
        """Return the node's tokens with their context.

        Args:
            before: The number of preceding tokens to include.
            after: The number of following tokens to include.
        """
        return self.sentence.words[max(0, self.first - before) : self.stop + after]


Action = Callable[[Node], object]
Guard = Callable[[Node], object]
Chart = dict[int, list[Node]]  # nodes by the index of their first token, in descending order


class Rule(NamedTuple):
    """Reduces `pattern` to `symbol` if `guard` returns a truthy value.

    A pattern is a space-separated sequence of elements. An element lists alternatives with `|`, and is optional if it
    ends in `?`. An alternative is an upper-case symbol, which becomes a child, or literal tokens joined by `_`.
    `<a|b` is a lookbehind and `>a|b` a lookahead; `!<` and `!>` negate them. EDGE matches the text boundary.

    `action` is a constant, or a function that computes the new node's semantic value and returns None to reject the
    node. The default is the semantic value of the first child.
    """

    symbol: str
    pattern: str
    action: object = None
    guard: Guard | None = None


def build_rules(symbol: str, actions: Mapping[str, object]) -> list[Rule]:
    """Return one rule per entry of `actions`.

    Args:
        symbol: The symbol that the rules produce.
        actions: Semantic actions or constants by pattern.
    """
    return [Rule(symbol, pattern, action) for pattern, action in actions.items()]


@cache
def _split_alternative(alternative: str) -> list[str]:
    return [alternative] if alternative.isupper() else tokenize_text(alternative.replace("_", " "))


def expand_pattern(pattern: str) -> list[list[str]]:
    """Return every sequence of tokens and symbols that `pattern` matches.

    Args:
        pattern: A `Rule` pattern without lookarounds.
    """
    sequences: list[list[str]] = [[]]
    for element in pattern.split():
        alternatives = element.removesuffix("?").split("|")
        extended = [keys + _split_alternative(alternative) for keys in sequences for alternative in alternatives]
        sequences = extended + sequences if element.endswith("?") else extended
    return sequences


_Trie = dict[str | None, Any]  # a token or symbol maps to a subtrie; None maps to the rules that end here


class Grammar:
    """A set of rules, compiled into a trie of tokens and symbols."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._root: _Trie = {}
        for rule in rules:
            states = [self._root]
            lookarounds = []
            for element in rule.pattern.split():
                if element.startswith(("<", ">", "!<", "!>")):
                    tokens = frozenset(element.lstrip("!<>").replace("EDGE", "").split("|"))
                    lookarounds.append((">" in element, element[0] != "!", tokens))
                    continue
                alternatives = element.removesuffix("?").split("|")
                successors = [_insert_path(state, alternative) for state in states for alternative in alternatives]
                states = successors + states if element.endswith("?") else successors
            for state in states:
                state.setdefault(None, []).append((rule.symbol, lookarounds, rule.action, rule.guard))

    def parse(self, sentence: Sentence, seeds: Iterable[Node]) -> Chart:
        """Return all nodes that the rules derive. Of two nodes with equal symbol and span, the first is kept.

        Args:
            sentence: The tokenized text.
            seeds: Nodes that were recognized before parsing, such as numerals.
        """
        root = self._root
        words = sentence.words
        seeds_by_index: Chart = {}
        for seed in seeds:
            seeds_by_index.setdefault(seed.first, []).append(seed)
        chart: Chart = {}
        for first in range(len(words) - len(PADDING) - 1, -1, -1):
            if words[first] not in root and first not in seeds_by_index:
                continue
            agenda = seeds_by_index.get(first, [])
            # The conditions on `state` skip calls that could neither complete nor extend a match.
            state = root.get(words[first])
            if state and (None in state or words[first + 1] in state or first + 1 in chart):
                _extend_match(state, sentence, chart, agenda, first, first + 1, ())
            for node in agenda:  # `_extend_match` appends to `agenda` during iteration
                state = root.get(node.symbol)
                if state and (None in state or words[node.stop] in state or node.stop in chart):
                    children = () if node.data is KEYWORD else (node,)
                    _extend_match(state, sentence, chart, agenda, first, node.stop, children)
            if agenda:
                chart[first] = agenda
        return chart


def _insert_path(state: _Trie, alternative: str) -> _Trie:
    for key in _split_alternative(alternative):
        state = state.setdefault(key, {})
    return state


def _extend_match(
    state: _Trie,
    sentence: Sentence,
    chart: Chart,
    agenda: list[Node],
    first: int,
    stop: int,
    children: tuple[Node, ...],
) -> None:
    """Apply the rules that end in `state`, then recurse over the token and the nodes at index `stop`."""
    words = sentence.words
    if None in state and stop - first <= _MAX_NODE_TOKENS:
        node = None  # reused until a rule accepts it
        for symbol, lookarounds, action, guard in state[None]:
            if action is CONNECTOR:
                if stop in chart:  # otherwise no rule could use the node
                    _add_node(Node(symbol, sentence, first, stop, None), symbol, KEYWORD, agenda)
                continue
            for is_lookahead, is_positive, tokens in lookarounds:
                if (words[stop if is_lookahead else first - 1] in tokens) != is_positive:
                    break
            else:
                node = node or Node(symbol, sentence, first, stop, None, children)
                if (guard is None or guard(node)) and _add_node(node, symbol, action, agenda):
                    node = None
    if words[stop] in state:
        _extend_match(state[words[stop]], sentence, chart, agenda, first, stop + 1, children)
    if stop in chart:
        for child in chart[stop]:
            if child.symbol in state:
                extended = children if child.data is KEYWORD else (*children, child)
                _extend_match(state[child.symbol], sentence, chart, agenda, first, child.stop, extended)


def _add_node(node: Node, symbol: str, action: object, agenda: list[Node]) -> bool:
    """Append `node` to `agenda` as a `symbol`. Return False if it is a duplicate or `action` rejects it."""
    stop = node.stop
    for other in agenda:
        if other.symbol == symbol and other.stop == stop:
            return False
    node.data = node.children[0].data if action is None else action(node) if callable(action) else action
    if node.data is None:
        return False
    node.symbol = symbol
    agenda.append(node)
    return True


_LinkedNodes = tuple[Node, "_LinkedNodes"] | None


def select_best_cover(chart: Chart, ranks: Mapping[str, int]) -> list[Node]:
    """Return the non-overlapping nodes that maximize the sum of squared token counts, in text order.

    Args:
        chart: The output of `Grammar.parse`.
        ranks: The eligible symbols. Ties go to the node that starts first, then to the lower rank.
    """
    best_by_index: dict[int, tuple[int, _LinkedNodes]] = {}  # score and nodes of the best cover of each suffix
    best: tuple[int, _LinkedNodes] = (0, None)
    filled_index = next(iter(chart), 0) + 1
    for first, nodes in chart.items():
        for index in range(first + 1, filled_index):
            best_by_index[index] = best
        best_rank = len(ranks)
        for node in nodes:
            if node.symbol in ranks:
                score, tail = best_by_index.get(node.stop, (0, None))
                score += (node.stop - first) ** 2
                if score > best[0] or (score == best[0] and ranks[node.symbol] < best_rank):
                    best = (score, (node, tail))
                    best_rank = ranks[node.symbol]
        filled_index = first + 1
    cover = []
    link = best[1]
    while link:
        node, link = link
        cover.append(node)
    return cover


def get_gap(left: Node, right: Node) -> str:
    """Return the concatenated tokens between two nodes.

    Args:
        left: The earlier node.
        right: The later node of the same sentence.
    """
    return "".join(left.sentence.words[left.stop : right.first])
