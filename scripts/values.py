"""Measure system entity recognition: accuracy on public cases, entities outside slots, and speed.

The cases are in $MSIM_DATA_DIR/../values. Every fourth row is the test set; the others are the development set.
"""

import argparse
import json
import math
import os
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, timedelta
from itertools import chain
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from typing import Any

from modeling_msim.data import read_data
from modeling_msim.records import SystemEntity
from modeling_msim.system_entities.resolver import (
    Conventions,
    compute_lunar_festivals,
    parse_now,
    resolve_entities,
    resolve_slot,
    scan_entities,
)

NUMERIC_FILES = ("number", "ordinal", "percent", "currency", "temperature")
NUMERIC_KINDS = ("number", "ordinal", "percent", "money", "temperature")
TEMPORAL_KINDS = ("date", "time", "datetime", "duration", "interval")
FILE_KINDS = dict(zip(NUMERIC_FILES, NUMERIC_KINDS, strict=True))
STATUSES = ("correct", "alternative", "missing", "other kind", "incorrect")  # from best to worst
# Matches gold results whose convention differs from ours: the hours of a part of the day, the start, middle or end of
# a period, cents as a separate unit, and "through" excluding its last day or year.
OTHER_CONVENTION = re.compile(
    r'"timex": "[^"]*T(MO|AF|EV|NI|DT)|"Mod": "[a-z-]*(start|mid|end)"|"unit": "(Pence|Cent|Jiao|Fen)"'
    r'|"Text": "[^"]* (through|thru) '
)
DAY_SECONDS = 86400
YEAR_SECONDS = 365 * DAY_SECONDS  # Recognizers expresses durations in seconds; a month without a year has 30 days
DURATION = re.compile(r"P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?)?")
HOTELS_NOW = datetime(2022, 3, 15, 9, tzinfo=UTC)
ROW_REMAINDERS = {"development": (0, 1, 2), "test": (3,), "even": (0, 2), "odd": (1, 3)}  # of the row index modulo 4
REPEATED_PATTERNS = ("9", "1 ", "1,", "1-", "12:30 ", "one ", "twenty one thousand ", "一", "九千九百", "三点", "1天")
REPEATED_PATTERNS += ("march 3, ", "every monday and ", "每天八点")

JsonObject = dict[str, Any]
CaseResult = tuple[str, str]  # an element of STATUSES, and a description of the case


def read_cases(name: str, rows: str) -> list[JsonObject]:
    """Return a subset of the cases of a JSON Lines file.

    Args:
        name: The file name without its extension.
        rows: A key of `ROW_REMAINDERS`.
    """
    path = Path(os.environ["MSIM_DATA_DIR"]).parent / "values" / f"{name}.jsonl"
    lines = path.read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for index, line in enumerate(lines) if index % 4 in ROW_REMAINDERS[rows]]


def _get_gold_values(result: JsonObject) -> list[object]:
    """Return the values of a Recognizers `result`. Sets, time zones and relative ordinals have none."""
    resolution = result.get("Resolution") or {}
    if "values" not in resolution:
        try:
            return [float(resolution["value"].rstrip("%"))]
        except KeyError, ValueError, AttributeError:
            return []
    gold_values: list[object] = []
    for entry in resolution["values"]:
        if entry.get("value") == "not resolved" or entry["type"] in ("set", "timezone"):
            continue
        if "value" in entry:
            gold_values.append(float(entry["value"]) if entry["type"] == "duration" else entry["value"])
        elif "start" in entry or "end" in entry:
            gold_values.append((entry.get("start"), _to_exclusive_end(entry.get("end"), entry.get("Mod"))))
    return gold_values


def _to_exclusive_end(end: str | None, modifier: str | None) -> str | None:
    """Convert an inclusive `end`, which ends in 23:59:59 or has the `modifier` "until", to an exclusive one."""
    if end and end.endswith("23:59:59"):
        return "00:00:00" if len(end) == 8 else str(datetime.fromisoformat(end) + timedelta(seconds=1))
    return str(date.fromisoformat(end) + timedelta(1)) if end and modifier == "until" and len(end) == 10 else end


def _to_gold_format(kind: str, value: object) -> object:
    """Convert a predicted `value` of `kind` to the format of `_get_gold_values`."""
    if isinstance(value, dict):
        return tuple(endpoint and _to_gold_format("datetime", endpoint) for endpoint in value.values())
    if kind == "duration" and (match := DURATION.fullmatch(str(value))):
        lengths = (YEAR_SECONDS, YEAR_SECONDS / 12 if match[1] else 30 * DAY_SECONDS, DAY_SECONDS, 3600, 60, 1)
        return sum(float(count or 0) * length for count, length in zip(match.groups(), lengths, strict=True))
    return value[:19].replace("T", " ") if isinstance(value, str) else value


