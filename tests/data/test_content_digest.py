import os
import re

import pytest

from roadseg import storage
from roadseg.data.files.content_digest import content_digest

pytest_plugins = ["tests.servers.gcs", "tests.servers.s3"]

VRT = b'<VRTDataset><SourceFilename relativeToVRT="1">../tiles/a.tif</SourceFilename></VRTDataset>'


@pytest.mark.parametrize(
    ("source", "written", "changes"),
    [
        ("data", "data/a.png", True),
        ("data", "data/new/b.png", True),
        ("data", "data/.DS_Store", False),
        ("data", "data/__MACOSX/a.png", False),
        ("roads.shp", "roads.dbf", True),
        ("roads.shp", "rivers.dbf", False),
        ("tiles/a.tif", "tiles/a.tif.aux.xml", True),
        ("mosaic/all.vrt", "tiles/a.tif", True),
        ("mosaic", "tiles/a.tif", True),
    ],
)
def test_what_a_reader_sees_changes_the_digest(tmp_path, source, written, changes):
    for name in ("data/a.png", "roads.shp", "roads.dbf", "tiles/a.tif"):
        storage.write_bytes(tmp_path / name, b"old")
    storage.write_bytes(tmp_path / "mosaic/all.vrt", VRT)
    before = content_digest(str(tmp_path / source))
    storage.write_bytes(tmp_path / written, b"new")
    assert (content_digest(str(tmp_path / source)) != before) == changes


def test_content_counts_and_dates_do_not(tmp_path):
    file = tmp_path / "a.png"
    file.write_bytes(b"old")
    before = content_digest(str(tmp_path))
    os.utime(file, (5, 5))
    assert content_digest(str(tmp_path)) == before
    file.write_bytes(b"new")
    os.utime(file, (5, 5))
    assert content_digest(str(tmp_path)) != before


@pytest.mark.parametrize("source", ["tiles", "tiles/a.tif", "mosaic/all.vrt"])
def test_a_replaced_object_changes_the_digest(bucket, source):
    storage.write_bytes(f"{bucket.root}/tiles/a.tif", b"old")
    storage.write_bytes(f"{bucket.root}/mosaic/all.vrt", VRT)
    before = content_digest(f"{bucket.root}/{source}")
    storage.write_bytes(f"{bucket.root}/tiles/a.tif", b"new")
    assert content_digest(f"{bucket.root}/{source}") != before


def test_a_tile_under_gdal_s_name_for_a_bucket_counts(bucket, tmp_path):
    named = re.sub("(.*)://", r"/vsi\1/", bucket.root)
    (tmp_path / "all.vrt").write_bytes(VRT.replace(b"..", named.encode()))
    before = content_digest(str(tmp_path / "all.vrt"))
    storage.write_bytes(f"{bucket.root}/tiles/a.tif", b"new")
    assert content_digest(str(tmp_path / "all.vrt")) != before
