"""Stand-ins for the network between a client and its replicas, all on loopback."""

import contextlib
import socket
import socketserver
import struct
import threading


class _Running:
    def run(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Relay(_Running, socketserver.TCPServer):
    """Passes connections on to a server, and so looks like one replica of it."""

    allow_reuse_address = True

    def __init__(self, target, host="127.0.0.1", port=0):
        super().__init__((host, port), None)
        self.port, self.is_silent, self.sockets = self.server_address[1], False, []
        self._target = target.split(":")
        self.run()

    def process_request(self, request, _):
        onward = socket.create_connection(self._target)
        self.sockets += request, onward
        for ends in ((request, onward), (onward, request)):
            threading.Thread(target=self._pass_on, args=ends, daemon=True).start()

    def _pass_on(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65_536):
                if not self.is_silent:
                    sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def __exit__(self, *_):
        super().__exit__()
        for own in self.sockets:
            with contextlib.suppress(OSError), own:
                own.shutdown(socket.SHUT_RDWR)


class NameServer(_Running, socketserver.UDPServer):
    """Gives `hosts` as the IPv4 addresses of every name."""

    def __init__(self, hosts):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self.hosts = self.server_address[1], hosts
        self.run()

    def process_request(self, request, caller):
        query = request[0]
        question = query[12 : query.index(b"\0", 12) + 5]
        hosts = self.hosts if question.endswith(b"\0\1\0\1") else []  # type A, class IN
        header = query[:2] + struct.pack("!5H", 0x8180, 1, len(hosts), 0, 0)
        record = struct.pack("!3HIH", 0xC00C, 1, 1, 0, 4)  # the question's name, with a TTL of 0
        answers = b"".join(record + socket.inet_aton(host) for host in hosts)
        self.socket.sendto(header + question + answers, caller)
