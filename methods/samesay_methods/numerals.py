"""Writes numbers in digits, so that 八月 meets 8月 and "twenty five" meets "25"."""

import re
from decimal import Decimal

_HAN_DIGITS = dict(zip("零一二三四五六七八九〇两", [*range(10), 0, 2], strict=True))
_HAN_POWERS = {"十": 10, "百": 100, "千": 1000}
_HAN_NUMERAL = "[零一二三四五六七八九〇两十][零一二三四五六七八九〇两十百千万]*"
_MEASURES = "月|号|日|年|岁|天|周|星期|小时|分钟|秒|元|块|个"
_MEASURES += "|次|倍|斤|公斤|克|吨|亩|米|度|楼|层|级|期|类|折|人|点"
# A numeral is a number only before a measure or after a counting word: 三星 and 十分 are not.
# A lone 一 is mostly "a", so it is one only in dates and grades.
_HAN_NUMBER = re.compile(
    rf"(?:(?<=[第周])|(?<=星期)){_HAN_NUMERAL}"
    rf"|(?!一(?![十百千万月号岁楼级期类]|年级))"
    # One with no measure is matched too, or it would be tried again from each of its characters.
    rf"(?:{_HAN_NUMERAL}(?={_MEASURES})|(?P<uncounted>{_HAN_NUMERAL}))"
)

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ENGLISH = {word: value for value, word in enumerate(_SMALL.split())}
_ENGLISH |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
_ENGLISH_POWERS = {"hundred": 100, "thousand": 1000, "million": 10**6}
_ONES = "|".join(_SMALL.split()[1:10])
_UNDER_100 = rf"(?:(?:{_TENS.replace(' ', '|')})(?:[ -](?:{_ONES}))?|{_SMALL.replace(' ', '|')})\b"
_POWER = rf" (?:{'|'.join(_ENGLISH_POWERS)})\b"
_ENGLISH_NUMBER = re.compile(rf"\b{_UNDER_100}(?:{_POWER}(?: (?:and )?{_UNDER_100})?){{0,4}}")
_GROUPED = re.compile(r"(?<![\d,.])\d{1,3}(?:,\d{3})+(?![\d,])")
_MIXED = re.compile(r"(?<![\d.])(\d{1,9}(?:\.\d{1,4})?)(万|千)(?![\d万克米瓦卡兆])")  # as 5万
_LONGEST_NUMERAL = 16


def with_digits(normalised: str) -> str:
    text = _ENGLISH_NUMBER.sub(_english, normalised)
    if "," in text:
        text = _GROUPED.sub(lambda number: number[0].replace(",", ""), text)
    return text if text.isascii() else _HAN_NUMBER.sub(_chinese, _MIXED.sub(_mixed, text))


def _mixed(found: re.Match[str]) -> str:
    return f"{(Decimal(found[1]) * (1000 if found[2] == '千' else 10_000)).normalize():f}"


def _english(found: re.Match[str]) -> str:
    if found[0] == "one":  # as often a pronoun as a number
        return "one"
    total = group = 0
    for word in re.split("[ -]", found[0]):
        if word == "hundred":
            group *= 100
        elif word in _ENGLISH_POWERS:
            total, group = total + group * _ENGLISH_POWERS[word], 0
        else:
            group += _ENGLISH.get(word, 0)
    return str(total + group)


def _chinese(found: re.Match[str]) -> str:
    numeral = found[0]
    if found["uncounted"] or len(numeral) > _LONGEST_NUMERAL:
        return numeral
    if all(character in _HAN_DIGITS for character in numeral):
        # Two digits side by side are a guess, as in 三四天. More are read one by one, as in years.
        digits = "".join(str(_HAN_DIGITS[character]) for character in numeral)
        return numeral if len(numeral) == 2 else digits
    total = group = digit = 0
    unit = 1  # of a last digit: 两千五 is 2,500
    for character in numeral:
        if character == "万":
            total, group, digit, unit = (total + group + digit) * 10_000, 0, 0, 1000
        elif power := _HAN_POWERS.get(character):
            group, digit, unit = group + (digit or 1) * power, 0, power // 10
        else:
            digit = _HAN_DIGITS[character]
            unit = unit if digit else 1
    return str(total + group + digit * unit)
