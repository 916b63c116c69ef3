"""Reduces the many ways of typing one text to one."""

import functools
import re
import unicodedata
import zlib
from typing import Any

import opencc

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af"

_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\ufe00-\ufe0f\ufeff]"
)
_QUOTES = str.maketrans("‘’“”", "''\"\"")
_HAS_HAN = re.compile(f"[{HAN}]")
_STRAY_SPACE = re.compile(f"(?<=[{HAN}]) | (?=[{HAN}])| (?=[?!.,;:]+(?: |$))")
_CLOSING_MARKS = "?!.。~ "


def normalise(text: str, keep_case: bool = False) -> str:
    """NFKC, lower case, simplified characters, and no invisible characters or stray spaces."""
    text = _INVISIBLE.sub("", text)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_QUOTES)
    text = _STRAY_SPACE.sub("", " ".join((text if keep_case else text.lower()).split()))
    return converter("t2s").convert(text) if has_han(text) else text


def exact_form(normalised: str) -> str:
    """What two texts share when they differ only in how they end."""
    return normalised.rstrip(_CLOSING_MARKS) or normalised


def digest_of(text: str) -> int:
    """Four bytes by which to know a text again, without keeping it."""
    return zlib.crc32(normalise(text).encode())


def has_han(text: str) -> bool:
    return _HAS_HAN.search(text) is not None


@functools.cache
def converter(name: str) -> Any:
    """OpenCC, with its configuration of that name."""
    return opencc.OpenCC(name)
