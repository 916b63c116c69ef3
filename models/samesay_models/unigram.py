"""Gives the ids that `tokenizers` gives for a Unigram model, such as XLM-R's, from a trie.

For that model the library takes 265 MB and over a second to load, and the trie 5 MB and no time.
The library still normalises the text and splits it into words.
"""

import math
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, Self

import orjson
import tokenizers
from tokenizers import Tokenizer

from samesay_methods.memo import memoised_if_short
from samesay_methods.trie import Contents, WordTrie

_UNKNOWN_PENALTY = 10.0
_PROBE = "a"


class Encoding(NamedTuple):
    ids: list[int]
    type_ids: list[int]
    sequence_ids: list[int | None]  # None for a special token


class UnigramTokenizer:
    """It reads the text of a special token as plain text."""

    def __init__(self, pieces: WordTrie) -> None:
        self._pieces = pieces
        rest = Tokenizer.from_str(pieces.notes["rest"])
        self._normalise = rest.normalizer.normalize_str
        self._split = rest.pre_tokenizer.pre_tokenize_str
        self._templates = _template(rest.encode(_PROBE)), _template(rest.encode(_PROBE, _PROBE))
        self._word_ids = memoised_if_short(8_192, longest=20)(self._best_pieces)

    @classmethod
    def from_buffer(cls, content: bytes) -> Self | None:
        """None for a tokenizer.json of any other kind."""
        if b'"Unigram"' not in content:
            return None
        sources: list[bytes | Path] = [content, tokenizers.__version__.encode()]
        pieces = WordTrie.cached("unigram", lambda: _read_pieces(content), sources)
        return cls(pieces) if pieces.notes else None

    def encode_batch_fast(self, inputs: Sequence[str | tuple[str, ...]]) -> list[Encoding]:
        return [self._encode((own,) if isinstance(own, str) else own) for own in inputs]

    def _encode(self, texts: tuple[str, ...]) -> Encoding:
        encoding = Encoding([], [], [])
        for special_id, type_id, side in self._templates[len(texts) - 1]:
            ids = [special_id] if side is None else self._text_ids(texts[side])
            encoding.ids.extend(ids)
            encoding.type_ids.extend([type_id] * len(ids))
            encoding.sequence_ids.extend([side] * len(ids))
        return encoding

    def _text_ids(self, text: str) -> list[int]:
        words = self._split(self._normalise(text))
        return [piece for word, _ in words for piece in self._word_ids(word)]

    def _best_pieces(self, word: str) -> list[int]:
        """Viterbi's search (Kudo, 2018). Of equal paths, the one that is found first stays."""
        pieces_at, notes = self._pieces.ids.iter_prefixes_with_ids, self._pieces.notes
        (scores, ids), longest, unknown = self._pieces.columns, notes["longest"], notes["unknown"]
        best = [0.0] + [-math.inf] * len(word)
        last = [(0, unknown)] * len(best)  # where each best path's last piece starts, and its id
        for start in range(len(word)):
            so_far, is_known = best[start], False
            for piece, place in pieces_at(word[start : start + longest]):
                end = start + len(piece)
                is_known = is_known or end == start + 1
                if (score := scores[place] + so_far) > best[end]:
                    best[end], last[end] = score, (start, ids[place])
            if not is_known and (score := notes["unknown_score"] + so_far) > best[start + 1]:
                best[start + 1], last[start + 1] = score, (start, unknown)
        path, end = list[int](), len(word)
        while end:
            end, found = last[end]
            if found != unknown or path[-1:] != [unknown]:  # a run of unknowns is one token
                path.append(int(found))
        return path[::-1]


def _template(encoding: Any) -> list[tuple[int, int, int | None]]:
    """The special tokens round a text or pair, with one item where each text goes."""
    tokens = zip(encoding.ids, encoding.type_ids, encoding.sequence_ids, strict=True)
    return [
        token
        for side, run in groupby(tokens, lambda token: token[2])
        for token in (run if side is None else [next(run)])
    ]


def _read_pieces(content: bytes) -> Contents:
    # Through the library, whose parser rounds a score's last bit in its own way. That breaks ties.
    fields = orjson.loads(Tokenizer.from_buffer(content).to_str())
    if not _is_plain_unigram(fields):
        return Contents({})
    model = fields["model"]
    rows = {piece: (score, number) for number, (piece, score) in enumerate(model["vocab"]) if piece}
    fields["model"] = {"type": "WordLevel", "vocab": {_PROBE: 0}, "unk_token": _PROBE}
    notes = {
        "rest": orjson.dumps(fields | {"added_tokens": []}).decode(),
        "longest": max(map(len, rows)),
        "unknown": model["unk_id"],
        "unknown_score": min(score for _, score in model["vocab"]) - _UNKNOWN_PENALTY,
    }
    return Contents(rows, notes)


def _is_plain_unigram(fields: dict[str, Any]) -> bool:
    model = fields["model"]
    return bool(
        model["type"] == "Unigram"
        and model["unk_id"] is not None
        and not (model["byte_fallback"] or fields["truncation"] or fields["padding"])
        and all(token["special"] for token in fields["added_tokens"])
        and all(fields[step] for step in ("normalizer", "pre_tokenizer", "post_processor"))
        # That scheme looks at where a word stood before the text was normalised.
        and b'"prepend_scheme":"first"' not in orjson.dumps(fields["pre_tokenizer"])
    )
