"""`samesay similarity`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import samesay
from samesay import limits
from samesay.operations import SimilarityOptions
from samesay_cli.connection import DataOption, ServerOption, connect_or_scratch
from samesay_cli.file_options import EncodingOption
from samesay_cli.output import JsonOption, print_json
from samesay_files.showing import plain
from samesay_files.text import read_text


def similarity(
    a: Annotated[str, Argument(help="The first text, or a document's title.")],
    b: Annotated[str | None, Argument(help="The second text.")] = None,
    document: Annotated[
        Path | None, Option(metavar="FILE", help="Rank this file's sentences, in place of B.")
    ] = None,
    method: Annotated[str, Option(metavar="embedding|bert|relstm|ssf")] = "embedding",
    model: Annotated[str, Option(metavar="NAME", help="A registered model.")] = "",
    strategy: Annotated[str, Option(metavar="indexed|naive|temporary", help="For ssf.")] = "",
    weights: Annotated[str, Option(metavar="idf|frequency", help="For ssf.")] = "",
    explain: Annotated[bool, Option("--explain", help="For ssf: list the matched words.")] = False,
    top_k: Annotated[int, Option(metavar="K", help="The most sentences.")] = limits.DEFAULT_TOP_K,
    encoding: EncodingOption = "",
    as_json: JsonOption = False,
    server: ServerOption = None,
    data: DataOption = None,
) -> None:
    """Score how alike two texts are, or find a document's closest sentences."""
    if (b is None) == (document is None):
        raise samesay.InvalidArgumentError("give a second text, or else --document")
    text = read_text(document, encoding) if document else b or ""
    options = SimilarityOptions(model=model, strategy=strategy, weights=weights, explain=explain)
    results: list[samesay.Ranked] | list[samesay.PairScore]
    with connect_or_scratch(server, data) as client:
        if document:
            results = client.rank_sentences(a, text, method, top_k, **options)
        else:
            results = client.score_pairs([(a, text)], method, **options)
    for result in results:
        (print_json if as_json else _show)(result)
    if not as_json and any(result.truncated for result in results):
        print("A text is longer than the model takes, so it read only the start.", file=sys.stderr)


def _show(result: samesay.Ranked | samesay.PairScore) -> None:
    if isinstance(result, samesay.Ranked):
        print(f"{result.score:.4f}  [{result.start}:{result.end}] {plain(result.text)}")
    else:
        print(f"{result.score:.4f}")
    for pair in result.word_pairs:
        print(f"  {pair.similarity:.2f}  {pair.a} ~ {pair.b}")
