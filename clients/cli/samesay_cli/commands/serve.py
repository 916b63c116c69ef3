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
    insecure: Annotated[
        bool, Option("--insecure", help="Allow an address that other machines can reach.")
    ] = False,
    workers: Annotated[
        int | None, Option(metavar="N", help="[default: one a core, up to 16, or one a GPU]")
    ] = None,
    device: Annotated[str | None, Option(metavar="auto|cpu|cuda", help="[default: auto]")] = None,
    database: Annotated[
        str | None, Option(metavar="URL", help="A database that several servers share.")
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
) -> None:
    """Run the gRPC server. Each option is also a SAMESAY_* variable."""
    from samesay_server.process import run
    from samesay_server.settings import read_settings

    run(
        read_settings(
            data=data,
            listen=listen,
            insecure=insecure or None,
            workers=workers,
            device=device,
            database=database,
            model=model or None,
            redis=redis,
            cache_mb=cache_mb,
            model_cache=model_cache,
        )
    )
