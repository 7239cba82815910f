import datetime

import openpyxl
import pytest

from modeling_msim.data import read_data


@pytest.fixture
def write_workbook(tmp_path):
    def write_workbook(sheets, merged=()):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        for area in merged:
            book.worksheets[0].merge_cells(area)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return write_workbook


@pytest.mark.parametrize(
    "content",
    [
        'text,intent\n"hi, you",greet\nNA,007\n',
        "Text;INTENT\nhi, you;greet\n;\n\nNA;007",
        "Examples, May\t\n\n Intent \tUtterance (required)\ngreet\thi, you\nIntent\tUtterance (required)\n007\tNA\n",
        'sep=,\n,text,intent,\n0, "hi, you", greet,\n1,NA,007,\n',
    ],
)
def test_csv_dialects_and_title_rows_return_same_examples(write_file, read_rows, content):
    assert read_rows(write_file("a.csv", content)) == [("hi, you", "greet", []), ("NA", "007", [])]


def test_only_columns_whose_cells_occur_in_text_are_slots(write_file, read_rows):
    path = write_file(
        "a.csv",
        "id,text,intent,from,to,checked,copy,answer\n"
        "1,fly 1 way to Lima from Oslo,book,oslo,Lima,y,fly 1 way to Lima from Oslo,Done\n"
        "2,Romeo may fly to Rome or Nice,book,,Rome; Nice,y,Romeo may fly to Rome or Nice,Done\n",
    )
    assert [slots for _, _, slots in read_rows(path)] == [
        [("to", "Lima"), ("from", "Oslo")],
        [("to", "Rome"), ("to", "Nice")],
    ]
    data = read_data(path)
    assert data.splits["train"][1]["slots"][0]["start"] == 17
    assert data.unused == [f"column {name!r}" for name in ("id", "checked", "copy", "answer")]


def test_non_annotation_brackets_are_preserved(write_file, read_rows):
    text = "say [PAD] at [10:30] on [https://a.example]"
    assert read_rows(write_file("a.csv", f"text,intent\n{text},say\n")) == [(text, "say", [])]


def test_repeated_value_and_extra_cells_add_warnings(write_file):
    path = write_file("a.csv", "text,intent,city,note\nOslo or Oslo,go,Oslo,\nhi,you,,x,\n")
    first, second = read_data(path).warnings
    assert "occurs twice" in first and "line 2" in first
    assert "more cells" in second and "line 3" in second


def test_workbook_with_chinese_headings_and_merged_cells_returns_examples(write_workbook, read_rows):
    path = write_workbook(
        {
            "音乐": [
                ["语料表"],
                ["文本", "意图", "槽位"],
                [None, None, "歌名", "歌手"],
                ["来一首林晚舟的歌", "播放", None, "林晚舟"],
                ["播放1999", None, 1999.0],
                [],
                [110, "拨号"],
            ],
            "说明": [["填写说明"]],
            "测试集": [["意图", "文本", "时间"], ["闹钟", "7:30叫我", datetime.time(7, 30)]],
        },
        merged=["A1:D1", "A2:A3", "B2:B3", "C2:D2", "B4:B5"],
    )
    assert read_rows(path) == [
        ("来一首林晚舟的歌", "播放", [("歌手", "林晚舟")]),
        ("播放1999", "播放", [("歌名", "1999")]),
        ("110", "拨号", []),
    ]
    assert read_rows(path, "test") == [("7:30叫我", "闹钟", [("时间", "7:30")])]
    assert any("说明" in part for part in read_data(path).unused)


def test_workbook_error_includes_sheet_and_row(write_workbook):
    with pytest.raises(ValueError, match=r"book\.xlsx, sheet 'a', row 4: `intent` is blank"):
        read_data(write_workbook({"a": [[], ["text", "intent"], ["hi", "greet"], ["bye"]]}))


@pytest.mark.parametrize(
    ("value", "number_format", "word"),
    [
        (datetime.time(7, 30), "hh:mm", "07:30"),
        (datetime.time(19, 5), "h:mm AM/PM", "7:05 PM"),
        (datetime.timedelta(hours=26, minutes=5), "[h]:mm", "26:05"),
        (datetime.date(2027, 1, 5), "d mmm yyyy", "5 Jan 2027"),
        (datetime.date(2027, 1, 5), 'm"月"d"日"', "1月5日"),
        (datetime.date(2027, 1, 5), "[$-409]dddd;@", "Tuesday"),
        (datetime.date(2027, 1, 5), "mm-dd-yy", "2027-01-05"),
        (0.5, "0%", "50%"),
        (0.075, "0.0#%", "7.5%"),
        (1250.5, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "$1,250.50"),
        (-3, "[$€-2] 0.0", "-€ 3.0"),
        (7, "000", "007"),
        (2025550123, "000-000-0000", "202-555-0123"),
        (50, 'General"元"', "50元"),
        (0.1 + 0.2, "General", "0.3"),
        (13800138000, "General", "13800138000"),
    ],
)
def test_cell_text_applies_number_format(write_workbook, read_rows, value, number_format, word):
    path = write_workbook({"a": [["text", "intent", "x"], [f"say {word} now", "a", value], [value, "a"]]})
    book = openpyxl.load_workbook(path)
    book.active["C2"].number_format = book.active["A3"].number_format = number_format
    book.save(path)
    assert read_rows(path) == [(f"say {word} now", "a", [("x", word)]), (word, "a", [])]


def test_cell_text_applies_builtin_chinese_date_format(write_workbook, read_rows):
    path = write_workbook({"a": [["文本", "意图", "日期"], ["1月5日出发", "订票", 46392]]})
    book = openpyxl.load_workbook(path)
    book.active["C2"].number_format = "0"
    book.active["C2"]._style.numFmtId = 58
    book.save(path)
    assert read_rows(path)[0][2] == [("日期", "1月5日")]


def test_hidden_sheet_is_skipped_and_listed_as_unused(write_workbook, read_rows):
    path = write_workbook({title: [["text", "intent"], [title, "a"]] for title in ("new", "old")})
    book = openpyxl.load_workbook(path)
    book["old"].sheet_state = "hidden"
    book.save(path)
    assert (read_rows(path), read_data(path).unused) == ([("new", "a", [])], ["sheet 'old' (hidden)"])
