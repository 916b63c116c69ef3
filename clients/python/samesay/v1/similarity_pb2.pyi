from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Pair(_message.Message):
    __slots__ = ("a", "b")
    A_FIELD_NUMBER: _ClassVar[int]
    B_FIELD_NUMBER: _ClassVar[int]
    a: str
    b: str
    def __init__(self, a: _Optional[str] = ..., b: _Optional[str] = ...) -> None: ...

class WordPair(_message.Message):
    __slots__ = ("a", "b", "similarity")
    A_FIELD_NUMBER: _ClassVar[int]
    B_FIELD_NUMBER: _ClassVar[int]
    SIMILARITY_FIELD_NUMBER: _ClassVar[int]
    a: str
    b: str
    similarity: float
    def __init__(self, a: _Optional[str] = ..., b: _Optional[str] = ..., similarity: _Optional[float] = ...) -> None: ...

class PairScore(_message.Message):
    __slots__ = ("score", "truncated", "word_pairs")
    SCORE_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    WORD_PAIRS_FIELD_NUMBER: _ClassVar[int]
    score: float
    truncated: bool
    word_pairs: _containers.RepeatedCompositeFieldContainer[WordPair]
    def __init__(self, score: _Optional[float] = ..., truncated: _Optional[bool] = ..., word_pairs: _Optional[_Iterable[_Union[WordPair, _Mapping]]] = ...) -> None: ...

class ScorePairsRequest(_message.Message):
    __slots__ = ("pairs", "method", "model", "strategy", "weights", "explain", "skip_cache")
    PAIRS_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    STRATEGY_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    SKIP_CACHE_FIELD_NUMBER: _ClassVar[int]
    pairs: _containers.RepeatedCompositeFieldContainer[Pair]
    method: str
    model: str
    strategy: str
    weights: str
    explain: bool
    skip_cache: bool
    def __init__(self, pairs: _Optional[_Iterable[_Union[Pair, _Mapping]]] = ..., method: _Optional[str] = ..., model: _Optional[str] = ..., strategy: _Optional[str] = ..., weights: _Optional[str] = ..., explain: _Optional[bool] = ..., skip_cache: _Optional[bool] = ...) -> None: ...

class ScorePairsResponse(_message.Message):
    __slots__ = ("scores",)
    SCORES_FIELD_NUMBER: _ClassVar[int]
    scores: _containers.RepeatedCompositeFieldContainer[PairScore]
    def __init__(self, scores: _Optional[_Iterable[_Union[PairScore, _Mapping]]] = ...) -> None: ...

class RankRequest(_message.Message):
    __slots__ = ("query", "texts", "method", "model", "top_k", "document", "strategy", "weights", "explain", "skip_cache")
    QUERY_FIELD_NUMBER: _ClassVar[int]
    TEXTS_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    TOP_K_FIELD_NUMBER: _ClassVar[int]
    DOCUMENT_FIELD_NUMBER: _ClassVar[int]
    STRATEGY_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    SKIP_CACHE_FIELD_NUMBER: _ClassVar[int]
    query: str
    texts: _containers.RepeatedScalarFieldContainer[str]
    method: str
    model: str
    top_k: int
    document: str
    strategy: str
    weights: str
    explain: bool
    skip_cache: bool
    def __init__(self, query: _Optional[str] = ..., texts: _Optional[_Iterable[str]] = ..., method: _Optional[str] = ..., model: _Optional[str] = ..., top_k: _Optional[int] = ..., document: _Optional[str] = ..., strategy: _Optional[str] = ..., weights: _Optional[str] = ..., explain: _Optional[bool] = ..., skip_cache: _Optional[bool] = ...) -> None: ...

class RankedText(_message.Message):
    __slots__ = ("index", "score", "truncated", "word_pairs", "start", "end")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    WORD_PAIRS_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    index: int
    score: float
    truncated: bool
    word_pairs: _containers.RepeatedCompositeFieldContainer[WordPair]
    start: int
    end: int
    def __init__(self, index: _Optional[int] = ..., score: _Optional[float] = ..., truncated: _Optional[bool] = ..., word_pairs: _Optional[_Iterable[_Union[WordPair, _Mapping]]] = ..., start: _Optional[int] = ..., end: _Optional[int] = ...) -> None: ...

