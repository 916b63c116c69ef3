"""Writes a number as an Excel number format shows it."""

import operator
import re
from decimal import ROUND_HALF_UP, Context, Decimal

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|general|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d+(?:\.\d+)?)\]")
_COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_DIGITS = frozenset("0#?")
# Exponents, fractions, and numerals in words.
_UNSUPPORTED = re.compile(r"[0#?.]e[+-]|[#?] */|\[(db|nat)num", re.IGNORECASE)
_EXCEL_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)


def general(number: float) -> str:
    return str(int(number)) if number.is_integer() else f"{number:.15g}"


def formatted(number: float, code: str) -> str | None:
    """None if the format is of a kind that this can't write."""
    tokens, sign = _section(number, code)
    if _UNSUPPORTED.search("".join(token for token in tokens if token[0] not in '"\\_*')):
        return None
    if _DIGITS.isdisjoint(tokens):
        plain = ["general" if token == "@" else token.lower() for token in tokens]
        parts = [
            general(abs(number)) if kind == "general" else _literal(token)
            for token, kind in zip(tokens, plain, strict=True)
        ]
        return (sign * ("general" in plain) + "".join(parts)).strip()
    return _with_digits(Decimal(f"{abs(number):.15g}"), tokens, sign)


def _section(number: float, code: str) -> tuple[list[str], str]:
    """The part of the format that applies, and the sign that it leaves to be written."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code or "general"):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    sign = "-" * (number < 0)
    if _CONDITION.search(code):
        for tokens in sections:
            conditions = filter(None, map(_CONDITION.fullmatch, tokens))
            if all(_COMPARE[own[1]](number, float(own[2])) for own in conditions):
                return tokens, sign * ("-" not in map(_literal, tokens))
        return ["general"], sign
    place = 1 if number < 0 else 2 if number == 0 else 0
    if place < len(sections) and (place == 0 or "@" not in sections[place]):
        return sections[place], ""
    return sections[0], sign


def _with_digits(number: Decimal, tokens: list[str], sign: str) -> str:
    point = tokens.index(".") if "." in tokens else len(tokens)
    places = [place for place, token in enumerate(tokens) if token in _DIGITS]
    before, after = [p for p in places if p < point], [p for p in places if p > point]
    # A comma among the digits groups them. Each one just after them divides by a thousand.
    commas = [place for place in range(places[0], places[-1]) if tokens[place] == ","]
    end = places[-1] + 1
    while tokens[end : end + 1] == [","]:
        end += 1
    number = number.scaleb(2 * tokens.count("%") - 3 * (end - places[-1] - 1))
    number = number.quantize(Decimal(1).scaleb(-len(after)), context=_EXCEL_ROUNDING)
    whole, _, fraction = f"{number:f}".partition(".")

    parts = list(map(_literal, tokens))
    for place in (*places, *commas, *range(places[-1] + 1, end)):
        parts[place] = ""
    whole = whole.lstrip("0").zfill(len("".join(tokens[p] for p in before).lstrip("#?")))
    if commas:
        parts[places[0]] = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", whole)
    else:
        for place in reversed(before[1:]):
            whole, parts[place] = whole[:-1], whole[-1:]
        first = before[0] if before else point
        parts[first] = whole + parts[first]
    least = len("".join(tokens[p] for p in after).rstrip("#?"))
    for place, digit in zip(after, fraction.rstrip("0").ljust(least, "0"), strict=False):
        parts[place] = digit
    return sign * bool(number) + "".join(parts).strip()


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency, and then its locale
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*":  # a colour, a condition or padding
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')
