"""The note that says why a filter left no entry, on its way from a worker to the caller."""

import dataclasses
import logging

from samesay import wire
from samesay.types import Result
from samesay.v1 import match_pb2

log = logging.getLogger("samesay")


def with_note(packed: bytes, note: str) -> bytes:
    """`packed` is from `wire.packed_result`."""
    if not note:
        return packed
    response = match_pb2.BatchMatchResponse.FromString(packed)
    response.results[0].note = note
    return response.SerializeToString()


def read_result(message: match_pb2.MatchResult) -> Result:
    result = wire.read_result(message)
    return dataclasses.replace(result, note=message.note) if message.note else result


def log_note(collection: str, note: str) -> None:
    """For calls that return a plain list or number, which has no place for it."""
    if note:
        log.warning("%s: %s", collection, note)
