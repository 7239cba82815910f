"""Currency signs, codes and names.

A unit is an upper-case ISO 4217 code, the lower-case name of the `Conventions` field that holds the code, or empty if
the name is ambiguous.
"""

from collections.abc import Iterator

from ..chart import build_rules
from ..tokens import split_words

# Maps (English name, Chinese name, default unit) to "code adjective country" entries. A default unit of None means
# that the name requires a country.
_NAMES: dict[tuple[str, str, str | None], str] = {
    ("dollar|dollars", "元|圆", "dollar"): "USD us|u.s.|american|united_states 美, CAD canadian|canada 加|加拿大, "
    "AUD australian|aussie 澳|澳大利亚|澳洲, NZD new_zealand|nz 新西兰|纽, HKD hong_kong|hk 港, "
    "SGD singapore|singaporean 新加坡, "
    "TWD taiwan|new_taiwan|taiwanese 台湾, JMD jamaican 牙买加, FJD fiji|fijian 斐济, BND brunei 文莱, "
    "NAD namibian 纳米比亚, BSD bahamian 巴哈马, BBD barbadian|barbados 巴巴多斯, XCD east_caribbean 东加勒比, "
    "TTD trinidad|trinidadian|trinidad_and_tobago 特立尼达, BZD belize|belizean 伯利兹, GYD guyana|guyanese 圭亚那, "
    "BMD bermuda|bermudian 百慕大, KYD cayman|cayman_islands 开曼, LRD liberian 利比里亚, SRD surinamese 苏里南, "
    "SBD solomon_islands 所罗门群岛",
    ("pound|pounds", "镑", None): "GBP british|uk 英, EGP egyptian 埃及, LBP lebanese 黎巴嫩, SYP syrian 叙利亚, "
    "SDG sudanese 苏丹, SSP south_sudanese 南苏丹, GIP gibraltar 直布罗陀, FKP falkland|falkland_islands 福克兰, "
    "IEP irish 爱尔兰",
    ("peso|pesos", "比索", ""): "MXN mexican 墨西哥, PHP philippine|filipino 菲律宾, ARS argentine|argentinian 阿根廷, "
    "CLP chilean 智利, COP colombian 哥伦比亚, CUP cuban 古巴, DOP dominican 多米尼加, UYU uruguayan 乌拉圭",
    ("rupee|rupees", "卢比", "INR"): "INR indian 印度, PKR pakistani 巴基斯坦, LKR sri_lankan 斯里兰卡, "
    "NPR nepalese|nepali 尼泊尔, MUR mauritian 毛里求斯, SCR seychelles|seychellois 塞舌尔",
    ("franc|francs", "法郎", ""): "CHF swiss 瑞士, FRF french 法国, BEF belgian 比利时, RWF rwandan 卢旺达, "
    "XOF west_african 西非, XAF central_african 中非",
    ("krona|kronor|krone|kroner|koruna", "克朗", ""): "SEK swedish 瑞典, NOK norwegian 挪威, DKK danish 丹麦, "
    "ISK icelandic 冰岛, CZK czech 捷克",
    ("dinar|dinars", "第纳尔", ""): "KWD kuwaiti 科威特, BHD bahraini 巴林, JOD jordanian 约旦, IQD iraqi 伊拉克, "
    "DZD algerian 阿尔及利亚, TND tunisian 突尼斯, RSD serbian 塞尔维亚, LYD libyan 利比亚",
    ("dirham|dirhams", "迪拉姆", ""): "AED uae|emirati 阿联酋, MAD moroccan 摩洛哥",
    ("riyal|riyals|rial|rials", "里亚尔", ""): "SAR saudi 沙特, QAR qatari 卡塔尔, OMR omani 阿曼, IRR iranian 伊朗",
    ("shilling|shillings", "先令", ""): "KES kenyan 肯尼亚, TZS tanzanian 坦桑尼亚, UGX ugandan 乌干达",
    ("ruble|rubles|rouble|roubles", "卢布", "RUB"): "RUB russian 俄罗斯, BYN belarusian 白俄罗斯",
    ("lira|lire|liras", "里拉", ""): "TRY turkish 土耳其, ITL italian 意大利",
    ("mark|marks", "马克", None): "DEM deutsche|german|west_german 德国",
    ("won", "元|圆", None): "KRW korean|south_korean 韩|韩国, KPW north_korean 朝鲜",
    ("dong", "盾", None): "VND vietnamese 越南|越",
    ("real|reals", "雷亚尔", None): "BRL brazilian 巴西",
    ("sol|soles", "索尔", None): "PEN peruvian 秘鲁",
    ("leu|lei", "列伊", None): "RON romanian 罗马尼亚",
}
# "code names countries" entries for names that identify one currency.
_UNIQUE_NAMES = (
    "EUR euro|euros|欧元|欧罗 european, CNY yuan|renminbi|kuai|人民币 chinese, "
    "JPY yen|日元|日圆|日币|円 japanese|日本, ZAR rand|rands|兰特 south_african|南非, "
    "THB baht|泰铢|铢 thai|泰国, MYR ringgit|ringgits|林吉特|令吉|马币 malaysian|马来西亚, BRL reais|雷亚尔 brazilian, "
    "IDR rupiah|rupiahs|印尼盾|印尼卢比 indonesian, NGN naira|奈拉 nigerian|尼日利亚, "
    "PLN zloty|zlotys|zł|兹罗提 polish|波兰, ILS shekel|shekels|谢克尔 israeli|new|以色列, "
    "HUF forint|forints|福林 hungarian|匈牙利, UAH hryvnia|hryvnias|格里夫纳 ukrainian|乌克兰, "
    "BDT taka|塔卡 bangladeshi|孟加拉, GHS cedi|cedis|塞地 ghanaian|加纳, KZT tenge|坚戈 kazakhstani|哈萨克斯坦, "
    "ETB birr ethiopian, MMK kyat|kyats|缅币|缅元 myanmar|burmese, KHR riel|riels|瑞尔 cambodian|柬埔寨, "
    "MNT tugrik|tugriks|图格里克 mongolian|蒙古, MOP pataca|patacas|澳门元|澳门币|葡币 macau|macanese, "
    "GTQ quetzal|quetzales guatemalan, ESP peseta|pesetas|比塞塔 spanish|西班牙, NLG guilder|guilders|荷兰盾 dutch, "
    "FIM markka|markkaa finnish, ALL lek|leke albanian, AMD dram|drams armenian, GEL lari georgian, BWP pula botswana, "
    "BGN lev|leva|列弗 bulgarian|保加利亚, LAK kip|基普 lao|laotian|老挝, CRC colones costa_rican, "
    "VES bolivar|bolivars|bolivares venezuelan, PYG guarani|guaranis paraguayan, BOB bolivianos bolivian, "
    "BTN ngultrum|ngultrums bhutanese, MVR rufiyaa maldivian, AFN afghani|afghanis afghan, TJS somoni tajikistani, "
    "HNL lempira|lempiras honduran, NIO cordobas|córdobas nicaraguan, PAB balboas panamanian, HTG gourdes haitian, "
    "AOA kwanzas angolan, MZN metical|meticais mozambican, MGA ariary malagasy, GMD dalasi|dalasis gambian, "
    "ERN nakfa eritrean, HRK kuna croatian, MKD denar|denars macedonian, VUV vatu vanuatu, GRD drachma|drachmas greek"
)
_ALIASES = {
    "buck|bucks|dlrs": "dollar",
    "元|圆|块钱|元钱": "yuan",
    "美金|美刀": "USD",
    "quid|sterling|pound_sterling|pounds_sterling|镑": "GBP",
    "欧 !>洲|美|姆|式": "EUR",
    "台币|新台币": "TWD",
    "港币|港纸": "HKD",
    "韩币": "KRW",
    "澳币|dollars_australian": "AUD",
    "加币|dollars_canadian": "CAD",
    "新币|新加坡币": "SGD",
    "纽币": "NZD",
    "瑞郎": "CHF",
    "kwacha|manat|cfa_franc|cfa_francs": "",
}
_SIGNS = {
    "$": "dollar",
    "¥": "yuan",
    "us_$|u.s._$": "USD",
    "c_$|ca_$|can_$": "CAD",
    "au_$": "AUD",
    "nz_$": "NZD",
    "hk_$": "HKD",
    "nt_$": "TWD",
    "sg_$": "SGD",
    "mx_$": "MXN",
    "jp_¥": "JPY",
    "rmb|cn_¥|rmb_¥": "CNY",
    "rs|rs.": "INR",
    "kr": "",
}
_SYMBOLS = (
    "€EUR £GBP ₹INR ₩KRW ₽RUB ฿THB ₫VND ₺TRY ₪ILS ₱PHP ₦NGN ₴UAH ₭LAK ₸KZT ₮MNT ₵GHS ₡CRC ₲PYG ₼AZN ₾GEL ৳BDT ៛KHR"
)
# Homographs of common words, which denote currencies only at the end of a phrase.
_PHRASE_FINAL_NAMES = {"won": "KRW", "dong": "VND", "php": "PHP", "rub": "RUB", "cop": "COP"}
_SUBUNITS = {
    "cent|cents|¢": "dollar",
    "us_cent|us_cents|美分": "USD",
    "australian cent|cents": "AUD",
    "canadian cent|cents": "CAD",
    "euro_cent|euro_cents|eurocent|eurocents|欧分": "EUR",
    "pence|penny|便士": "GBP",
    "paisa|paise": "INR",
    "kopeck|kopecks|kopek|kopeks|戈比": "RUB",
    "fen|分钱": "yuan",
    "港仙": "HKD",
    "satang": "THB",
    "kobo": "NGN",
    "groszy": "PLN",
    "rappen": "CHF",
    "penni|pennia": "FIM",
    "pfennig|pfennigs": "DEM",
    "kurus|kuruş": "TRY",
    "agora|agorot": "ILS",
    "stotinka|stotinki": "BGN",
    "halala|halalas": "SAR",
    "pesewa|pesewas": "GHS",
    "centime|centimes|centavo|centavos|centimo|centimos|øre|öre|ore|sen|piastre|piastres|生丁": "",
}
_HOMOGRAPH_CODES = split_words(
    "try mad cup pen cop rub php ron dem mop esp bsd dop fim nad jod all gel bob amd crc gip ern scr ssp pab"
)


