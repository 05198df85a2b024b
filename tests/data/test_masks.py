import cv2
import numpy as np
import pytest
from PIL import Image
from tests.geo.files import paletted, read_mask, road, save, save_tiff

from roadseg.artifacts.maps import open_map
from roadseg.errors import InputError
from roadseg.settings.data import DataSettings

ROAD = road()
ONE = ROAD // 255
NONE, FULL = np.zeros_like(ROAD), np.full_like(ROAD, 255)
BLACK, WHITE = (0, 0, 0), (255, 255, 255)
PICTURES = {
    "0-255.png": ROAD,
    "0-1.png": ONE,
    "1-bit.png": ROAD > 0,
    "1-bit.tif": ROAD > 0,
    "rgb.png": np.dstack([ROAD] * 3),
    "rgb-0-1.png": np.dstack([ONE] * 3),
    "rgb.bmp": np.dstack([ROAD] * 3),
    "red.png": np.dstack([ROAD, NONE, NONE]),
    "dark-blue.png": np.dstack([NONE, NONE, ONE * 110]),
    "rgba.png": np.dstack([ROAD] * 3 + [FULL]),
    "rgba-on-nothing.png": np.dstack([ROAD] * 4),
    "rgba-all-white.png": np.dstack([FULL] * 3 + [ROAD]),
    "rgba-all-black.png": np.dstack([NONE] * 3 + [ROAD]),
    "rgba-unused-alpha.png": np.dstack([ROAD] * 3 + [NONE]),
    "rgba-half-opaque.png": np.dstack([ROAD, NONE, NONE, ONE * 128]),
    "grey-alpha.png": np.dstack([ROAD, FULL]),
    "16-bit.png": ROAD * np.uint16(257),
    "16-bit-0-255.png": ROAD.astype(np.uint16),
    "16-bit-0-1.png": ONE.astype(np.uint16),
    "32-bit.tif": ROAD.astype(np.int32),
    "float.tif": ONE.astype(np.float32),
    "float-0-255.tif": ROAD.astype(np.float32),
    "palette.png": paletted(ONE, [BLACK, (128, 0, 0)]),
    "palette.tif": paletted(ONE, [BLACK, (0, 0, 90)]),
    "palette.gif": paletted(ONE, [BLACK, (0, 200, 0)]),
    "palette-on-white.png": paletted(ONE, [WHITE, (255, 0, 0)]),
    "palette-black-on-white.png": paletted(ONE, [WHITE, BLACK]),
    "palette-road-first.png": paletted(1 - ONE, [WHITE, BLACK]),
    "palette-viridis.png": paletted(ONE, [(68, 1, 84), (253, 231, 36)]),
    "palette-from-grey.png": Image.fromarray(ROAD).convert("P"),
    "UPPER.PNG": ROAD,
}


def checked(path, ignore_value=None, **settings):
    return read_mask(path, DataSettings(ignore_value=ignore_value, **settings))


def slanted_road(top):
    large = cv2.line(np.zeros((384, 512), np.uint8), (0, 100), (512, 130), top, 70)
    return cv2.resize(large, (64, 48), interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize("name", PICTURES)
def test_every_form_gives_the_same_roads(tmp_path, name):
    coverage, valid = checked(save(tmp_path / name, PICTURES[name]))
    assert np.array_equal(coverage, ROAD) and valid is None


@pytest.mark.parametrize("mode", ["L", "RGB", "P"])
def test_anti_aliased_roads_keep_their_values(tmp_path, mode):
    soft = slanted_road(237)
    assert np.array_equal(checked(save(tmp_path / "m.png", Image.fromarray(soft).convert(mode)))[0], soft)


@pytest.mark.parametrize("quality", [30, 75, 95])
@pytest.mark.parametrize("colour", [(1, 1, 1), (1, 0, 0), (1, 0.5, 0)])
def test_jpeg_noise_is_neither_road_nor_a_class(tmp_path, quality, colour):
    soft = slanted_road(255)
    lossy = save(tmp_path / "m.jpg", np.uint8(soft[..., None] * colour), quality=quality)
    for path in (lossy, save(tmp_path / "saved-again.png", Image.open(lossy))):
        assert np.mean((checked(path)[0] > 127) != (soft > 127)) < 0.03


@pytest.mark.parametrize(("suffix", "top"), [("jpg", 1), ("jpg", 3), ("png", 3)])
def test_near_black_noise_is_not_road(tmp_path, suffix, top):
    noise = np.random.default_rng(0).integers(0, top + 1, (32, 32), np.uint8)
    assert checked(save(tmp_path / f"m.{suffix}", noise, quality=95))[0].max() <= 5


def test_lossless_webp_may_hold_0_and_1(tmp_path):
    assert np.array_equal(checked(save(tmp_path / "m.webp", ONE, lossless=True))[0], ROAD)


def test_probabilities_are_not_stretched(tmp_path):
    faint = np.linspace(0, 0.4, 64, dtype=np.float32)[None].repeat(8, axis=0)
    expected = np.rint(faint * 255)
    assert np.array_equal(read_mask(save(tmp_path / "p.tif", faint))[0], expected)
    assert np.array_equal(read_mask(save(tmp_path / "p.png", expected.astype(np.uint8)))[0], expected)
    with open_map(save(tmp_path / "own.png", ONE)) as own:
        assert own.read(0, 0, *ONE.shape)[0].max() == 1


def test_logits_are_refused(tmp_path):
    with pytest.raises(InputError, match="values from -4"):
        read_mask(save(tmp_path / "p.tif", ONE * np.float32(8) - 4))


@pytest.mark.parametrize(("road_value", "other"), [(1, 2), (1, 255), (255, 128), (255, 250)])
def test_a_second_class_is_refused_unless_ignored_or_not_chosen(tmp_path, road_value, other):
    classes = ONE * np.uint8(road_value)
    classes[30:40, 30:50] = other
    path = save(tmp_path / "m.png", classes)
    with pytest.raises(InputError, match=rf"m\.png has several classes.*{other}.*data\.road_values"):
        checked(path)
    coverage, valid = checked(path, other)
    assert np.array_equal(coverage, ROAD) and np.array_equal(valid, classes != other)
    assert np.array_equal(checked(path, road_values=(road_value,))[0], ROAD)


@pytest.mark.parametrize("mode", ["P", "RGB"])
def test_classes_in_equally_bright_colours_are_refused(tmp_path, mode):
    classes = ONE.copy()
    classes[30:40, 30:50] = 2
    image = paletted(classes, [BLACK, (128, 0, 0), (0, 128, 0)]).convert(mode)
    with pytest.raises(InputError, match="several classes"):
        checked(save(tmp_path / "m.png", image))


def test_roads_too_dark_to_count_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"data\.road_values=38"):
        checked(save(tmp_path / "m.png", ONE * 38))


@pytest.mark.parametrize(("background", "nodata"), [(0, 0), (-9999, -9999), (np.nan, np.nan), (0, 255)])
def test_gis_backgrounds(tmp_path, background, nodata):
    values = np.where(ONE, 1, background).astype(np.float32)
    coverage, valid = checked(save_tiff(tmp_path / "m.tif", values, nodata=nodata))
    assert np.array_equal(coverage, ROAD) and valid is None


def test_nodata_beside_a_background_is_invalid(tmp_path):
    values = ONE.copy()
    values[40:] = 255
    coverage, valid = checked(save_tiff(tmp_path / "m.tif", values, nodata=255))
    assert np.array_equal(valid, values != 255) and np.array_equal(coverage, ROAD * valid)
