"""One exception for each status code that a caller may want to handle."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    import grpc


def _status(name: str) -> grpc.StatusCode:
    """Looked up when it is read, so that a process that makes no calls never loads gRPC."""

    class Status:
        def __get__(self, *_: object) -> grpc.StatusCode:
            import grpc

            return grpc.StatusCode[name]

    return cast("grpc.StatusCode", Status())


class Error(Exception):
    """Any failure of a call. `code` is its gRPC status.

    `retry_after` is set, in seconds, if the call changed nothing and may succeed later.
    """

    code: grpc.StatusCode = _status("INTERNAL")

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class InvalidArgumentError(Error):
    """The input is bad. The message names the field."""

    code = _status("INVALID_ARGUMENT")


class NotFoundError(Error):
    """No collection or model has that name."""

    code = _status("NOT_FOUND")


class AlreadyExistsError(Error):
    """A collection has that name."""

    code = _status("ALREADY_EXISTS")


class FailedPreconditionError(Error):
    """The server lacks something, such as a model, or an entry is not as `if_match` says."""

    code = _status("FAILED_PRECONDITION")


class ResourceExhaustedError(Error):
    """The server is overloaded, or the request or its response is larger than it takes."""

    code = _status("RESOURCE_EXHAUSTED")


class UnavailableError(Error):
    """The server, or its database, can't be reached."""

    code = _status("UNAVAILABLE")


class DeadlineExceededError(Error):
    """The call took longer than the client's timeout. A write may still have been committed."""

    code = _status("DEADLINE_EXCEEDED")


class UnauthenticatedError(Error):
    """The API key is missing or wrong."""

    code = _status("UNAUTHENTICATED")


class PermissionDeniedError(Error):
    """The API key is read-only, or is limited to other collections."""

    code = _status("PERMISSION_DENIED")


class OtherError(Error):
    """A status that has no class of its own."""


def error_for(code: grpc.StatusCode, message: str, retry_after: float | None = None) -> Error:
    kind = next((kind for kind in Error.__subclasses__() if kind.code == code), OtherError)
    error = kind(message, retry_after)
    error.code = code
    return error


def response_too_large() -> Error:
    return ResourceExhaustedError("the response is over 256 MiB; ask for less at a time")
