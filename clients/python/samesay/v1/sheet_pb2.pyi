from samesay.v1 import index_pb2 as _index_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Upload(_message.Message):
    __slots__ = ("file_name", "content", "columns", "sheet", "encoding", "separator", "quoting", "no_header", "skip_blank", "sync")
    class ColumnsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    FILE_NAME_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    SHEET_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    SEPARATOR_FIELD_NUMBER: _ClassVar[int]
    QUOTING_FIELD_NUMBER: _ClassVar[int]
    NO_HEADER_FIELD_NUMBER: _ClassVar[int]
    SKIP_BLANK_FIELD_NUMBER: _ClassVar[int]
    SYNC_FIELD_NUMBER: _ClassVar[int]
    file_name: str
    content: bytes
    columns: _containers.ScalarMap[str, str]
    sheet: str
    encoding: str
    separator: str
    quoting: str
    no_header: bool
    skip_blank: bool
    sync: bool
    def __init__(self, file_name: _Optional[str] = ..., content: _Optional[bytes] = ..., columns: _Optional[_Mapping[str, str]] = ..., sheet: _Optional[str] = ..., encoding: _Optional[str] = ..., separator: _Optional[str] = ..., quoting: _Optional[str] = ..., no_header: _Optional[bool] = ..., skip_blank: _Optional[bool] = ..., sync: _Optional[bool] = ...) -> None: ...

class GetSheetLimitsRequest(_message.Message):
    __slots__ = ("collection",)
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    collection: str
    def __init__(self, collection: _Optional[str] = ...) -> None: ...

class GetSheetLimitsResponse(_message.Message):
    __slots__ = ("file_bytes", "expanded_bytes", "entries")
    FILE_BYTES_FIELD_NUMBER: _ClassVar[int]
    EXPANDED_BYTES_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    file_bytes: int
    expanded_bytes: int
    entries: int
    def __init__(self, file_bytes: _Optional[int] = ..., expanded_bytes: _Optional[int] = ..., entries: _Optional[int] = ...) -> None: ...

class PreviewSheetRequest(_message.Message):
    __slots__ = ("collection", "upload")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    UPLOAD_FIELD_NUMBER: _ClassVar[int]
    collection: str
    upload: Upload
    def __init__(self, collection: _Optional[str] = ..., upload: _Optional[_Union[Upload, _Mapping]] = ...) -> None: ...

class SheetProblem(_message.Message):
    __slots__ = ("message", "settings")
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    message: str
    settings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, message: _Optional[str] = ..., settings: _Optional[_Iterable[str]] = ...) -> None: ...

class ColumnChoice(_message.Message):
    __slots__ = ("field", "columns", "example")
    FIELD_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    EXAMPLE_FIELD_NUMBER: _ClassVar[int]
    field: str
    columns: _containers.RepeatedScalarFieldContainer[str]
    example: str
    def __init__(self, field: _Optional[str] = ..., columns: _Optional[_Iterable[str]] = ..., example: _Optional[str] = ...) -> None: ...

class EntryChange(_message.Message):
    __slots__ = ("before", "after", "fields")
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    before: _index_pb2.Entry
    after: _index_pb2.Entry
    fields: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, before: _Optional[_Union[_index_pb2.Entry, _Mapping]] = ..., after: _Optional[_Union[_index_pb2.Entry, _Mapping]] = ..., fields: _Optional[_Iterable[str]] = ...) -> None: ...

class EntryChanges(_message.Message):
    __slots__ = ("count", "first")
    COUNT_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    count: int
    first: _containers.RepeatedCompositeFieldContainer[EntryChange]
    def __init__(self, count: _Optional[int] = ..., first: _Optional[_Iterable[_Union[EntryChange, _Mapping]]] = ...) -> None: ...

