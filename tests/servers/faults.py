"""What the GCS and S3 servers of the tests share: a record of requests, and faults on demand."""

import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BUCKET = "test-bucket"


@dataclass
class Request:
    method: str
    name: str
    """Of the object; empty for a listing."""
    query: dict
    is_download: bool


@dataclass
class Fault:
    kind: object
    times: float
    method: str | None
    name: str


class FaultyService:
    def __init__(self):
        self.page_size = 1000
        self.requests = []
        self.downloaded_bytes = 0
        self.faults = []
        self.lock = threading.Lock()

    def fail(self, kind, *, times=1, method=None, name=""):
        """Spoil the next requests for objects whose name ends in `name`.

        `kind` is an HTTP status; "cut" or "corrupt" for downloads; "garbled" to damage what is sent;
        "lost" to act but send no reply; or a function to call before the request goes on.
        """
        self.faults.append(Fault(kind, times, method, name))

    def take_fault(self, request):
        with self.lock:
            self.requests.append(request)
            for fault in self.faults:
                applies = request.is_download or fault.kind not in ("cut", "corrupt")
                matches = fault.method in (None, request.method) and request.name.endswith(fault.name)
                if fault.times > 0 and applies and matches:
                    fault.times -= 1
                    return fault.kind
        return None


def damaged(content):
    return content[:-1] + bytes([content[-1] ^ 1])


class FaultyHandler(BaseHTTPRequestHandler):
    """A subclass adds `describe`, which makes a Request, and `error`, which makes a status into a reply."""

    def __init__(self, service, *args):
        self.service = service
        super().__init__(*args)

    def forward(self):
        body = self.rfile.read(length := int(self.headers.get("Content-Length", 0)))
        if len(body) < length:  # The client was killed, and a bucket stores no part of an upload.
            return
        request = self.describe(body)
        fault = self.service.take_fault(request)
        if callable(fault):
            fault()
        if fault == "garbled":
            body = damaged(body)
        if isinstance(fault, int):
            status, headers, content = self.error(fault)
        else:
            status, headers, content = self.service.answer(request, self.path, dict(self.headers), body)
        self.close_connection |= fault in ("lost", "cut")
        if fault == "lost":
            return
        if fault == "corrupt":
            content = damaged(content)
        if self.command == "HEAD":
            content = b""
        else:
            headers = headers | {"Content-Length": str(len(content))}
        self.send_response_only(status)
        for key, value in headers.items():
            self.send_header(key, value)
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if fault == "cut" else content)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = forward  # noqa: N815

    def log_message(self, *args):
        pass


class ProxyServer(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def serving(server):
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield server.server_address
    finally:
        server.shutdown()
        server.server_close()
