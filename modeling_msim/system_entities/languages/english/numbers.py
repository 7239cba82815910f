"""English rules for numbers, ordinals, percentages, money and temperatures."""

from ...chart import KEYWORD, Node, Rule, build_rules
from ...numerals import ORDINALS, SCALES, is_numeral
from ...rules.amounts import (
    Quantity,
    add_cents,
    assign_unit,
    build_mixed_number,
    build_multiplier_action,
    build_quantity,
    compute_quotient,
    negate_value,
)
from ...rules.guards import (
    has_cue_nearby,
    has_plain_numeral,
    is_in_identifier,
    is_integer_in,
    is_phrase_final,
    is_unspaced,
    require_integer,
)
from ...tokens import is_latin, split_words

_IDIOMS = (
    "one|1 moment|sec|another|way|-_way|by_one|on_one|of_a_kind|and_only|day_at_a_time|at_a_time|or_the_other",
    "one more|last thing|question",
    "formula|xbox|capital|square one",
    "high_five|cloud_nine|thanks_a_million|a_million_thanks|call_it_a_day|at_one_with|two-factor|7-eleven|7-11_store",
    "we|newly wed",
    "ok|okay|so|and|but|alright ,? now !>EDGE",
    "what|minute now",
    "wait|hold_on|hang_on|just|give_me|gimme one_second|a_second|a_sec|a_minute|a_min|one_minute",
    "first of_all|name|names|class|aid|things_first|off",
    "second hand|-_hand|class|name|thought|thoughts|opinion|chance|nature",
    "third party|-_party|parties|wheel",
    "good|nice|great|lovely morning|afternoon|evening|night",
    "happy|merry christmas|easter|halloween|thanksgiving|friday|monday|new_year",
    "24/7|50/50|9/11|401k|401_(k)|one-time|one-off|from_now_on",
    "for|by now",
    "now and then|again",
    "one day >i|we|you|he|she|they",
    "last -? minute",
)
_PRONOUN_CUES = split_words(
    "this that the which no any some each every another other new old last next following st nd rd th same right "
    "wrong good bad nice big small cheap cheaper cheapest best better different previous current existing latest "
    "little loved red blue black white green large larger smaller bigger physical virtual replacement get got need "
    "want have had use does can should"
).union(ORDINALS)
_HALVED_UNITS = ("minute", "hour", "day", "week", "month", "year")
_RANK_CUES = split_words("the my your his her our their its select pick choose came finished ranked")
_RANKED_NOUNS = split_words(
    "one option floor place page item result book song track row line step choice prize grade level episode season "
    "chapter link email message photo picture video entry answer question"
)
_TEMPERATURE_CUES = split_words(
    "temperature temp thermostat heat heating heater preheat oven ac air conditioner cool fever weather outside "
    "hot cold warm set convert celsius fahrenheit"
)
_WEIGHT_CUES = split_words("weigh weighs weighed weighing weight gain gained ounces ounce oz kilos kilograms kg grams")
_ANGLE_CUES = split_words("rotate rotated tilt angle angles radians latitude longitude view clockwise counterclockwise")


def _is_cardinal_entity(node: Node) -> bool:
    """Return whether the number word `node` is a cardinal. "One" is a pronoun in "the blue one" and "one of them"."""
    words = node.words
    if words != ["one"]:
        return is_latin(words[-1]) and not is_in_identifier(node)
    if node.next_word in ("of", "'", "that", "who", "which", "can", "should") or node.previous_word == "which":
        return False
    has_noun = is_latin(node.next_word) and not is_phrase_final(node)
    return node.previous_word not in _PRONOUN_CUES or (
        has_noun and node.previous_word not in ("the", "no", "this", "that")
    )


def _is_ordinal_entity(node: Node) -> bool:
    """Return whether the ordinal word `node` denotes a rank, unlike in "do this first" and "a second"."""
    if node.words not in (["first"], ["second"]):
        return True
    if node.previous_word == "a":
        return not is_phrase_final(node)
    is_paired = node.next_word in ("and", "or") and node.get_word(2) in ORDINALS
    is_paired = is_paired or (node.previous_word in ("and", "or") and node.get_word(-2) in ORDINALS)
    return (
        node.previous_word in _RANK_CUES
        or node.next_word in _RANKED_NOUNS
        or is_paired
        or not node.previous_word + node.next_word
    )


