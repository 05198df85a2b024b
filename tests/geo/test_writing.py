"""Every file that GDAL writes, on a disk that fills near the file's end."""

import resource

import numpy as np
import pytest
from tests.geo.files import utm_grid
from tests.stubs import noise

from roadseg.artifacts.maps import write_map
from roadseg.data.area.writing import write_scene
from roadseg.errors import RoadsegError
from roadseg.geo.grid import ArrayReader
from roadseg.roads.graph.export import write_graphs
from roadseg.roads.graph.tracing import trace
from roadseg.settings.graph import GraphSettings

GRID = utm_grid(1024, 1024)
VALUES = noise(1024, 1024)


def scene(path):
    write_scene(path, GRID, 128, [((0, 0, 1024, 1024), np.dstack([VALUES] * 3), VALUES > 50)])


def road_map(path, valid=None):
    with write_map(path.parent, path.stem, GRID, suffix=path.suffix) as writer:
        writer.write(0, 0, VALUES, valid)


def masked_map(path):
    road_map(path, VALUES > 50)


def graph(path):
    streets = np.zeros((1024, 1024), np.uint8)
    streets[::40] = streets[:, ::40] = 255
    write_graphs({"a": trace(ArrayReader(streets), 0.5, GraphSettings())}, path, "gpkg", ())


@pytest.mark.parametrize("missing_bytes", [50, 5_000, 100_000])
@pytest.mark.parametrize(
    ("write", "suffix"),
    [(scene, ".tif"), (road_map, ".tif"), (road_map, ".png"), (masked_map, ".tif"), (graph, ".gpkg")],
)
def test_a_file_that_does_not_fit_on_the_disk_fails(write, suffix, missing_bytes, tmp_path, monkeypatch):
    monkeypatch.setattr("roadseg.artifacts.maps._HELD_PIXELS", 0)
    write(whole := tmp_path / f"whole{suffix}")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(RoadsegError, match="disk space"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (whole.stat().st_size - missing_bytes, limits[1]))
        try:
            write(tmp_path / f"cut{suffix}")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
