"""What is particular to S3. test_storage.py and test_publishing.py hold what all stores must do."""

import hashlib
import io
import os
import random
import socket
import subprocess
import sys

import boto3
import pytest
from tests.geo.files import photo, save_tiff

from roadseg import storage
from roadseg.artifacts.publishing import new_file
from roadseg.errors import InputError, TransientError
from roadseg.storage import s3_uploads
from roadseg.storage.base import ABSENT, OtherWriterError

pytest_plugins = ["tests.servers.s3"]

LARGE = random.Random(0).randbytes(10 << 20)
SIZES = pytest.mark.parametrize("content", [b"roads", LARGE], ids=["small", "large"])


def write(uri, content, generation=None):
    return storage.store_of(uri).write(io.BytesIO(content), uri, generation)


def publish(uri, content):
    with new_file(uri) as path:
        path.write_bytes(content)


def test_a_large_file_goes_in_checked_parts_and_keeps_its_md5(s3):
    uri = f"{s3.root}/large"
    s3.fail("garbled", method="PUT")
    storage.write_bytes(uri, LARGE)
    assert sum("partNumber" in request.query for request in s3.requests) == 3
    assert storage.file_digests(uri) == {"large": hashlib.md5(LARGE).hexdigest()}
    assert s3.downloaded_bytes == 0
    s3.fail("corrupt")
    assert storage.read_bytes(uri) == LARGE


def test_parts_grow_to_stay_within_s3_s_count(s3, monkeypatch):
    monkeypatch.setattr(s3_uploads, "PART_BYTES", 1)
    monkeypatch.setattr(s3_uploads, "MAX_PARTS", 2)
    assert write(f"{s3.root}/large", LARGE).endswith('-2"')


def test_a_failed_upload_leaves_no_parts(s3):
    s3.fail(403, method="PUT")
    with pytest.raises(InputError):
        storage.write_bytes(f"{s3.root}/large", LARGE)
    assert not s3.bucket.multiparts and not s3.names()


@SIZES
def test_writing_the_same_content_again_outdates_its_generation(s3, content):
    uri = f"{s3.root}/file"
    first = write(uri, content, ABSENT)
    write(uri, content, first)
    for outdated in (first, ABSENT):
        with pytest.raises(OtherWriterError):
            write(uri, content[::-1], outdated)
    with pytest.raises(OtherWriterError):
        storage.store_of(uri).remove(uri, first)
    assert storage.read_bytes(uri) == content


def test_a_lost_reply_to_the_last_request_of_a_large_upload_is_no_other_writer(s3):
    s3.fail(None, method="POST")
    s3.fail("lost", method="POST")
    assert write(f"{s3.root}/large", LARGE, ABSENT) == s3.bucket.keys["large"].etag
    assert sum(request.method == "POST" for request in s3.requests) == 3


def test_a_name_that_an_emptied_folder_still_blocks_is_no_other_writer(s3):
    s3.fail(412, method="PUT")
    with pytest.raises(TransientError, match="emptied folder"):
        write(f"{s3.root}/file", b"roads", ABSENT)


@SIZES
@pytest.mark.parametrize("has_kms_key", [False, True])
def test_own_output_is_replaced_and_an_edit_that_keeps_the_metadata_is_not(s3, content, has_kms_key):
    s3.has_kms_key = has_kms_key
    uri = f"{s3.root}/out.bin"
    for _ in range(3):
        publish(uri, content)
    assert (s3.downloaded_bytes > len(LARGE)) == (has_kms_key and content is LARGE)
    before = storage.file_digests(uri)
    client, place = boto3.Session().client("s3"), {"Bucket": "test-bucket", "Key": "out.bin"}
    client.put_object(**place, Body=content[::-1], Metadata=client.head_object(**place)["Metadata"])
    assert storage.file_digests(uri) != before
    with pytest.raises(InputError, match="was changed"):
        publish(uri, content)
    assert storage.read_bytes(uri) == content[::-1]


def test_empty_variables_count_as_unset(s3, monkeypatch):
    for name in ("DEFAULT_REGION", "PROFILE", "SESSION_TOKEN", "ENDPOINT_URL_S3", "MAX_ATTEMPTS"):
        monkeypatch.setenv(f"AWS_{name}", "")
    assert storage.list_files(s3.root) == []


def test_a_local_geotiff_needs_no_aws_setup(tmp_path, pytestconfig):
    script = "import sys; from tests.geo.files import read_image; read_image(sys.argv[1])"
    script += "; import rasterio; rasterio.Env()"
    empty = dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_PROFILE"], "")
    path = save_tiff(tmp_path / "a.tif", photo())
    subprocess.run(
        [sys.executable, "-c", script, path], env=os.environ | empty, cwd=pytestconfig.rootpath, check=True
    )


def test_minio_has_its_own_connection(s3, monkeypatch):
    storage.write_bytes(f"{s3.root}/file", b"roads")
    s3.signers.clear()
    monkeypatch.setenv("MINIO_ACCESS_KEY", "kubeflow")
    monkeypatch.setenv("MINIO_SECRET_KEY", "secret")
    for name, value in {"ENDPOINT_URL": "x", "PROFILE": "absent", "USE_FIPS_ENDPOINT": "true"}.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    assert storage.read_bytes("minio://test-bucket/file") == b"roads"
    assert s3.signers == {"kubeflow"}


@pytest.mark.parametrize(
    ("scheme", "variables", "words"),
    [
        ("minio", {}, "MINIO_ACCESS_KEY"),
        ("minio", {"MINIO_ACCESS_KEY": "kubeflow", "MINIO_SECRET_KEY": ""}, "MINIO_SECRET_KEY"),
        ("s3", {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "Cannot sign in.*AWS_ACCESS_KEY_ID"),
        ("s3", {"AWS_SECRET_ACCESS_KEY": ""}, "Cannot sign in.*AWS_SECRET_ACCESS_KEY"),
        ("s3", {"AWS_PROFILE": "absent"}, r"profile \(absent\)"),
        ("s3", {"AWS_ENDPOINT_URL": "127.0.0.1"}, "starts with http://"),
    ],
)
def test_an_incomplete_setup_is_refused_without_a_request(s3, monkeypatch, scheme, variables, words):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=words):
        storage.list_files(f"{scheme}://test-bucket/data")
    assert not s3.requests


def test_an_endpoint_that_is_down_may_come_back(s3, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(TransientError, match=r"127\.0\.0\.1.*AWS_ENDPOINT_URL"):
            storage.list_files(s3.root)


def test_a_backslash_is_refused_as_seaweedfs_would_rename_the_object(s3):
    with pytest.raises(InputError, match="backslash"):
        storage.write_bytes(f"{s3.root}/z\\y.json", b"roads")
