"""A client that keeps a data folder's server alive."""

import contextlib
from collections.abc import Callable
from typing import BinaryIO

from samesay import Client
from samesay_server.runtime.folder import DataFolder


class EmbeddedClient(Client):
    def __init__(
        self,
        folder: DataFolder,
        wait_for_server: Callable[[], None],
        lease: BinaryIO,
        timeout: float,
    ) -> None:
        super().__init__(folder.address, timeout=timeout)
        self._folder = folder
        self._lease = lease

        def reconnect() -> None:
            """It also keeps the lease alive for a collection's handle that outlives its client."""
            if not lease.closed:
                with folder.turn():
                    wait_for_server()

        self._connection.reconnect = reconnect

    def close(self) -> None:
        """The last to leave waits for the engine to end, so the folder is then free to move."""
        super().close()
        # If the folder has been removed, there is nothing left to wait for.
        with self._lease, contextlib.suppress(FileNotFoundError), self._folder.turn():
            self._lease.close()
            if not self._folder.is_leased():
                self._folder.wait_for_embedded_server_to_end()
