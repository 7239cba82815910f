"""Converts system entities to the format and the conventions of Rasa's Duckling component."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from ..records import ENTITY_KINDS, ResolvedValue, SystemEntity
from .duckling_times import JsonObject, convert_duration, convert_recurrence, convert_time, get_recurrence_period

DIMENSIONS = {kind: kind for kind in ENTITY_KINDS} | {
    "percent": "number",
    "money": "amount-of-money",
    "phone": "phone-number",
    **dict.fromkeys(("date", "datetime", "interval", "recurrence"), "time"),
}

_TEMPERATURE_UNITS = {"C": "celsius", "F": "fahrenheit", None: "degree"}
_CURRENCY_SYMBOLS = {"USD": "$", "GBP": "£", None: "unknown"}  # other currencies keep their ISO code
_HOST_PATTERN = re.compile(r"(?:\w+://)?(?:[^/?#@]*@)?(?:www\.)?([^/?#:]*)")
_CENT_PATTERN = re.compile(r"([\d.,]+\s*)?(?:(?<![a-z])(?:cents?|penny|pennies|pence|[cp])\b|[¢毛角分])")

# Duckling merges the words around an amount of money or a temperature into an interval.
_INTERVAL_KINDS = ("money", "temperature")
_RANGE_SEPARATOR_PATTERN = re.compile(r"\s*(?:[-–—~～到至]|to|(?P<conjunction>and|和))\s*", re.IGNORECASE)
_RANGE_PREFIX_PATTERN = re.compile(r"(?:\b(?:between|from)\s+|从|從)$", re.IGNORECASE)
_MAX_PREFIX_LENGTH = 24
_BOUND_PREFIX_PATTERN = re.compile(
    r"(?:(?P<to>\b(?:under|below|at most|up to|(?:less|lower|not? more) than)"
    r"|最多|至多|不超[过過]|不到|低[于於]|少[于於])"
    r"|(?P<from>\b(?:over|above|at least|(?:more|higher|not? less) than)"
    r"|至少|最少|起[码碼]|超[过過]|高[于於]|不[低少][于於]))"
    r"\s*$",
    re.IGNORECASE,
)
_BOUND_SUFFIX_PATTERN = re.compile(r"(?P<to>以下|以[内內])|(?P<from>以上)")


class DucklingMatch(NamedTuple):
    """One Duckling result. `info` is Duckling's value, and `source` the first system entity that it covers."""

    dimension: str
    start: int
    end: int
    info: JsonObject
    source: SystemEntity

    def to_rasa_entity(self, text: str) -> JsonObject:
        """Return the entity that Rasa's `DucklingEntityExtractor` builds from this result.

        Args:
            text: The utterance.
        """
        bounds = {name: self.info.get(name) for name in ("to", "from")}
        interval = {name: bound["value"] if isinstance(bound, dict) else None for name, bound in bounds.items()}
        return {
            "entity": self.dimension,
            "start": self.start,
            "end": self.end,
            "text": text[self.start : self.end],
            "value": self.info.get("value", interval),
            "confidence": 1.0,
            "additional_info": self.info,
            "extractor": "DucklingEntityExtractor",
        }


def convert_entities(text: str, entities: Sequence[SystemEntity], now: datetime) -> list[DucklingMatch]:
    """Return the results that Duckling would give for `entities`.

    Args:
        text: The utterance.
        entities: The `values` of its prediction, in order.
        now: The reference time at which they were resolved.
    """
    matches = []
    pending = list(reversed(entities))
    while pending:
        entity = pending.pop()
        info = convert_value(entity, entity["word"], now)
        match = DucklingMatch(DIMENSIONS[entity["kind"]], entity["start"], entity["end"], info, entity)
        if entity["kind"] in _INTERVAL_KINDS:
            if pending and (closed_interval := _merge_range(text, entity, pending[-1])):
                pending.pop()
                match = closed_interval
            else:
                match = _apply_bound(text, match)
        matches.append(match)
        if entity["kind"] == "recurrence" and (period := get_recurrence_period(entity["value"])):
            matches.append(match._replace(dimension="duration", info=convert_duration(period)))
    return matches


def _merge_range(text: str, low: SystemEntity, high: SystemEntity) -> DucklingMatch | None:
    """Return the interval from `low` to `high`, as in `between 10 and 20 dollars`, or None if they are no range."""
    separator = _RANGE_SEPARATOR_PATTERN.fullmatch(text, low["end"], high["start"])
    if not separator or (low["kind"], low["unit"]) != (high["kind"], high.get("unit")) or low["value"] >= high["value"]:
        return None
    prefix = _search_prefix(_RANGE_PREFIX_PATTERN, text, low["start"])
    if separator["conjunction"] and not prefix and not text.startswith(("之间", "之間"), high["end"]):
        return None
    word = text[low["start"] : high["end"]]
    info: JsonObject = {"type": "interval", "from": _convert_amount(low, word), "to": _convert_amount(high, word)}
    return DucklingMatch(DIMENSIONS[low["kind"]], prefix.start() if prefix else low["start"], high["end"], info, low)


def _apply_bound(text: str, match: DucklingMatch) -> DucklingMatch:
    """Return an open interval if `match` has a comparison, as in `over $50`, and `match` itself otherwise."""
    cue = _search_prefix(_BOUND_PREFIX_PATTERN, text, match.start) or _BOUND_SUFFIX_PATTERN.match(text, match.end)
    if not cue:
        return match
    info: JsonObject = {"type": "interval", str(cue.lastgroup): _convert_amount(match.source, match.source["word"])}
    return match._replace(start=min(cue.start(), match.start), end=max(cue.end(), match.end), info=info)


def _search_prefix(pattern: re.Pattern[str], text: str, end: int) -> re.Match[str] | None:
    return pattern.search(text, max(0, end - _MAX_PREFIX_LENGTH), end)


def convert_value(resolved: ResolvedValue, word: str, now: datetime) -> JsonObject:
    """Return Duckling's value object, which Rasa exposes as `additional_info`.

    Args:
        resolved: A resolved system entity.
        word: The text that it was resolved from.
        now: The reference time at which it was resolved.
    """
    kind = resolved["kind"]
    if kind == "recurrence":
        return convert_recurrence(resolved["value"], now)
    if DIMENSIONS[kind] == "time":
        return convert_time(resolved, word, now)
    if kind == "duration":
        return convert_duration(resolved["value"])
    info: JsonObject = {"type": "value", "value": resolved["value"]}
    if kind in _INTERVAL_KINDS:
        return info | _convert_amount(resolved, word)
    if kind == "url" and (host := _HOST_PATTERN.match(resolved["value"].lower())):
        return info | {"domain": host[1]}
    return info


def _convert_amount(resolved: ResolvedValue, word: str) -> JsonObject:
    """Return the `value` and `unit` of money or a temperature. Duckling's currency is the one that `word` spells."""
    value = resolved["value"]
    unit = resolved["unit"]
    if resolved["kind"] == "temperature":
        return {"value": value, "unit": _TEMPERATURE_UNITS[unit]}
    word = unicodedata.normalize("NFKC", word).lower()
    cents = _CENT_PATTERN.search(word)
    if cents and (abs(value) < 1 or cents[0] == word):
        count = round(100 * value, 6)
        return {"value": int(count) if count == int(count) else count, "unit": "cent"}
    if "buck" in word:
        return {"value": value, "unit": "unknown"}
    is_explicit = unit is not None and (unit.lower() in word or "us$" in word)
    return {"value": value, "unit": unit if is_explicit else _CURRENCY_SYMBOLS.get(unit, unit)}
