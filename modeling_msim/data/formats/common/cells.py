"""Rendering of spreadsheet cell values with Excel number formats."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

CellValue = str | bool | float | date | time | timedelta | None

_TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|上午/下午|[#0?][#0?,]*(?:\.[#0?]*)?|([ymdhs])\1*|.', re.I
)
_MONTHS = "January February March April May June July August September October November December"
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_LOCALE_DATE_FORMAT = "mm-dd-yy"  # Excel's placeholder for the short date format of the system locale


def format_cell(value: CellValue, number_format: str) -> str:
    """Return the text that a spreadsheet displays for a cell.

    Args:
        value: The stored cell value.
        number_format: The cell's Excel number format code.
    """
    if value is None or isinstance(value, str | bool):
        return str(value).upper() if isinstance(value, bool) else (value or "").strip()
    sections = ("yyyy-mm-dd" if number_format == _LOCALE_DATE_FORMAT else number_format).split(";")
    if not isinstance(value, int | float):
        return _format_datetime(value, _tokenize_format(sections[0])).strip()
    if value < 0 and len(sections) > 1:  # the second section formats negative numbers, including the sign
        return _format_number(abs(value), _tokenize_format(sections[1])).strip()
    return _format_number(value, _tokenize_format(sections[0])).strip()


def _tokenize_format(section: str) -> list[str]:
    return [match[0] for match in _TOKEN.finditer(section)]


def _render_literal(token: str) -> str:
    if token[0] == "[":  # a colour, a condition, or a currency symbol with a locale code
        return token[2:-1].partition("-")[0] if token.startswith("[$") else ""
    return {'"': token[1:-1], "\\": token[1:], "_": "", "*": ""}.get(token[0], token)


def _format_number(value: float, tokens: list[str]) -> str:
    unformatted = str(value) if isinstance(value, int) else f"{Decimal(f'{value:.15g}'):f}"
    digit_indexes = [index for index, token in enumerate(tokens) if token[0] in "#0?"]
    if {"E", "e", "/", "@"} & {*tokens} or not Decimal(unformatted).is_finite():  # scientific, fraction or text format
        return unformatted
    parts = [unformatted if token.lower() == "general" else _render_literal(token) for token in tokens]
    if not digit_indexes:
        return "".join(parts)
    integer_format, _, fraction_format = tokens[digit_indexes[-1]].partition(".")
    number = abs(Decimal(unformatted)) * 100 ** tokens.count("%")
    number = number.quantize(Decimal(10) ** -len(fraction_format), ROUND_HALF_UP, Context(prec=1000))
    integer_digits, _, fraction_digits = f"{number:{',' * (',' in integer_format)}f}".partition(".")
    for index in reversed(digit_indexes):  # digit groups, as in a phone number format, are filled from the end
        group_format = tokens[index].partition(".")[0]
        size = len(integer_digits) if index == digit_indexes[0] else len(group_format)
        parts[index] = integer_digits[-size:].zfill(group_format.count("0"))
        integer_digits = integer_digits[:-size]
    if fraction_digits := fraction_digits.rstrip("0").ljust(fraction_format.count("0"), "0"):
        parts[digit_indexes[-1]] += f".{fraction_digits}"
    return "-" * (value < 0) + "".join(parts)


def _format_datetime(value: date | time | timedelta, tokens: list[str]) -> str:
    epoch = datetime(1900, 1, 1)
    if isinstance(value, timedelta):
        timestamp = epoch + value
    elif isinstance(value, time):
        timestamp = datetime.combine(epoch, value)
    else:
        timestamp = value if isinstance(value, datetime) else datetime.combine(value, time())
    codes = [token.lower() for token in tokens]
    is_pm = timestamp.hour >= 12
    seconds = round((timestamp - epoch).total_seconds())
    hour = (timestamp.hour - 1) % 12 + 1 if {"am/pm", "上午/下午"} & {*codes} else timestamp.hour
    month = _MONTHS.split()[timestamp.month - 1]
    weekday = _WEEKDAYS.split()[timestamp.weekday()]
    strings = {"mmm": month[:3], "mmmm": month, "ddd": weekday[:3], "dddd": weekday, "yyyy": str(timestamp.year)}
    strings |= {"am/pm": ("AM", "PM")[is_pm], "上午/下午": ("上午", "下午")[is_pm], "[h]": str(seconds // 3600)}
    strings |= {"[hh]": f"{seconds // 3600:02}", "[mm]": f"{seconds // 60:02}"}
    numbers = {"y": timestamp.year % 100, "m": timestamp.month, "d": timestamp.day, "h": hour, "s": timestamp.second}
    units = "".join(code.strip("[")[:1] if code.strip("[]")[:1] in numbers else " " for code in codes)
    parts = []
    for index, code in enumerate(codes):
        is_minute = code[0] == "m" and (units[:index].rstrip()[-1:] == "h" or units[index + 1 :].lstrip()[:1] == "s")
        if code in strings or code[0] not in numbers:
            parts.append(strings.get(code) or _render_literal(tokens[index]))
        else:
            parts.append(f"{timestamp.minute if is_minute else numbers[code[0]]:0{min(len(code), 2)}}")
    return "".join(parts)
