import itertools
import json

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from tests.servers.town import bbox

from roadseg.data.area.mercator import project_shape
from roadseg.data.area.samples import select
from roadseg.data.area.sampling import Packing
from roadseg.errors import InputError
from roadseg.settings.area import AreaSettings


def boxes(cells):
    return np.array([shapely.box(*cell.bounds()).buffer(-0.001) for cell in cells])


def write_geojson(path, geometry):
    feature = {"type": "Feature", "properties": {}, "geometry": geometry.__geo_interface__}
    path.write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))
    return str(path)


@given(
    st.floats(-80, 80), st.lists(st.tuples(st.floats(0, 0.02), st.floats(0, 0.02)), min_size=1, max_size=5)
)
def test_cells_lie_inside_and_never_overlap(latitude, centres):
    discs = shapely.union_all([shapely.Point(x, latitude + y).buffer(0.008) for x, y in centres])
    ground = project_shape(discs.difference(shapely.Point(0.01, latitude + 0.01).buffer(0.002)))
    packing = Packing(ground, 0.5, 256)
    cells = boxes(packing.shuffled(0))
    assert len(cells) == len(packing) > 0
    assert shapely.covers(ground, cells).all()
    assert shapely.STRtree(cells).query(cells, "intersects").shape[1] == len(cells)


def test_resolution_holds_across_a_continent():
    selection = select(AreaSettings(bbox=(-120, 10, -70, 65), resolution_m=5, count=20))
    assert [cell.grid.resolution_m for cell in selection.cells()] == pytest.approx([5] * 40, rel=0.005)


def test_the_seed_decides_and_a_larger_count_keeps_the_first_samples():
    def cells(**changes):
        return list(itertools.islice(select(AreaSettings(cities="boston,chicago", **changes)).cells(), 20))

    assert cells(count=20) == cells(count=500) != cells(count=20, seed=1)
    assert {cell.name.partition("-")[2][:2] for cell in cells()} == {"71", "87"}


@pytest.mark.parametrize("form", ["box", "polygons", "geotiff"])
def test_excluded_ground_is_never_touched(form, town, tmp_path):
    whole_town = shapely.box(*bbox(0, 0, 400, 400))
    exclusion = {
        "box": lambda: {"exclude_bbox": whole_town.bounds},
        "polygons": lambda: {"exclude": write_geojson(tmp_path / "test.geojson", whole_town)},
        "geotiff": lambda: {"exclude": str(town.save(tmp_path / "test.tif"))},
    }[form]()
    around = write_geojson(tmp_path / "area.geojson", shapely.box(*bbox(-300, -300, 700, 700)))
    cells = boxes(select(AreaSettings(polygons=around, tile_px=128, **exclusion)).cells())
    assert len(cells) > 100
    assert not shapely.intersects(project_shape(shapely.box(*bbox(1, 1, 399, 399))), cells).any()


def test_more_samples_than_fit_are_refused():
    with pytest.raises(InputError, match=r"holds 4 samples .* not 5"):
        select(AreaSettings(bbox=bbox(0, 0, 450, 450), count=5))


def test_an_area_file_needs_polygons(tmp_path):
    line = write_geojson(tmp_path / "line.geojson", shapely.LineString([(0, 0), (1, 1)]))
    with pytest.raises(InputError, match=r"line.geojson .*polygon"):
        select(AreaSettings(polygons=line))
