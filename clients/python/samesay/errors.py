"""One exception for each status code that a caller may want to handle."""

import grpc


class Error(Exception):
    """Any failure of a call. `code` is its gRPC status."""

    code: grpc.StatusCode = grpc.StatusCode.INTERNAL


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
    """The server lacks something that the call needs, such as a model."""

    code = grpc.StatusCode.FAILED_PRECONDITION


class ResourceExhaustedError(Error):
    """The request or its response is larger than the server takes."""

    code = grpc.StatusCode.RESOURCE_EXHAUSTED


class UnavailableError(Error):
    """The server, or its database, can't be reached."""

    code = grpc.StatusCode.UNAVAILABLE


class DeadlineExceededError(Error):
    """The call took longer than the client's timeout. A write may still have been committed."""

    code = grpc.StatusCode.DEADLINE_EXCEEDED


class OtherError(Error):
    """A status that has no class of its own."""


def error_for(code: grpc.StatusCode, message: str) -> Error:
    kind = next((kind for kind in Error.__subclasses__() if kind.code == code), OtherError)
    error = kind(message)
    error.code = code
    return error
