"""Chinese words that indicate a clause's tense or time of day."""

import re

from ...context import (
    AFTERNOON_HOURS,
    BED_HOURS,
    BREAKFAST_HOURS,
    DINNER_HOURS,
    LUNCH_HOURS,
    OUTING_HOURS,
    WAKING_HOURS,
    HourCue,
)

_HOUR_CUES = {
    "起床|叫醒|唤醒|喊醒|叫早|[叫喊]我起|起来|晨[跑练会]|日出": WAKING_HOURS,
    "闹钟|闹铃": WAKING_HOURS._replace(requires_date=True),
    "早[饭餐茶会班]|早点(?!儿)$": BREAKFAST_HOURS,
    "午[饭餐休睡觉宴]|中[饭餐](?![厅馆])": LUNCH_HOURS,
    "下午茶": AFTERNOON_HOURS,
    "晚[饭餐宴会班]|晚自习|夜[跑班]|日落": DINNER_HOURS,
    "聚餐|聚会|演唱会": OUTING_HOURS,
    "夜宵|宵夜|睡觉|就寝|上床": BED_HOURS,
}
# The time of ordering or buying a meal is not the time of the meal.
_HOUR_CUE = re.compile("(?<![订买])(?:" + "|".join(f"({pattern})" for pattern in _HOUR_CUES) + ")")
_CUES_BY_GROUP = list(_HOUR_CUES.values())
_TRANSACTION_VERBS = "[花买卖付寄收转扣交缴取存充刷赚退签]|消费|发货|下单|到账|发生|提交|申请|支出|收入|收到|寄出|发出"
_PAST_CUE = re.compile(
    f"(?:{_TRANSACTION_VERBS})(?:过|了|的)|[去来用吃看打发下跑走睡住做见请][过了](?=[^吧吗呢啊])|[去来]过|[订定发下]的(?![车航班票])"
    "|[下]的单|已经?(?:[付寄发收转扣交到])|曾经|的(?:消费|支出|收入|花费)|下[雨雪]了|账单|流水|明细|(?:消费|交易|通话|转账|支出|订单|购买)记录"
)
_FUTURE_CUE = re.compile("[要会将该别]|不[去来用]|打算|计划|准备|提醒|记得|预[定订约计]|[了完](?:以后|之后|再|就)")
_BOUNDARY = re.compile("[,，。;!?]|但是|然后|所以|因为")
CHINESE_TITLE_CUES = ("《", "播放", "一首", "那首", "这首", "歌曲", "想听", "要听", "专辑")


def find_chinese_cues(before: str, after: str) -> tuple[bool, HourCue | None]:
    """Return whether the clause of a match refers to the past, and the hours that its nearest cue implies.

    Args:
        before: The normalized text before the match.
        after: The normalized text after the match. Its cues take precedence, since time phrases precede their verb.
    """
    left = _BOUNDARY.split(before)[-1]
    right = _BOUNDARY.split(after.lstrip(",，"), maxsplit=1)[0]
    is_past = (
        (bool(_PAST_CUE.search(right)) or "上次" in left)
        and not _FUTURE_CUE.search(right)
        and not re.search("提醒|打算|计划|准备", left)
    )
    # A clause that starts with the match also takes the cue of the previous clause: 订个晚餐，明天八点.
    topic = left or next((clause for clause in reversed(_BOUNDARY.split(before)) if clause), "")
    match = _HOUR_CUE.search(right) or next(
        reversed(list(_HOUR_CUE.finditer(topic if left or not right else ""))), None
    )
    return is_past, _CUES_BY_GROUP[match.lastindex - 1] if match and match.lastindex else None


def is_chinese_title(before: str, next_word: str) -> bool:
    """Return whether the words around a match mark it as a title.

    Args:
        before: The normalized text before the match.
        next_word: The token after the match.
    """
    return next_word in ("", "》", "。", "这", "吧") and before.endswith(CHINESE_TITLE_CUES)
