"""A set of masks or maps has one reading, whatever any one of its files holds."""

import numpy as np
import pytest
from tests.geo.files import paletted, road, save, save_tiff, whole

from roadseg.data.labels.opening import open_labels
from roadseg.errors import InputError
from roadseg.prediction.sources import open_predictions
from roadseg.settings.data import DataSettings

ROAD = road()
ONE = ROAD // 255
NONE, FULL = np.zeros_like(ROAD), np.full_like(ROAD, 255)
BLACK, WHITE, RED, BLUE = (0, 0, 0), (255, 255, 255), (255, 0, 0), (0, 0, 255)


def read_set(folder, pictures=(), **settings):
    for number, picture in enumerate(pictures):
        save(folder / f"{number}.png", picture)
    with open_labels(folder, DataSettings(**settings)) as labels:
        masks = []
        for name in labels.names:
            with labels.open(name) as mask:
                masks.append(whole(mask))
        return masks


def coverages(*arguments, **settings):
    return [coverage for coverage, _ in read_set(*arguments, **settings)]


def with_rim(width_px):
    ids = np.zeros((48, 64), np.uint8)
    ids[19 : 21 + width_px] = 255
    ids[20 : 20 + width_px] = 1
    return ids


@pytest.mark.parametrize("width_px", [1, 2, 12])
@pytest.mark.parametrize("colours", [None, [BLACK, (128, 0, 0), *[BLUE] * 253, (224, 224, 192)]])
def test_a_thin_rim_of_255_is_not_the_road(tmp_path, width_px, colours):
    ids = with_rim(width_px)
    with pytest.raises(InputError, match=r"several classes .*1, 255.*data\.ignore_value"):
        read_set(tmp_path, [paletted(ids, colours) if colours else ids])
    [(coverage, valid)] = read_set(tmp_path, ignore_value=255)
    assert np.array_equal(coverage > 0, ids == 1) and np.array_equal(valid, ids != 255)


def test_1_in_one_file_and_255_in_another_may_be_two_classes(tmp_path):
    with pytest.raises(InputError, match=r"0\.png has values 0, 1, but .*1\.png has values 0, 255"):
        read_set(tmp_path, [ONE, ROAD])
    assert np.array_equal(coverages(tmp_path, road_values="1,255"), [ROAD, ROAD])


@pytest.mark.parametrize(
    ("colours", "road_index"), [([WHITE, BLACK], 0), ([BLACK, WHITE], 1), ([BLUE, RED], 1)]
)
def test_a_palette_s_background_is_the_same_in_every_tile(tmp_path, colours, road_index):
    truth = [np.arange(50)[:, None].repeat(8, 1) < rows for rows in (0, 5, 25, 35, 45, 50)]
    tiles = [paletted(np.uint8(mask == road_index), colours) for mask in truth]
    assert np.array_equal(coverages(tmp_path, tiles), np.multiply(truth, 255))


def test_files_may_number_the_same_colours_differently(tmp_path):
    tiles = [paletted(ONE, [WHITE, RED]), paletted(1 - ONE, [RED, WHITE]), paletted(NONE, [WHITE])]
    assert np.array_equal(coverages(tmp_path, tiles), [ROAD, ROAD, NONE])


def test_black_that_could_be_either_is_refused(tmp_path):
    third = np.uint8(np.arange(60)[:, None].repeat(8, 1) < 21)
    with pytest.raises(InputError, match=r"35% black.*data\.road_values to #000000 or #ffffff"):
        read_set(tmp_path, [paletted(third, [WHITE, BLACK])])
    assert np.array_equal(coverages(tmp_path, road_values="#000000"), [third * 255])


@pytest.fixture
def red_and_blue():
    picture = np.dstack([ROAD, NONE, NONE])
    picture[40:46, 30:60] = BLUE
    return picture


@pytest.mark.parametrize("value", ["#FF0000", "255,0,0"])
def test_a_colour_is_matched_whole(tmp_path, red_and_blue, value):
    expected = (red_and_blue == RED).all(axis=2) * 255
    assert np.array_equal(coverages(tmp_path, [red_and_blue], road_values=value), [expected])


def test_a_number_matches_no_colour_but_grey(tmp_path, red_and_blue):
    with pytest.raises(InputError, match=r"No mask has data\.road_values=255.*#ff0000, #0000ff"):
        read_set(tmp_path, [red_and_blue], road_values="255")
    red_and_blue[:2] = WHITE
    assert coverages(tmp_path, [red_and_blue], road_values="255")[0].sum() == 255 * 2 * 64


def test_colours_that_never_meet_in_a_file_are_still_two_classes(tmp_path):
    with pytest.raises(InputError, match="different colours"):
        read_set(tmp_path, [np.dstack([ROAD, NONE, NONE]), np.dstack([NONE, NONE, ROAD])])


def test_a_faint_file_is_not_stretched(tmp_path):
    soft = np.uint8(np.linspace(0, 255, 64)[None].repeat(48, 0))
    for name, values in {"a": soft, "b": ONE}.items():
        save(tmp_path / f"{name}.png", values)
    with open_predictions(tmp_path) as maps, maps.open("b") as faint:
        assert whole(faint)[0].max() == 1
    (tmp_path / "a.png").unlink()
    with open_predictions(tmp_path) as maps, maps.open("b") as binary:
        assert whole(binary)[0].max() == 255


def test_an_empty_file_on_transparency_has_no_road(tmp_path):
    tiles = [np.dstack([FULL] * 3 + [alpha]) for alpha in (ROAD, NONE)]
    assert np.array_equal(coverages(tmp_path, tiles), [ROAD, NONE])


def test_transparency_beside_an_opaque_background_does_not_count(tmp_path):
    alpha = FULL.copy()
    alpha[:, 50:] = 0
    [(coverage, valid)] = read_set(tmp_path, [np.dstack([ROAD] * 3 + [alpha])])
    assert np.array_equal(valid, alpha > 0) and np.array_equal(coverage, ROAD * valid)


@pytest.mark.parametrize("has_zeros", [False, True])
def test_nodata_means_the_same_in_every_file(tmp_path, has_zeros):
    save_tiff(tmp_path / "a.tif", np.where(ONE, 1, 9).astype(np.uint8), nodata=9)
    save_tiff(tmp_path / "b.tif", ONE if has_zeros else NONE + 9, nodata=9)
    (_, first), (_, second) = read_set(tmp_path)
    assert second is None and (np.array_equal(first, ONE) if has_zeros else first is None)


def test_a_grey_level_finds_its_palette_entry(tmp_path):
    tiles = [paletted(ONE, [BLACK, WHITE]), paletted(1 - ONE, [WHITE, BLACK]), ROAD]
    assert np.array_equal(coverages(tmp_path, tiles, road_values="255"), [ROAD] * 3)
    with pytest.raises(InputError, match=r"index 1 is #ffffff in .* and #000000 in"):
        read_set(tmp_path, road_values="1")


def test_close_colours_are_two_classes(tmp_path):
    picture = np.dstack([ROAD, ROAD, NONE])
    picture[40:46, 30:60] = 255, 165, 0
    with pytest.raises(InputError, match="several classes"):
        read_set(tmp_path, [picture])


def test_an_empty_jpeg_changes_no_reading(tmp_path):
    save(tmp_path / "1.jpg", NONE)
    assert np.array_equal(coverages(tmp_path, [ONE]), [ROAD, NONE])
