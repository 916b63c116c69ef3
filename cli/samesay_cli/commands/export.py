"""`samesay export`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import samesay
from samesay_cli.output import JsonOption, print_outcome, show_export_progress

OutOption = Annotated[Path, Option(metavar="DIR", help="The new bundle's folder.")]
PrecisionOption = Annotated[
    Literal["int8", "fp16", "fp32"], Option(help="int8 for a CPU, fp16 for a GPU.")
]


def export(
    source: Annotated[str, Argument(help="A checkpoint's folder, or its name on Hugging Face.")],
    out: OutOption,
    precision: PrecisionOption = "int8",
    query_prefix: Annotated[
        str | None, Option(metavar="TEXT", help='Put before queries, as e5\'s "query: ".')
    ] = None,
    document_prefix: Annotated[
        str | None, Option(metavar="TEXT", help="Put before entries and ranked texts.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Turn a BERT, RoBERTa or XLM-R checkpoint into a bundle for `serve --model`."""
    from samesay_export.errors import ExportError
    from samesay_export.export import export as write_bundle
    from samesay_models.bundle import ERROR_LIMITS

    show_export_progress()
    try:
        prefixes = query_prefix, document_prefix
        manifest = write_bundle(source, out, precision, prefixes=prefixes).manifest
    except ExportError as error:
        raise samesay.InvalidArgumentError(str(error)) from error
    unit = "1 - cosine" if manifest.kind == "encoder" else "logits"
    sentence = f"Wrote {out}: {manifest.kind}, {precision}, error {manifest.error:.2g} ({unit})."
    if manifest.error > ERROR_LIMITS[manifest.kind]:
        sentence += f" This model loses much in {precision}; consider --precision fp32."
    print_outcome(as_json, sentence, out=str(out), kind=manifest.kind, error=manifest.error)