def _compare_entity(entity: SystemEntity, result: JsonObject, numeric_kind: str | None) -> str:
    """Return the status of `entity` against the gold `result`. `numeric_kind` is None for dates and times."""
    if entity["kind"] not in (NUMERIC_KINDS if numeric_kind else TEMPORAL_KINDS):
        return "other kind"
    resolution = result["Resolution"]
    unit = resolution.get("isoCurrency") or (resolution.get("unit") if resolution.get("unit") in ("C", "F") else None)
    if unit and entity.get("unit") not in (unit, None):
        return "incorrect"
    is_underspecified = (unit and not entity.get("unit")) or numeric_kind not in (None, "number", entity["kind"])
    for index, candidate in enumerate([entity["value"], *entity.get("alternatives", [])]):
        predicted = _to_gold_format(entity["kind"], candidate)
        for gold in _get_gold_values(result):
            are_numbers = isinstance(gold, float) and isinstance(predicted, int | float)
            if predicted == gold or (are_numbers and math.isclose(predicted, gold)):
                return "other kind" if is_underspecified else "alternative" if index else "correct"
    return "incorrect"


def _evaluate_recognizers(name: str, rows: str, conventions: Conventions, *, all_cases: bool) -> Iterator[CaseResult]:
    """Yield, for each case in `rows` with a gold value, the worst status of the entities that overlap a gold span."""
    numeric_kind = FILE_KINDS.get(name.partition(".")[0])
    for case in read_cases(name, rows):
        if not all_cases and OTHER_CONVENTION.search(json.dumps(case["Results"])):
            continue
        text = case["Input"]
        now = parse_now(case.get("Context", {}).get("ReferenceDateTime", "2016-11-07T00:00:00")[:19] + "Z")
        entities = resolve_entities(text, scan_entities(text), now, conventions)
        predictions = [(entity["word"], entity["value"]) for entity in entities]
        case_results = []
        for result in case["Results"]:
            if gold_values := _get_gold_values(result):
                start = result.get("Start", text.lower().find(result["Text"].lower()))
                end = result.get("End", start + len(result["Text"]) - 1)
                overlapping = [entity for entity in entities if entity["start"] <= end and start < entity["end"]]
                statuses = [_compare_entity(entity, result, numeric_kind) for entity in overlapping]
                status = max(statuses, key=STATUSES.index, default="missing")
                case_results.append((status, f"{text[:100]!r} {result['Text']!r} {gold_values} {predictions}"))
        if case_results:
            yield max(case_results, key=lambda case_result: STATUSES.index(case_result[0]))


def _evaluate_hotels(rows: str, conventions: Conventions) -> Iterator[CaseResult]:
    """Yield the status under `conventions` of each NLU++ hotels slot in `rows` that has a gold date or time."""
    for case in read_cases("nlupp_hotels", rows):
        text = case["text"]
        for slot in case.get("slots", {}).values():
            gold = slot.get("value")
            if not isinstance(gold, dict) or not gold.keys() & {"day", "hour"}:
                continue
            kind = "date" if "day" in gold else "time"
            expected = ("{year:04}-{month:02}-{day:02}" if kind == "date" else "{hour:02}:{minute:02}:00").format(
                **gold
            )
            start, end = slot["span"]
            resolved = resolve_slot(text, start, end, kind, scan_entities(text), HOTELS_NOW, conventions)
            candidates = [resolved["value"], *resolved.get("alternatives", [])] if resolved else []
            # A datetime or an interval is correct if it starts on the gold date or time.
            starts = [str(candidate["from"]) if isinstance(candidate, dict) else candidate for candidate in candidates]
            hits = [expected in moment[:19].split("T") for moment in starts]
            status = "missing" if not hits else "correct" if hits[0] else "alternative" if any(hits) else "incorrect"
            yield status, f"{text!r} {slot['text']!r} {expected} {candidates}"


def print_accuracy(rows: str, show_errors: bool, conventions: Conventions) -> None:
    """Print the accuracy table.

    Args:
        rows: A key of `ROW_REMAINDERS`.
        show_errors: Whether to also list each case that is not correct.
        conventions: The conventions for resolution.
    """
    groups = {"NLU++ hotels": list(_evaluate_hotels(rows, conventions))}
    for language in ("en", "zh"):
        for title, names in (("Numeric kinds", NUMERIC_FILES), ("Dates and times", ["datetime"])):
            for all_cases in (True, False):
                files = [
                    _evaluate_recognizers(f"{name}.{language}", rows, conventions, all_cases=all_cases)
                    for name in names
                ]
                groups[f"{title}, {language}{'' if all_cases else ', shared conventions'}"] = list(chain(*files))
    print("| Cases | Count | Right, % | In `value` itself, % | No value, % | Another kind, % | Wrong, % |")
    print("|---" * 7 + "|")
    for title, results in groups.items():
        counts = Counter(status for status, _ in results)
        columns = (counts["correct"] + counts["alternative"], counts["correct"], *(counts[key] for key in STATUSES[2:]))
        print(
            f"| {title} | {len(results)} |", " | ".join(f"{100 * count / len(results):.1f}" for count in columns), "|"
        )
    if show_errors:
        errors = {
            f"{status}: {description}" for status, description in chain(*groups.values()) if status in STATUSES[2:]
        }
        print(*sorted(errors), sep="\n")


