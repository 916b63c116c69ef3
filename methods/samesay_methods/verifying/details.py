"""The parts of a text that can be compared exactly: quantities, times, dates, flags and symbols."""

import calendar
import functools
import math
import re
from collections.abc import Hashable
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

import regex
from text_to_num import alpha2digit

from samesay_methods.normalise import exact_form, normalise
from samesay_methods.numerals import with_digits
from samesay_methods.word_lists import STOP_WORDS

_MONTHS = {
    name.lower(): n
    for names in (calendar.month_name, calendar.month_abbr)
    for n, name in enumerate(names)
    if n
}
_MULTIPLIERS = {"k": 1_000, "1000": 1_000, "1000000": 10**6, "1000000000": 10**9}
_CURRENCIES = {
    name: code
    for code, names in {
        "dollar": "$ usd dollar dollars bucks 美元 美金",
        "euro": "€ eur euro euros 欧元",
        "sterling": "£ gbp quid 英镑",
        "yuan": "¥ cny rmb yuan 元 块钱 块",
    }.items()
    for name in names.split()
}
# Pint's names for Chinese measures, and for short forms that it reads as something else.
_UNITS = {"公斤": "kg", "千克": "kg", "毫克": "mg", "克": "g", "斤": "500 g", "吨": "tonne"}
_UNITS |= {"公里": "km", "千米": "km", "厘米": "cm", "毫米": "mm", "米": "m", "毫升": "ml"}
_UNITS |= {"个小时": "hour", "小时": "hour", "分钟": "minute", "秒": "second", "天": "day"}
_UNITS |= {"周": "week", "个月": "month", "年": "year", "升": "l", "c": "degC", "f": "degF"}
_MONTH = "|".join(_MONTHS)
_HAN_UNIT = "|".join(
    sorted((u for u in (*_UNITS, *_CURRENCIES) if u >= "一"), key=len, reverse=True)
)
_ORDINAL = "(?:st|nd|rd|th)"
_DETAIL = regex.compile(
    rf"""(?<![\d.])(?:
      (?P<year>\d{{4}})(?:[-/年])(?P<month>\d\d?)[-/月](?P<day>\d\d?)[日号]?
    | (?P<month>\d\d?)月(?P<day>\d\d?)[日号]
    | \b(?P<month>{_MONTH})\ (?P<day>\d\d?){_ORDINAL}?\b(?:,?\ (?P<year>\d{{4}}))?
    | (?P<day>\d\d?){_ORDINAL}?\ (?:of\ )?(?P<month>{_MONTH})\b(?:,?\ (?P<year>\d{{4}}))?
    | (?P<hour>\d\d?)(?::(?P<minute>\d\d))?\ ?(?P<half>[ap])\.?m\b
    | (?P<hour>\d\d?):(?P<minute>\d\d)(?!\d)
    | (?P<half>上午|早上|凌晨|下午|晚上)?(?P<hour>\d\d?)点(?:(?P<minute>半|\d\d?)分?)?
    | (?P<sign>(?<![\w)])-|(?<=[^\x00-\x7f])-|minus\ |零下)?(?P<unit>[$€£¥])?
      (?P<number>\d+(?:\.\d+)*){_ORDINAL}?(?:(?P<times>k)\b|\ (?P<times>1000+)\b)?
      (?:\ ?(?P<unit>%|{_HAN_UNIT})|(?=\ ?°?(?P<next>[a-z]+)\b))?
    )
    | (?P<flag>(?<![\w-])-[a-z]\b)
    | (?P<symbol>[=<>*^≠≤≥×÷+]+|(?<=\b[a-z])[#-](?![a-z\d])
        |(?<=[\d)]\ ?)[/-](?=\ ?[\d(])|(?<=[a-z])-(?=\d\b))
    | (?P<emoji>(?u:\p{{Extended_Pictographic}}))""",
    regex.VERBOSE | regex.IGNORECASE | regex.ASCII,
)
_MAY_HAVE_DETAILS = regex.compile(r"[\d=<>*^≠≤≥×÷+#-]|\p{Extended_Pictographic}")
_SUPERSCRIPTS = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_LATIN = re.compile("[A-Za-z]")
_NOT_A_NUMERAL = re.compile(
    r"(?i)\b(?:(?<=\d )|(?<=\ba ))second\b|\bone\b(?! (?:hundred|thous|mill))"
)
_GUARD = "ǂ"  # a letter, which keeps the word before it from being read as a number
_LARGE_HAN_NUMBER = re.compile(
    r"(?<![\d.])(?:\d{1,9}(?:\.\d{1,4})?亿|[一二两三四五六七八九十百千]{1,7}亿[零一二两三四五六七八九十百千万]{0,15})"
)


class Detail(NamedTuple):
    kind: str  # number, time, date, symbol or emoji
    value: Hashable
    written: str
    unit: str = ""  # a number's unit or currency, or else the word after it


