"""Recognizes emails, URLs and phone numbers, and masks them so that the grammar never splits one."""

import re

MASK_SYMBOLS = {"E": "EMAIL", "U": "URL", "P": "PHONE", "X": "IGNORED"}  # by the first letter of a mask

TOP_LEVEL_DOMAINS = "com|org|net|edu|gov|io|ai|app|dev|info|biz|xyz|co|cn|uk|de|fr|jp|hk|tw|au|ca|eu|tv|ly"
_ADDRESS = re.compile(
    rf"""(?<![\w.+%-])(?:
      (?P<E>\w[\w.+%'-]{{0,63}}@(?:[a-z\d-]{{1,63}}\.){{1,8}}[a-z]{{2,24}})
    | (?P<U>(?:(?:https?|ftp)://|www\.)[\w\[][!#-&(-;=?-~]*
      | (?:[a-z\d][a-z\d-]{{0,62}}\.){{1,8}}(?:{TOP_LEVEL_DOMAINS})(?![\w@-]|\.\w)(?::\d+)?(?:/[!#-&(-;=?-~]*)?))""",
    re.VERBOSE | re.ASCII,
)
_ADDRESS_PREFILTER = re.compile(r"\.[a-z]{2}|://")
_DIGITS = re.compile(r"(?<![\w/$€£¥#+-])(?<!\d[.,:])[+(]{0,2}\d(?:[ .()-]{0,2}\d){6,16}(?![a-z\d]|[,:/]\d)", re.ASCII)
_PHONE_PREFILTER = re.compile(r"[0-9][0-9 .()-]{6}")
_PHONE = re.compile(
    r"""\(?\+[1-9](?:[ .()-]{0,2}\d){7,14}                      # international
    | (?:(?:00)?86[ -]?)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}           # a Chinese mobile
    | (?:1[ .-]?)?(?:\(\d{3}\)\ ?|\d{3}[ .-])\d{3}[ .-]\d{4}    # North America
    | \(?0[1-9]\d{0,3}\)?[ -]?\d{3,4}[ -]?\d{3,4}               # with a trunk prefix
    """,
    re.VERBOSE,
)
_LOCAL_PHONE = re.compile(r"\d{7,12}|\d{3,5}[ -]\d{4,7}")
_PHONE_CUE = re.compile(
    r"\b(?:(?:tele)?phone|tel|call|dial|mobile|cell|fax|whatsapp|text|reach)\b|电话|手机|拨|致电|联系"
)
_IDENTIFIER_CUE = re.compile(
    r"\b(?:order|account|card|invoice|tracking|reference|id|(?<!area )code|pin)\b|订单|单号|账号|账户|卡号|编号"
)
_AMOUNT_UNIT = re.compile(r" ?(?:[元块万%]|dollar|euro|yuan)")
_CUE_DISTANCE = 24
_SPOKEN_DIGITS = str.maketrans("零〇幺一二三四五六七八九", "001123456789")


def mask_contacts(text: str) -> str:
    """Replace each contact with a key of `MASK_SYMBOLS`, padded with underscores to the same length.

    Args:
        text: The output of `normalize_text`.
    """
    if _ADDRESS_PREFILTER.search(text):
        text = _ADDRESS.sub(_mask_address, text)
    if _PHONE_PREFILTER.search(text):
        text = _DIGITS.sub(_mask_phone, text)
    return text


def extract_phone_digits(text: str) -> str | None:
    """Return the digits and leading plus sign of `text`, or None if it is not exactly one phone number.

    Args:
        text: The output of `normalize_text`.
    """
    digits = re.sub(r"[ .()-]", "", text.translate(_SPOKEN_DIGITS))
    return digits if re.fullmatch(r"\+?[0-9]{3,17}", digits) else None


def is_dictated_phone(digits: str, text: str, start: int, requires_cue: bool) -> bool:
    """Return whether a string of digit words is a phone number rather than another identifier.

    Args:
        digits: The digits.
        text: The output of `normalize_text`.
        start: The offset of the digit words in `text`.
        requires_cue: Whether `digits` must either have a known format or follow a word such as "call".
    """
    prefix = text[max(0, start - _CUE_DISTANCE) : start]
    has_format = not requires_cue or _PHONE.fullmatch(digits)
    return bool(_PHONE_CUE.search(prefix) or (has_format and not _IDENTIFIER_CUE.search(prefix)))


def _mask_address(match: re.Match[str]) -> str:
    address = match[0].rstrip(".,;:!?" if "(" in match[0] else ".,;:!?)]")
    return str(match.lastgroup).ljust(len(address), "_") + match[0][len(address) :]


def _mask_phone(match: re.Match[str]) -> str:
    """Mask the longest prefix of digit groups in `match` that is a phone number; a count or an hour may follow."""
    prefix = match.string[max(0, match.start() - _CUE_DISTANCE) : match.start()]
    has_cue = _PHONE_CUE.search(prefix)
    if (_IDENTIFIER_CUE.search(prefix) and not has_cue) or _AMOUNT_UNIT.match(match.string, match.end()):
        return match[0]
    for number in (match[0], match[0].rpartition(" ")[0]):
        if _PHONE.fullmatch(number) or (has_cue and _LOCAL_PHONE.fullmatch(number)):
            return "P".ljust(len(number), "_") + match[0][len(number) :]
    return match[0]
