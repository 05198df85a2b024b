"""Each source, from request to files."""

import dataclasses

import numpy as np
import osmium
import pytest
import rasterio
from tests.data.area.pairs import assert_masks_match_pictures, contents, read, read_pairs, within_one_pixel
from tests.servers import maps
from tests.servers.town import bbox, degrees, looks_like_road

from roadseg.data.area.fetching import fetch_imagery, fetch_pairs, plan
from roadseg.data.area.mercator import Cell, project, zoom_pixel
from roadseg.data.area.tiles import covering_tiles
from roadseg.errors import InputError


def test_naip_with_overpass(settings, naip, overpass, tmp_path):
    fetched = fetch_pairs(settings(), tmp_path, None)
    assert_masks_match_pictures(tmp_path, 4)
    assert (len(naip.calls), len(overpass.calls), fetched.dropped) == (4, 1, {})
    assert "NAIP" in fetched.credits[0] and "OpenStreetMap contributors" in fetched.credits[1]
    assert "requests (naip): 4\n" in plan(settings(), whole=False)


@pytest.mark.parametrize(
    "query",
    ["LAYERS=ortho", "layers=ortho&version=1.1.1&request=GetCapabilities&srs=EPSG:4326&format=image/png"],
)
def test_wms(query, settings, serve, town, tmp_path):
    fetched = fetch_pairs(
        settings(url=f"{serve(maps.wms, town).url}/wms?{query}", credit="© Us"), tmp_path, None
    )
    assert_masks_match_pictures(tmp_path, 4)
    assert fetched.credits[0] == "© Us"


@pytest.mark.parametrize(
    ("row", "manner", "resolution_m"),
    [("y", {}, 0.5), ("-y", {"tms": True}, 0.6), ("y", {"tile_px": 512}, 0.5)],
)
def test_xyz_asks_for_each_tile_once(row, manner, resolution_m, settings, serve, town, tmp_path):
    server = serve(maps.xyz, town, **manner)
    area = settings(url=f"{server.url}/{{z}}/{{x}}/{{{row}}}.png", resolution_m=resolution_m)
    fetch_pairs(area, tmp_path, None)
    assert_masks_match_pictures(tmp_path, 4)
    assert f"requests (xyz): {len(server.calls)}\n" in plan(area, whole=False)


def test_the_published_tile_number():
    x, y = project(np.array([[-105.0, 40.0]]))[0]
    zoom, columns, rows = covering_tiles(Cell(x, y, zoom_pixel(18), 1), 21)
    assert (zoom, columns[0], rows[0]) == (18, 54613, 99242)


def test_a_cog_on_disk_and_on_the_web_give_the_same_pairs(settings, serve, town, tmp_path):
    path = town.save(tmp_path / "town.tif")
    server = serve(maps.static_file, path.read_bytes())
    fetch_pairs(settings(url=str(path)), tmp_path / "local", None)
    fetch_pairs(settings(url=f"{server.url}/town.tif"), tmp_path / "web", None)
    assert_masks_match_pictures(tmp_path / "local", 4)
    assert contents(tmp_path / "web") == contents(tmp_path / "local")


def test_a_replaced_cog_is_not_served_from_the_cache(settings, serve, town, tmp_path):
    darker = dataclasses.replace(town, rgba=town.rgba[:3] // 2).save(tmp_path / "darker.tif").read_bytes()
    server = serve(maps.static_file, town.save(tmp_path / "town.tif").read_bytes())
    area = settings(url=f"{server.url}/town.tif", count=1)
    fetch_pairs(area, tmp_path / "first", tmp_path / "cache")
    server.answer = lambda call: maps.static_file(darker, call)
    fetch_pairs(area, tmp_path / "second", tmp_path / "cache")
    first, second = (read_pairs(tmp_path / name)[0][0] for name in ("first", "second"))
    assert second.mean() == pytest.approx(first.mean() / 2, abs=1)


def write_extract(path, ways, box=None):
    header = osmium.io.Header()
    if box:
        header.add_box(osmium.osm.Box(*box))
    points = [point for _, way in ways for point in way]
    with osmium.SimpleWriter(path, header=header) as writer:
        for index, point in enumerate(points, 1):
            writer.add_node(osmium.osm.mutable.Node(id=index, location=point))
        for index, (tags, way) in enumerate(ways, 1):
            # The last node is absent, as where an extract cuts a way.
            nodes = [*(points.index(point) + 1 for point in way), 10**6]
            writer.add_way(osmium.osm.mutable.Way(id=index, nodes=nodes, tags=tags))
    return str(path)


def test_an_extract_replaces_overpass(settings, overpass, town, tmp_path):
    extract = write_extract(tmp_path / "town.osm.pbf", town.ways, bbox(0, 0, 180, 400))
    fetched = fetch_pairs(settings(osm_file=extract, bbox=bbox(40, 40, 310, 310), count=None), tmp_path, None)
    assert fetched.dropped == {"outside the extract": 8}
    assert_masks_match_pictures(tmp_path, 8)
    assert not overpass.calls


def test_an_extract_of_elsewhere_or_cut_off_is_refused(settings, naip, town, tmp_path):
    far = write_extract(tmp_path / "far.osm.pbf", [({"highway": "primary"}, [(8, 47), (8.1, 47)])])
    with pytest.raises(InputError, match="no road in the area"):
        fetch_pairs(settings(osm_file=far), tmp_path, None)
    cut = tmp_path / "cut.osm.pbf"
    write_extract(cut, town.ways)
    cut.write_bytes(cut.read_bytes()[:-20])
    with pytest.raises(InputError, match="no whole OpenStreetMap file"):
        fetch_pairs(settings(osm_file=str(cut)), tmp_path, None)
    assert not naip.calls


def test_a_road_surface_is_filled(settings, overpass, tmp_path):
    square = [degrees(*point) for point in [(0, 0), (400, 0), (400, 400), (0, 400), (0, 0)]]
    overpass.faults.append(maps.overpass_reply([({"highway": "service", "area": "yes"}, square)]))
    fetch_pairs(settings(count=1), tmp_path, None)
    assert read_pairs(tmp_path)[0][2].all()


def test_a_whole_area_is_one_image_with_no_data_past_the_coverage(settings, naip, overpass, town, tmp_path):
    area = settings(bbox=bbox(-700, 100, 300, 200))
    fetched = fetch_imagery(area, tmp_path, None)
    pixels, valid = read(tmp_path / "area.tif")
    with rasterio.open(tmp_path / "area.tif") as file:
        expected = town.view(file.bounds, file.width, file.height)
    assert pixels.shape == pytest.approx((200, 2000, 3), rel=0.01)
    assert within_one_pixel(valid, expected[..., 3] == 255) and not pixels[~valid].any()
    assert within_one_pixel(looks_like_road(pixels), looks_like_road(expected))
    assert fetched.dropped == {"no imagery": 1} and not overpass.calls
    assert f"requests (naip): {len(naip.calls)}\n" in plan(area, whole=True)


def test_too_large_an_area_is_refused_at_once(settings, naip, tmp_path):
    with pytest.raises(InputError, match="in parts"):
        fetch_imagery(settings(bbox=(-120, 30, -80, 45)), tmp_path, None)
    assert not naip.calls
