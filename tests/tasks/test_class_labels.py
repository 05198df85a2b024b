"""Tables of classes, and the masks and vectors that they describe."""

import json

import numpy as np
import pytest
from PIL import Image
from tests.stubs import noise, save_geotiff, save_png

from roadseg.artifacts.dataset import DatasetManifest, class_numbers, read_sample
from roadseg.data.tables.classes import read_classes
from roadseg.errors import InputError
from roadseg.geo.grid import LON_LAT
from roadseg.geo.opening import open_raster
from roadseg.settings.loading import load_settings
from roadseg.stages.evaluate import evaluate
from roadseg.stages.fetch import fetch

TABLE = """name,id,color,ignoreInEval
land,1,#8429f6,false
water,5,#e2a929,false
roof,9,#3c1098,false
void,0,#000000,true
"""
IDS = np.array([1, 5, 9, 0], np.uint8)
COLOURS = np.array([[0x84, 0x29, 0xF6], [0xE2, 0xA9, 0x29], [0x3C, 0x10, 0x98], [0, 0, 0]], np.uint8)
ROWS = np.arange(4).repeat(16)[:, None].repeat(64, axis=1)
"""Each pixel's row of the table."""
# The columns, the repeated colours and the id of -1 are as in Cityscapes' table.
STREETS = """name\tid\ttrainId\tcategory\tcategoryId\thasInstances\tignoreInEval\tcolor
unlabeled\t0\t255\tvoid\t0\tFalse\tTrue\t(  0,  0,  0)
car\t26\t2\tvehicle\t7\tTrue\tFalse\t(  0,  0,142)
road\t7\t0\tflat\t1\tFalse\tFalse\t(128, 64,128)
bus\t28\t3\tvehicle\t7\tTrue\tFalse\t(  0, 60,100)
license plate\t-1\t-1\tvehicle\t7\tFalse\tTrue\t(  0,  0,142)
"""


def table(tmp_path, text=TABLE):
    (tmp_path / "classes.csv").write_text(text)
    return tmp_path / "classes.csv"


def fetched(tmp_path, data, text=TABLE, labels=None, settings=()):
    chosen = load_settings(assignments=[f"data.classes={table(tmp_path, text)}", *settings])
    fetch(tmp_path / "dataset", data=data, labels=labels, settings=chosen.data, area=chosen.area)
    manifest = DatasetManifest.read(tmp_path / "dataset")
    return manifest, {item.name: read_sample(tmp_path / "dataset", item) for item in manifest.items}


def save_palette(path, indices, colours):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(np.asarray(colours, np.uint8).tobytes())
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path)


def pairs(tmp_path, *writers):
    for number, write in enumerate(writers):
        save_png(tmp_path / f"data/images/{number}.png", noise(64, 64, 3, seed=number))
        write(tmp_path / f"data/masks/{number}.png")
    return tmp_path / "data"


