import hashlib
import io
import random
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from google.auth.credentials import AnonymousCredentials
from google.auth.exceptions import DefaultCredentialsError, RefreshError, TransportError

from roadseg import storage
from roadseg.errors import InputError, RoadsegError, TransientError
from roadseg.storage import gcs as connection
from roadseg.storage.address import SCHEMES
from roadseg.storage.scratch import temporary_folder

pytest_plugins = ["tests.servers.gcs", "tests.servers.s3"]

CONTENT = random.Random(0).randbytes(3_000_000)
NAMES = ["a b/é#1?.png", "a b/100%.png", "deep/er/c+d.tif", "empty", "z%2F&<y>.json"]


def content_of(name):
    return b"" if name == "empty" else b"\r\n\x00\xff" + name.encode() + b"\r\n"


def fill(folder):
    for name in NAMES:
        storage.write_bytes(f"{folder}/{name}", content_of(name))


def test_a_folder_reads_back_without_its_namesakes(root):
    fill(f"{root}/run1")
    storage.write_bytes(f"{root}/run10/other", b"x")
    assert storage.list_files(f"{root}/run1/") == sorted(NAMES)
    assert storage.file_digests(f"{root}/run1") == {n: hashlib.md5(content_of(n)).hexdigest() for n in NAMES}
    with storage.local_copy(f"{root}/run1") as copy:
        assert copy.name == "run1"
        assert {name: (copy / name).read_bytes() for name in storage.list_files(copy)} == {
            name: content_of(name) for name in NAMES
        }


def test_one_file(root):
    uri = f"{root}/folder/scene.tif"
    storage.write_bytes(uri, b"old")
    storage.write_bytes(uri, b"newer")
    assert storage.read_bytes(uri) == b"newer"
    assert (storage.file_size(uri), storage.file_size(f"{root}/folder")) == (5, None)
    assert storage.exists(uri) and storage.exists(f"{root}/folder") and not storage.exists(f"{root}/fold")
    assert list(storage.file_digests(uri)) == ["scene.tif"]
    with storage.local_copy(uri) as copy:
        assert (copy.name, copy.read_bytes()) == ("scene.tif", b"newer")
    storage.remove(uri)
    storage.remove(uri)
    assert storage.list_files(root) == []


@pytest.mark.parametrize(
    "use",
    [
        storage.read_bytes,
        storage.open_read,
        storage.file_digests,
        lambda u: storage.local_copy(u).__enter__(),
    ],
)
def test_a_missing_path_is_named(root, use):
    with pytest.raises(InputError, match="absent"):
        use(f"{root}/absent")


@pytest.mark.parametrize(
    "uri",
    ["", "az://bucket/x", "GS://bucket/x", *(Path(f"{scheme}://bucket/x") for scheme in SCHEMES)]
    + [f"{scheme}://{path}" for scheme in SCHEMES for path in ("", "Bucket/x", "bucket/../x")],
)
def test_other_addresses_do_not_become_local_folders(uri, tmp_path, monkeypatch, gcs, s3):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=r"://bucket/(folder/)?name"):
        storage.write_bytes(uri, b"x")
    assert not list(tmp_path.iterdir()) and not gcs.requests + s3.requests


def test_linked_folders_are_listed_and_loops_end(tmp_path):
    storage.write_bytes(tmp_path / "elsewhere/a.png", b"x")
    (tmp_path / "data").mkdir()
    (tmp_path / "data/images").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "data/loop").symlink_to(tmp_path / "data")
    (tmp_path / "data/broken.png").symlink_to(tmp_path / "gone")
    assert storage.list_files(tmp_path / "data") == ["broken.png", "images/a.png"]


