"""Table-driven tests of entity resolution, with a Wednesday morning in Shanghai as the reference time."""

import json
from dataclasses import asdict
from pathlib import Path

import pytest

from modeling_msim.system_entities.resolver import (
    Conventions,
    are_kinds_compatible,
    compute_lunar_festivals,
    get_interval_form,
    get_locale_conventions,
    has_grammar,
    infer_kind,
    parse_now,
    resolve_entities,
    resolve_slot,
    scan_entities,
)

NOW = parse_now("2027-01-06T09:00[Asia/Shanghai]")
CONVENTIONS = Conventions(festivals=compute_lunar_festivals())


def extract_entities(text, now=NOW, conventions=CONVENTIONS):
    return resolve_entities(text, scan_entities(text), now, conventions)


def format_entity(entity):
    """Return the kind, value and unit of `entity` as one string, without the year 2027, seconds and UTC offset."""
    if entity is None:
        return None
    formatted = entity["value"]
    formatted = f"{formatted['from']}..{formatted['to']}" if isinstance(formatted, dict) else str(formatted)
    formatted = formatted.replace("2027-", "").replace(":00+08:00", "")
    return f"{entity['kind']} {formatted} {entity.get('unit') or ''}".strip()


def parse_marked_span(text):
    """Return `text` without its square brackets, and the start and end offset of the bracketed span."""
    return text.replace("[", "").replace("]", ""), text.index("["), text.index("]") - 1


def parse_table(rows):
    return [tuple(cell.strip() for cell in row.split(" = ")) for row in rows.strip().splitlines()]


