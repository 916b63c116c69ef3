"""`samesay match`."""

import dataclasses
import json
from typing import Annotated, Any

from typer import Argument, Option

import samesay
from samesay import limits
from samesay_cli.connection import CollectionOption, DataOption, ServerOption, connect
from samesay_cli.output import JsonOption, plain, print_json

_WIDTH = 100


def match(
    texts: Annotated[list[str], Argument(metavar="TEXT...", help="One or more questions.")],
    collection: CollectionOption,
    method: Annotated[str, Option(metavar="auto|bm25|embedding|sotm|ssf")] = "auto",
    top_k: Annotated[int, Option(metavar="K", help="The most hits.")] = limits.DEFAULT_TOP_K,
    where: Annotated[
        str | None, Option(metavar="JSON", help='A metadata filter, such as {"team": "cards"}.')
    ] = None,
    as_json: JsonOption = False,
    server: ServerOption = None,
    data: DataOption = None,
) -> None:
    """Find the entries that say the same as each text."""
    wanted = _filter(where)
    with connect(server, data) as client:
        results = client.collection(collection).match_many(texts, top_k, method, wanted)
    for text, result in zip(texts, results, strict=True):
        if as_json:
            print_json({"text": text, **dataclasses.asdict(result)})
        else:
            _show(text, result)


def _filter(where: str | None) -> Any:
    try:
        return json.loads(where) if where else None
    except ValueError as error:
        raise samesay.InvalidArgumentError(f"--where is not JSON: {error}") from None


def _show(text: str, result: samesay.Result) -> None:
    print(f"{plain(text, _WIDTH)}  ->  {result.decision}")
    for hit in result.hits:
        reasons = f"  ({'; '.join(hit.reasons)})" if hit.reasons else ""
        print(plain(f"  {hit.score:.2f}  [{hit.id}] {plain(hit.text, _WIDTH)}{reasons}"))
        if hit is result.hits[0] and hit.answer and result.decision == "match":
            print(f"        {plain(hit.answer, _WIDTH)}")
    if result.truncated:
        print("  The text is longer than the model takes, so it read only the start.")
