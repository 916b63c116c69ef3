"""SheetService."""

from typing import Any

from samesay import checks, limits
from samesay.errors import InvalidArgumentError
from samesay.v1 import sheet_pb2 as pb
from samesay_files.options import FileOptions
from samesay_server.collections.sheets import Sheets
from samesay_server.engine import Engine
from samesay_server.rpc.access import GRANT
from samesay_workers import tasks

FILE_BYTES = 10 * 2**20  # in JSON it grows by a third, and must still fit a request
EXPANDED_BYTES = 128 * 2**20
ENTRIES = 200_000

_NAME_CHARACTERS = 255
_FIELDS = "text", "id", "variants", "answer", "metadata"


class SheetService:
    DESCRIPTOR = pb.DESCRIPTOR.services_by_name["SheetService"]

    def __init__(self, engine: Engine) -> None:
        self._sheets = Sheets(engine.pool, engine.catalog)

    async def get_sheet_limits(
        self, request: pb.GetSheetLimitsRequest
    ) -> pb.GetSheetLimitsResponse:
        checks.collection_of(request)
        return pb.GetSheetLimitsResponse(
            file_bytes=FILE_BYTES, expanded_bytes=EXPANDED_BYTES, entries=ENTRIES
        )

    async def preview_sheet(self, request: pb.PreviewSheetRequest) -> pb.PreviewSheetResponse:
        preview = await self._sheets.preview(
            checks.collection_of(request), _reading(request.upload)
        )
        return pb.PreviewSheetResponse(**preview)

    async def import_sheet(self, request: pb.ImportSheetRequest) -> pb.ImportSheetResponse:
        imported = await self._sheets.import_(
            checks.collection_of(request),
            _reading(request.upload),
            request.preview_token,
            request.accept_loss,
            # CreateCollection holds a limited key to its quota of collections.
            None if GRANT.get().is_limited else request.language,
        )
        return pb.ImportSheetResponse(**imported._asdict())

    async def download_sheet(self, request: pb.DownloadSheetRequest) -> pb.DownloadSheetResponse:
        name = checks.collection_of(request)
        ending: Any = checks.check_choice(request.format, "format", ("xlsx", "csv"))
        content = await self._sheets.download(name, ending)
        return pb.DownloadSheetResponse(file_name=f"{name}.{ending}", content=content)


def _reading(upload: pb.Upload) -> tasks.ReadSheet:
    def short(field: str) -> str:
        return checks.check_string(getattr(upload, field), f"upload.{field}", _NAME_CHARACTERS)

    if not (name := short("file_name")):
        raise InvalidArgumentError("upload.file_name is empty; its ending gives the file's format")
    if len(content := upload.content) > FILE_BYTES:
        raise InvalidArgumentError(
            f"{name} is {len(content):,} bytes; the limit is {FILE_BYTES:,}, so split it into "
            "smaller files"
        )
    columns = [
        checks.check_choice(field or " ", "upload.columns", _FIELDS)
        + "="
        + checks.check_string(column, f"upload.columns[{field}]", limits.TEXT_CHARACTERS)
        for field, column in upload.columns.items()
    ]
    quoting: Any = checks.check_choice(upload.quoting, "upload.quoting", ("auto", "csv", "none"))
    options = FileOptions(
        column=sorted(columns),
        no_header=upload.no_header,
        skip_blank=upload.skip_blank,
        separator=short("separator"),
        quoting=quoting,
        encoding=short("encoding"),
        sheet=short("sheet"),
    )
    return tasks.ReadSheet(name, content, options, upload.sync, EXPANDED_BYTES, ENTRIES)
