"""Shared rules for time zones and UTC offsets."""

import re
from collections.abc import Iterator

from ..chart import Node, Rule, build_rules
from ..temporal.periods import HOUR_SECONDS, Expression
from ..temporal.ranges import assign_zone
from ..temporal.times import Clock, TimeOnDate
from ..tokens import is_han
from .guards import is_phrase_final

# Abbreviations and names that denote a zone by themselves. Several zones, separated by spaces, make a name ambiguous.
_ABBREVIATIONS = {
    "utc|gmt|zulu|协调世界时 !>+|-": "UTC",
    "et|est|edt": "America/New_York",
    "ct|cdt": "America/Chicago",
    "mt|mst|mdt": "America/Denver",
    "pt|pst|pdt": "America/Los_Angeles",
    "akst|akdt": "America/Anchorage",
    "hst": "Pacific/Honolulu",
    "brt": "America/Sao_Paulo",
    "bst": "Europe/London",
    "cet|cest": "Europe/Paris",
    "eet|eest": "Europe/Athens",
    "msk": "Europe/Moscow",
    "sast": "Africa/Johannesburg",
    "pkt": "Asia/Karachi",
    "ict|wib": "Asia/Bangkok",
    "hkt|sgt|myt|pht|awst": "Asia/Shanghai",
    "jst|kst": "Asia/Tokyo",
    "acst|acdt": "Australia/Adelaide",
    "aest": "Australia/Brisbane",
    "aedt|aet": "Australia/Sydney",
    "nzst|nzdt|nzt": "Pacific/Auckland",
    "cst": "America/Chicago Asia/Shanghai",
    "ist": "Asia/Kolkata Europe/Dublin Asia/Jerusalem",
    "ast": "America/Halifax America/Puerto_Rico Asia/Riyadh",
}
_US_ZONES = {"eastern": "New_York", "central": "Chicago", "mountain": "Denver", "pacific": "Los_Angeles"}
# By area: comma-separated entries of an IANA city, its other English names ("-" for none), and its Chinese names.
# Each name denotes the zone when "time" or 时间 follows.
_LOCATIONS = {
    "America": "New_York ny|nyc|boston|miami|atlanta|dc|philadelphia|east_coast|us_eastern "
    "纽约|美东|美国东部|华盛顿|波士顿, "
    "Chicago dallas|houston|austin|texas|us_central 芝加哥|美中|美国中部|休斯顿, Denver colorado|utah 丹佛, "
    "Los_Angeles la|sf|san_francisco|san_diego|seattle|las_vegas|vegas|california|west_coast|us_pacific "
    "洛杉矶|旧金山|西雅图|加州|美西|美国西部|太平洋, Phoenix arizona 凤凰城, Anchorage alaska 阿拉斯加, "
    "Toronto montreal|ottawa 多伦多, Vancouver - 温哥华, Edmonton calgary 卡尔加里, Halifax atlantic 哈利法克斯, "
    "Mexico_City mexico 墨西哥|墨西哥城, Bogota colombia 哥伦比亚, Lima peru 秘鲁, Santiago chile 智利, "
    "Sao_Paulo são_paulo|rio|brasilia|brazil 圣保罗|巴西, Argentina/Buenos_Aires argentina 阿根廷",
    "Europe": "London uk|british|england|manchester|edinburgh 伦敦|英国, Dublin ireland|irish 都柏林|爱尔兰, "
    "Lisbon portugal 里斯本|葡萄牙, Paris france|french|central_european 巴黎|法国|中欧, "
    "Berlin germany|german|munich|frankfurt|hamburg 柏林|德国|法兰克福|慕尼黑, "
    "Madrid spain|spanish|barcelona 马德里|西班牙, "
    "Rome italy|italian|milan 罗马|意大利|米兰, Amsterdam netherlands|dutch 阿姆斯特丹|荷兰, "
    "Brussels belgium 布鲁塞尔|比利时, "
    "Zurich switzerland|swiss|geneva 苏黎世|瑞士|日内瓦, Vienna austria 维也纳|奥地利, Prague czech 布拉格|捷克, "
    "Warsaw poland|polish 华沙|波兰, Budapest hungary 布达佩斯|匈牙利, Stockholm sweden|swedish 斯德哥尔摩|瑞典, "
    "Oslo norway|norwegian 奥斯陆|挪威, Copenhagen denmark|danish 哥本哈根|丹麦, "
    "Helsinki finland|finnish 赫尔辛基|芬兰, "
    "Athens greece|greek|eastern_european 雅典|希腊, Bucharest romania 罗马尼亚, Kyiv kiev|ukraine 基辅|乌克兰, "
    "Istanbul turkey|turkish 伊斯坦布尔|土耳其, Moscow - 莫斯科",
    "Africa": "Cairo egypt 开罗|埃及, Lagos nigeria|west_africa 尼日利亚, Nairobi kenya|east_africa 内罗毕|肯尼亚, "
    "Johannesburg cape_town|south_africa|south_african 南非, Accra ghana 加纳, Casablanca morocco 摩洛哥",
    "Asia": "Shanghai beijing|china|chinese|shenzhen|guangzhou 北京|上海|中国|国内, Hong_Kong hk 香港, "
    "Taipei taiwan 台北|台湾, "
    "Tokyo japan|japanese|osaka 东京|日本|大阪, Seoul korea|korean 首尔|韩国, Singapore - 新加坡, "
    "Kuala_Lumpur malaysia 吉隆坡|马来西亚, Manila philippine|philippines 马尼拉|菲律宾, "
    "Bangkok thailand|thai 曼谷|泰国, "
    "Ho_Chi_Minh vietnam|hanoi|saigon 越南|河内, Jakarta - 雅加达, Dhaka bangladesh 孟加拉, Kathmandu nepal 尼泊尔, "
    "Kolkata india|indian|delhi|new_delhi|mumbai|bangalore|bengaluru|chennai|hyderabad 印度|新德里|孟买, "
    "Colombo sri_lanka 斯里兰卡, Karachi pakistan 巴基斯坦, Dubai uae|abu_dhabi|gulf 迪拜|阿联酋, "
    "Tehran iran 德黑兰|伊朗, "
    "Riyadh saudi|doha|qatar 利雅得|沙特|多哈, Jerusalem israel|tel_aviv 以色列",
    "Australia": "Sydney canberra|australian_eastern 悉尼|堪培拉, Melbourne - 墨尔本, Brisbane queensland 布里斯班, "
    "Adelaide - 阿德莱德, Perth - 珀斯",
    "Pacific": "Auckland new_zealand|nz|wellington 奥克兰|新西兰|惠灵顿, Honolulu hawaii|hawaiian 夏威夷",
}
_HAN_ZONE_NUMBERS = "一 二 三 四 五 六 七 八 九 十 十一 十二"
_MAX_OFFSET_SECONDS = 14 * HOUR_SECONDS


