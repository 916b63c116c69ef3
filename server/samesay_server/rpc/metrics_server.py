"""Serves Prometheus metrics on threads of their own, so that a busy event loop can be watched."""

import socket
import sys
import threading
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

import prometheus_client

_MOST_CONNECTIONS = 32


class _Handler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, *_: Any) -> None:
        pass


class MetricsServer(ThreadingMixIn, WSGIServer):
    """The library's own server would keep any number of idle connections, for ever."""

    daemon_threads = True
    request_queue_size = 2_048

    def __init__(self, host: str, port: int) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self._places = threading.Semaphore(_MOST_CONNECTIONS)
        super().__init__((host, port), _Handler)
        self.set_app(prometheus_client.make_wsgi_app())
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def process_request(self, request: Any, client_address: Any) -> None:
        self._places.acquire()
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        super().close_request(request)
        self._places.release()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # a caller who has gone, or is silent
            super().handle_error(request, client_address)
