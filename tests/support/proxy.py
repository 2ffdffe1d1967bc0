"""An HTTP and SOCKS5 proxy on loopback. It takes every name for 127.0.0.1, so nothing goes further."""

import os
import select
import socket
import threading
from contextlib import suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit


def use_proxy(monkeypatch, url):
    """Makes this the only proxy setting."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ALL_PROXY", url)


class Proxy(ThreadingTCPServer):
    """`hosts` has the host that each connection asked for."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.hosts, self.address = [], f"127.0.0.1:{self.server_address[1]}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        first = self.rfile.read(1)
        host, port, opening = self._socks() if first == b"\5" else self._http(first)
        self.server.hosts.append(host)
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as server:
            server.sendall(opening)
            other = {server: self.connection, self.connection: server}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(2**16):
                other[ready].sendall(data)

    def _socks(self):
        read = self.rfile.read
        read(read(1)[0])
        self.wfile.write(b"\5\0")
        host = read(read(1)[0]).decode() if read(4)[3] == 3 else socket.inet_ntoa(read(4))
        port = int.from_bytes(read(2))
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        return host, port, b""

    def _http(self, first):
        method, target, version = (first + self.rfile.readline()).decode().split()
        if method != "CONNECT":
            url = urlsplit(target)
            return url.hostname, url.port, f"{method} /{target.split('/', 3)[3]} {version}\r\n".encode()
        while self.rfile.readline().strip():
            pass
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        host, _, port = target.rpartition(":")
        return host, int(port), b""
