"""Turns texts and pairs into the token ids that a graph takes."""

import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import xxhash
from numpy.typing import NDArray
from tokenizers import Tokenizer

from samesay_models.errors import BundleError
from samesay_models.unigram import UnigramTokenizer

Tokens = NDArray[np.int32]
"""One text or pair, with a column for each token. For BERT, the rows are ids and type ids."""

# Models of one family have the same tokenizer.
_tokenizers: dict[tuple[bytes, bool], Tokenizer | UnigramTokenizer] = {}
_lock = threading.Lock()


class TokenReader:
    def __init__(self, file: Path, max_tokens: int, special_tokens: bool = False) -> None:
        """Without `special_tokens`, "[SEP]" in a user's text is only text."""
        content = file.read_bytes()
        with _lock:
            if (key := (xxhash.xxh3_128_digest(content), special_tokens)) not in _tokenizers:
                try:
                    _tokenizers[key] = _load(content, special_tokens)
                except Exception as error:  # the library raises nothing narrower
                    raise BundleError(f"{file} is damaged: {error}") from error
        self._tokenizer = _tokenizers[key]
        self._max_tokens = max_tokens

    def read(self, inputs: Sequence[tuple[str, ...]]) -> tuple[list[Tokens], list[bool]]:
        """The tokens of each text or pair, and whether it had to be cut."""
        tokens, truncated = [], []
        for encoding in self._tokenizer.encode_batch_fast(
            [texts[0] if len(texts) == 1 else texts for texts in inputs]
        ):
            whole = np.array((encoding.ids, encoding.type_ids), dtype=np.int32)
            too_long = whole.shape[1] > self._max_tokens
            tokens.append(self._cut(whole, encoding.sequence_ids) if too_long else whole)
            truncated.append(too_long)
        return tokens, truncated

    def _cut(self, tokens: Tokens, sides: list[int | None]) -> Tokens:
        """Drops the end of the longer side first, so that each side keeps a share.

        The library's own truncation also builds every combination of the overflowing pieces.
        """
        side = np.array([-1 if number is None else number for number in sides])
        first, second = np.flatnonzero(side == 0), np.flatnonzero(side == 1)
        room = self._max_tokens - sides.count(None)
        first_share = min(len(first), max(room // 2, room - len(second)))
        dropped = np.concatenate((first[first_share:], second[room - first_share :]))
        return np.delete(tokens, dropped, axis=1)


def _load(content: bytes, special_tokens: bool) -> Tokenizer | UnigramTokenizer:
    if not special_tokens and (lean := UnigramTokenizer.from_buffer(content)):
        return lean
    tokenizer = Tokenizer.from_buffer(content)
    tokenizer.encode_special_tokens = not special_tokens
    return tokenizer
