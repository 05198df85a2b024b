import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
import rasterio
import rasterio.shutil
from PIL import Image
from tests.geo.files import photo, place, read_image, save, save_mosaic, save_tiff, whole

from roadseg import storage
from roadseg.errors import InputError, TransientError
from roadseg.geo.imagery import Imagery
from roadseg.geo.scene import open_scene

pytest_plugins = ["tests.servers.gcs", "tests.servers.s3"]

PHOTO = photo()
GREY = PHOTO[..., 0]
OPAQUE = np.full_like(GREY, 255)
FEW_COLOURS = Image.fromarray(PHOTO).quantize(64)
FORMS = {
    "rgb.png": (PHOTO, PHOTO),
    "rgb.bmp": (PHOTO, PHOTO),
    "rgb.TIFF": (PHOTO, PHOTO),
    "rgba.png": (np.dstack([PHOTO, OPAQUE]), PHOTO),
    "rgba.tif": (np.dstack([PHOTO, OPAQUE]), PHOTO),
    "grey.png": (GREY, np.dstack([GREY] * 3)),
    "grey-alpha.png": (np.dstack([GREY, OPAQUE]), np.dstack([GREY] * 3)),
    "grey-16.png": (GREY * np.uint16(257), np.dstack([GREY] * 3)),
    "palette.png": (FEW_COLOURS, FEW_COLOURS.convert("RGB")),
    "palette.tif": (FEW_COLOURS, FEW_COLOURS.convert("RGB")),
    "cmyk.tif": (Image.fromarray(PHOTO).convert("CMYK"), PHOTO),
}


@pytest.mark.parametrize("name", FORMS)
def test_pictures(tmp_path, name):
    pixels, valid = read_image(save(tmp_path / "déjà vu" / name, FORMS[name][0]))
    assert np.array_equal(pixels, FORMS[name][1]) and valid is None


@pytest.mark.parametrize("factor", [np.uint16(257), np.uint16(256), np.uint16(1), np.float32(1 / 255)])
def test_a_widened_picture_reads_as_the_original(tmp_path, factor):
    assert np.array_equal(read_image(save_tiff(tmp_path / "a.tif", PHOTO * factor))[0], PHOTO)


def test_16_bit_colour_png_keeps_its_low_bits(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), PHOTO[..., ::-1] * np.uint16(16))
    assert np.array_equal(read_image(tmp_path / "a.png", value_ranges=((0, 4080),) * 3)[0], PHOTO)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_exif_rotation(tmp_path, name):
    exif = Image.Exif()
    exif[274] = 6
    best = {"quality": 100, "subsampling": 0} if name == "a.jpg" else {}
    path = save(tmp_path / name, np.rot90(PHOTO).copy(), exif=exif, **best)
    assert np.abs(read_image(path)[0].astype(int) - PHOTO).max() <= 6


def test_a_deep_ramp_has_one_scale_for_every_window(tmp_path):
    ramp = np.arange(4096, dtype=np.uint16)[None].repeat(8, axis=0)
    with open_scene(save_tiff(tmp_path / "a.tif", ramp), Imagery()) as scene:
        row = np.concatenate([scene.read(*window)[0][0, :, 0] for window in scene.grid.blocks(256)])
    assert (np.diff(row.astype(int)) >= 0).all() and len(set(row)) == 256


@pytest.mark.parametrize("factor", [np.float32(0.001), np.uint16(200)])
def test_values_in_other_units_than_the_models_are_refused(tmp_path, factor):
    path = save_tiff(tmp_path / "a.tif", PHOTO * factor)
    with pytest.raises(InputError, match=f"{factor.dtype} values up to"):
        read_image(path, value_ranges=((100, 2000),) * 3)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_a_transparent_half_is_invalid(tmp_path, name):
    alpha = OPAQUE.copy()
    alpha[:, 32:] = 0
    pixels, valid = read_image(save(tmp_path / name, np.dstack([PHOTO, alpha])))
    assert np.array_equal(valid, alpha > 0) and np.array_equal(pixels[:, :32], PHOTO[:, :32])


def test_infrared_that_is_labelled_alpha_hides_nothing(tmp_path):
    def tiff(infrared):
        return save_tiff(tmp_path / "a.tif", np.dstack([PHOTO, infrared]), photometric="RGB", alpha="YES")

    pixels, valid = read_image(tiff((np.arange(GREY.size) % 201).astype(np.uint8).reshape(GREY.shape)))
    assert np.array_equal(pixels, PHOTO) and valid is None
    lake_and_land = (GREY > 128) * np.uint8(200)
    assert read_image(tiff(lake_and_land), infrared=True)[1] is None
    pixels, valid = read_image(tiff(lake_and_land), bands=(4, 1))
    assert np.array_equal(pixels, np.dstack([lake_and_land, GREY])) and valid is None


@pytest.mark.parametrize(("dtype", "nodata"), [(np.uint8, 0), (np.int16, -9999), (np.float32, np.nan)])
def test_nodata(tmp_path, dtype, nodata):
    values = PHOTO.astype(dtype)
    values[:10] = nodata
    values[20, 20, 0] = 0
    pixels, valid = read_image(save_tiff(tmp_path / "a.tif", values, nodata=nodata))
    assert not valid[:10].any() and valid[10:].all() and not pixels[:10].any()
    assert np.array_equal(pixels[10:], values[10:])