PHRASES = """
    1.5万 = number 15000
    两百五 = number 250
    负2.5 = number -2.5
    −5 = number -5
    .5 = number 0.5
    2K = number 2000
    a dozen = number 12
    half a million = number 500000
    one hundred and three and two fifths = number 103.4
    1 000 000 = number 1000000
    一点五万亿 = number 1500000000000
    三点一四 = number 3.14
    兩萬零五 = number 20005
    twenty-first = ordinal 21
    第三 = ordinal 3
    12.5 % = percent 12.5
    百分之三点五 = percent 3.5
    八五折 = percent 85
    $1,250.50 = money 1250.5 USD
    41.55£ = money 41.55 GBP
    12,50 € = money 12.5 EUR
    $20 CAD = money 20 CAD
    -$1.5m = money -1500000 USD
    five dollars and fifty cents = money 5.5 USD
    300 pesos = money 300
    ＄４０ = money 40 USD
    三块五 = money 3.5 CNY
    一百二十三块四毛五 = money 123.45 CNY
    minus five celsius = temperature -5 C
    72°F = temperature 72 F
    零下五度 = temperature -5
    an hour and a half = duration PT1H30M
    1h30m = duration PT1H30M
    two weeks = duration P14D
    一个半小时 = duration PT1H30M
    一年零三个月 = duration P1Y3M
    a million and a half = number 1500000
    两年半 = duration P2Y6M
    the 23rd = date 01-23
    Wednesday = date 01-13
    next Friday = date 01-15
    last Friday = date 01-01
    Friday the 13th = date 08-13
    feb 29 = date 2028-02-29
    25/12/2027 = date 12-25
    Mon., 31 Dec 2018 = date 2018-12-31
    the first Monday of March = date 03-01
    the end of next month = date 02-28
    a week from tomorrow = date 01-14
    Friday in two weeks = date 01-22
    Thanksgiving 2028 = date 2028-11-23
    Easter = date 03-28
    大后天 = date 01-09
    下下周一 = date 01-18
    下禮拜三 = date 01-13
    月底 = date 01-31
    去年的今天 = date 2026-01-06
    二零二八年三月五号 = date 2028-03-05
    中秋节 = date 09-15
    明年除夕 = date 2028-01-25
    quarter to 7 = time 18:45:00
    25 to 7 p.m. = time 18:35:00
    quarter to 12 pm = time 11:45:00
    12:30am = time 00:30:00
    seven thirty in the evening = time 19:30:00
    差五分十点 = time 09:55:00
    中午一点 = time 13:00:00
    下午03:30 = time 15:30:00
    in half an hour = datetime 01-06T09:30
    tomorrow at 3 = datetime 01-07T15:00
    Wednesday at 3pm = datetime 01-06T15:00
    tonight at 2am = datetime 01-07T02:00
    2027-01-08T15:00:00+01:00 = datetime 01-08T22:00
    明早七点半 = datetime 01-07T07:30
    周五十点 = datetime 01-08T10:00
    今晚12点 = datetime 01-07T00:00
    next Friday晚上8点 = datetime 01-15T20:00
    this weekend = interval 01-09..01-11
    March 3-5 = interval 03-03..03-06
    Dec 28 to Jan 3 = interval 12-28..2028-01-04
    the last week of 2019 = interval 2019-12-23..2019-12-30
    11-1pm = interval 11:00:00..13:00:00
    between 7 and 8 tonight = interval 01-06T19:00..01-06T20:00
    by Friday = interval None..01-09
    not before 3pm = interval 15:00:00..None
    since Monday = interval 01-04..None
    the last 3 days = interval 01-03..01-06
    明天上午 = interval 01-07T06:00..01-07T12:00
    下周一到周三 = interval 01-11..01-14
    三月中旬 = interval 03-11..03-21
    月底前 = interval None..02-01
    Ada.Okafor+x@example.co.uk = email Ada.Okafor+x@example.co.uk
    https://example.com/2027-01-08 = url https://example.com/01-08
    +44 20 7946 0958 = phone +442079460958
    (415) 555-0171 = phone 4155550171
    138 0013 8000 = phone 13800138000
"""
SENTENCES = """
    a table for 2 tonight = number 2; interval 01-06T18:00..01-07T00:00
    for 2 March 5th at 7pm = number 2; datetime 03-05T19:00
    3 nights from Friday = duration P3D; date 01-08
    move it from Friday to Monday = date 01-08; date 01-11
    May 3rd or the 4th = date 05-03; date 05-04
    every Monday at 9pm = recurrence FREQ=WEEKLY;BYDAY=MO;BYHOUR=21;BYMINUTE=0
    between two hundred and three hundred = number 200; number 300
    I'm 25 years old = number 25
    send 2 $5 bills = number 2; money 5 USD
    add 250ml = number 250
    see www.example.com, at 5 main street = url www.example.com; number 5
    😀İ明天下午三点提醒我交两百块钱电费 = datetime 01-07T15:00; money 200 CNY
    三天后天气怎么样 = date 01-09
    5元-10元 = money 5 CNY; money 10 CNY
    100，200 = number 100; number 200
    预算3到5万 = number 30000; number 50000
    三天两晚 = duration P3D; duration P2D
    两块蛋糕 = number 2
    3号线 = number 3
"""
TEXTS_WITHOUT_ENTITIES = """
    may I|one moment|the blue one|wait a second|I sat in the sun|good morning|twice a day|do it first|ORD-551902|mp3
    192.168.1.1|25:61|13/13/2027|February 30|31st of April at 3pm|January 32nd|12,50|a few hundred
    the same Friday|more than 2 weeks ago|summer of next year|two fifty|今年夏天|这两天|二十多块
    一首歌|十分好听|第一次|快一点|四川|张三|万一|千万不要|十几个|两三天|之后天气|2月30日|13月5日|农历八月十五
"""
SLOTS = """
    at [3] = time = time 15:00:00
    [3] = time = time 15:00:00
    [3pm, thanks] = time = time 15:00:00
    under $[300] = time = None
    [around 1730] = time = time 17:30:00
    [10 to 4 pm] = time = time 15:50:00
    [from 10 to 4 pm] = time = interval 10:00:00..16:00:00
    from [5] to 7am = time = time 05:00:00
    this evening at [8] = time = time 20:00:00
    [this evening] at 8 = date = date 01-06
    早上[三点] = time = time 03:00:00
    [明天]下午三点 = date = date 01-07
    [明天下午]三点 = date = date 01-07
    明天[下午三点]左右 = time = time 15:00:00
    [明天下午三点] = date = datetime 01-07T15:00
    [一点] = time = time 13:00:00
    [23] = date = date 01-23
    [on the 2nd.] = date = date 02-02
    next [Friday] = date = date 01-15
    from the [4th] to 8th of June = date = date 06-04
    October 18 until the [22nd] = date = date 10-22
    until [Friday] = date = date 01-08
    5 days from [the 10th] = date = date 01-10
    2月[30日] = date = None
    [whenever] = date = None
    [500] = money = money 500
    $[40] = money = money 40 USD
    [about 40 euros] = money = money 40 EUR
    [15%] = money = None
    [20] = temperature = temperature 20
    [4 people] = number = number 4
    [两个人] = number = number 2
    [一个] = number = number 1
    [4] nights = number = number 4
    [1.5]万 = number = number 15000
    [4]/5 stars = number = number 4
    [me and 3 others] = number = None
    [2 adults, 3 children] = number = None
    [2] = ordinal = ordinal 2
    in [3 days] = duration = duration P3D
    [2 days] before Eid = duration = duration P2D
    [二十来个] = number = None
    [10]-20 dollars = number = number 10
    [tomorrow 3pm] PST = datetime = datetime 01-08T07:00
    [555 0171] = phone = phone 5550171
    every day at [7] = time = time 07:00:00
    every evening at [8] = time = time 20:00:00
    [every day at 7am] = time = time 07:00:00
    [every Monday at 9] = datetime = recurrence FREQ=WEEKLY;BYDAY=MO;BYHOUR=9;BYMINUTE=0
    every [Monday] at 9 = date = recurrence FREQ=WEEKLY;BYDAY=MO;BYHOUR=9;BYMINUTE=0
    every day until [Friday] = date = date 01-08
    every [2] weeks = number = number 2
    every [two weeks] = duration = duration P14D
    [every Monday] = recurrence = recurrence FREQ=WEEKLY;BYDAY=MO
    dinner for two, [8] = time = time 20:00:00
    [Friday] at 3pm next week = date = date 01-15
    Friday at [3pm] next week = time = time 15:00:00
    call at [3pm] PST = time = time 07:00:00
    March 3rd or [4th] = date = date 03-04
    I paid on the [28th] = date = date 2026-12-28
    wake me [5] = time = time 05:00:00
    [four one five five five five zero one nine eight] = phone = phone 4155550198
    [ada at example dot com] = email = email ada@example.com
    between [5] and 10 thousand dollars = money = money 5000 USD
    [Tuesday] to Thursday next week = date = date 01-12
    every day at 9am and [5pm] = time = time 17:00:00
    [7p] = time = time 19:00:00
    [five five five one two] = phone = phone 55512
    每天[早上七点] = time = time 07:00:00
    [每天早上七点] = time = time 07:00:00
    每晚[十点] = time = time 22:00:00
    [3.15] = date = date 03-15
    下周二、[四] = date = date 01-14
    [每周一] = date = recurrence FREQ=WEEKLY;BYDAY=MO
    [tomorrow] = None = date 01-07
    [tomorrow never knows] = None = None
"""


