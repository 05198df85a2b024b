"""A GCS emulator on loopback, behind a proxy that adds paging, generation checks and faults.

    pytest_plugins = ["tests.servers.gcs"]

    def test_something(gcs):
        gcs.fail(503, times=2, method="POST")
        storage.write_bytes(f"{gcs.root}/name", b"content")

The fixture sets STORAGE_EMULATOR_HOST, which child processes inherit.
"""

import http.client
import json
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, unquote, urlsplit

import pytest
from gcp_storage_emulator.handlers.buckets import create_bucket
from gcp_storage_emulator.server import RequestHandler
from gcp_storage_emulator.storage import Storage

BUCKET = "test-bucket"


@dataclass
class Request:
    method: str
    name: str
    """Of the object; empty for a listing."""
    query: dict

    @property
    def is_download(self):
        return self.query.get("alt") == "media"


@dataclass
class Fault:
    kind: object
    times: float
    method: str | None
    name: str


def error(status):
    body = {"error": {"code": status, "message": "Refused by the test proxy", "errors": [{"message": "no"}]}}
    return status, {"Content-Type": "application/json"}, json.dumps(body).encode()


class Emulator:
    root = f"gs://{BUCKET}"

    def __init__(self):
        self.page_size = 1000
        self.unlisted_fields = ()
        self.requests = []
        self.downloaded_bytes = 0
        self.faults = []
        self.lock = threading.Lock()
        self.storage = Storage(use_memory_fs=True)
        self.storage._write_config_to_file = lambda: None  # It dumps every object after every write.
        create_bucket(BUCKET, self.storage)

    def fail(self, kind, *, times=1, method=None, name=""):
        """Spoil the next requests for objects whose name ends in `name`.

        `kind` is an HTTP status; "cut" or "corrupt" for downloads; "lost" to act but send no reply;
        or a function to call before the request goes on.
        """
        self.faults.append(Fault(kind, times, method, name))

    def names(self):
        return sorted(self.storage.objects.get(BUCKET, {}))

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

    def answer(self, request, path, headers, body):
        with self.lock:
            current = self.storage.objects.get(BUCKET, {}).get(request.name, {}).get("generation", "0")
            if request.method == "DELETE" and current == "0":
                return error(404)
            if request.query.get("ifGenerationMatch", current) != current:
                return error(412)
            if request.query.get("generation", current) != current:
                return error(404)
            connection = http.client.HTTPConnection(*self.address)
            connection.request(request.method, path, body, headers)
            reply = connection.getresponse()
            content = reply.read()
            connection.close()
            if stored := self.storage.objects.get(BUCKET, {}).get(
                request.name
            ):  # The emulator escapes no name.
                address = f"{self.url}/download/storage/v1/b/{BUCKET}/o/{quote(request.name, safe='')}"
                stored["mediaLink"] = f"{address}?generation={stored['generation']}&alt=media"
            self.downloaded_bytes += len(content) * request.is_download
        if request.method == "GET" and urlsplit(path).path.endswith("/o") and reply.status == 200:
            content = self.page(json.loads(content)["items"], request.query)
        return reply.status, dict(reply.getheaders()), content

    def page(self, items, query):
        size = min(self.page_size, int(query.get("maxResults", self.page_size)))
        items = [item for item in items if item["name"] > query.get("pageToken", "")]
        items = [{k: v for k, v in item.items() if k not in self.unlisted_fields} for item in items]
        more = {"nextPageToken": items[size - 1]["name"]} if len(items) > size else {}
        return json.dumps({"kind": "storage#objects", "items": items[:size]} | more).encode()


class Proxy(BaseHTTPRequestHandler):
    def __init__(self, emulator, *args):
        self.emulator = emulator
        super().__init__(*args)

    def forward(self):
        body = self.rfile.read(length := int(self.headers.get("Content-Length", 0)))
        if len(body) < length:  # The client was killed, and GCS stores no part of an upload.
            return
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        name = unquote(url.path.partition("/o/")[2])
        if self.command == "POST":
            name = json.loads(re.search(rb"\{.*\}", body)[0])["name"]
        elif self.command == "PUT":
            name = self.emulator.storage.get_resumable_file_obj(query["upload_id"])["name"]
        request = Request(self.command, name, query)
        fault = self.emulator.take_fault(request)
        if callable(fault):
            fault()
        if isinstance(fault, int):
            status, headers, content = error(fault)
        else:
            status, headers, content = self.emulator.answer(request, self.path, dict(self.headers), body)
        if fault == "lost":
            return
        if fault == "corrupt":
            content = content[:-1] + bytes([content[-1] ^ 1])
        self.send_response(status)
        for key, value in (headers | {"Content-Length": str(len(content))}).items():
            self.send_header(key, value)
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if fault == "cut" else content)

    do_GET = do_POST = do_PUT = do_DELETE = forward  # noqa: N815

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


@contextmanager
def running_emulator():
    """An Emulator whose `url` is the value for STORAGE_EMULATOR_HOST."""
    emulator = Emulator()
    with (
        serving(HTTPServer(("127.0.0.1", 0), partial(RequestHandler, emulator.storage))) as emulator.address,
        serving(ProxyServer(("127.0.0.1", 0), partial(Proxy, emulator))) as (host, port),
    ):
        emulator.url = f"http://{host}:{port}"
        yield emulator


@pytest.fixture
def gcs(monkeypatch):
    from roadseg.stores import gcs as connection

    monkeypatch.setattr(connection, "RETRY", connection.RETRY.with_delay(0.001, 0.01))
    with running_emulator() as emulator:
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", emulator.url)
        yield emulator
