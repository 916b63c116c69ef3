"""The samesay server. `open` embeds it in a program; `samesay serve` runs it on a port."""

from samesay_server.runtime.embedded import open

__all__ = ["open"]
