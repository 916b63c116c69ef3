"""The Python client of samesay. It needs only grpcio and protobuf."""

from importlib import import_module
from typing import TYPE_CHECKING

from samesay import limits as limits
from samesay.types import (
    CacheStats,
    CollectionInfo,
    DayUsage,
    DuplicateGroup,
    Entry,
    EntryUsage,
    Feedback,
    Figures,
    Hit,
    LabelledPair,
    LabelledQuery,
    ModelInfo,
    PairScore,
    Ranked,
    Result,
    SwitchInfo,
    TuneReport,
    UnansweredGroup,
    Usage,
    WordPair,
)

if TYPE_CHECKING:
    from samesay.aio import AsyncClient, AsyncCollection
    from samesay.client import Client, Collection
    from samesay.errors import (
        AlreadyExistsError,
        DeadlineExceededError,
        Error,
        FailedPreconditionError,
        InvalidArgumentError,
        NotFoundError,
        PermissionDeniedError,
        ResourceExhaustedError,
        UnauthenticatedError,
        UnavailableError,
    )
else:

    def __getattr__(name):
        """gRPC and protobuf are slow to load, so they wait until a client or an error is named."""
        if name not in __all__:
            raise AttributeError(f"module 'samesay' has no attribute {name!r}")
        module = "errors" if name.endswith("Error") else "aio" if "Async" in name else "client"
        globals()[name] = getattr(import_module(f"samesay.{module}"), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *__all__})


__all__ = [
    "AlreadyExistsError",
    "AsyncClient",
    "AsyncCollection",
    "CacheStats",
    "Client",
    "Collection",
    "CollectionInfo",
    "DayUsage",
    "DeadlineExceededError",
    "DuplicateGroup",
    "Entry",
    "EntryUsage",
    "Error",
    "FailedPreconditionError",
    "Feedback",
    "Figures",
    "Hit",
    "InvalidArgumentError",
    "LabelledPair",
    "LabelledQuery",
    "ModelInfo",
    "NotFoundError",
    "PairScore",
    "PermissionDeniedError",
    "Ranked",
    "ResourceExhaustedError",
    "Result",
    "SwitchInfo",
    "TuneReport",
    "UnansweredGroup",
    "UnauthenticatedError",
    "UnavailableError",
    "Usage",
    "WordPair",
]
