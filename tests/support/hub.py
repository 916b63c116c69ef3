"""A small Hugging Face hub on loopback, whose commits are folders, and a SOCKS proxy to it."""

import hashlib
import json
import os
import re
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import unquote, urlsplit

_ROUTE = re.compile(
    r"(/api/models)?/[^/]+/[^/]+(/(?P<call>\w+)/(?P<revision>[^/]+))?(/(?P<file>.+))?"
)


def use_hub(monkeypatch, url, home):
    """For child processes: the library's defaults, an empty cache, and no hub but this one."""
    for name in list(os.environ):
        if re.fullmatch(r"HF_.*|DO_NOT_TRACK|DISABLE_TELEMETRY|.*_proxy", name, re.IGNORECASE):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HF_ENDPOINT", url)
    monkeypatch.setenv("HF_HOME", str(home))


class _Threaded:
    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Hub(_Threaded, ThreadingHTTPServer):
    """Every repository has the same commits."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _HubHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.commits = {}  # files by path, by commit, oldest first
        self.requests = []  # method, path and user agent

    def commit(self, folder, commit=None):
        commit = commit or f"{len(self.commits):040x}"
        files = filter(os.path.isfile, folder.rglob("*"))
        self.commits[commit] = {str(file.relative_to(folder)): file.read_bytes() for file in files}
        return commit


class _HubHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        hub.requests.append((self.command, path, self.headers["User-Agent"]))
        route = _ROUTE.fullmatch(path)
        if not route or "xet" in path:
            return self.send_error(404)
        is_latest = route["revision"] in (None, "main")
        commit = list(hub.commits)[-1] if is_latest else route["revision"]
        files = hub.commits[commit]
        match route["call"]:
            case "resolve":
                body = files[route["file"]]
            case "tree":
                body = json.dumps([_tree_entry(*file) for file in files.items()]).encode()
            case "commits":
                fields = {"authors": [], "date": "2026-01-01T00:00:00Z", "title": "", "message": ""}
                body = json.dumps([fields | {"id": own} for own in reversed(hub.commits)]).encode()
            case _:
                body = json.dumps({"id": "any/model", "sha": commit}).encode()
        self.send_response(200)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", commit)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")
        return None

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def _tree_entry(path, content):
    digest = hashlib.sha256(content).hexdigest()
    entry = {"type": "file", "path": path, "size": len(content), "oid": digest[:40]}
    if path.endswith(".safetensors"):
        entry |= {"lfs": {"oid": digest, "size": len(content), "pointerSize": 1}, "xetHash": digest}
    return entry


class SocksProxy(_Threaded, ThreadingTCPServer):
    """Hands every connection to one hub, whatever address it asks for."""

    def __init__(self, hub):
        super().__init__(("127.0.0.1", 0), _SocksHandler)
        self.url = f"socks5://127.0.0.1:{self.server_address[1]}"
        self.hub = hub


class _SocksHandler(StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        self.request.recv(3, socket.MSG_WAITALL)  # the greeting, which offers one method
        self.wfile.write(b"\5\0")
        self.request.recv(10, socket.MSG_WAITALL)  # CONNECT to an IPv4 address
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        self.server.hub.finish_request(self.request, self.client_address)
