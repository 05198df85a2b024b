import pytest

from roadseg import storage
from roadseg_pipelines.pipeline_root import join_generation

pytest_plugins = ["tests.servers.gcs", "tests.servers.s3"]


@pytest.fixture
def start(bucket):
    def start(run, pipeline="roadseg"):
        return join_generation(f"{bucket.root}/root/{pipeline}/{run}/fingerprint/8f2c/resolved", b"{}")

    return start


def delete(bucket, matches):
    for name in filter(matches, storage.list_files(bucket.root)):
        storage.remove(f"{bucket.root}/{name}")


def test_runs_of_a_pipeline_share_a_generation_while_their_files_stay(start):
    assert [start("a"), start("b"), start("a"), start("c", "region"), start("d")] == ["a", "a", "a", "c", "a"]


@pytest.mark.parametrize(
    "deleted",
    [
        lambda name: True,
        lambda name: name.startswith("root/roadseg/"),
        lambda name: name.startswith("root/roadseg/b/"),
        lambda name: name.startswith("root/roadseg/a/") or name.endswith("/a/a"),
    ],
    ids=["the root", "the pipeline", "a later run", "the oldest files"],
)
def test_a_deletion_begins_a_new_one(bucket, start, deleted):
    start("a"), start("b")
    delete(bucket, deleted)
    assert [start("c"), start("d")] == ["c", "c"]