def _iter_zone_names() -> Iterator[tuple[str, str]]:
    """Yield the pattern and the IANA key of each entry of `_US_ZONES` and `_LOCATIONS`."""
    for name, city in _US_ZONES.items():
        yield f"{name} standard|daylight? time", f"America/{city}"
    for area, entries in _LOCATIONS.items():
        for city, english, chinese in map(str.split, entries.split(",")):
            yield f"{city.rpartition('/')[2].lower()}|{english} standard? time".replace("|- ", " "), f"{area}/{city}"
            yield f"{chinese} 时间", f"{area}/{city}"
    yield "greenwich mean? time", "UTC"
    yield "格林尼治|格林威治 标准? 时间", "UTC"


def _parse_utc_offset(node: Node) -> int | None:
    """Parse the trailing `+8`, `-05:30`, `+0530` or `+5.5` of `node` into seconds."""
    match = re.fullmatch(r"(\d\d?)(?::?([0-5]\d)|(\.5|\.75))?", node.words[-1])
    if not match:
        return None
    seconds = int((int(match[1]) + float(match[3] or 0)) * HOUR_SECONDS) + 60 * int(match[2] or 0)
    return None if seconds > _MAX_OFFSET_SECONDS else -seconds if node.words[-2] == "-" else seconds


def _apply_zone(node: Node) -> Expression | None:
    """Combine the expression and the time zone in `node`, in either order."""
    zone_index = int(node.children[0].symbol != "ZONE")
    return assign_zone(node[1 - zone_index], node[zone_index])


def _apply_iso_offset(node: Node) -> Expression | None:
    """Apply the `Z` or the UTC offset in `node`, an ISO 8601 datetime on the 24-hour clock."""
    offset = 0 if node.words[-1] == "z" else _parse_utc_offset(node)
    is_iso = node.words[1] == "t" or (node.words[-2] == "+" and len(node.words[-1]) > 3) or node.words[-1] == "z"
    if offset is None or not is_iso or not isinstance(node[0], TimeOnDate) or not isinstance(node[0].time, Clock):
        return None
    return node[0]._replace(time=node[0].time._replace(hours=node[0].time.hours[:1], zone=offset))


def _is_prefix_zone(node: Node) -> bool:
    """Return whether the leading zone of `node` belongs to the following time, as is usual in Chinese."""
    return is_han(node.children[0].words[-1]) or is_han(node.words[-1]) or not node.previous_word


_ZONED = ("TIME", "HOURS", "DATETIME", "RANGE")
RULES = [
    *build_rules("ZONE", _ABBREVIATIONS | dict(_iter_zone_names())),
    *(Rule("ZONE", f"us? {name}", f"America/{city}", is_phrase_final) for name, city in _US_ZONES.items()),
    *(
        Rule("ZONE", f"{side}{number}区 时间?", sign * hours * HOUR_SECONDS)
        for side, sign in (("东", 1), ("西", -1))
        for hours, number in enumerate(_HAN_ZONE_NUMBERS.split(), 1)
    ),
    Rule("ZONE", "utc|gmt +|- NUM|FIGURES", _parse_utc_offset),
    Rule("ZONE", "(|[|【 ZONE )|]|】"),
    Rule("ZONE", "ZONE time|时间|timezone|time_zone|zone"),
    *(Rule(symbol, f"{symbol} ,|in|in_the? ZONE", _apply_zone) for symbol in _ZONED),
    *(Rule(symbol, f"ZONE 的|,|，? {symbol}", _apply_zone, _is_prefix_zone) for symbol in _ZONED),
    Rule("TIME", "HOUR|HHMM ZONE", _apply_zone, lambda node: node.words[1] not in ("pt", "ct", "mt", "central")),
    Rule("TIME", "<at|@|by|around HOUR|HHMM ZONE", _apply_zone),
    Rule("HOURS", "LOOSEHOURS ZONE", _apply_zone),
    Rule("RANGE", "DAYPART ,|in? ZONE", _apply_zone),
    Rule("RANGE", "ZONE 的? DAYPART", _apply_zone, _is_prefix_zone),
    Rule("DATETIME", "DATETIME z", _apply_iso_offset),
    Rule("DATETIME", "DATETIME +|- NUM|FIGURES", _apply_iso_offset),
]
