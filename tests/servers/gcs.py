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
from contextlib import contextmanager
from functools import partial
from http.server import HTTPServer
from urllib.parse import parse_qsl, quote, unquote, urlsplit

import pytest
from gcp_storage_emulator.handlers.buckets import create_bucket
from gcp_storage_emulator.server import RequestHandler
from gcp_storage_emulator.storage import Storage
from tests.servers.faults import BUCKET, FaultyHandler, FaultyService, ProxyServer, Request, serving


def error(status):
    body = {"error": {"code": status, "message": "Refused by the test proxy", "errors": [{"message": "no"}]}}
    return status, {"Content-Type": "application/json"}, json.dumps(body).encode()


class Emulator(FaultyService):
    root = f"gs://{BUCKET}"
    upload_method = "POST"

    def __init__(self):
        super().__init__()
        self.unlisted_fields = ()
        self.storage = Storage(use_memory_fs=True)
        self.storage._write_config_to_file = lambda: None  # It dumps every object after every write.
        create_bucket(BUCKET, self.storage)

    def names(self):
        return sorted(self.storage.objects.get(BUCKET, {}))

    def plant(self, name, like):
        """An object under a name that roadseg would not write."""
        objects = self.storage.objects[BUCKET]
        objects[name] = objects[like] | {"name": name}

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


class Proxy(FaultyHandler):
    error = staticmethod(error)

    def describe(self, body):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        name = unquote(url.path.partition("/o/")[2])
        if self.command == "POST":
            name = json.loads(re.search(rb"\{.*\}", body)[0])["name"]
        elif self.command == "PUT":
            name = self.service.storage.get_resumable_file_obj(query["upload_id"])["name"]
        return Request(self.command, name, query, is_download=query.get("alt") == "media")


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
    from roadseg.storage import gcs as connection

    monkeypatch.setattr(connection, "RETRY", connection.RETRY.with_delay(0.001, 0.01))
    with running_emulator() as emulator:
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", emulator.url)
        yield emulator