def _parse_fraction_words(node: Node) -> float | None:
    """Parse `node` as a fraction such as "two thirds". A singular denominator requires the numerator 1."""
    word = node.words[-1]
    denominator = {"half": 2, "halves": 2, "quarter": 4, "quarters": 4}.get(word) or ORDINALS[word.removesuffix("s")]
    if len(node.children) == 2:  # three twenty-fifths, three two-hundredths
        denominator = denominator * node[1] if denominator > node[1] else denominator + node[1]
    numerator = node[0] if node.children else 1
    return numerator / denominator if numerator == 1 or word[-1] == "s" or denominator == 4 else None


def _add_fraction(node: Node) -> float | None:
    """Parse a `node` such as "two and a half". In "a million and a half", the fraction applies to the scale word."""
    word = node.children[0].words[-1]
    scale = 12 if word == "dozen" else SCALES.get(word, 1)
    return node[0] + node[1] * scale if scale not in (1, 100) and node[0] > 0 else build_mixed_number(node)


def _has_long_denominator(node: Node) -> bool:
    is_round = node[1] % 10 == 0 and node[1] > 10
    return is_spelled_out(node) and node[1] > 0 and (is_round or ORDINALS.get(node.words[-1][:-1], 0) >= 100)


def _is_temperature(node: Node) -> bool:
    """Return whether a `node` such as `20c` is a temperature rather than a seat or apartment number."""
    spans_full_text = not node.previous_word + node.next_word
    return -60 <= node[0] <= 500 and (spans_full_text or has_cue_nearby(node, _TEMPERATURE_CUES, 6, 4))


def _is_not_angle(node: Node) -> bool:
    return not has_cue_nearby(node, _ANGLE_CUES, 6, 2)


def _build_letter_temperature(node: Node) -> Quantity:
    return Quantity(node[0], node.words[-1].upper())


def _add_spoken_cents(node: Node) -> Quantity | None:
    """Parse `node` as an amount whose cents have no unit, as in "ten dollars fifty"."""
    return add_cents(node) if is_latin(node.children[0].words[-1]) else None


def is_spelled_out(node: Node) -> bool:
    """Return whether the first and last token of `node` are Latin words rather than digits.

    Args:
        node: Any node.
    """
    return is_latin(node.words[0]) and is_latin(node.words[-1])


