"""SheetService, over gRPC, on tiny models."""

import asyncio
import gzip
import io
import pickle
import zipfile

import grpc
import openpyxl
import pytest

from samesay import Entry, Error, UnavailableError, limits
from samesay.v1 import sheet_pb2 as pb
from samesay.v1.sheet_pb2_grpc import SheetServiceStub
from samesay_files.uploads import without_options
from samesay_server.collections.sheets import Sheets
from samesay_workers.tasks import SheetWrite


@pytest.fixture
def sheets(server):
    with grpc.insecure_channel(server.address) as channel:
        yield SheetServiceStub(channel)


def upload_of(content, file_name="faq.csv", **settings):
    content = content.encode() if isinstance(content, str) else content
    return pb.Upload(file_name=file_name, content=content, **settings)


def preview(sheets, name, upload):
    return sheets.PreviewSheet(pb.PreviewSheetRequest(collection=name, upload=upload))


def import_(sheets, name, upload, token=None, **fields):
    token = preview(sheets, name, upload).preview_token if token is None else token
    return sheets.ImportSheet(
        pb.ImportSheetRequest(collection=name, upload=upload, preview_token=token, **fields)
    )


def refusal(call, *arguments, **fields):
    with pytest.raises(grpc.RpcError) as raised:
        call(*arguments, **fields)
    return raised.value.code().name, raised.value.details()


def test_a_preview_writes_nothing_and_an_import_makes_the_collection(sheets, client, name):
    upload = upload_of("问题,答案,部门\n校车要钱吗？,不收费。,后勤\n".encode("gbk"))
    shown = preview(sheets, name, upload)
    assert [(own.field, *own.columns, own.example) for own in shown.columns] == [
        ("text", "问题", "校车要钱吗？"),
        ("answer", "答案", "不收费。"),
        ("metadata", "部门", "后勤"),
    ]
    assert name not in [own.name for own in client.list_collections()]
    assert import_(sheets, name, upload, shown.preview_token).added_count == 1
    (entry,) = client.collection(name).entries()
    assert (entry.answer, entry.metadata) == ("不收费。", {"部门": "后勤"})


def test_any_column_that_a_preview_offers_can_be_chosen(sheets, name):
    content = "In the app.,How do I pay?\nAt the desk.,Where do I sign?\n"
    answer, text = preview(sheets, name, upload_of(content)).column_names
    shown = preview(sheets, name, upload_of(content, columns={"text": text, "answer": answer}))
    assert [(own.after.text, own.after.answer) for own in shown.added.first] == [
        ("How do I pay?", "In the app."),
        ("Where do I sign?", "At the desk."),
    ]


def test_only_what_was_previewed_is_imported(sheets, make_collection):
    faq = make_collection(
        {"id": "a", "text": "One?", "variants": ["Uno?"]}, "Two?", encoder="tiny-encoder"
    )
    upload = upload_of("id,text,answer\na,One?,Yes\n", sync=True)
    shown = preview(sheets, faq.name, upload)
    assert shown.changed.first[0].fields == ["answer"]
    assert (shown.deleted.first[0].before.text, shown.is_heavy_loss) == ("Two?", True)
    before, token = faq.entries(), shown.preview_token

    assert "accept_loss" in refusal(import_, sheets, faq.name, upload, token)[1]
    other = upload_of("id,text,answer\na,One?,No\n", sync=True)
    assert refusal(import_, sheets, faq.name, other, token)[0] == "FAILED_PRECONDITION"
    assert faq.entries() == before

    import_(sheets, faq.name, upload, token, accept_loss=True)
    assert [(own.answer, own.variants) for own in faq.entries()] == [("Yes", ["Uno?"])]


@pytest.mark.parametrize("ending", ["xlsx", "csv"])
def test_a_downloaded_sheet_changes_nothing_when_it_is_uploaded(sheets, make_collection, ending):
    entry = {"id": "007", "text": "=1+1", "variants": ["a|b"], "metadata": {"tier": 2, "on": True}}
    faq = make_collection(entry, "Gone?", "Kept?", encoder="tiny-encoder")
    faq.delete(["1"])
    file = sheets.DownloadSheet(pb.DownloadSheetRequest(collection=faq.name, format=ending))
    shown = preview(sheets, faq.name, upload_of(file.content, file.file_name, sync=True))
    assert shown.entry_count == 2
    assert shown.added.count == shown.changed.count == shown.deleted.count == 0


def test_an_import_that_stops_between_writes_says_how_much_stands():
    class LosesItsDatabase:
        async def upsert(self, *_):
            return 2

        async def delete(self, *_):
            raise UnavailableError("the database can't be reached")

    writes = SheetWrite([Entry("a", "One?")], {"a": ""}), SheetWrite([], {"b": "etag"})
    with pytest.raises(Error, match=r"stopped after 1 of its changes.*can't be reached") as raised:
        asyncio.run(Sheets(None, LosesItsDatabase())._write("c", list(map(pickle.dumps, writes))))
    assert raised.value.code == grpc.StatusCode.ABORTED


def test_an_upload_past_a_limit_is_refused_and_the_server_goes_on(sheets, faq):
    most = sheets.GetSheetLimits(pb.GetSheetLimitsRequest(collection="c"))
    assert 4 * most.file_bytes / 3 < limits.MESSAGE_BYTES
    code, message = refusal(preview, sheets, "c", upload_of(b"a" * (most.file_bytes + 1)))
    assert code == "INVALID_ARGUMENT" and f"{most.file_bytes:,}" in message

    megabyte, count = b" " * 2**20, most.expanded_bytes // 2**20 + 1
    with (
        zipfile.ZipFile(zipped := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("xl/sharedStrings.xml", "w") as part,
    ):
        part.writelines([megabyte] * count)
    for name, content in (
        ("f.csv.gz", gzip.compress(megabyte) * count),
        ("f.xlsx", zipped.getvalue()),
    ):
        assert "expands past" in preview(sheets, "c", upload_of(content, name)).problem.message

    sparse = openpyxl.Workbook()  # 5 KB, whose grid would take gigabytes
    sparse.active["A1"], sparse.active["ZZ140000"] = "question", "far away"
    sparse.save(saved := io.BytesIO())
    problem = preview(sheets, "c", upload_of(saved.getvalue(), "f.xlsx")).problem
    assert "98,280,000 cells, past the limit" in problem.message

    cells = gzip.compress(b"question\n") + gzip.compress(b"," * 2**20) * (count - 2)
    problem = preview(
        sheets, "c", upload_of(cells, "f.csv.gz", encoding="utf-8", separator=",")
    ).problem
    assert "too large to read" in problem.message  # by the limit on its process's memory
    assert faq.match("forgot pin").hits[0].id == "pin"


@pytest.mark.parametrize(
    ("message", "cause", "settings"),
    [
        (
            "f, line 3: 'q' is blank; fill it in, or give --skip-blank",
            "f, line 3: 'q' is blank",
            ["skip_blank"],
        ),
        (
            "f has no column for text; it has 'a'. Give --column text=NAME",
            "f has no column for text; it has 'a'",
            ["columns"],
        ),
        ("--encoding x is not known", "the encoding x is not known", ["encoding"]),
        ("f holds a web page; download it again", "f holds a web page; download it again", []),
    ],
)
def test_the_readers_advice_on_options_becomes_settings(message, cause, settings):
    assert without_options(message) == (cause, settings)
