"""A proxy in front of the real Label Studio that records requests and injects faults."""

import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import requests


@dataclass
class Exchange:
    """One request. A fault decides whether to `forward` it and what to `reply`."""

    method: str
    path: str
    headers: dict
    body: bytes
    _target: str
    _handler: BaseHTTPRequestHandler

    def forward(self):
        url = self._target + self.path
        return requests.request(self.method, url, data=self.body, headers=self.headers, allow_redirects=False)

    def reply(self, status, body=b"{}", headers=None, *, cut=False):
        with suppress(ConnectionError):
            self._handler.send_response(status)
            everything = {"Content-Type": "application/json", **(headers or {}), "Content-Length": len(body)}
            for name, value in everything.items():
                self._handler.send_header(name, value)
            self._handler.end_headers()
            self._handler.wfile.write(body[: len(body) // 2] if cut else body)

    def relay(self, *, cut=False):
        response = self.forward()
        content_type = {"Content-Type": response.headers.get("Content-Type", "")}
        self.reply(response.status_code, response.content, content_type, cut=cut)


class Proxy:
    def __init__(self, target):
        self.target, self.url = target, None
        self.requests = []
        self._faults = []

    def on(self, method, path, fault, times=1):
        """Let `fault(exchange)` handle the next requests with this method whose path contains `path`."""
        self._faults += [(method, path, fault)] * times

    def writes(self):
        return [(method, path) for method, path in self.requests if method != "GET" and "/token/" not in path]

    def handle(self, exchange):
        self.requests.append((exchange.method, exchange.path))
        for entry in self._faults:
            method, path, fault = entry
            if method == exchange.method and path in exchange.path:
                self._faults.remove(entry)
                return fault(exchange)
        return exchange.relay()

    @property
    def unused_faults(self):
        return len(self._faults)


@contextmanager
def serving(target):
    proxy = Proxy(target)

    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {
                name: self.headers[name] for name in ("Authorization", "Content-Type") if name in self.headers
            }
            proxy.handle(Exchange(self.command, self.path, headers, body, target, self))

        do_GET = do_POST = do_PATCH = do_DELETE = handle_any  # noqa: N815

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        proxy.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield proxy
        finally:
            server.shutdown()