def _iter_currency_names() -> Iterator[tuple[str, str]]:
    """Yield the pattern and unit of each name in `_NAMES` and `_UNIQUE_NAMES`."""
    for (english, chinese, unit), countries in _NAMES.items():
        if unit is not None:
            yield english, unit
            if "元" not in chinese:
                yield chinese, "" if unit == "INR" else unit
        for code, adjective, country in map(str.split, countries.split(",")):
            yield f"{adjective} {english}", code
            yield f"{country} {chinese}", code
    for code, names, countries in map(str.split, _UNIQUE_NAMES.split(",")):
        yield f"{countries}? {names}", code


_CURRENCIES = dict(_iter_currency_names()) | _ALIASES
CURRENCY_CODES = sorted({unit.lower() for unit in _CURRENCIES.values() if unit.isupper()} - _HOMOGRAPH_CODES)
RULES = [
    *build_rules("SIGN", _SIGNS | {f"{code} $?": code.upper() for code in CURRENCY_CODES}),
    *build_rules("SIGN", {symbol[0]: symbol[1:] for symbol in _SYMBOLS.split()}),
    *build_rules("CURRENCY", _CURRENCIES),
    *build_rules("CURRENCY", {f"{word} >EDGE|.|?|to|for|in|from": code for word, code in _PHRASE_FINAL_NAMES.items()}),
    *build_rules("SUBUNIT", _SUBUNITS),
    *build_rules("COUNTRY", {"canadian": "CAD", "australian": "AUD", "american": "USD", "nz": "NZD", "hk": "HKD"}),
]