FORMS = {
    "ids": lambda path: save_png(path, IDS[ROWS]),
    "ids in 16 bits": lambda path: save_png(path, IDS[ROWS].astype(np.uint16)),
    "ids as grey colours": lambda path: save_png(path, np.dstack([IDS[ROWS]] * 3)),
    "ids under a palette of other colours": lambda path: save_palette(path, IDS[ROWS], noise(10, 3)),
    "ids as a packed grey palette": lambda path: save_palette(path, ROWS, IDS.repeat(3)),
    "colours": lambda path: save_png(path, COLOURS[ROWS]),
    "colours as a palette": lambda path: save_palette(path, 3 - ROWS, COLOURS[::-1]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_mask_gives_the_same_classes(tmp_path, form):
    manifest, samples = fetched(tmp_path, pairs(tmp_path, FORMS[form]))
    assert manifest.labels.names == ["land", "water", "roof"]
    assert (samples["0"].valid == (ROWS < 3)).all() and (samples["0"].mask == ROWS % 3).all()


def test_a_grey_mask_among_coloured_ones_is_read_by_colour(tmp_path):
    text = "name,id,color\nshadow,1,#000000\nland,0,#8429f6\n"
    data = pairs(
        tmp_path, lambda p: save_png(p, COLOURS[ROWS * 0]), lambda p: save_png(p, COLOURS[ROWS * 0 + 3])
    )
    _, samples = fetched(tmp_path, data, text)
    assert [int(sample.mask.max()) for sample in samples.values()] == [1, 0]


@pytest.mark.parametrize(
    ("pixels", "text", "message"),
    [
        (IDS[ROWS] + 1, TABLE, r"1\.png has the id 2 \(and 2 more\), which the table of classes lacks"),
        (COLOURS[ROWS] // 2, "name,color\na,#8429f6\nb,#e2a929\n", r"1\.png has the colour #000000"),
        (COLOURS[ROWS], "name,id\na,1\nb,5\nc,9\nd,0\n", r"1\.png has the colour #3c1098, but"),
        (COLOURS[ROWS * 0], "name,color\na,#8429f6\nb,#8429f6\n", "gives to several classes"),
    ],
)
def test_a_value_that_the_table_lacks_is_refused(tmp_path, pixels, text, message):
    first = COLOURS[ROWS % 2] if "id" not in text else IDS[ROWS]
    with pytest.raises(InputError, match=message):
        fetched(tmp_path, pairs(tmp_path, lambda p: save_png(p, first), lambda p: save_png(p, pixels)), text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name\nland\nwater\n", "no header row"),
        ("name,id\nland,1\nwater,1\n", "rows 2 and 3 have the same id"),
        ("name,id\nland,1\nwater,1.5\n", "row 3: id cannot be '1.5'"),
        ("name,color\nland,red\nwater,#000001\n", "row 2: 'red' is not a colour"),
        ("name,id,ignoreInEval\nland,1,maybe\nwater,2,no\n", "row 2: ignoreInEval cannot be 'maybe'"),
        ("name,id,ignoreInEval\nland,1,true\nwater,2,no\n", "1 class"),
    ],
)
def test_faults_of_the_table_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_classes(table(tmp_path, text))


def test_rows_with_one_train_id_are_one_class(tmp_path):
    labels = read_classes(
        table(tmp_path, "name;id;trainId;weight\nbus;3;1;0,5\nroad;1;0;\ncoach;4;1;\nsky;9;255;\n")
    )
    assert [(c.name, c.values, c.weight) for c in labels.classes] == [("road", (1,), 1), ("bus", (3, 4), 0.5)]
    assert labels.ignored_values == (9,)


def write_streets(root):
    """Two cars of 16 and 48 pixels, and a bus of 32, in the folders of the two downloads."""
    ids = np.full((32, 32), 7, np.uint16)
    instances = ids.copy()
    for rows, number in ((np.s_[:2], 26000), (np.s_[4:10], 26001), (np.s_[12:16], 28000)):
        ids[rows, :8], instances[rows, :8] = number // 1000, number
    for seed, split in enumerate(("train", "val", "test")):
        stem = f"{split}/town{seed}/town{seed}_000000_000019"
        save_png(
            root / f"leftImg8bit_trainvaltest/leftImg8bit/{stem}_leftImg8bit.png", noise(32, 32, 3, seed=seed)
        )
        fine = root / "gtFine_trainvaltest/gtFine"
        save_png(fine / f"{stem}_gtFine_labelIds.png", (ids * (split != "test")).astype(np.uint8))
        save_png(fine / f"{stem}_gtFine_instanceIds.png", instances)
        save_png(fine / f"{stem}_gtFine_color.png", noise(32, 32, 3))
        (fine / f"{stem}_gtFine_polygons.json").write_text("{}")
    return ids.astype(np.uint8), fine


def test_the_cityscapes_layout_loads_as_downloaded(tmp_path):
    write_streets(tmp_path / "data")
    manifest, samples = fetched(tmp_path, tmp_path / "data", STREETS)
    assert manifest.labels.names == ["road", "car", "bus"]
    assert list(samples) == ["town0_000000_000019_leftImg8bit", "town1_000000_000019_leftImg8bit"]
    assert np.bincount(class_numbers(next(iter(samples.values())).mask).ravel()).tolist() == [928, 64, 32]


def test_small_instances_weigh_as_much_as_large_ones(tmp_path):
    ids, fine = write_streets(tmp_path / "data")
    ids[:2, :8], ids[20, :4] = 28, 26  # The small car is taken for a bus, and some road for a car.
    save_png(tmp_path / "found/town1_000000_000019_leftImg8bit.png", ids)
    settings = load_settings(assignments=[f"data.classes={table(tmp_path, STREETS)}"])
    scores = evaluate(tmp_path / "found", fine / "val", settings.export, settings.data, None)
    assert scores["class_iou"]["car"] == pytest.approx(48 / 68)
    assert scores["class_iiou"] == pytest.approx({"road": None, "car": 32 / 68, "bus": 32 / 48})
    assert scores["category_iiou"]["vehicle"] == scores["category_iou"]["vehicle"] == pytest.approx(96 / 100)


def test_resampled_masks_get_no_classes_in_between(tmp_path):
    save_geotiff(tmp_path / "data/images/a.tif", noise(64, 64, 3))
    save_geotiff(tmp_path / "data/masks/a.tif", IDS[ROWS % 2 * 2])
    _, samples = fetched(tmp_path, tmp_path / "data", settings=["data.resolution_m=0.37"])
    assert samples["a"].mask.shape == (87, 87) and set(np.unique(samples["a"].mask)) == {0, 2}


def vectors(tmp_path, *features):
    with open_raster(save_geotiff(tmp_path / "a.tif", noise(64, 64, 3))) as raster:
        grid = raster.grid

    def feature(left, top, right, bottom, properties):
        ring = np.array([[left, top], [right, top], [right, bottom], [left, bottom], [left, top]], float)
        geometry = {"type": "Polygon", "coordinates": [grid.to_crs(ring, LON_LAT).tolist()]}
        return {"type": "Feature", "properties": properties, "geometry": geometry}

    content = {"type": "FeatureCollection", "features": [feature(*one) for one in features]}
    (tmp_path / "a.geojson").write_text(json.dumps(content))
    return {"data": tmp_path / "a.tif", "labels": tmp_path / "a.geojson"}


@pytest.mark.parametrize("background", [True, False])
def test_vectors_are_drawn_by_their_class_attribute(tmp_path, background):
    island, lake = (
        (8, 8, 16, 16, {"kind": "Roof", "floors": 1}),
        (0, 0, 32, 64, {"kind": "water", "floors": 5}),
    )
    given = vectors(tmp_path, island, lake, (56, 0, 64, 64, {"kind": "land", "floors": 1}))
    _, samples = fetched(tmp_path, **given, text=TABLE + "background,2,#ffffff,false\n" * background)
    _, mask, valid = samples["a"]
    assert (mask[12, 12], mask[40, 12], mask[40, 60]) == (2, 1, 0)
    assert (mask[40, 44] == 3 and valid is None) if background else not valid[40, 44]


def test_a_feature_of_an_unknown_class_is_refused(tmp_path):
    given = vectors(tmp_path, (0, 0, 32, 64, {"kind": "water"}), (32, 0, 64, 64, {"kind": "swamp"}))
    with pytest.raises(InputError, match=r"a\.geojson has the kind 'swamp'"):
        fetched(tmp_path, **given)


@pytest.mark.parametrize("nodata", [0, 255])
def test_a_nodata_tag_takes_no_class_away(tmp_path, nodata):
    colours = np.array([[0, 0, 0], [0, 0, 255], [0, 255, 0], [255, 255, 255]], np.uint8)
    save_geotiff(tmp_path / "data/images/a.tif", noise(64, 64, 3))
    save_geotiff(tmp_path / "data/masks/a.tif", colours[ROWS if nodata else ROWS % 3], nodata=nodata)
    manifest, _ = fetched(
        tmp_path, tmp_path / "data", "name,color\nrest,#000000\nroof,#0000ff\ntree,#00ff00\n"
    )
    assert manifest.items[0].class_shares == pytest.approx([1 / 3] * 3 if nodata else [0.5, 0.25, 0.25])


def test_white_in_a_palette_is_its_index_and_not_the_ignored_255(tmp_path):
    data = pairs(tmp_path, lambda path: save_palette(path, ROWS % 2, [0, 0, 0, 255, 255, 255]))
    manifest, _ = fetched(tmp_path, data, "name,id,ignoreInEval\nrest,0,\nroad,1,\nvoid,255,true\n")
    assert manifest.items[0].class_shares == (0.5, 0.5)


def test_a_column_that_only_happens_to_fit_is_not_taken_for_the_class(tmp_path):
    given = vectors(tmp_path, *((0, 0, 8 * n, 64, {"class_id": n, "version": 1}) for n in (1, 5, 7)))
    with pytest.raises(InputError, match="has the class_id '7'"):
        fetched(tmp_path, **given)
