import errno
import shutil
import subprocess
import sys
from itertools import count

import pytest

from roadseg import storage
from roadseg.artifacts.copying import copy_artifact
from roadseg.artifacts.manifest import Manifest, kind_of
from roadseg.artifacts.publishing import new_artifact, new_file
from roadseg.errors import InputError, RoadsegError
from roadseg.storage.disk import Disk
from roadseg.storage.gcs_bucket import GcsBucket
from roadseg.storage.s3_bucket import S3Bucket

pytest_plugins = ["tests.servers.gcs", "tests.servers.s3"]


class Box(Manifest):
    KIND = "box"
    VERSION = 1


class Crate(Manifest):
    KIND = "crate"
    VERSION = 1


@pytest.fixture
def out(root):
    return f"{root}/new/out"


def publish(out, text, members=2):
    with new_artifact(out) as folder:
        for member in range(members):
            (folder / f"members/{member}").mkdir(parents=True)
            (folder / f"members/{member}/weights").write_text(text)
            Box().write(folder / f"members/{member}")
        (folder / "result.csv").write_text(text)
        Crate().write(folder)


def publish_file(out, text):
    with new_file(out) as path:
        path.write_text(text)


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def texts(out):
    names = [name for name in storage.list_files(out) if not name.endswith("manifest.json")]
    return {name: storage.read_bytes(f"{out}/{name}").decode() for name in names}


def test_a_rerun_replaces_its_own_files_and_keeps_all_others(out):
    storage.write_bytes(f"{out}/.work/cache", b"kept")
    storage.write_bytes(f"{out}/log.txt", b"kept")
    publish(out, "old")
    publish(out, "new", members=1)
    assert texts(out) == {
        ".work/cache": "kept",
        "log.txt": "kept",
        "members/0/weights": "new",
        "result.csv": "new",
    }
    assert not storage.exists(f"{out}/members/1")
    Crate.read(out)


def test_a_stranger_s_manifest_is_refused_before_the_work(out):
    storage.write_bytes(f"{out}/manifest.json", b"mine")
    with pytest.raises(InputError, match=r"manifest\.json"), new_artifact(out):
        pytest.fail("the work began")


@pytest.mark.parametrize("name", ["result.csv", "members", "members/0/weights", "result.csv/notes.txt"])
def test_a_stranger_s_file_in_the_way_changes_nothing(out, name):
    storage.write_bytes(f"{out}/{name}", b"mine")
    with pytest.raises(InputError, match=f"did not write {name}"):
        publish(out, "new")
    assert texts(out) == {name: "mine"} and kind_of(out) is None


def test_unrelated_files_stay_and_are_no_part_of_the_artifact(out, tmp_path):
    mine = {"notes.txt": "mine", "members/1/photo.jpg": "mine"}
    for name in mine:
        storage.write_bytes(f"{out}/{name}", b"mine")
    publish(out, "old")
    publish(out, "new", members=0)
    assert texts(out) == mine | {"result.csv": "new"}
    copy_artifact(out, tmp_path / "copy")
    assert names_in(tmp_path / "copy") == ["manifest.json", "result.csv"]


def test_a_file_may_join_an_artifact_but_not_replace_part_of_it(out):
    publish(out, "old", members=0)
    with pytest.raises(InputError, match=r"belongs to .*crate"):
        publish_file(f"{out}/result.csv", "other")
    publish_file(f"{out}/other.csv", "other")
    publish(out, "new", members=0)
    assert texts(out) == {"other.csv": "other", "result.csv": "new"}


def test_edited_and_added_files_are_not_overwritten(out):
    publish(out, "old", members=1)
    storage.write_bytes(f"{out}/members/1/weights", b"mine")
    with pytest.raises(InputError, match="did not write members/1/weights"):
        publish(out, "new")
    storage.write_bytes(f"{out}/result.csv", b"odd")
    with pytest.raises(InputError, match=r"result\.csv was changed"), new_artifact(out):
        pytest.fail("the work began")
    assert texts(out) == {"members/0/weights": "old", "members/1/weights": "mine", "result.csv": "odd"}


