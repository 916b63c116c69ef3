"""One exception for each status code that a caller may want to handle."""

import grpc


class Error(Exception):
    """Any failure of a call. `code` is its gRPC status.

    `retry_after` is set, in seconds, if the call changed nothing and may succeed later.
    """

    code: grpc.StatusCode = grpc.StatusCode.INTERNAL

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class InvalidArgumentError(Error):
    """The input is bad. The message names the field."""

    code = grpc.StatusCode.INVALID_ARGUMENT


class NotFoundError(Error):
    """No collection or model has that name."""

    code = grpc.StatusCode.NOT_FOUND


class AlreadyExistsError(Error):
    """A collection has that name."""

    code = grpc.StatusCode.ALREADY_EXISTS


class FailedPreconditionError(Error):
    """The server lacks something, such as a model, or an entry is not as `if_match` says."""

    code = grpc.StatusCode.FAILED_PRECONDITION


class ResourceExhaustedError(Error):
    """The server is overloaded, or the request or its response is larger than it takes."""

    code = grpc.StatusCode.RESOURCE_EXHAUSTED


class UnavailableError(Error):
    """The server, or its database, can't be reached."""

    code = grpc.StatusCode.UNAVAILABLE


class DeadlineExceededError(Error):
    """The call took longer than the client's timeout. A write may still have been committed."""

    code = grpc.StatusCode.DEADLINE_EXCEEDED


class UnauthenticatedError(Error):
    """The API key is missing or wrong."""

    code = grpc.StatusCode.UNAUTHENTICATED


class PermissionDeniedError(Error):
    """The API key is read-only, or is limited to other collections."""

    code = grpc.StatusCode.PERMISSION_DENIED


class OtherError(Error):
    """A status that has no class of its own."""


def error_for(code: grpc.StatusCode, message: str, retry_after: float | None = None) -> Error:
    kind = next((kind for kind in Error.__subclasses__() if kind.code == code), OtherError)
    error = kind(message, retry_after)
    error.code = code
    return error


def response_too_large() -> Error:
    return ResourceExhaustedError("the response is over 256 MiB; ask for less at a time")