def test_racing_writes_leave_one_whole_file(tmp_path):
    versions = [bytes([index]) * 200_000 for index in range(16)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda content: storage.write_bytes(tmp_path / "file", content), versions))
    assert (tmp_path / "file").read_bytes() in versions
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_a_killed_process_s_temporary_folder_is_swept_and_a_live_one_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", None)
    script = "from roadseg.storage.scratch import *\nwith temporary_folder(): os.kill(os.getpid(), 9)"
    with temporary_folder() as live:
        subprocess.run([sys.executable, "-c", script])
        assert len(list(tmp_path.glob("*/"))) == 2
        with temporary_folder() as new:
            assert set(tmp_path.glob("*/")) == {live, new}
    assert not list(tmp_path.iterdir())


def test_listings_are_paged_and_digests_download_nothing(bucket):
    fill(bucket.root)
    bucket.page_size = 2
    assert list(storage.file_digests(bucket.root)) == sorted(NAMES)
    assert sum("pageToken" in r.query or "continuation-token" in r.query for r in bucket.requests) == 2
    assert bucket.downloaded_bytes == 0


def test_ranged_reads_fetch_little(bucket):
    storage.write_bytes(f"{bucket.root}/big", CONTENT)
    with storage.open_read(f"{bucket.root}/big") as file:
        assert file.read(10) == CONTENT[:10]
        assert file.seek(-5, io.SEEK_END) == len(CONTENT) - 5
        assert (file.read(100), file.read(1)) == (CONTENT[-5:], b"")
        bucket.fail("cut")
        file.seek(1_000_000)
        assert (file.read(300_000), file.tell()) == (CONTENT[1_000_000:1_300_000], 1_300_000)
        assert bucket.downloaded_bytes < len(CONTENT) / 2
        assert file.read() == CONTENT[1_300_000:]


def test_an_object_replaced_during_a_read_is_not_mixed(bucket):
    storage.write_bytes(f"{bucket.root}/big", CONTENT)
    with storage.open_read(f"{bucket.root}/big") as file:
        file.read(10)
        storage.write_bytes(f"{bucket.root}/big", CONTENT[::-1])
        with pytest.raises(RoadsegError, match="replaced or deleted"):
            file.read()


@pytest.mark.parametrize("fault", [429, 500, 503, "lost"])
def test_passing_faults_are_retried(bucket, fault):
    for method in (bucket.upload_method, "GET", "DELETE"):
        bucket.fail(fault, times=3, method=method, name="file")
    storage.write_bytes(f"{bucket.root}/file", b"content")
    assert storage.read_bytes(f"{bucket.root}/file") == b"content"
    storage.remove(f"{bucket.root}/file")
    assert not bucket.names() and not any(fault.times for fault in bucket.faults)


def test_a_large_upload_resumes(gcs, tmp_path):
    (tmp_path / "large").write_bytes(CONTENT * 6)
    gcs.fail(503, times=2, method="PUT")
    storage.put_file(tmp_path / "large", f"{gcs.root}/large")
    assert storage.file_digests(f"{gcs.root}/large") == storage.file_digests(tmp_path / "large")
    assert sum(request.method == "PUT" for request in gcs.requests) == 4


@pytest.mark.parametrize("faults", [["cut", "cut"], ["corrupt"], ["cut", "corrupt"]])
def test_damaged_downloads_are_repeated(bucket, faults):
    storage.write_bytes(f"{bucket.root}/big", CONTENT)
    for fault in faults:
        bucket.fail(fault)
    assert storage.read_bytes(f"{bucket.root}/big") == CONTENT
    assert not any(fault.times for fault in bucket.faults)


@pytest.mark.parametrize(
    ("fault", "kind", "words"),
    [
        ("corrupt", TransientError, "wrong checksum"),
        (503, TransientError, "503"),
        (429, TransientError, "429"),
        ("lost", TransientError, "Check the connection"),
        (403, InputError, "objectViewer|s3:GetObject"),
        (401, InputError, "gcloud auth|AWS_ACCESS_KEY_ID"),
    ],
)
def test_lasting_faults_end_in_a_message(bucket, monkeypatch, fault, kind, words):
    storage.write_bytes(f"{bucket.root}/data/file", b"content")
    monkeypatch.setattr(connection, "RETRY", connection.RETRY.with_timeout(0.1))
    bucket.fail(fault, times=float("inf"))
    with pytest.raises(kind, match=words) as raised, storage.local_copy(f"{bucket.root}/data"):
        pass
    assert f"{bucket.root}/data" in str(raised.value)