@pytest.mark.parametrize(("text", "expected"), parse_table(PHRASES))
def test_resolve_entities_on_phrase_returns_one_entity_with_full_span(text, expected):
    assert [(value["word"], format_entity(value)) for value in extract_entities(text)] == [(text, expected)]


@pytest.mark.parametrize(("text", "expected"), parse_table(SENTENCES))
def test_resolve_entities_on_sentence_returns_entities_in_order(text, expected):
    assert "; ".join(map(format_entity, extract_entities(text))) == expected


@pytest.mark.parametrize(
    "text", [text for row in TEXTS_WITHOUT_ENTITIES.strip().splitlines() for text in row.strip().split("|")]
)
def test_resolve_entities_on_idiom_or_fragment_returns_empty_list(text):
    assert extract_entities(text) == []


@pytest.mark.parametrize("language", ["en", "zh"])
def test_resolve_entities_on_phrasing_table_returns_expected_values(language):
    rows = dict(parse_table(Path(__file__).with_name(f"phrasings.{language}.txt").read_text(encoding="utf-8")))
    assert {text: "; ".join(map(format_entity, extract_entities(text))) or "None" for text in rows} == rows


def test_rolling_window_has_inclusive_and_calendar_aligned_alternatives():
    (value,) = extract_entities("the last 2 months")
    assert [candidate["to"] for candidate in (value["value"], *value["alternatives"])] == [
        "2027-01-06",
        "2027-01-07",
        "2027-01-01",
    ]


@pytest.mark.parametrize(("text", "kind", "expected"), parse_table(SLOTS))
def test_resolve_slot_with_kind_uses_sentence_context(text, kind, expected):
    text, start, end = parse_marked_span(text)
    resolved = resolve_slot(text, start, end, None if kind == "None" else kind, scan_entities(text), NOW, CONVENTIONS)
    assert str(format_entity(resolved)) == expected


def test_resolve_entities_serializes_keys_in_documented_order():
    assert json.dumps(extract_entities("pay Anna $40 on Friday")) == json.dumps(
        [
            {"start": 9, "end": 12, "word": "$40", "kind": "money", "value": 40, "unit": "USD"},
            {
                "start": 16,
                "end": 22,
                "word": "Friday",
                "kind": "date",
                "value": "2027-01-08",
                "alternatives": ["2027-01-01"],
            },
        ]
    )


def test_scan_entities_lists_nested_parts_down_to_numbers():
    def get_parts(text):
        return [(text[start:end], kind) for start, end, kind in scan_entities(text)[0].parts]

    assert get_parts("明天下午三点") == [("明天", "date"), ("下午三点", "time"), ("三", "number")]
    assert get_parts("负1.5万元") == [("负1.5万", "number")]
    assert get_parts("5 to 7pm") == [("5", "time"), ("5", "number"), ("7pm", "time"), ("7", "number")]


def test_conventions_after_json_round_trip_control_resolution():
    changed = Conventions(day_first=True, dollar="CAD", day_parts={"morning": [8, 11]})
    loaded = Conventions(**json.loads(json.dumps(asdict(changed))))
    assert loaded == changed
    entities = extract_entities("$5 on 3/4/2027, tomorrow morning, 中秋节", conventions=loaded)
    assert list(map(format_entity, entities)) == ["money 5 CAD", "date 04-03", "interval 01-07T08:00..01-07T11:00"]


