"""Tries a call again, where the server asks for that or a connection has just been lost."""

import random
import time
from typing import Any

import grpc
from google.protobuf.message import Message

_PAUSES_AFTER_A_LOST_CONNECTION = (0.02, 0.2, 0.5, 1.0)
_LOST = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)
_NOT_REPEATABLE = ("CreateCollectionRequest", "DeleteCollectionRequest", "MergeEntriesRequest")


def retry_hint(failure: Any) -> float | None:
    """The seconds that the server asks for. It gives them only if the call changed nothing."""
    hint = dict(tuple(failure.trailing_metadata() or ())).get("grpc-retry-pushback-ms", "")
    return int(hint) / 1000 if hint.isdigit() else None


def is_lost_connection(failure: Any) -> bool:
    """Each error that the server itself gives has a request id."""
    from_server = "x-request-id" in dict(tuple(failure.trailing_metadata() or ()))
    return failure.code() in _LOST and not from_server


def is_overload(failure: Any) -> bool:
    """gRPC itself sheds a flood by cancelling calls."""
    return failure.code() in (grpc.StatusCode.RESOURCE_EXHAUSTED, grpc.StatusCode.CANCELLED)


def _is_repeatable(request: Any) -> bool:
    """Not if a first attempt that was committed would make the second fail, or delete others."""
    name = type(request).__name__
    if name == "DeleteEntriesRequest" and request.HasField("where"):
        return False
    return name not in _NOT_REPEATABLE and not getattr(request, "if_match", None)


class Attempts:
    """Of one request, all within one deadline."""

    def __init__(self, request: Message, timeout: float) -> None:
        self._deadline = time.monotonic() + timeout
        self._is_repeatable = _is_repeatable(request)
        self._pauses = iter(_PAUSES_AFTER_A_LOST_CONNECTION)

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def pause_after(self, failure: Any, was_connected: bool) -> float | None:
        """How long to wait before the next attempt, or None if there should be none."""
        pause = retry_hint(failure)
        if pause is None and self._is_repeatable and is_lost_connection(failure):
            if is_overload(failure):
                pause = next(self._pauses, _PAUSES_AFTER_A_LOST_CONNECTION[-1])
            elif was_connected:
                pause = next(self._pauses, None)
        if pause is None:
            return None
        pause *= random.uniform(1, 2)  # so that those refused together don't return together
        return pause if pause < self.seconds_left else None
