"""The exclusion stage: finds the values of one request that the speaker refuses or corrects."""

from collections.abc import Callable, Sequence

from ..decisions import CharacterSpan

TypedSpan = tuple[int, int, str]  # start, end, and a slot label or an entity kind
SpanPredicate = Callable[[int, int], bool]


def find_excluded_values(
    values: Sequence[TypedSpan], is_refused: SpanPredicate, is_correction: SpanPredicate
) -> set[CharacterSpan]:
    """Return the spans of the refused values, and of those that a later value replaces.

    A correction replaces the nearest earlier value of its type or, if there is none, the value directly before it.

    Args:
        values: The request's slots and other system entities, in text order.
        is_refused: Whether the value between two offsets is refused.
        is_correction: Whether it replaces an earlier value.
    """
    excluded = set()
    standing: list[TypedSpan] = []
    for start, end, value_type in values:
        if is_refused(start, end):
            excluded.add((start, end))
            continue
        if standing and is_correction(start, end):
            replaced = next((value for value in reversed(standing) if value[2] == value_type), None)
            if replaced or not is_correction(*standing[-1][:2]):  # the second value of one correction adds to the first
                replaced = replaced or standing[-1]
                standing.remove(replaced)
                excluded.add(replaced[:2])
        standing.append((start, end, value_type))
    return excluded