@pytest.mark.parametrize(
    ("slots", "kind"),
    [
        ("at [7]|[7pm]|[8]|[noon]", "time"),
        ("[$5]|[500]|[20]|[两百块]", "money"),
        ("[4 people]|[两个人]|for [2]|[me and Bo]", "number"),
        ("[tomorrow]|on the [23rd]|[next week]", "date"),
        ("[Yesterday]|[Hey Jude]|[七里香]|[99 Luftballons]|[Help]", None),
        ("[ORD-551902]|[ORD-100233]", None),
        ("[every Monday]|[daily]|[每天早上七点]", "recurrence"),
        ("[7pm]|[every day at 7]|[每天早上七点]", "time"),
        ("[551902]|[100233]", None),
    ],
)
def test_infer_kind_returns_majority_kind_or_none(slots, kind):
    assert infer_kind(map(parse_marked_span, slots.split("|"))) == kind
    assert infer_kind([]) is None


def test_are_kinds_compatible_accepts_only_kinds_that_can_fill_slot():
    assert (
        are_kinds_compatible("money", "number")
        and are_kinds_compatible("date", "datetime")
        and are_kinds_compatible("url", "url")
    )
    assert not are_kinds_compatible("number", "money") and not are_kinds_compatible("date", "time")


@pytest.mark.parametrize(
    ("text", "value", "alternative"),
    [
        ("I paid on the 28th", "2026-12-28", "2027-01-28"),
        ("dinner at 8", "20:00:00", "08:00:00"),
        ("Monday the 12th", "2027-01-12", "2027-04-12"),
        ("Thursday or Friday next week", "2027-01-14", "2027-01-07"),
        ("every day at 7", "FREQ=DAILY;BYHOUR=7;BYMINUTE=0", "FREQ=DAILY;BYHOUR=19;BYMINUTE=0"),
    ],
)
def test_candidate_outranked_by_context_remains_in_alternatives(text, value, alternative):
    entity = extract_entities(text)[0]
    assert entity["value"] == value
    assert alternative in entity["alternatives"]


def test_recurrence_lists_its_time_as_a_part():
    (match,) = scan_entities("every Monday at 9am")
    assert (16, 19, "time") in match.parts


@pytest.mark.parametrize(
    ("word", "expected"),
    [("3-4pm", "clock_range"), ("下周末", "weekend"), ("tomorrow morning", "morning"), ("after 6pm", None)],
)
def test_get_interval_form_classifies_interval_text(word, expected):
    assert get_interval_form(word) == expected


FOREIGN_SENTENCES = """
    es-MX = mesa para 4 a las 18:00 = number 4; time 18:00:00
    es-MX = el 3/4/2027 por $20 = date 04-03; money 20 MXN
    es = 2027-03-05T18:00, 12,50 € = datetime 03-05T18:00; money 12.5 EUR
    es = ten cuidado con el mar, son once = None
    es = 2 mil euros o 1.500 € = None
    es = 1º piso a 20°C = number 1; temperature 20 C
    de = um 8:00 am Freitag, 30 sek = time 08:00:00; number 30
    fr = à 18h30, ana@example.com = time 18:30:00; email ana@example.com
    ru = 5 тысяч = None
    ja = 前日に¥1,000と3万円 = money 1000 JPY
    en,ja = 前日 or tomorrow = date 01-07
    zh = tomorrow和后天 = date 01-07; date 01-08
"""


@pytest.mark.parametrize(("tags", "text", "expected"), parse_table(FOREIGN_SENTENCES))
def test_scan_entities_with_languages_interprets_only_their_words(tags, text, expected):
    languages = tags.split(",")
    conventions = Conventions(**get_locale_conventions(languages))
    entities = resolve_entities(text, scan_entities(text, languages), NOW, conventions)
    assert ("; ".join(map(format_entity, entities)) or "None") == expected


def test_slot_functions_without_english_ignore_english_homographs():
    assert resolve_slot("ten", 0, 3, "number", [], NOW, CONVENTIONS, ["es"]) is None
    assert infer_kind([("ten", 0, 3)], ["es"]) is None
    assert infer_kind([("ten", 0, 3)]) == "number"
    assert [has_grammar(tag) for tag in ("en-GB", "zh_Hant", "es")] == [True, True, False]


@pytest.mark.parametrize(
    ("languages", "expected"),
    [(["en", "zh-CN"], {}), (["en-GB"], {"day_first": True}), (["en", "es"], {}), (["ja"], {"yuan": "JPY"}), ([], {})],
)
def test_get_locale_conventions_returns_unanimous_overrides(languages, expected):
    assert get_locale_conventions(languages) == expected
