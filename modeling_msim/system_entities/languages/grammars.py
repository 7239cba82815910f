"""Assembles the grammar from the shared and the language-specific rules."""

from ..chart import Grammar
from ..rules.amounts import RULES as AMOUNT_RULES
from ..rules.currencies import RULES as CURRENCY_RULES
from ..rules.dates import RULES as DATE_RULES
from ..rules.durations import RULES as DURATION_RULES
from ..rules.ranges import RULES as RANGE_RULES
from ..rules.recurrences import RULES as RECURRENCE_RULES
from ..rules.times import RULES as TIME_RULES
from ..rules.zones import RULES as ZONE_RULES
from .chinese.dates import RULES as CHINESE_DATE_RULES
from .chinese.durations import RULES as CHINESE_DURATION_RULES
from .chinese.numbers import RULES as CHINESE_NUMBER_RULES
from .chinese.recurrences import RULES as CHINESE_RECURRENCE_RULES
from .chinese.times import RULES as CHINESE_TIME_RULES
from .english.dates import RULES as ENGLISH_DATE_RULES
from .english.durations import RULES as ENGLISH_DURATION_RULES
from .english.numbers import RULES as ENGLISH_NUMBER_RULES
from .english.recurrences import RULES as ENGLISH_RECURRENCE_RULES
from .english.times import RULES as ENGLISH_TIME_RULES

_SHARED_RULES = AMOUNT_RULES + CURRENCY_RULES + DATE_RULES + DURATION_RULES + TIME_RULES + ZONE_RULES + RANGE_RULES
_ENGLISH_RULES = ENGLISH_NUMBER_RULES + ENGLISH_DURATION_RULES + ENGLISH_DATE_RULES + ENGLISH_TIME_RULES
_CHINESE_RULES = CHINESE_NUMBER_RULES + CHINESE_DURATION_RULES + CHINESE_DATE_RULES + CHINESE_TIME_RULES
_RECURRENCE_RULES = RECURRENCE_RULES + ENGLISH_RECURRENCE_RULES + CHINESE_RECURRENCE_RULES
GRAMMAR = Grammar(_SHARED_RULES + _ENGLISH_RULES + _CHINESE_RULES + _RECURRENCE_RULES)
