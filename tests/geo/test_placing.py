import numpy as np
import pytest
import rasterio
from PIL import Image
from rasterio.control import GroundControlPoint
from rasterio.rpc import RPC
from rasterio.transform import GCPTransformer, RPCTransformer
from tests.geo.files import UTM, photo, place, read_image, save
from tests.geo.places import PAM, PRJ, WORLD, control_points, grid_of, save_unplaced, save_with_sidecars

from roadseg import storage
from roadseg.artifacts.maps import write_map
from roadseg.data.files.archives import unpacked
from roadseg.data.files.content_digest import content_digest
from roadseg.data.files.listing import find_images
from roadseg.errors import InputError
from roadseg.geo.grid import LON_LAT
from roadseg.settings.data import DataSettings
from roadseg.stages.check_images import check_images

pytest_plugins = ["tests.servers.gcs", "tests.servers.s3"]

PHOTO = photo()
PROBES = np.array([[0.0, 0], [64, 48], [20, 31], [50, 3]])
TAB = (
    '!table\n!version 300\n\nDefinition Table\n  File "a.tif"\n  Type "RASTER"\n'
    '  (500000,4000000) (0,0) Label "1",\n  (500032,4000000) (64,0) Label "2",\n'
    '  (500000,3999976) (0,48) Label "3"\n'
    '  CoordSys Earth Projection 8, 104, "m", -117, 0, 0.9996, 500000, 0\n  Units "m"\n'
)
SIDECARS = {
    "upper case": ("A.TIF", {"A.TFW": WORLD, "A.TIF.aux.xml": PAM}),
    "all upper case": ("A.TIF", {"A.TFW": WORLD, "A.TIF.AUX.XML": PAM}),
    "tifw": ("a.tif", {"a.tifw": WORLD, "a.prj": PRJ}),
    "tiffw": ("a.tiff", {"a.tiffw": WORLD, "a.tiff.aux.xml": PAM}),
    "pgw": ("a.png", {"a.pgw": WORLD, "a.prj": PRJ}),
    "jpegw": ("a.jpeg", {"a.jpegw": WORLD, "a.PRJ": UTM}),
    "jgw": ("a.JPG", {"a.JGW": WORLD, "a.JPG.aux.xml": PAM}),
    "bpw": ("a.bmp", {"a.bpw": WORLD, "a.prj": PRJ}),
    "gfw": ("a.gif", {"a.gfw": WORLD, "a.prj": PRJ}),
    "wld": ("a.b.png", {"a.b.wld": WORLD, "a.b.prj": PRJ}),
    "tab": ("a.tif", {"a.TAB": TAB}),
}


def map_of(grid, folder):
    with write_map(folder, "map", grid) as writer:
        writer.write(0, 0, np.zeros((grid.height, grid.width), np.uint8))
    return folder / writer.file


def gathered(uri, out):
    check_images(uri, out, DataSettings())
    with find_images(out) as files:
        return files[0].uri


def assert_placed(uri):
    assert grid_of(uri).to_crs(PROBES, UTM) == pytest.approx(
        np.array([place() @ p for p in PROBES]), abs=0.01
    )


@pytest.mark.parametrize("form", SIDECARS)
def test_sidecars_place_an_image_travel_with_it_and_count_in_its_digest(tmp_path, form):
    path = save_with_sidecars(tmp_path / "in", *SIDECARS[form])
    assert_placed(path)
    assert_placed(gathered(path, tmp_path / "out"))
    for name, text in SIDECARS[form][1].items():
        before = content_digest(str(path))
        (path.parent / name).write_text(f"{text}\n")
        assert content_digest(str(path)) != before


def test_a_sidecar_s_letter_case_does_not_count_on_a_disk(tmp_path):
    path = save_with_sidecars(tmp_path / "in", "Town.png", {"TOWN.Pgw": WORLD, "town.Prj": PRJ})
    assert_placed(gathered(path, tmp_path / "out"))


@pytest.mark.parametrize("form", ["upper case", "all upper case", "pgw", "tab"])
def test_sidecars_in_a_bucket(tmp_path, bucket, form):
    path = save_with_sidecars(tmp_path / "in", *SIDECARS[form])
    for file in path.parent.iterdir():
        storage.put_file(file, f"{bucket.root}/in/{file.name}")
    uri = f"{bucket.root}/in/{path.name}"
    assert_placed(uri)
    assert_placed(gathered(uri, f"{bucket.root}/out"))
    with unpacked(uri, download=True) as local:
        assert_placed(local)


