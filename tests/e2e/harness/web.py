"""Mocks on loopback: a receiver for the HTTP sink, and a schema registry.

No real registry can be installed from the package registries that the tests use.
"""

import json
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import unquote, urlsplit


class Request(NamedTuple):
    path: str
    headers: dict
    body: bytes
    time: float


class Reply(NamedTuple):
    status: int = 200
    body: object = ""
    headers: tuple = ()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        size = int(self.headers.get("Content-Length", 0))
        request = Request(self.path, dict(self.headers), self.rfile.read(size), time.monotonic())
        reply = self.server.owner.handle(request) if len(request.body) == size else None
        if reply is None:
            self.close_connection = True
            return
        body = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        for name, value in [*reply.headers, ("Content-Length", len(body))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_):
        pass


class Receiver:
    """Accepts every request, after giving the replies in `script`. None closes the connection.

    `certificates` is a folder that issue_certificates has filled.
    """

    def __init__(self, certificates=None):
        self.requests, self.accepted, self.script = [], [], []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.owner = self
        self._server.handle_error = lambda *_: None
        self._lock = threading.Lock()
        if certificates:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(certificates / "server.pem", certificates / "server.key")
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' if certificates else ''}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def handle(self, request):
        with self._lock:
            self.requests.append(request)
            return self.script.pop(0) if self.script else self.accept(request)

    def accept(self, request):
        self.accepted.append(request)
        return Reply()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class Registry(Receiver):
    """The part of Confluent's API that producers and consumers use. It checks no compatibility."""

    def __init__(self, certificates=None):
        self.schemas, self.subjects = [], {}
        super().__init__(certificates)

    def accept(self, request):
        kind, name, *rest = map(unquote, urlsplit(request.path).path.split("/")[1:])
        if kind == "schemas":
            return Reply(body={"schema": self.schemas[int(rest[0]) - 1]})
        schema = json.loads(request.body)["schema"] if request.body else None
        if rest != ["versions"] and schema not in self.subjects.get(name, []):
            return Reply(404, {"error_code": 40403, "message": "Schema not found"})
        for known in self.schemas, self.subjects.setdefault(name, []):
            if schema not in known:
                known.append(schema)
        return Reply(body={"id": self.schemas.index(schema) + 1})

    def schema_of(self, message):
        assert message[0] == 0
        return self.schemas[int.from_bytes(message[1:5], "big") - 1]