def test_a_missing_bucket_is_not_an_empty_one(bucket):
    with pytest.raises(InputError, match="no such bucket"):
        storage.list_files(bucket.root.replace("test-bucket", "mistyped"))


def caused(error, cause):
    error.__cause__ = cause
    return error


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        (TransportError("no route"), TransientError),
        (RefreshError("server error", retryable=True), TransientError),
        (caused(RefreshError("no metadata"), TransportError("no route")), TransientError),
        (RefreshError("invalid_grant"), InputError),
    ],
)
def test_a_token_refresh_fails_for_good_only_if_google_refuses(gcs, monkeypatch, error, kind):
    def refresh(*_):
        raise error

    monkeypatch.setattr(AnonymousCredentials, "before_request", refresh)
    with pytest.raises(kind):
        storage.list_files(gcs.root)


def test_a_pod_waits_for_its_credentials(gcs, monkeypatch):
    failures = [DefaultCredentialsError("not yet")] * 3
    real_client = connection.Client

    def client(**options):
        if failures:
            raise failures.pop()
        return real_client(**options)

    connection._client.cache_clear()
    monkeypatch.setattr(connection, "Client", client)
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    with pytest.raises(InputError, match="gcloud auth"):
        storage.list_files(gcs.root)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    assert storage.list_files(gcs.root) == []


@pytest.mark.parametrize("name", ["../escaped", "a/../../escaped", "/escaped", "./a", "sound/below"])
def test_object_names_stay_in_their_folder(bucket, tmp_path, monkeypatch, name):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    storage.write_bytes(f"{bucket.root}/data/sound", b"x")
    bucket.plant(f"data/{name}", like="data/sound")
    with pytest.raises(InputError, match="Rename"), storage.local_copy(f"{bucket.root}/data"):
        pass
    assert not list(tmp_path.iterdir())


def test_folder_marks_are_not_files(bucket):
    storage.write_bytes(f"{bucket.root}/data/file", b"x")
    for name in ("data/", "data/below/"):
        bucket.plant(name, like="data/file")
    assert storage.list_files(f"{bucket.root}/data") == ["file"]


def test_objects_without_md5(gcs):
    storage.write_bytes(f"{gcs.root}/data/composed", b"123456789")
    del gcs.storage.objects["test-bucket"]["data/composed"]["md5Hash"]
    assert storage.file_digests(f"{gcs.root}/data") == {"composed": "e3069283"}  # CRC32C's check value.


def test_local_use_loads_no_cloud_library(tmp_path):
    script = (
        "import sys; from roadseg.artifacts.publishing import new_artifact\n"
        "with new_artifact(sys.argv[1]) as folder: (folder / 'a').write_text('a')\n"
        "print([name for name in sys.modules if name.startswith(('google.cloud.', 'requests', 'boto'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True) == "[]\n"


def test_a_bucket_with_a_customer_managed_key_lists_no_checksums(gcs):
    storage.write_bytes(f"{gcs.root}/data/a.txt", b"roads")
    digests = storage.file_digests(f"{gcs.root}/data")
    gcs.unlisted_fields = ("crc32c", "md5Hash")
    assert storage.file_digests(f"{gcs.root}/data") == digests
    with storage.local_copy(f"{gcs.root}/data") as folder:
        assert (folder / "a.txt").read_bytes() == b"roads"


def test_the_emulator_may_be_named_without_a_scheme(gcs, monkeypatch):
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", gcs.url.removeprefix("http://"))
    storage.write_bytes(f"{gcs.root}/a.txt", b"road")
    assert storage.read_bytes(f"{gcs.root}/a.txt") == b"road"
