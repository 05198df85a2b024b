"""moto's S3 server on loopback, behind a handler that adds paging, checksum checks and faults.

    pytest_plugins = ["tests.servers.s3"]

The `s3` fixture is used like `gcs`, and sets the AWS_ variables, which child processes inherit. `bucket` is
each of the two in turn, and needs tests.servers.gcs as well.
"""

import base64
import hashlib
import re
from contextlib import contextmanager
from functools import cache, partial
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import pytest
from tests.servers.faults import BUCKET, FaultyHandler, FaultyService, ProxyServer, Request, serving

KEY = "test-key"


@cache
def moto_app():
    from moto.server import create_backend_app

    return create_backend_app("s3")


def error(status, code="Refused"):
    return status, {}, f"<Error><Code>{code}</Code><Message>Refused by the test</Message></Error>".encode()


def scrambled(text):
    """Turns each ETag into one that is not an MD5, and back again."""
    return re.sub(r"\b[0-9a-f]{32}\b", lambda match: match[0][::-1], text)


class S3Server(FaultyService):
    root = f"s3://{BUCKET}"
    upload_method = "PUT"

    def __init__(self):
        from moto.s3.models import s3_backends

        super().__init__()
        self.has_kms_key = False
        self.signers = set()
        self.backend = s3_backends["123456789012"]["aws"]
        self.backend.reset()
        self.bucket = self.backend.create_bucket(BUCKET, "us-east-1")

    def names(self):
        return sorted(self.bucket.keys)

    def plant(self, name, like):
        """An object under a name that roadseg would not write."""
        self.backend.put_object(BUCKET, name, self.bucket.keys[like].value)

    def answer(self, request, path, headers, body):
        self.signers.add(re.search("Credential=([^/]*)", headers["Authorization"])[1])
        if headers.get("Content-MD5") not in (None, base64.b64encode(hashlib.md5(body).digest()).decode()):
            return error(400, "BadDigest")
        query = request.query
        if "list-type" in query:
            query = query | {"max-keys": min(self.page_size, int(query.get("max-keys", self.page_size)))}
        translated = scrambled if self.has_kms_key else str
        if "If-Match" in headers:
            headers["If-Match"] = translated(headers["If-Match"])
        if request.method == "POST":
            body = translated(body.decode()).encode()
        with self.lock:
            if request.method == "POST" and "uploadId" in query:  # moto checks neither of these here.
                if query["uploadId"] not in self.bucket.multiparts:
                    return error(404, "NoSuchUpload")
                if headers.get("If-Match") not in (
                    None,
                    getattr(self.bucket.keys.get(request.name), "etag", ""),
                ):
                    return error(412, "PreconditionFailed")
            reply = (
                moto_app()
                .test_client()
                .open(
                    f"{urlsplit(path).path}?{urlencode(query)}",
                    base_url=self.url,
                    method=request.method,
                    headers=headers,
                    data=body,
                )
            )
            self.downloaded_bytes += len(reply.data) * request.is_download
        headers = {
            name: translated(value) if name.lower() == "etag" else value for name, value in reply.headers
        }
        if self.has_kms_key:
            headers["x-amz-server-side-encryption"] = "aws:kms"
        if request.is_download:
            return reply.status_code, headers, reply.data
        content = re.sub("<ETag>.*?</ETag>", lambda match: translated(match[0]), reply.text)
        return reply.status_code, headers, content.encode()


class Handler(FaultyHandler):
    protocol_version = "HTTP/1.1"  # botocore waits for "100 Continue" before it sends a body.
    disable_nagle_algorithm = True
    error = staticmethod(error)

    def describe(self, body):
        url = urlsplit(self.path)
        name = unquote(url.path[1:].partition("/")[2])
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        return Request(self.command, name, query, is_download=self.command == "GET" and bool(name))


@contextmanager
def running_s3():
    """An S3Server whose `url` is the value for AWS_ENDPOINT_URL."""
    server = S3Server()
    with serving(ProxyServer(("127.0.0.1", 0), partial(Handler, server))) as (host, port):
        server.url = f"http://{host}:{port}"
        yield server


@pytest.fixture
def s3(monkeypatch):
    from roadseg.storage import s3 as connection

    monkeypatch.setattr(connection, "BACKOFF_S", 0.001)
    with running_s3() as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test-secret")
        monkeypatch.setenv("MINIO_ENDPOINT_URL", server.url)  # The default must never be contacted.
        yield server


@pytest.fixture(params=["gcs", "s3"])
def bucket(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["disk", "gcs", "s3"])
def root(request, tmp_path):
    """An empty folder in each kind of store."""
    return str(tmp_path) if request.param == "disk" else request.getfixturevalue(request.param).root