def test_a_world_file_without_a_crs_is_handed_on(tmp_path):
    grid = grid_of(save_with_sidecars(tmp_path, "a.png", {"a.pgw": WORLD}))
    assert grid.resolution_m is None and grid.at_resolution(2) == grid
    with rasterio.open(map_of(grid, tmp_path)) as written:
        assert written.transform == place()


def test_a_placed_picture_is_not_turned(tmp_path):
    path = save_with_sidecars(tmp_path, "a.jpg", {"a.jgw": WORLD, "a.prj": PRJ})
    exif = Image.Exif()
    exif[274] = 6
    assert_placed(save(path, PHOTO, exif=exif))
    assert read_image(path)[0].shape == PHOTO.shape


def test_a_prj_that_holds_no_crs_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"a\.prj does not hold a CRS"):
        grid_of(save_with_sidecars(tmp_path, "a.png", {"a.pgw": WORLD, "a.prj": "metres"}))


def test_a_picture_s_mask_file_counts(tmp_path):
    valid = PHOTO[..., 0] > 100
    with rasterio.open(tmp_path / "a.png", "w", "PNG", 64, 48, 3, dtype="uint8") as file:
        file.write(PHOTO.transpose(2, 0, 1))
        file.write_mask(valid)
    assert np.array_equal(read_image(gathered(tmp_path / "a.png", tmp_path / "out"))[1], valid)


@pytest.mark.parametrize(("per_side", "curve"), [(2, 0), (2, 0.002), (3, 0), (4, 0.002)])
def test_control_points_place_an_image_and_its_map_as_gdal_does(tmp_path, per_side, curve):
    points = control_points(per_side, curve)
    grid = grid_of(save_unplaced(tmp_path / "a.tif", PHOTO, gcps=points, crs=UTM))
    with GCPTransformer(points) as gdal:
        expected = np.column_stack(gdal.xy(PROBES[:, 1], PROBES[:, 0], offset="ul"))
    assert grid.from_crs(expected, UTM) == pytest.approx(PROBES, abs=0.01)
    assert grid_of(map_of(grid, tmp_path)).to_crs(PROBES, UTM) == pytest.approx(expected, abs=0.01)
    # Shards are joined on the first strip's grid.
    strip = grid_of(map_of(grid.window(0, 0, 2, 64), tmp_path))
    assert strip.to_crs(PROBES, UTM) == pytest.approx(expected, abs=0.01)


def test_control_points_across_the_antimeridian(tmp_path):
    corners = [(0, 0, 179.9999, 10), (0, 64, -179.9999, 10), (48, 0, 179.9999, 9.99985)]
    path = save_unplaced(
        tmp_path / "a.tif", PHOTO, gcps=[GroundControlPoint(*c) for c in corners], crs="EPSG:4326"
    )
    assert grid_of(path).resolution_m == pytest.approx(0.34, abs=0.01)


def test_control_points_on_one_line_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"a\.tif lie on one line"):
        grid_of(save_unplaced(tmp_path / "a.tif", PHOTO, gcps=control_points(3)[:3], crs=UTM))


@pytest.mark.parametrize(
    "options", [{}, {"profile": "baseline", "rpb": "yes"}, {"profile": "baseline", "rpctxt": "yes"}]
)
def test_rpcs_place_an_image_at_its_mean_height(tmp_path, s3, options):
    one = [1] + [0] * 19
    rpcs = RPC(
        height_off=600, height_scale=500, lat_off=36, lat_scale=1e-4, long_off=-117, long_scale=2e-4,
        line_off=24, line_scale=24, line_num_coeff=[0, 0.1, -1, 0.3, 0.03] + [0] * 15, line_den_coeff=one,
        samp_off=32, samp_scale=32, samp_num_coeff=[0, 1, 0.1, 0.2] + [0] * 16, samp_den_coeff=one,
    )  # fmt: skip
    path = save_unplaced(tmp_path / "a.tif", PHOTO, rpcs=rpcs, **options)
    (tmp_path / "a.tif.aux.xml").unlink(missing_ok=True)
    ground = grid_of(map_of(grid_of(gathered(path, f"{s3.root}/out")), tmp_path)).to_crs(PROBES, LON_LAT)
    with RPCTransformer(rpcs) as gdal:
        rows, columns = gdal.rowcol(*ground.T, zs=600, op=float)
    assert np.column_stack([columns, rows]) == pytest.approx(PROBES, abs=0.1)
