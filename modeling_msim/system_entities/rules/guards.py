"""Predicates on nodes that rules of all kinds use as guards."""

from ..chart import Guard, Node
from ..numerals import is_numeral
from ..tokens import is_latin, split_words

_PHRASE_BOUNDARIES = split_words(
    "on in at for and or to with from by till until then if so but because as when is was will would works be i "
    "we you it my our the a please pls plz thanks thank ok okay instead sharp ish today tonight tomorrow "
    "yesterday this next last every each monday tuesday wednesday thursday friday saturday sunday under around "
    "before after can could should that there here too also only again near about between during starting est edt "
    "pst pdt cst pt et gmt utc cet bst call remind "
    "are were suits looks look sounds seems both wake set book make send play turn 的 吧 吗 呢 了 有 都"
)


def accept_any_node(node: Node) -> bool:
    """Return True; the default guard of rule builders.

    Args:
        node: Any node.
    """
    return True


def is_integer_in(node: Node, minimum: float, maximum: float) -> bool:
    """Return whether `node` is an integer in a closed range, without a sign or a multiplier.

    Args:
        node: A NUM node.
        minimum: The inclusive lower bound.
        maximum: The inclusive upper bound.
    """
    return isinstance(node.data, int) and minimum <= node.data <= maximum and not node.children


def require_integer(minimum: float, maximum: float, child_index: int = 0) -> Guard:
    """Return a guard that applies `is_integer_in` to a child.

    Args:
        minimum: The inclusive lower bound.
        maximum: The inclusive upper bound.
        child_index: The index of the child to check.
    """

    def is_in_range(node: Node) -> bool:  # `is_integer_in`, inlined because it runs several times per numeral
        child = node.children[child_index]
        return isinstance(child.data, int) and minimum <= child.data <= maximum and not child.children

    return is_in_range


def has_plain_numeral(node: Node) -> bool:
    """Return whether the first child is a seed numeral rather than the result of a rule.

    Args:
        node: A node with at least one child.
    """
    return not node.children[0].children


def has_cue_nearby(node: Node, cues: frozenset[str], before: int, after: int) -> bool:
    """Return whether the token window around `node` contains one of `cues`.

    Args:
        node: The center of the window.
        cues: The tokens to search for.
        before: The number of preceding tokens in the window.
        after: The number of following tokens in the window.
    """
    return not cues.isdisjoint(node.get_window(before, after))


def is_unspaced(node: Node) -> bool:
    """Return whether the text of `node` contains no whitespace.

    Args:
        node: Any node.
    """
    return all(node.sentence.is_attached(index) for index in range(node.first + 1, node.stop))


def is_in_identifier(node: Node) -> bool:
    """Return whether `node` is part of an identifier, such as `mp3`, `ORD-551902` or `3f9a`.

    Args:
        node: A node that starts with a numeral.
    """
    sentence = node.sentence
    previous_word = node.previous_word
    if (is_latin(previous_word) or previous_word in ("-", "_")) and sentence.is_attached(node.first):
        if previous_word in ("-", "_"):
            is_range = is_numeral(node.get_word(-2)) or (node.get_word(-2) == "k" and is_numeral(node.get_word(-3)))
            return is_latin(node.get_word(-2)) and sentence.is_attached(node.first - 1) and not is_range
        return previous_word != "x"
    has_suffix = is_latin(node.next_word) and node.next_word != "x" and node.get_word(2)[:1].isdigit()
    return has_suffix and sentence.is_attached(node.stop) and sentence.is_attached(node.stop + 1)


def is_phrase_final(node: Node) -> bool:
    """Return whether no noun or unit follows `node`, so that a number may be an hour, a day or a year.

    Args:
        node: A node that ends with a numeral.
    """
    next_word = node.next_word
    return next_word in _PHRASE_BOUNDARIES if next_word.isalpha() else next_word not in ("%", "°", "$", "€", "£")