def print_entities_outside_slots(conventions: Conventions) -> None:
    """Print the entities of the validation splits that overlap no slot, for inspection.

    Args:
        conventions: The conventions for resolution.
    """
    for corpus in ("snips", "cais"):
        examples = read_data(corpus).splits["validation"]
        print(f"{corpus}: {len(examples)} utterances")
        for example in examples:
            text = example["text"]
            for entity in resolve_entities(text, scan_entities(text), HOTELS_NOW, conventions):
                if not any(
                    slot["start"] < entity["end"] and entity["start"] < slot["end"] for slot in example["slots"]
                ):
                    print(f"  {entity['kind']} {entity['word']!r} in {text!r}")


def _measure_microseconds(function: Callable[[str], object], text: str, repeat_count: int) -> float:
    """Return the CPU time of `function(text)`: the minimum over five runs of `repeat_count` calls."""
    timings = []
    for _ in range(5):
        start_time = time.process_time()
        for _ in range(repeat_count):
            function(text)
        timings.append((time.process_time() - start_time) / repeat_count * 1e6)
    return min(timings)


def print_speed(rows: str, conventions: Conventions) -> None:
    """Print the CPU time of scanning and resolving utterances and long inputs, and of the import.

    Args:
        rows: A key of `ROW_REMAINDERS`.
        conventions: The conventions for resolution.
    """

    def extract_entities(text: str) -> object:
        matches = scan_entities(text)
        return matches and resolve_entities(text, matches, parse_now(None), conventions)

    texts = {
        corpus: [example["text"] for example in read_data(corpus).splits["validation"]] for corpus in ("snips", "cais")
    }
    texts["hotels"] = [case["text"] for case in read_cases("nlupp_hotels", rows)]
    print("| Utterances | Count | Median, µs | Mean, µs | p99, µs |\n|---|---|---|---|---|")
    for corpus, utterances in texts.items():
        for has_entities in (False, True):
            subset = [text for text in utterances if bool(scan_entities(text)) == has_entities]
            timings = sorted(_measure_microseconds(extract_entities, text, 10) for text in subset)
            statistics = (median(timings), mean(timings), timings[len(timings) * 99 // 100])
            cells = " | ".join(f"{statistic:.0f}" for statistic in statistics)
            print(f"| {corpus}, {'with' if has_entities else 'without'} values | {len(timings)} | {cells} |")
    print("\n| Repeated | 500 characters, ms | 1,000 | 2,000 |\n|---|---|---|---|")
    for pattern in REPEATED_PATTERNS:
        timings = [_measure_microseconds(extract_entities, (pattern * size)[:size], 1) for size in (500, 1000, 2000)]
        print(f"| `{pattern}` |", " | ".join(f"{timing / 1000:.2f}" for timing in timings), "|")
    code = (
        "import time; start = time.process_time(); from modeling_msim.system_entities.resolver import scan_entities;"
        "scan_entities(''); print(time.process_time() - start)"
    )
    with TemporaryDirectory() as cache_directory:
        environment = os.environ | {"PYTHONPYCACHEPREFIX": cache_directory, "PYTHONDONTWRITEBYTECODE": ""}
        seconds = min(float(subprocess.check_output([sys.executable, "-c", code], env=environment)) for _ in range(6))
    print(f"\nImport from bytecode and first call: {seconds * 1000:.0f} ms")


def main() -> None:
    """Run the measurement that the command line selects."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=("accuracy", "outside", "speed"))
    parser.add_argument("--rows", choices=ROW_REMAINDERS, default="odd")
    parser.add_argument("--show", action="store_true", help="list the cases with a missing or incorrect value")
    options = parser.parse_args()
    conventions = Conventions(festivals=compute_lunar_festivals())
    if options.measure == "accuracy":
        print_accuracy(options.rows, options.show, conventions)
    elif options.measure == "speed":
        print_speed(options.rows, conventions)
    else:
        print_entities_outside_slots(conventions)


if __name__ == "__main__":
    main()
