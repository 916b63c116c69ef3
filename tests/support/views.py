"""Views built in the test's own process, with a worker's code."""

import orjson

from samesay_search.index.layout import laid_out, segment_in
from samesay_search.index.segment import indexed, snapshot_of
from samesay_search.index.view import View
from samesay_search.records import CollectionSettings, Head, ModelRef

SETTINGS = CollectionSettings(language="en", encoder=ModelRef(name="m", fingerprint="f"))


def through_bytes(segment):
    return segment_in(bytearray(b"".join(laid_out(segment, with_spare_rows=True))))


def view_of_texts(texts):
    """With no meaningful vectors."""
    phrasings = [orjson.dumps([tuple(SETTINGS.glossary().read(text))]) for text in texts]
    rows = [
        (key, str(key), orjson.dumps({"text": text}), own, b"\0\x3c")
        for key, (text, own) in enumerate(zip(texts, phrasings, strict=True), 1)
    ]
    head = Head("c", 1, "token", 1, len(rows), SETTINGS)
    return View.of(head, through_bytes(snapshot_of([indexed([rows])])))
