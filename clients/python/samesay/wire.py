"""Converts between protobuf messages and plain values, for both the client and the server."""

import dataclasses
from collections.abc import Iterable
from typing import Any

from google.protobuf import descriptor_pool, json_format
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from google.protobuf.struct_pb2 import Struct, Value

from samesay import limits
from samesay.errors import InvalidArgumentError
from samesay.types import (
    CollectionInfo,
    Decision,
    Entry,
    Figures,
    Hit,
    Result,
    SwitchInfo,
    TuneReport,
)
from samesay.v1 import access_pb2, feedback_pb2, index_pb2, match_pb2, sheet_pb2, similarity_pb2

# A worker finds a message by its name, which works only once its module has been imported.
_ONLY_FOUND_BY_NAME = access_pb2, feedback_pb2, sheet_pb2

_DECISIONS: dict[Decision, match_pb2.Decision] = {
    "match": match_pb2.DECISION_MATCH,
    "unsure": match_pb2.DECISION_UNSURE,
    "none": match_pb2.DECISION_NONE,
}
_DECISION_NAMES = {number: name for name, number in _DECISIONS.items()}


def read_struct(struct: Struct) -> dict[str, Any]:
    return {key: _read_value(value) for key, value in sorted(struct.fields.items())}


def _read_value(value: Value) -> Any:
    match value.WhichOneof("kind"):
        case "struct_value":
            return read_struct(value.struct_value)
        case "list_value":
            return [_read_value(item) for item in value.list_value.values]
        case "number_value":  # the wire has only doubles, and 3 should not come back as 3.0
            number = value.number_value
            is_whole = number.is_integer() and abs(number) <= limits.EXACT_INTEGER
            return int(number) if is_whole else number
        case "string_value":
            return value.string_value
        case "bool_value":
            return value.bool_value
    return None


def read[T](kind: type[T], message: Message) -> T:
    """The dataclass whose fields have the same names as the message's."""
    values = {}
    for field in dataclasses.fields(kind):  # type: ignore[arg-type]
        value = getattr(message, field.name)
        if isinstance(value, Struct):
            value = read_struct(value)
        elif not isinstance(value, str) and isinstance(value, Iterable):
            value = list(value)
        values[field.name] = value
    return kind(**values)


def read_collection(collection: index_pb2.Collection) -> CollectionInfo:
    synonyms = [list(group.words) for group in collection.synonyms]
    switch = read(SwitchInfo, collection.switch) if collection.HasField("switch") else None
    return dataclasses.replace(read(CollectionInfo, collection), synonyms=synonyms, switch=switch)


def write_collection(synonyms: Iterable[Iterable[str]] = (), **fields: Any) -> index_pb2.Collection:
    groups = [index_pb2.SynonymGroup(words=words) for words in synonyms]
    return index_pb2.Collection(synonyms=groups, **fields)


def read_tune_report(response: index_pb2.TuneCollectionResponse) -> TuneReport:
    before, after = (
        read(Figures, figures) if response.HasField("before") else None
        for figures in (response.before, response.after)
    )
    return dataclasses.replace(read(TuneReport, response), before=before, after=after)


def write_entry(entry: Entry) -> index_pb2.Entry:
    return index_pb2.Entry(
        id=entry.id,
        text=entry.text,
        variants=entry.variants,
        answer=entry.answer,
        metadata=entry.metadata or None,
    )


def read_result(result: match_pb2.MatchResult) -> Result:
    hits = [
        Hit(
            hit.id,
            hit.text,
            hit.answer,
            read_struct(hit.metadata) if hit.HasField("metadata") else {},
            hit.score,
            hit.raw_score,
            hit.phrasing,
            hit.reasons[:],
        )
        for hit in result.hits
    ]
    return Result(_DECISION_NAMES[result.decision], hits, result.truncated, result.revision)


# Each of these gives a response with one item. Joined, they are a response with all the items.
def packed_result(result: Result) -> bytes:
    """A BatchMatchResponse. Alone, it is also a MatchResponse."""
    response = match_pb2.BatchMatchResponse()
    into = response.results.add()
    into.decision = _DECISIONS[result.decision]
    into.truncated = result.truncated
    into.revision = result.revision
    for hit in result.hits:
        into.hits.add(
            id=hit.id,
            text=hit.text,
            answer=hit.answer,
            metadata=hit.metadata or None,
            score=hit.score,
            raw_score=hit.raw_score,
            phrasing=hit.phrasing,
            reasons=hit.reasons,
        )
    return response.SerializeToString()


def packed_embedding(values: list[float], truncated: bool) -> bytes:
    response = similarity_pb2.EmbedResponse()
    response.embeddings.add(values=values, truncated=truncated)
    return response.SerializeToString()


def packed_similar_words(pairs: Iterable[tuple[str, str, float]]) -> bytes:
    response = similarity_pb2.FindSimilarWordsResponse()
    response.words.add(word_pairs=write_word_pairs(pairs))
    return response.SerializeToString()


def write_word_pairs(pairs: Iterable[tuple[Any, ...]]) -> list[similarity_pb2.WordPair]:
    return [similarity_pb2.WordPair(a=a, b=b, similarity=cosine) for a, b, cosine in pairs]


def from_json(message_type: str, body: bytes) -> bytes:
    """The message of that full name, from protobuf's JSON to its binary form."""
    depth = 4 * limits.METADATA_LEVELS  # a level of metadata is up to three messages
    try:
        message = json_format.Parse(body or b"{}", _empty(message_type), max_recursion_depth=depth)
    except (json_format.ParseError, ValueError, RecursionError) as error:
        cause = str(error).partition("\n")[0][:200].encode(errors="replace").decode()
        name = message_type.rpartition(".")[2]
        raise InvalidArgumentError(f"the body is not a {name} in JSON: {cause}") from None
    return message.SerializeToString()


def to_json(message_type: str, body: bytes) -> bytes:
    options: Any = {"always_print_fields_with_no_presence": True, "ensure_ascii": False}
    message = _empty(message_type).FromString(body)
    return json_format.MessageToJson(message, indent=None, **options).encode()


def _empty(message_type: str) -> Message:
    return GetMessageClass(descriptor_pool.Default().FindMessageTypeByName(message_type))()