_DENOMINATORS = "half|halves|quarter|quarters|" + "|".join(f"{word}|{word}s" for word in ORDINALS if ORDINALS[word] > 2)
RULES = [
    *build_rules("IDIOM", dict.fromkeys(_IDIOMS, KEYWORD)),
    Rule("NUM", "minus|negative NUM|FRACTION", negate_value, lambda node: not is_numeral(node.previous_word)),
    Rule("NUM", "NUM dozen|dozens|doz|dozs", build_multiplier_action(12)),
    Rule("NUM", "NUM dozen and NUM", lambda node: node[0] * 12 + node[1], require_integer(1, 11, child_index=1)),
    *build_rules("NUM", {"a dozen": 12, "half -|a? dozen": 6, "a half dozen": 6}),
    Rule("PARTS", _DENOMINATORS, KEYWORD),
    Rule("FRACTION", "NUM -? PARTS", _parse_fraction_words, has_plain_numeral),
    Rule("FRACTION", "NUM NUM -|and? PARTS|firsts", _parse_fraction_words, _has_long_denominator),
    Rule("FRACTION", "<and a PARTS", _parse_fraction_words),
    Rule("FRACTION", f"a PARTS >EDGE|.|of|{'|'.join(SCALES)}", _parse_fraction_words),
    Rule(
        "FRACTION",
        "a FRACTION",
        None,
        lambda node: (
            not is_latin(node.words[1])
            and (node.previous_word in ("and", "&", "in", "for") or node.next_word in SCALES)
        ),
    ),
    Rule(
        "FRACTION",
        "<and half",
        0.5,
        lambda node: is_numeral(node.get_word(-2)) or node.get_word(-2).startswith(_HALVED_UNITS),
    ),
    Rule("FRACTION", "FRACTION th|ths|rd|rds", None, is_unspaced),
    Rule("ORD", "NUM - th", None, lambda node: is_unspaced(node) and isinstance(node[0], int)),
    Rule("CENTS", "NUM jiao|mao and? NUM fen", lambda node: Quantity(node[0] / 10 + node[1] / 100, "yuan")),
    Rule("IGNORED", "MONEY and? NUM fils|baisa|millimes", KEYWORD),  # thousandths
    Rule("TEMPERATURE", "TEMPERATURE below >EDGE|.|,|outside|today|tonight", negate_value),
    Rule("FRACTION", "one -? ORD", lambda node: 1 / node[0], lambda node: node[0] > 2 and is_spelled_out(node)),
    Rule("FRACTION", "a ORD >EDGE|of", lambda node: 1 / node[0], lambda node: node[0] > 3 and is_spelled_out(node)),
    Rule("NUM", "NUM and|& FRACTION", _add_fraction),
    Rule("NUM", "FRACTION of_a? MULTIPLIER", lambda node: node[0] * node[1]),
    Rule("NUM", "NUM and? FRACTION MULTIPLIER", lambda node: (node[0] + node[1]) * node[2], require_integer(1, 999)),
    Rule("NUM", "half a|of_a? MULTIPLIER", build_multiplier_action(0.5)),
    Rule("NUM", "quarter of_a? MULTIPLIER", build_multiplier_action(0.25)),
    Rule("NUMBER", "NUM over NUM >EDGE|.|?", lambda node: compute_quotient(node[0], node[1])),
    Rule("NUMBER", "NUM", None, _is_cardinal_entity),
    Rule("IGNORED", "few|several|couple|many of? NUM", KEYWORD, lambda node: node.words[-1] in SCALES),
    Rule(
        "IGNORED", "HOUR", KEYWORD, lambda node: node[0].seconds and is_spelled_out(node)
    ),  # "two fifty" may be 2.5 or 250
    Rule("ORDINAL", "ORD", None, _is_ordinal_entity),
    Rule("PERCENT", "NUM|FRACTION -? percent|percents|per_cent|per_cents|per-cent|pct|percentage point|points?"),
    Rule("PERCENT", "FRACTION of? a|one percent|per_cent"),
    Rule("PERCENT", "half a|of_a|of_one? percent|per_cent", 0.5),
    Rule(
        "CURRENCY",
        "pound|pounds !>of|heavier|lighter",
        "GBP",
        lambda node: not has_cue_nearby(node, _WEIGHT_CUES, 5, 3),
    ),
    Rule("LARGE", "NUM grand", build_multiplier_action(1000)),
    Rule("MONEY", "LARGE", assign_unit(""), lambda node: node.words[-1] == "grand" and is_phrase_final(node)),
    *build_rules("MONEY", {"a dollar|buck": Quantity(1, "dollar"), "a euro": Quantity(1, "EUR")}),
    Rule("CENTS", "a cent", Quantity(0.01, "dollar")),
    Rule("CENTS", "NUM jiao|mao", assign_unit("yuan", 10)),
    Rule("MONEY", "NUM SIGN MULTIPLIER", lambda node: Quantity(node[0] * node[2], node[1])),
    Rule("MONEY", "NUM of CURRENCY", build_quantity, lambda node: node.children[0].words[-1] in SCALES),
    *build_rules(
        "MONEY", {"a quid": Quantity(1, "GBP"), "a fiver": Quantity(5, "GBP"), "a tenner": Quantity(10, "GBP")}
    ),
    Rule("MONEY", "half a CURRENCY !>of", lambda node: Quantity(0.5, node[0]), lambda node: "pound" not in node.words),
    Rule(
        "MONEY",
        "minus|negative MONEY",
        negate_value,
        lambda node: not node.previous_word or node.previous_word in ("is", "of", "at"),
    ),
    Rule(
        "CENTS",
        "NUM p",
        assign_unit("GBP", 100),
        lambda node: is_integer_in(node.children[0], 13, 99) and is_unspaced(node),
    ),
    Rule(
        "MONEY",
        "MONEY and FRACTION",
        lambda node: node[0]._replace(value=node[0].value + node[1]),
        lambda node: is_latin(node.words[-1]) and is_latin(node.children[0].words[-1]),
    ),
    Rule("MONEY", "MONEY and? MINUTES >EDGE|.|to|for|please", _add_spoken_cents),
    Rule("DEGREES", "degree|degrees|deg|degs|° !>kelvin|k|north|south|east|west", KEYWORD, _is_not_angle),
    Rule("TEMPERATURE", "NUM -? DEGREES", assign_unit("")),
    Rule("TEMPERATURE", "half a degree", Quantity(0.5, "")),
    Rule("TEMPERATURE", "NUM -? DEGREES in? SCALE", build_quantity),
    Rule("TEMPERATURE", "NUM -? DEGREES .? c|f", _build_letter_temperature),
    Rule("TEMPERATURE", "NUM c|f", _build_letter_temperature, _is_temperature),
    Rule("TEMPERATURE", "TEMPERATURE below zero", negate_value),
    Rule("TEMPERATURE", "TEMPERATURE above zero"),
    Rule("IGNORED", "TEMPERATURE below|above freezing", KEYWORD),
    Rule("TEMPERATURE", "NUM below zero", lambda node: Quantity(-node[0], "")),
]
