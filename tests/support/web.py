"""A web server on loopback, in a thread, so that it also serves a command run as a subprocess."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Answer:
    body: str | bytes = ""
    type: str = "text/html; charset=utf-8"
    status: int = 200
    headers: dict = field(default_factory=dict)
    wait_for: threading.Event | None = None


def redirect(to):
    return Answer(status=302, headers={"Location": to})


def html(title, body):
    return f"<!doctype html><title>{title}</title><body>{body}"


class WebServer:
    """`pages` maps a path to HTML or an Answer. `requests` has the path and headers of each request."""

    def __init__(self, pages=None, host="127.0.0.1", tls=None):
        self.pages, self.requests = dict(pages or {}), []
        self._server = ThreadingHTTPServer((host, 0), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"http://{host}:{self.port}"

    @property
    def paths(self):
        return [path for path, _ in self.requests]

    def add(self, path, answer):
        self.pages[path] = answer
        return self.url + path

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server.site
        site.requests.append((self.path, self.headers))
        answer = site.pages.get(self.path.partition("?")[0], Answer("Not here.", status=404))
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        if answer.wait_for:
            answer.wait_for.wait(60)
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        with suppress(ConnectionError):
            self.send_response(answer.status)
            for name, value in {"Content-Type": answer.type, "Content-Length": len(body), **answer.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
