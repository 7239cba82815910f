"""Shared rules and expression builders for durations, and for expressions that count a duration from now."""

from functools import partial

from ..chart import Guard, Node, Rule
from ..temporal.dates import Calendar, Now, Shift
from ..temporal.periods import UNITS, Duration, Expression
from ..temporal.ranges import ClosedRange, DurationRange, RollingWindow
from ..tokens import split_words
from .dates import TODAY
from .guards import accept_any_node

_NIGHTS = split_words("night nights 晚 夜")  # nights overlap the days of a stay, so the two are never summed
_MAX_COUNT = 10**9


def build_duration(count: float, unit: str) -> Duration | None:
    """Return `count` units, or None if `count` is negative or at least `_MAX_COUNT`.

    Args:
        count: The number of units.
        unit: A key of `UNITS`.
    """
    return UNITS[unit].scale_duration(count) if 0 <= count < _MAX_COUNT else None


def _sum_durations(node: Node) -> Duration | None:
    """Return the sum of the two durations in `node` if the second has a smaller unit than all those of the first."""
    first = node[0]
    second = node[1]
    if not _NIGHTS.isdisjoint(node.words):
        return None
    if node.children[0].next_word == "又":
        return Duration(*(a + b for a, b in zip(first, second, strict=True)))
    for index in (2, 1, 0):
        if first[index]:
            is_larger = any(second[:index]) or second[index] >= first[index]
            return None if is_larger else Duration(*(a + b for a, b in zip(first, second, strict=True)))
    return None


def build_from_now_rules(pattern: str, direction: int, guard: Guard = accept_any_node) -> list[Rule]:
    """Return rules for a duration from now: a DATE for whole days, and a DATETIME otherwise.

    Args:
        pattern: A pattern whose first child is the DURATION.
        direction: 1 for the future, -1 for the past.
        guard: An additional condition on the node.
    """

    def build_value(is_day: bool, node: Node) -> Expression | None:
        if is_day == bool(node[0].seconds) or not guard(node):
            return None
        return Calendar("day", base=Shift(TODAY, node[0], direction)) if is_day else Shift(Now(), node[0], direction)

    return [Rule("DATE", pattern, partial(build_value, True)), Rule("DATETIME", pattern, partial(build_value, False))]


def build_shifted_range(node: Node, direction: int) -> ClosedRange | None:
    """Return a range of offsets from now, as in "in 2-3 days".

    Args:
        node: A node whose children are the lower count and the upper DURATION.
        direction: 1 for the future, -1 for the past.
    """
    count_nodes = node.children[1].children[:1]
    duration = node[1]
    if not count_nodes or count_nodes[0].symbol != "NUM" or not 0 < node[0] < count_nodes[0].data:
        return None
    base = Now() if duration.seconds else TODAY
    near, far = (
        Shift(base, offset, direction) for offset in (duration.scale_duration(node[0] / count_nodes[0].data), duration)
    )
    return ClosedRange(near, far, is_inclusive=True) if direction > 0 else ClosedRange(far, near, is_inclusive=True)


def build_rolling_window(duration: Duration, direction: int) -> Expression:
    """Return the next or last `duration`.

    Args:
        duration: The length of the window.
        direction: 1 for the future, -1 for the past.
    """
    return DurationRange(Now(), duration, direction) if duration.seconds else RollingWindow(duration, direction)


def build_deadline_range(node: Node) -> Expression:
    """Return the range from now until a duration has elapsed, as in "within 3 days".

    Args:
        node: A node whose first child is the DURATION.
    """
    return DurationRange(Now(), node[0], 1) if node[0].seconds else ClosedRange(TODAY, Shift(TODAY, node[0], 1))


RULES = [
    Rule("DURATION", "DURATION and|,|又|零? DURATION", _sum_durations),
]
