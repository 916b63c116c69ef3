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
from samesay.types import (
    CacheStats,
    CollectionInfo,
    DuplicateGroup,
    Entry,
    Figures,
    Hit,
    LabelledQuery,
    ModelInfo,
    PairScore,
    Ranked,
    Result,
    SwitchInfo,
    TuneReport,
    WordPair,
)

__all__ = [
    "AlreadyExistsError",
    "AsyncClient",
    "AsyncCollection",
    "CacheStats",
    "Client",
    "Collection",
    "CollectionInfo",
    "DeadlineExceededError",
    "DuplicateGroup",
    "Entry",
    "Error",
    "FailedPreconditionError",
    "Figures",
    "Hit",
    "InvalidArgumentError",
    "LabelledQuery",
    "ModelInfo",
    "NotFoundError",
    "PairScore",
    "Ranked",
    "ResourceExhaustedError",
    "Result",
    "SwitchInfo",
    "TuneReport",
    "UnavailableError",
    "WordPair",
]