def split_details(written: str) -> tuple[tuple[Detail, ...], str | None]:
    """A text's details in order, and the text with a "0" in place of each. None if it has none."""
    text = normalise(_SUPERSCRIPTS.sub(lambda found: f"^{found[0]}", written), keep_case=True)
    if _LATIN.search(text):
        guarded = _NOT_A_NUMERAL.sub(rf"\g<0>{_GUARD}", text)
        text = alpha2digit(guarded, "en", 0).replace(_GUARD, "")
    text = with_digits(_LARGE_HAN_NUMBER.sub(_large_han_number, text) if "亿" in text else text)
    if not _MAY_HAVE_DETAILS.search(text):
        return (), None
    details = tuple(map(_detail, _DETAIL.finditer(text)))
    return details, _DETAIL.sub(" 0 ", text) if details else None


def question_key(written: str) -> Hashable:
    """Equal for two texts that differ only in how they end, or in case that means nothing."""
    details = split_details(written)[0]
    cased = tuple((own.value, own.unit if len(own.unit) < 3 else "") for own in details)
    return exact_form(normalise(written)), cased


def _large_han_number(found: re.Match[str]) -> str:
    import cn2an  # slow to load, and seldom needed

    try:
        return f"{cn2an.cn2an(found[0], 'smart'):.0f}"
    except ValueError:
        return found[0]


def _detail(found: regex.Match[str]) -> Detail:
    written = found[0]
    if month := found["month"]:
        date = _MONTHS.get(month.lower()) or int(month), int(found["day"])
        return Detail("date", date, written, found["year"] or "")
    if found["hour"]:
        hour, half = int(found["hour"]), (found["half"] or "").lower()
        hour = hour % 12 + 12 * (half in ("p", "下午", "晚上")) if half else hour
        minute = 30 if found["minute"] == "半" else int(found["minute"] or 0)
        return Detail(
            "time", (hour % 12, minute), written, str(hour // 12) if half or hour > 12 else ""
        )
    if not (digits := found["number"]):
        return Detail("emoji" if found["emoji"] else "symbol", written.replace("×", "*"), written)
    unit = found["unit"] or found["next"] or ""
    unit = "" if unit.lower() in STOP_WORDS else unit
    # Python 3.10 is not 3.1, but 0.50 is 0.5 and $3.10 is $3.1.
    is_measured = found["unit"] or found["times"] or 0 < len(unit) < 3 or unit in _CURRENCIES
    is_bare = "." in digits and digits[0] != "0" and not is_measured
    if digits.count(".") > 1 or (is_bare and digits.endswith("0") and digits[-2:] != ".0"):
        return Detail("number", digits, written)
    value = Decimal(f"{'-' * bool(found['sign'])}{digits}")  # arithmetic would round a long code
    times = _MULTIPLIERS.get((found["times"] or "").lower())
    return Detail("number", value * times if times else value, written, unit)


def agree(a: Detail, b: Detail) -> bool:
    """A unit, a year or a half of the day that only one of them gives is no disagreement."""
    if a.kind != b.kind:
        return False
    if not (a.unit and b.unit) or a.unit == b.unit:
        return a.value == b.value
    if a.kind != "number":
        return False
    if a.unit.lower() == b.unit.lower():  # Mb is not MB, but those who type mb may mean either
        return a.value == b.value and (a.unit.islower() or b.unit.islower() or len(a.unit) > 3)
    if (ratios := _ratios(a.unit, b.unit)) is None:
        return a.value == b.value  # the two words are left to the judge
    return any(math.isclose(float(str(a.value)) * ratio, float(str(b.value))) for ratio in ratios)


def converts(a: Detail, b: Detail) -> bool:
    """Whether they are one quantity in two units, whose names then need no comparing."""
    has_units = a.kind == b.kind == "number" and bool(a.unit and b.unit) and a.unit != b.unit
    return has_units and _ratios(a.unit, b.unit) is not None and agree(a, b)


@functools.lru_cache(maxsize=4_096)
def _ratios(unit: str, other: str) -> list[float] | None:
    """How many of the other unit one of the first may be. None unless both are units."""
    currencies = [_CURRENCIES.get(own.lower()) for own in (unit, other)]
    if all(currencies):
        return [1] * (currencies[0] == currencies[1])
    first, second = _quantities(unit), _quantities(other)
    if not (first and second):
        return None
    pairs = [(a, b) for a in first for b in second if a.is_compatible_with(b)]
    return [float(a.to(b.units).magnitude / b.magnitude) for a, b in pairs]


def _quantities(unit: str) -> list[Any]:
    registry, quantities = unit_registry(), []
    for form in {_UNITS.get(unit.lower(), unit), unit.upper() if unit.islower() else ""}:
        count, _, name = form.rpartition(" ")
        if name.isascii() and name.isalpha() and registry.parse_unit_name(name):
            with suppress(TypeError):  # some units take no prefix
                quantities.append(registry.Quantity(float(count or 1), name))
    return quantities


@functools.cache
def unit_registry() -> Any:
    import pint  # slow to load, and needed only when two numbers have different units

    return pint.UnitRegistry()