class RankResponse(_message.Message):
    __slots__ = ("ranking",)
    RANKING_FIELD_NUMBER: _ClassVar[int]
    ranking: _containers.RepeatedCompositeFieldContainer[RankedText]
    def __init__(self, ranking: _Optional[_Iterable[_Union[RankedText, _Mapping]]] = ...) -> None: ...

class EmbedRequest(_message.Message):
    __slots__ = ("texts", "model", "skip_cache")
    TEXTS_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SKIP_CACHE_FIELD_NUMBER: _ClassVar[int]
    texts: _containers.RepeatedScalarFieldContainer[str]
    model: str
    skip_cache: bool
    def __init__(self, texts: _Optional[_Iterable[str]] = ..., model: _Optional[str] = ..., skip_cache: _Optional[bool] = ...) -> None: ...

class Embedding(_message.Message):
    __slots__ = ("values", "truncated")
    VALUES_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[float]
    truncated: bool
    def __init__(self, values: _Optional[_Iterable[float]] = ..., truncated: _Optional[bool] = ...) -> None: ...

class EmbedResponse(_message.Message):
    __slots__ = ("embeddings",)
    EMBEDDINGS_FIELD_NUMBER: _ClassVar[int]
    embeddings: _containers.RepeatedCompositeFieldContainer[Embedding]
    def __init__(self, embeddings: _Optional[_Iterable[_Union[Embedding, _Mapping]]] = ...) -> None: ...

class FindSimilarWordsRequest(_message.Message):
    __slots__ = ("words", "model")
    WORDS_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    words: _containers.RepeatedScalarFieldContainer[str]
    model: str
    def __init__(self, words: _Optional[_Iterable[str]] = ..., model: _Optional[str] = ...) -> None: ...

class SimilarWords(_message.Message):
    __slots__ = ("word_pairs",)
    WORD_PAIRS_FIELD_NUMBER: _ClassVar[int]
    word_pairs: _containers.RepeatedCompositeFieldContainer[WordPair]
    def __init__(self, word_pairs: _Optional[_Iterable[_Union[WordPair, _Mapping]]] = ...) -> None: ...

class FindSimilarWordsResponse(_message.Message):
    __slots__ = ("words",)
    WORDS_FIELD_NUMBER: _ClassVar[int]
    words: _containers.RepeatedCompositeFieldContainer[SimilarWords]
    def __init__(self, words: _Optional[_Iterable[_Union[SimilarWords, _Mapping]]] = ...) -> None: ...

class Model(_message.Message):
    __slots__ = ("name", "loaded", "kind", "precision", "fingerprint", "max_tokens")
    NAME_FIELD_NUMBER: _ClassVar[int]
    LOADED_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    MAX_TOKENS_FIELD_NUMBER: _ClassVar[int]
    name: str
    loaded: bool
    kind: str
    precision: str
    fingerprint: str
    max_tokens: int
    def __init__(self, name: _Optional[str] = ..., loaded: _Optional[bool] = ..., kind: _Optional[str] = ..., precision: _Optional[str] = ..., fingerprint: _Optional[str] = ..., max_tokens: _Optional[int] = ...) -> None: ...

class GetModelRequest(_message.Message):
    __slots__ = ("model",)
    MODEL_FIELD_NUMBER: _ClassVar[int]
    model: str
    def __init__(self, model: _Optional[str] = ...) -> None: ...

class GetModelResponse(_message.Message):
    __slots__ = ("model",)
    MODEL_FIELD_NUMBER: _ClassVar[int]
    model: Model
    def __init__(self, model: _Optional[_Union[Model, _Mapping]] = ...) -> None: ...

class ListModelsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListModelsResponse(_message.Message):
    __slots__ = ("models",)
    MODELS_FIELD_NUMBER: _ClassVar[int]
    models: _containers.RepeatedCompositeFieldContainer[Model]
    def __init__(self, models: _Optional[_Iterable[_Union[Model, _Mapping]]] = ...) -> None: ...
