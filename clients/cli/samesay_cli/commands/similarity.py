"""`samesay similarity`."""

import sys
from typing import Annotated

from typer import Argument, Option

from samesay_cli.connection import DataOption, ServerOption, connect_or_scratch
from samesay_cli.output import JsonOption, print_json


def similarity(
    a: Annotated[str, Argument(help="The first text.")],
    b: Annotated[str, Argument(help="The second text.")],
    method: Annotated[str, Option(metavar="embedding|bert")] = "embedding",
    model: Annotated[str, Option(metavar="NAME", help="A registered model.")] = "",
    as_json: JsonOption = False,
    server: ServerOption = None,
    data: DataOption = None,
) -> None:
    """Score how alike two texts are."""
    with connect_or_scratch(server, data) as client:
        (result,) = client.score_pairs([(a, b)], method, model)
    if as_json:
        print_json(result)
        return
    print(f"{result.score:.4f}")
    if result.truncated:
        print("A text is longer than the model takes, so it read only the start.", file=sys.stderr)