def test_a_missing_band_is_named(tmp_path):
    with pytest.raises(InputError, match=r"a\.png has 3 band.*band 4"):
        read_image(save(tmp_path / "a.png", PHOTO), bands=(1, 2, 3, 4))


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.bmp", "a.webp"])
@pytest.mark.parametrize("share", [0, 0.01, 0.7])
def test_cut_off_files(tmp_path, name, share):
    path = save(tmp_path / name, PHOTO)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(InputError, match=rf"{name} is (cut off|empty|not an image)"):
        read_image(path)


def test_a_picture_under_a_tiff_name_is_read(tmp_path):
    assert np.array_equal(read_image(save(tmp_path / "a.tif", PHOTO, format="PNG"))[0], PHOTO)


def test_oversized_files_are_refused_from_their_headers(tmp_path):
    content = bytearray(save(tmp_path / "a.png", PHOTO).read_bytes())
    content[16:24] = struct.pack(">II", 50_000, 50_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(InputError, match=r"50000 x 50000.*GeoTIFF"):
        read_image(tmp_path / "a.png")
    with pytest.raises(InputError, match="the limit is"):
        read_image(save_mosaic(tmp_path / "a.vrt", ["a.png"], 10**6, 10**6))


def test_a_png_is_placed_by_its_sidecar(tmp_path):
    rasterio.shutil.copy(save_tiff(tmp_path / "a.tif", PHOTO), tmp_path / "b.png", driver="PNG")
    with open_scene(tmp_path / "b.png", Imagery()) as scene:
        assert scene.grid.transform == place()


def test_resolution_is_on_the_ground(tmp_path):
    at_60_north = rasterio.Affine(1, 0, 0, 0, -1, 8_399_738)
    with open_scene(save_tiff(tmp_path / "a.tif", PHOTO, at_60_north, "EPSG:3857"), Imagery()) as scene:
        assert scene.grid.resolution_m == pytest.approx(0.5, rel=0.01)


@pytest.mark.parametrize("resolution_m", [0.2, 0.8, 2])
def test_a_resampled_view_is_not_shifted_and_has_no_seams(tmp_path, resolution_m):
    ramps = np.stack([*np.meshgrid(np.arange(200), np.arange(160)), photo(160, 200)[..., 0]], 2).astype(
        np.uint8
    )
    with open_scene(save_tiff(tmp_path / "a.tif", ramps), Imagery(), resolution_m=resolution_m) as view:
        pixels = whole(view)[0]
        assert view.grid.resolution_m == pytest.approx(resolution_m, rel=0.01)
        for top, left, height, width in view.grid.blocks(37):
            piece = view.read(top, left, height, width)[0]
            assert np.array_equal(piece, pixels[top : top + height, left : left + width])
    expected = (np.arange(pixels.shape[1]) + 0.5) * 200 / pixels.shape[1] - 0.5
    assert np.abs(pixels[5, :, 0] - expected)[2:-2].max() <= 0.55


def test_resampling_does_not_darken_the_edge_of_nodata(tmp_path):
    values = np.full((40, 40, 3), 200, np.uint8)
    values[:, 21:] = 0
    with open_scene(save_tiff(tmp_path / "a.tif", values, nodata=0), Imagery(), resolution_m=1.3) as view:
        pixels, valid = whole(view)
    assert 0.45 < valid.mean() < 0.6 and np.abs(pixels[valid].astype(int) - 200).max() <= 2


def test_a_mosaic_streams_from_a_bucket_in_any_thread(tmp_path, bucket):
    tiles = [save_tiff(tmp_path / f"{n}.tif", photo(seed=n)) for n in range(2)]
    for path in (*tiles, save_mosaic(tmp_path / "all.vrt", ["0.tif", "../scene/1.tif"], 48, 64)):
        storage.put_file(path, f"{bucket.root}/scene/{path.name}")
    with open_scene(f"{bucket.root}/scene/all.vrt", Imagery()) as scene, ThreadPoolExecutor(1) as pool:
        pixels = pool.submit(whole, scene).result()[0]
    assert np.array_equal(pixels, np.hstack([photo(seed=0), photo(seed=1)]))


@pytest.mark.parametrize(("name", "method"), [("0.tif", "GET"), ("all.vrt", "GET"), ("all.vrt", "HEAD")])
def test_an_outage_is_not_taken_for_a_damaged_file(tmp_path, s3, name, method):
    for path in (save_tiff(tmp_path / "0.tif", PHOTO), save_mosaic(tmp_path / "all.vrt", ["0.tif"], 48, 64)):
        storage.put_file(path, f"{s3.root}/{path.name}")
    s3.fail(503, times=float("inf"), method=method, name="0.tif")
    with pytest.raises(TransientError, match="503"):
        read_image(f"{s3.root}/{name}")


def test_a_tiff_of_several_pages_is_not_read_as_its_first(tmp_path):
    path = save(tmp_path / "stack.tif", GREY, save_all=True, append_images=[Image.fromarray(GREY)])
    with pytest.raises(InputError, match="2 pages"):
        read_image(path)


def test_a_scene_of_another_planet_is_refused(tmp_path):
    path = save_tiff(tmp_path / "mars.tif", PHOTO, rasterio.Affine(1e-5, 0, 5, 0, -1e-5, 4), "ESRI:104905")
    with pytest.raises(InputError, match="Mars"):
        read_image(path)
