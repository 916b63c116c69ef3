"""Reads word2vec files: text, with or without a header, or binary. Either may be gzipped."""

import gzip
import io
import itertools
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from samesay.errors import FailedPreconditionError
from samesay_methods.fusion import Vectors
from samesay_methods.normalise import normalise

_MOST_DIMENSIONS = 4_096
_LONGEST_WORD_BYTES = 1_000


class _BadRowError(Exception):
    pass


def read_word2vec(file: Path) -> tuple[list[str], Vectors]:
    """Words are normalised as queries are. Of those that become equal, the first is kept."""
    table: dict[str, Vectors] = {}
    is_binary, place = ".bin" in file.suffixes, 1
    try:
        with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as stream:
            first = stream.readline(2**20).removeprefix(b"\xef\xbb\xbf")
            promised, width = _header(first, is_binary)
            lines = stream if promised is not None else itertools.chain([first], stream)
            place, count = 1 + (promised is not None), 0
            for row in _binary_rows(stream, width) if is_binary else _text_rows(lines, width):
                if row:
                    if not np.isfinite(row[1]).all():
                        raise _BadRowError("a value is not finite")
                    table.setdefault(normalise(row[0].decode(errors="replace")), row[1])
                    count += 1
                place += 1
            if promised not in (None, count):
                raise _BadRowError(
                    f"the header promises {promised:,} words, and the file has {count:,}"
                )
    except (_BadRowError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise FailedPreconditionError(f"{file}, line {place}: {error}") from None
    return list(table), np.array(list(table.values()))


def _header(line: bytes, is_required: bool) -> tuple[int | None, int]:
    """The number of words if the line gives it, and the number of dimensions."""
    fields = line.split()
    has_header = len(fields) == 2 and all(field.isdigit() and len(field) < 12 for field in fields)
    count, width = map(int, fields) if has_header else (None, len(fields) - 1)
    if count == 0 or not 2 <= width <= _MOST_DIMENSIONS or (is_required and not has_header):
        raise _BadRowError("this is not the start of a word2vec file")
    return count, width


def _text_rows(lines: Iterator[bytes], width: int) -> Iterator[tuple[bytes, Vectors] | None]:
    for line in lines:
        word, *values = line.split() or [b""]
        if word and len(values) != width:
            raise _BadRowError(f"{len(values)} values, where the other words have {width}")
        try:
            vector = np.array(values, np.float32)
        except ValueError:
            raise _BadRowError("a value is not a number") from None
        yield (word, vector) if word else None


def _binary_rows(stream: io.BufferedIOBase, width: int) -> Iterator[tuple[bytes, Vectors]]:
    while True:
        letters = iter(lambda: stream.read(1), b"")
        word = b"".join(
            itertools.takewhile(b" ".__ne__, itertools.islice(letters, _LONGEST_WORD_BYTES))
        )
        values = stream.read(4 * width)
        if not word.strip() and not values:
            return
        if len(values) < 4 * width:
            raise _BadRowError("the file is cut short")
        yield word.strip(), np.frombuffer(values, "<f4")
