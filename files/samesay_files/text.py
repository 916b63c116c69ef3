"""A file's bytes, and its text."""

import gzip
import io
import zlib
from contextlib import suppress
from pathlib import Path

from samesay import InvalidArgumentError

MOST_BYTES = 2**31
"""How large a packed file may be once it is unpacked, unless the caller says."""

_CELL_BYTES = 32
_CELLS_OF_ANY_TABLE = 2**24
_MOST_SPARSENESS = 16  # cells for each that is filled
_CHUNK_BYTES = 2**20
_GZIP = b"\x1f\x8b"
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "gb18030", "cp950", "cp1252"]


def read_bytes(file: Path) -> bytes:
    """Unpacked, if it is gzipped. A pipe can be read only once, so callers pass the bytes on."""
    return unpacked(file, file.read_bytes(), MOST_BYTES)


def unpacked(file: Path, content: bytes, most_bytes: int) -> bytes:
    if not content.startswith(_GZIP):
        return content
    try:
        with gzip.open(io.BytesIO(content)) as packed:
            size = 0
            while chunk := packed.read(_CHUNK_BYTES):  # measured first, so that none is held
                check_expansion(file, size := size + len(chunk), most_bytes)
            packed.seek(0)
            return packed.read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InvalidArgumentError(f"{file} is not a whole gzip file: {error}") from None


def check_expansion(file: Path, size: int, most_bytes: int) -> None:
    if size > most_bytes:
        raise InvalidArgumentError(
            f"{file} expands past the limit of {most_bytes:,} bytes; split it into smaller files"
        )


def check_cells(file: Path, cells: int, filled: int, most_bytes: int) -> None:
    """An empty cell takes memory too."""
    most = min(most_bytes // _CELL_BYTES, max(_CELLS_OF_ANY_TABLE, _MOST_SPARSENESS * filled))
    if cells > most:
        raise InvalidArgumentError(
            f"{file} spans {cells:,} cells, past the limit of {most:,}; clear any stray cell that "
            "is far from the rest, or split it into smaller files"
        )


def decoded(file: Path, content: bytes, encoding: str = "") -> tuple[str, str]:
    """The text, with "\\n" for every line end, and the encoding that it was in."""
    encoding = encoding or _encoding_of(file, content)
    try:
        text = content.decode(encoding)
    except LookupError:
        raise InvalidArgumentError(f"--encoding {encoding} is not known") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InvalidArgumentError(
            f"{file}, line {line}: not {encoding}; give another --encoding"
        ) from None
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), encoding


def _encoding_of(file: Path, content: bytes) -> str:
    # The detector takes UTF-8 that holds a terminal's codes for UTF-16.
    if b"\0" not in content:
        with suppress(UnicodeDecodeError):
            content.decode()
            return "utf_8"
    from charset_normalizer import from_bytes

    found = from_bytes(content, cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False)
    if not (best := found.best()):
        raise InvalidArgumentError(f"{file} is not text in a usual encoding; give --encoding")
    return best.encoding


def read_text(file: Path, encoding: str = "") -> str:
    return decoded(file, read_bytes(file), encoding)[0]
