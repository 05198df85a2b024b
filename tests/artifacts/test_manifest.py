import json

import pytest

from roadseg.artifacts.manifest import Manifest, kind_of
from roadseg.errors import InputError


class Box(Manifest):
    KIND = "box"
    VERSION = 2
    OPTIONAL = ("logs/*",)

    label: str


@pytest.fixture
def box(tmp_path):
    for name in ("weights", "logs/deep/events", "inner/map"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("12345")
    Box(label="inner").write(tmp_path / "inner")
    Box(label="é").write(tmp_path)
    return tmp_path


def test_files_that_readers_do_not_need_may_change(box):
    (box / "logs/deep/events").unlink()
    (box / "notes.txt").write_text("mine")
    assert (kind_of(box), Box.read(box)) == ("box", Box(label="é"))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 3}, "format 3.*writes format 2. Upgrade roadseg"),
        ({"version": 1}, "format 1.*writes format 2. Rerun"),
        ({"kind": "crate"}, "kind 'crate'. Give one of kind 'box'"),
        ({"label": 5}, "bad values: label"),
    ],
)
def test_a_manifest_that_does_not_fit_is_explained(box, change, words):
    path = box / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=words):
        Box.read(box)


def test_missing_and_cut_files_are_listed_together(box):
    (box / "weights").write_text("12")
    (box / "inner/manifest.json").unlink()
    with pytest.raises(
        InputError, match=r"inner/manifest\.json is missing; weights has 2 bytes instead of 5"
    ):
        Box.read(box)


def test_an_inner_artifact_answers_for_its_own_files(box):
    (box / "inner/map").unlink()
    Box.read(box)
    with pytest.raises(InputError, match="map is missing"):
        Box.read(box / "inner")


@pytest.mark.parametrize("length", [0, 4, 40])
def test_a_cut_manifest_does_not_make_a_plain_folder(box, length):
    path = box / "manifest.json"
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(InputError, match="cut off"):
        kind_of(box)


@pytest.mark.parametrize("content", [b"[1]", b'{"name": "app"}', b'{"a": 1}\n{"a": 2}', b"\xff\xfe{\x00"])
def test_another_tool_s_manifest_is_no_artifact(tmp_path, content):
    (tmp_path / "manifest.json").write_bytes(content)
    assert kind_of(tmp_path) is None
    with pytest.raises(InputError, match="not a finished box artifact"):
        Box.read(tmp_path)


def test_a_file_or_a_missing_path_is_no_artifact(box):
    assert kind_of(box / "weights") is None and kind_of(box / "absent") is None
    with pytest.raises(InputError, match="does not exist"):
        Box.read(box / "absent")
