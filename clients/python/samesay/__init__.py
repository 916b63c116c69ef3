"""The Python client of samesay. It needs only grpcio and protobuf."""

from samesay.aio import AsyncClient, AsyncCollection
from samesay.client import Client, Collection
from samesay.errors import (
    AlreadyExistsError,
    DeadlineExceededError,
    Error,
    FailedPreconditionError,
    InvalidArgumentError,
    NotFoundError,
    ResourceExhaustedError,
    UnavailableError,
)
from samesay.types import CollectionInfo, Entry, Hit, ModelInfo, PairScore, Ranked, Result

__all__ = [
    "AlreadyExistsError",
    "AsyncClient",
    "AsyncCollection",
    "Client",
    "Collection",
    "CollectionInfo",
    "DeadlineExceededError",
    "Entry",
    "Error",
    "FailedPreconditionError",
    "Hit",
    "InvalidArgumentError",
    "ModelInfo",
    "NotFoundError",
    "PairScore",
    "Ranked",
    "ResourceExhaustedError",
    "Result",
    "UnavailableError",
]
