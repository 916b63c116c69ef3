"""`samesay serve`."""

from pathlib import Path
from typing import Annotated

from typer import Option


def serve(
    data: Annotated[
        Path | None, Option(metavar="DIR", help="The data folder. [default: ./data]")
    ] = None,
    listen: Annotated[
        str | None, Option(metavar="HOST:PORT", help="[default: 127.0.0.1:50051]")
    ] = None,
    http: Annotated[
        str | None,
        Option(
            metavar="HOST:PORT", help="Also serve JSON, a page, and OpenAI's and Cohere's APIs."
        ),
    ] = None,
    metrics: Annotated[str | None, Option(metavar="HOST:PORT", help="For Prometheus.")] = None,
    keys: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="API keys: `read KEY` or `write KEY` a line, then any collections to limit it to.",
        ),
    ] = None,
    insecure: Annotated[
        bool, Option("--insecure", help="Let other machines call with no key.")
    ] = False,
    tls_cert: Annotated[Path | None, Option(metavar="FILE", help="A PEM certificate.")] = None,
    tls_key: Annotated[Path | None, Option(metavar="FILE", help="Its private key.")] = None,
    workers: Annotated[
        int | None, Option(metavar="N", help="[default: one a core, up to 32]")
    ] = None,
    device: Annotated[str | None, Option(metavar="auto|cpu|cuda", help="[default: auto]")] = None,
    database: Annotated[
        str | None, Option(metavar="URL", help="PostgreSQL, which replicas share.")
    ] = None,
    model: Annotated[
        list[str] | None,
        Option(metavar="NAME=SOURCE", help="Register a model, or a word2vec file."),
    ] = None,
    redis: Annotated[
        str | None, Option(metavar="URL", help="A Redis for the cache that servers share.")
    ] = None,
    cache_mb: Annotated[
        int | None, Option(metavar="MIB", help="The cache in memory. [default: 64]")
    ] = None,
    model_cache: Annotated[
        Path | None, Option(metavar="DIR", help="Where exported models are kept.")
    ] = None,
    log_format: Annotated[str | None, Option(metavar="text|json", help="[default: text]")] = None,
    log_calls: Annotated[bool, Option("--log-calls", help="Log every call.")] = False,
) -> None:
    """Run the gRPC server. Each option is also a SAMESAY_* variable."""
    given = {name: value for name, value in locals().items() if value is not False and value != []}
    from samesay_server.runtime.process import run
    from samesay_server.settings import read_settings

    run(read_settings(**given))
