from google.protobuf import struct_pb2 as _struct_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Decision(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    DECISION_UNSPECIFIED: _ClassVar[Decision]
    DECISION_MATCH: _ClassVar[Decision]
    DECISION_UNSURE: _ClassVar[Decision]
    DECISION_NONE: _ClassVar[Decision]
DECISION_UNSPECIFIED: Decision
DECISION_MATCH: Decision
DECISION_UNSURE: Decision
DECISION_NONE: Decision

class Hit(_message.Message):
    __slots__ = ("id", "text", "answer", "metadata", "score", "raw_score", "phrasing", "reasons")
    ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    RAW_SCORE_FIELD_NUMBER: _ClassVar[int]
    PHRASING_FIELD_NUMBER: _ClassVar[int]
    REASONS_FIELD_NUMBER: _ClassVar[int]
    id: str
    text: str
    answer: str
    metadata: _struct_pb2.Struct
    score: float
    raw_score: float
    phrasing: str
    reasons: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, id: _Optional[str] = ..., text: _Optional[str] = ..., answer: _Optional[str] = ..., metadata: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., score: _Optional[float] = ..., raw_score: _Optional[float] = ..., phrasing: _Optional[str] = ..., reasons: _Optional[_Iterable[str]] = ...) -> None: ...

class MatchResult(_message.Message):
    __slots__ = ("decision", "hits", "truncated", "revision", "note")
    DECISION_FIELD_NUMBER: _ClassVar[int]
    HITS_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    decision: Decision
    hits: _containers.RepeatedCompositeFieldContainer[Hit]
    truncated: bool
    revision: int
    note: str
    def __init__(self, decision: _Optional[_Union[Decision, str]] = ..., hits: _Optional[_Iterable[_Union[Hit, _Mapping]]] = ..., truncated: _Optional[bool] = ..., revision: _Optional[int] = ..., note: _Optional[str] = ...) -> None: ...

class MatchRequest(_message.Message):
    __slots__ = ("collection", "text", "top_k", "method", "where", "min_revision", "model", "skip_cache", "skip_log")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    TOP_K_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    WHERE_FIELD_NUMBER: _ClassVar[int]
    MIN_REVISION_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SKIP_CACHE_FIELD_NUMBER: _ClassVar[int]
    SKIP_LOG_FIELD_NUMBER: _ClassVar[int]
    collection: str
    text: str
    top_k: int
    method: str
    where: _struct_pb2.Struct
    min_revision: int
    model: str
    skip_cache: bool
    skip_log: bool
    def __init__(self, collection: _Optional[str] = ..., text: _Optional[str] = ..., top_k: _Optional[int] = ..., method: _Optional[str] = ..., where: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., min_revision: _Optional[int] = ..., model: _Optional[str] = ..., skip_cache: _Optional[bool] = ..., skip_log: _Optional[bool] = ...) -> None: ...

class MatchResponse(_message.Message):
    __slots__ = ("result",)
    RESULT_FIELD_NUMBER: _ClassVar[int]
    result: MatchResult
    def __init__(self, result: _Optional[_Union[MatchResult, _Mapping]] = ...) -> None: ...

class BatchMatchRequest(_message.Message):
    __slots__ = ("collection", "texts", "top_k", "method", "where", "min_revision", "model", "skip_cache", "skip_log")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    TEXTS_FIELD_NUMBER: _ClassVar[int]
    TOP_K_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    WHERE_FIELD_NUMBER: _ClassVar[int]
    MIN_REVISION_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SKIP_CACHE_FIELD_NUMBER: _ClassVar[int]
    SKIP_LOG_FIELD_NUMBER: _ClassVar[int]
    collection: str
    texts: _containers.RepeatedScalarFieldContainer[str]
    top_k: int
    method: str
    where: _struct_pb2.Struct
    min_revision: int
    model: str
    skip_cache: bool
    skip_log: bool
    def __init__(self, collection: _Optional[str] = ..., texts: _Optional[_Iterable[str]] = ..., top_k: _Optional[int] = ..., method: _Optional[str] = ..., where: _Optional[_Union[_struct_pb2.Struct, _Mapping]] = ..., min_revision: _Optional[int] = ..., model: _Optional[str] = ..., skip_cache: _Optional[bool] = ..., skip_log: _Optional[bool] = ...) -> None: ...

class BatchMatchResponse(_message.Message):
    __slots__ = ("results",)
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[MatchResult]
    def __init__(self, results: _Optional[_Iterable[_Union[MatchResult, _Mapping]]] = ...) -> None: ...

class CacheStats(_message.Message):
    __slots__ = ("kind", "memory_hits", "redis_hits", "joined", "misses")
    KIND_FIELD_NUMBER: _ClassVar[int]
    MEMORY_HITS_FIELD_NUMBER: _ClassVar[int]
    REDIS_HITS_FIELD_NUMBER: _ClassVar[int]
    JOINED_FIELD_NUMBER: _ClassVar[int]
    MISSES_FIELD_NUMBER: _ClassVar[int]
    kind: str
    memory_hits: int
    redis_hits: int
    joined: int
    misses: int
    def __init__(self, kind: _Optional[str] = ..., memory_hits: _Optional[int] = ..., redis_hits: _Optional[int] = ..., joined: _Optional[int] = ..., misses: _Optional[int] = ...) -> None: ...

class GetCacheStatsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetCacheStatsResponse(_message.Message):
    __slots__ = ("kinds",)
    KINDS_FIELD_NUMBER: _ClassVar[int]
    kinds: _containers.RepeatedCompositeFieldContainer[CacheStats]
    def __init__(self, kinds: _Optional[_Iterable[_Union[CacheStats, _Mapping]]] = ...) -> None: ...