class PreviewSheetResponse(_message.Message):
    __slots__ = ("problem", "is_workbook", "sheets", "column_names", "columns", "notes", "entry_count", "added", "changed", "deleted", "is_heavy_loss", "repeated_questions", "preview_token")
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    IS_WORKBOOK_FIELD_NUMBER: _ClassVar[int]
    SHEETS_FIELD_NUMBER: _ClassVar[int]
    COLUMN_NAMES_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    ENTRY_COUNT_FIELD_NUMBER: _ClassVar[int]
    ADDED_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    DELETED_FIELD_NUMBER: _ClassVar[int]
    IS_HEAVY_LOSS_FIELD_NUMBER: _ClassVar[int]
    REPEATED_QUESTIONS_FIELD_NUMBER: _ClassVar[int]
    PREVIEW_TOKEN_FIELD_NUMBER: _ClassVar[int]
    problem: SheetProblem
    is_workbook: bool
    sheets: _containers.RepeatedScalarFieldContainer[str]
    column_names: _containers.RepeatedScalarFieldContainer[str]
    columns: _containers.RepeatedCompositeFieldContainer[ColumnChoice]
    notes: _containers.RepeatedScalarFieldContainer[str]
    entry_count: int
    added: EntryChanges
    changed: EntryChanges
    deleted: EntryChanges
    is_heavy_loss: bool
    repeated_questions: _containers.RepeatedScalarFieldContainer[str]
    preview_token: str
    def __init__(self, problem: _Optional[_Union[SheetProblem, _Mapping]] = ..., is_workbook: _Optional[bool] = ..., sheets: _Optional[_Iterable[str]] = ..., column_names: _Optional[_Iterable[str]] = ..., columns: _Optional[_Iterable[_Union[ColumnChoice, _Mapping]]] = ..., notes: _Optional[_Iterable[str]] = ..., entry_count: _Optional[int] = ..., added: _Optional[_Union[EntryChanges, _Mapping]] = ..., changed: _Optional[_Union[EntryChanges, _Mapping]] = ..., deleted: _Optional[_Union[EntryChanges, _Mapping]] = ..., is_heavy_loss: _Optional[bool] = ..., repeated_questions: _Optional[_Iterable[str]] = ..., preview_token: _Optional[str] = ...) -> None: ...

class ImportSheetRequest(_message.Message):
    __slots__ = ("collection", "upload", "preview_token", "accept_loss", "language")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    UPLOAD_FIELD_NUMBER: _ClassVar[int]
    PREVIEW_TOKEN_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_LOSS_FIELD_NUMBER: _ClassVar[int]
    LANGUAGE_FIELD_NUMBER: _ClassVar[int]
    collection: str
    upload: Upload
    preview_token: str
    accept_loss: bool
    language: str
    def __init__(self, collection: _Optional[str] = ..., upload: _Optional[_Union[Upload, _Mapping]] = ..., preview_token: _Optional[str] = ..., accept_loss: _Optional[bool] = ..., language: _Optional[str] = ...) -> None: ...

class ImportSheetResponse(_message.Message):
    __slots__ = ("revision", "added_count", "changed_count", "deleted_count")
    REVISION_FIELD_NUMBER: _ClassVar[int]
    ADDED_COUNT_FIELD_NUMBER: _ClassVar[int]
    CHANGED_COUNT_FIELD_NUMBER: _ClassVar[int]
    DELETED_COUNT_FIELD_NUMBER: _ClassVar[int]
    revision: int
    added_count: int
    changed_count: int
    deleted_count: int
    def __init__(self, revision: _Optional[int] = ..., added_count: _Optional[int] = ..., changed_count: _Optional[int] = ..., deleted_count: _Optional[int] = ...) -> None: ...

class DownloadSheetRequest(_message.Message):
    __slots__ = ("collection", "format")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    collection: str
    format: str
    def __init__(self, collection: _Optional[str] = ..., format: _Optional[str] = ...) -> None: ...

class DownloadSheetResponse(_message.Message):
    __slots__ = ("file_name", "content")
    FILE_NAME_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    file_name: str
    content: bytes
    def __init__(self, file_name: _Optional[str] = ..., content: _Optional[bytes] = ...) -> None: ...
