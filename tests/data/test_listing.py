import shutil
import zipfile

import pytest
from tests.geo.files import photo, save, save_mosaic, save_pairs, save_tiff

from roadseg.data.files import archives
from roadseg.data.files.listing import find_images
from roadseg.errors import InputError


def names(uri):
    with find_images(uri) as files:
        return [file.name for file in files]


def zipped(path, entries):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return path


def test_nested_folders_and_zips_in_natural_order_without_junk(tmp_path):
    folder = tmp_path / "mes données"
    for name in ("test_10/test_10.PNG", "test_2/test_2.png", "a/same.png", "b/same.jpg"):
        save(folder / name, photo())
    for junk in (
        ".DS_Store",
        "test_2/._test_2.png",
        "__MACOSX/x.png",
        "Thumbs.db",
        "notes.txt",
        ".cache/y.png",
    ):
        (folder / junk).parent.mkdir(exist_ok=True)
        (folder / junk).write_text("junk")
    assert names(folder) == ["a/same", "b/same", "test_2", "test_10"]
    assert names(shutil.make_archive(tmp_path / "all", "zip", folder)) == names(folder)
    assert names(folder / "test_2" / "test_2.png") == ["test_2"]


def test_masks_beside_images_are_not_predicted(tmp_path):
    assert names(save_pairs(tmp_path, 2)) == ["sat_0", "sat_1"]


def test_a_mosaic_is_one_image(tmp_path):
    save_tiff(tmp_path / "tiles" / "0.tif", photo())
    save_mosaic(tmp_path / "all.vrt", ["tiles/0.tif"], 48, 64)
    assert names(tmp_path) == ["all"]


def test_nothing_and_twins_are_refused(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        names(tmp_path / "absent")
    with pytest.raises(InputError, match="holds no images"):
        names(tmp_path)
    save(tmp_path / "a.png", photo())
    save(tmp_path / "A.jpg", photo())
    with pytest.raises(InputError, match=r"A\.jpg and .*a\.png have the same name"):
        names(tmp_path)


@pytest.mark.parametrize("entry", ["../out.png", "a/../../out.png", "..\\out.png", "/out.png", "C:\\out.png"])
def test_no_entry_leaves_its_folder(tmp_path, entry):
    with pytest.raises(InputError, match="entry outside itself"):
        names(zipped(tmp_path / "a.zip", {entry: b"x"}))


def test_backslashes_separate_folders(tmp_path):
    assert names(zipped(tmp_path / "a.ZIP", {"set\\": b"", "set\\a.png": b"x"})) == ["a"]


def test_a_zip_that_expands_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "ALWAYS_ALLOWED_BYTES", 10**5)
    with pytest.raises(InputError, match="1,000,000 bytes"):
        names(zipped(tmp_path / "a.zip", {"a.png": bytes(10**6)}))


def test_a_cut_off_zip(tmp_path):
    path = zipped(tmp_path / "a.zip", {"a.png": photo().tobytes()})
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match=r"a\.zip is cut off"):
        names(path)


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_accents_survive_a_zip_that_does_not_name_its_encoding(tmp_path, encoding):
    name = "Zürich".encode(encoding)
    path = zipped(tmp_path / "a.zip", {"x" * len(name) + ".png": b""})
    path.write_bytes(path.read_bytes().replace(b"x" * len(name), name))
    assert names(path) == ["Zürich"]
