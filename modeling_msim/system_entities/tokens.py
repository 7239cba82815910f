"""Offset-preserving text normalization and tokenization for the grammar."""

import re

from .languages.english.spellings import SPELLINGS

# Pairs of a Traditional character in the grammar's vocabulary and its Simplified form.
_TRADITIONAL_PAIRS = (
    "兩两萬万億亿貳贰參叁陸陆負负點点時时鐘钟頭头週周禮礼號号後后個个這这現现當当剛刚來来從从間间內内過过紀纪節节"
    "慶庆誕诞聖圣閏闰農农曆历陰阴臘腊歲岁舊旧華华攝摄圓圆塊块錢钱幣币歐欧鎊镑韓韩臺台盧卢噸吨於于與与並并為为約约"
    "對对雙双張张條条隻只輛辆層层樓楼線线門门廳厅機机場场種种級级頁页題题應应兒儿婦妇勞劳動动親亲師师陽阳復复愛爱"
    "電电話话撥拨聯联繫系碼码訂订單单賬账帳账編编裡里裏里氣气調调換换遲迟開开幾几餘余價价邊边給给麼么嗎吗較较將将"
    "滿满續续減减長长車车檔档戶户顆颗優优蘭兰紐纽曉晓終终結结夠够達达請请還还議议視视遊游團团買买賣卖賽赛歷历統统"
    "獨独畢毕紅红聲声溫温燒烧轉转組组輪轮隊队數数馬马亞亚銖铢紙纸爾尔羅罗賓宾納纳財财學学"
)
# Maps one character to one, which preserves offsets. The full-width comma is excluded: it separates clauses.
_NORMALIZATION_TABLE = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if code != ord("，")} | str.maketrans(
    _TRADITIONAL_PAIRS[::2] + "○−–—‐‑〜’‘İº˚￥￡￦∶\u3000\xa0\u2009\u202f\u200b\ufeff",
    _TRADITIONAL_PAIRS[1::2] + "〇-----~''i°°¥£₩:      ",
)
# Full-width commas separate thousands unless the digits could be a list, such as 100，200 or 3月5，100.
_FULL_WIDTH_THOUSANDS = re.compile(
    r"(?<![\d.:，,月第周期])(?:\d\d?|\d{3}(?=，0|，\d{3}，0|(?<!00)，\d{3}[元块])|[０-９]{3})"
    r"(?:，\d{3})+(?![\d:]|，\d)"
)
_NO_BREAK_THOUSANDS = re.compile(r"(?<=\d)[\u2009\u202f](?=\d{3}(?!\d))")
_TOKEN = re.compile(
    r"""(?<=\d)(?:st|nd|rd|th)(?=of|jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)   # 5thMarch
    | [a-zß-öø-ɏ]+
    | (?=\d)(?:
        \d{4}-\d\d?-\d\d?(?!\d) | \d\d?-\d\d?-(?:\d{4}|\d\d)(?![\d:])    # a date with hyphens
      | \d{1,3}(?:,\d\d){0,4}(?:,\d{3}){1,6}(?!,?\d)(?:\.\d+)?           # thousands
      | (?<!\d\ )[1-9]\d{0,2}(?:(?:\ \d{3}){2,4}|\ 0\d\d|(?:\ ,\ \d{3}){1,4})(?!\ ?\d)(?:\.\d+)?
      | \d{1,3}(?:['_]\d{3}){1,6}(?!\d)(?:\.\d+)?
      | \d{1,3}(?:[.\ ]\d{3}){1,6},\d\d(?!\d)                            # a decimal comma
      | (?<!\d,)\d{1,9},\d\d?(?![\d:]|[,.]\d|\ ?[ap]m|st|nd|rd|th)         # or a short list
      | \d{1,9}\ \.\ \d+(?![.:/]\d)                                       # a decimal in tokenised text
      | \d+(?:[.:/]\d+)*)
    | (?<![\w.])\.\d+
    | [A-Z]_*                                                            # a masked contact
    | \S""",
    re.VERBOSE | re.ASCII,
)
PADDING = [""] * 4


def normalize_text(text: str) -> str:
    """Convert `text` to lower case, half-width forms and Simplified characters.

    Args:
        text: The input text.

    Returns:
        A string with the same character offsets as `text`.
    """
    if text.isascii():
        return text.lower()
    if "，" in text:
        text = _FULL_WIDTH_THOUSANDS.sub(lambda match: match[0].replace("，", ","), text)
    if "\u2009" in text or "\u202f" in text:
        text = _NO_BREAK_THOUSANDS.sub("_", text)
    return text.translate(_NORMALIZATION_TABLE).lower()


def tokenize_text(text: str) -> list[str]:
    """Split `text` into Latin words, digit groups and single characters.

    Args:
        text: The output of `normalize_text`.
    """
    return _TOKEN.findall(text)


def split_words(words: str) -> frozenset[str]:
    """Return the set of items in `words`.

    Args:
        words: A whitespace-separated list.
    """
    return frozenset(words.split())


def is_latin(word: str) -> bool:
    """Return whether `word` starts with an ASCII letter.

    Args:
        word: A normalized token.
    """
    return "a" <= word[:1] <= "z"


def is_han(word: str) -> bool:
    """Return whether `word` is a CJK unified ideograph.

    Args:
        word: A normalized token.
    """
    return "一" <= word <= "鿿"


class Sentence:
    """A normalized text and its tokens. `words` ends with `PADDING`, so lookahead needs no bounds check."""

    __slots__ = ("_spans", "is_foreign", "text", "words")

    def __init__(self, text: str) -> None:
        self.text = text
        self.is_foreign = False  # no language of the model has a grammar
        self.words: list[str] = _TOKEN.findall(text) + PADDING
        if not SPELLINGS.keys().isdisjoint(self.words):
            self.words = [SPELLINGS.get(word, word) for word in self.words]
        self._spans: list[tuple[int, int]] = []

    def get_span(self, index: int) -> tuple[int, int]:
        """Return a token's character offsets. They are computed lazily, since most sentences contain no entity.

        Args:
            index: The token index.
        """
        if not self._spans:
            self._spans = [match.span() for match in _TOKEN.finditer(self.text)]
        return self._spans[index]

    def is_attached(self, index: int) -> bool:
        """Return whether a token follows its predecessor without whitespace.

        Args:
            index: The token index.
        """
        return index > 0 and self.words[index] != "" and self.get_span(index - 1)[1] == self.get_span(index)[0]