def test_another_step_s_output_is_not_replaced(out):
    publish(out, "old")
    with pytest.raises(InputError, match="crate"), new_artifact(out, Box.KIND):
        pytest.fail("the work began")
    with pytest.raises(InputError, match="crate"), new_artifact(out) as folder:
        (folder / "mask.png").write_text("x")
    Crate.read(out)


def test_a_single_file_replaces_only_its_own_version(out):
    publish_file(f"{out}/a.csv", "old")
    publish_file(f"{out}/a.csv", "new")
    assert texts(out) == {"a.csv": "new"}
    for name in ("a.csv", "b.csv"):
        storage.write_bytes(f"{out}/{name}", b"mine")
        with pytest.raises(InputError, match=name), new_file(f"{out}/{name}"):
            pytest.fail("the work began")
    assert texts(out) == {"a.csv": "mine", "b.csv": "mine"}


def test_a_file_may_be_empty_beforehand_relative_or_a_link(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "real").touch()
    (tmp_path / "link.csv").symlink_to("real")
    with new_file("link.csv") as path:
        assert path.name == "link.csv"
        path.write_text("new")
    assert (tmp_path / "link.csv").is_symlink() and (tmp_path / "real").read_text() == "new"


def test_files_and_folders_are_not_mistaken_for_each_other(out):
    publish(out, "old")
    with pytest.raises(InputError, match="is a folder"), new_file(out):
        pytest.fail("the work began")
    with pytest.raises(InputError, match="is a file"), new_artifact(f"{out}/result.csv"):
        pytest.fail("the work began")


@pytest.mark.parametrize("new", [new_artifact, new_file])
def test_an_unwritable_place_is_refused_before_the_work(new, tmp_path, bucket):
    (tmp_path / "file").touch()
    bucket.fail(403, method=bucket.upload_method)
    mistyped = bucket.root.replace("test-bucket", "mistyped/out")
    for out in (f"{bucket.root}/out", mistyped, tmp_path / "file/out", tmp_path / ("x" * 300), ""):
        with pytest.raises(InputError), new(out):
            pytest.fail("the work began")


@pytest.mark.parametrize(
    ("fault", "seen"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space left"), RoadsegError)],
)
def test_failed_work_changes_nothing(out, fault, seen):
    def fail():
        with pytest.raises(seen), new_artifact(out) as folder:
            (folder / "result.csv").write_text("half")
            raise fault

    fail()
    assert not storage.exists(out)
    publish(out, "old")
    fail()
    assert set(texts(out).values()) == {"old"} and kind_of(out) == "crate"


def test_a_library_s_own_error_is_put_down_to_the_disk_only_if_that_is_full(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)
    with pytest.raises(RuntimeError), new_artifact(tmp_path):
        raise RuntimeError("Write failed")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=0))
    with pytest.raises(RoadsegError, match=r"no space left.*Write failed"), new_artifact(tmp_path):
        raise RuntimeError("Write failed")


def test_a_write_that_runs_out_of_space_keeps_the_earlier_file(tmp_path):
    storage.write_bytes(tmp_path / "file", b"old")
    script = (
        "import resource, sys; from roadseg import storage\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99)); storage.write_bytes(sys.argv[1], bytes(500))"
    )
    failed = subprocess.run([sys.executable, "-c", script, tmp_path / "file"], capture_output=True, text=True)
    assert "Free some disk space" in failed.stderr
    assert names_in(tmp_path) == ["file"] and (tmp_path / "file").read_bytes() == b"old"


def stop_after(changes, patch):
    """Make every change to a store fail after the first few, as if the process had died there."""
    made = count()

    def failing(method):
        def call(*args):
            if next(made) >= changes:
                raise SystemExit
            return method(*args)

        return call

    for store in (Disk, GcsBucket, S3Bucket):
        for name in ("write", "move_in", "remove") if store is Disk else ("write", "remove"):
            patch.setattr(store, name, failing(getattr(store, name)))


def test_publishing_can_stop_at_every_step(out):
    unfinished = 0
    for changes in count():
        publish(out, "old")
        with pytest.MonkeyPatch.context() as patch:
            stop_after(changes, patch)
            try:
                publish(out, "new", members=1)
                break
            except SystemExit:
                pass
        if storage.exists(f"{out}/manifest.json"):
            assert len(set(texts(out).values())) == 1
            Crate.read(out)
        else:
            unfinished += 1
            with pytest.raises(InputError, match="unfinished"):
                kind_of(out)
    assert unfinished >= 6
    assert texts(out) == {"members/0/weights": "new", "result.csv": "new"}


@pytest.mark.parametrize("changes", range(5))
def test_publishing_a_file_can_stop_at_every_step(out, changes):
    publish_file(out, "old")
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit):
        stop_after(changes, patch)
        publish_file(out, "new")
        raise SystemExit
    assert storage.read_bytes(out) in (b"old", b"new")
    publish_file(out, "newer")
    assert storage.read_bytes(out) == b"newer"


def test_a_second_writer_is_refused_until_the_first_is_killed(tmp_path):
    script = (
        "import sys; from roadseg.artifacts.publishing import new_artifact\n"
        "with new_artifact(sys.argv[1]) as folder: (folder / 'half').touch(); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], **pipes) as first:
        first.stdout.readline()
        with pytest.raises(RoadsegError, match="Another roadseg process"), new_artifact(tmp_path):
            pytest.fail("the work began")
        first.kill()
    publish(tmp_path, "new", members=0)
    assert names_in(tmp_path) == [".roadseg-ledger.json", "manifest.json", "result.csv"]


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize("moment", ["ledger.json", "result.csv", "0/manifest.json", "out/manifest.json"])
def test_of_two_writers_in_a_bucket_one_wins_whole(bucket, moment, earlier):
    out = f"{bucket.root}/out"
    if earlier:
        publish(out, "old", members=0)
    bucket.fail(
        lambda: publish(out, "two", members=int("0/" in moment)), method=bucket.upload_method, name=moment
    )
    with pytest.raises(RoadsegError, match="Another roadseg process"):
        publish(out, "one", members=int("0/" in moment))
    Crate.read(out)
    assert set(texts(out).values()) == {"two"}


@pytest.mark.parametrize("moment", ["result.csv", "manifest.json"])
def test_an_overtaken_writer_spoils_nothing_if_the_winner_repeats_the_earlier_output(bucket, moment):
    out = f"{bucket.root}/out"
    publish(out, "old", members=0)
    method = "DELETE" if moment == "manifest.json" else bucket.upload_method
    bucket.fail(lambda: publish(out, "old", members=0), method=method, name=moment)
    with pytest.raises(RoadsegError, match="Another roadseg process"):
        publish(out, "new", members=0)
    Crate.read(out)
    assert texts(out) == {"result.csv": "old"}


def test_a_bucket_itself_is_no_file(bucket):
    with pytest.raises(InputError, match="is a bucket"), new_file(bucket.root):
        pytest.fail("the work began")


def test_a_bucket_gets_the_manifest_after_every_file_even_if_replies_are_lost(bucket):
    for name in ("ledger.json", "weights", "out/manifest.json"):
        bucket.fail("lost", method=bucket.upload_method, name=name)
    publish(f"{bucket.root}/out", "new")
    uploads = [request.name for request in bucket.requests if request.method == bucket.upload_method]
    assert [name for name in uploads if ".roadseg-" not in name][-1] == "out/manifest.json"
    Crate.read(f"{bucket.root}/out")
