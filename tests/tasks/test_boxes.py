import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.local.commands import in_process
from tests.stubs import noise, save_png
from tests.tasks import shapes

from roadseg.artifacts.dataset import DatasetManifest, read_sample
from roadseg.artifacts.model import ModelManifest
from roadseg.artifacts.shards import ShardsManifest
from roadseg.boxes.metrics import box_iou
from roadseg.data.labels.box_masks import box_mask, mask_box
from roadseg.errors import InputError
from roadseg.models.box_targets import decode_boxes, encode_boxes
from roadseg.prediction.symmetries import restore_boxes, with_symmetries
from roadseg.settings.loading import load_settings
from roadseg.stages.augment import augment
from roadseg.stages.train import train
from roadseg.tasks.table import task_for
from roadseg.training.box_loader import BoxLoader
from roadseg.training.samples import Samples

CLEAN = "image_name,x1,x2,y1,y2\na.png,100,900,50,250\n"
BOXES = st.tuples(*[st.floats(0, 0.45)] * 2, *[st.floats(0.55, 1)] * 2).map(np.array)


def fetched(tmp_path, text):
    save_png(tmp_path / "data/photos/a.png", noise(400, 1000, 3))
    save_png(tmp_path / "data/photos/unlisted.png", noise(8, 8, 3))
    (tmp_path / "boxes.csv").write_text(text)
    paths = {"data": "data", "labels": "boxes.csv", "out": "dataset"}
    in_process(["fetch", *(f"--{key}={tmp_path / name}" for key, name in paths.items())])
    return DatasetManifest.read(tmp_path / "dataset")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "filename,width,height,class,xmin,ymin,xmax,ymax\na.png,1000,400,cat,100,50,900,250\n",
        "id;Y Max;name;X Max;img_path;Y Min;X Min\n0;250,0;cat;900;photos\\a.png;50;100\n",
    ],
)
def test_columns_go_by_name(tmp_path, text):
    manifest = fetched(tmp_path, text)
    (item,) = manifest.items
    assert (item.width, item.height) == (512, 205) and manifest.labels.mean_box == (0.1, 0.125, 0.9, 0.625)
    assert mask_box(read_sample(tmp_path / "dataset", item).mask) == pytest.approx(
        manifest.labels.mean_box, abs=1e-3
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("900", "1001"), "row 2: the box .* lies outside a, which has 1000 x 400"),
        (CLEAN.replace("100", "-1"), "row 2: the box .* lies outside"),
        (CLEAN.replace("50,250", "250,50"), r"row 2 \(a\) is inverted"),
        (CLEAN + "\na.png,1,2,3,4\n", "rows 2 and 4 both give a box for a"),
        (CLEAN.replace("900", ""), "row 2 .* lacks a coordinate"),
        (CLEAN.replace("900", "wide"), "row 2: x2 cannot be 'wide'"),
        ("image_name,x1,x2,y1,y2\na.png,0.1,0.9,0.1,0.6\n", "Give pixels"),
        ("file,width,height,x1,x2,y1,y2\na.png,500,200,1,90,1,90\n", "for an image of 500 x 200"),
    ],
)
def test_faults_are_refused_by_row(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        fetched(tmp_path, text)


@given(BOXES, st.sampled_from(["share", "quarter", "log", "xywh"]))
def test_a_box_survives_its_mask_and_its_targets(box, target):
    assert mask_box(box_mask(box, 50, 70)) == pytest.approx(box, abs=1e-3)
    assert decode_boxes(encode_boxes(box, target, (160, 128)), target, (160, 128)) == pytest.approx(
        box, abs=1e-5
    )


@given(BOXES)
def test_symmetries_turn_a_box_back(box):
    def find(images):
        return np.array([mask_box(image[..., 0]) for image in images], np.float32)

    image = box_mask(box, 50, 70)[None, ..., None]
    assert with_symmetries(find, "d4", restore_boxes)(image)[0] == pytest.approx(box, abs=1e-3)


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    folder = tmp_path_factory.mktemp("boxes")
    shapes.write_boxes(folder / "a", range(8))
    in_process(
        ["fetch", f"--data={folder / 'a'}", f"--labels={folder / 'a.csv'}", f"--out={folder / 'dataset'}"]
    )
    augment(folder / "dataset", folder / "shards", load_settings(task="boxes").augment)
    return folder / "shards"


@pytest.mark.parametrize("upright", [True, False])
def test_the_box_follows_its_object_through_the_jitter(shards, upright, monkeypatch):
    monkeypatch.setattr(
        "roadseg.data.augmentation.alb.RandomBrightnessContrast.apply", lambda _, image, *a, **k: image
    )
    manifest = ShardsManifest.read(shards)
    member = load_settings(task="boxes", assignments=["train.jitter=light", "train.batch_size=32"]).members[0]
    images, boxes = BoxLoader(
        Samples(shards, 3, task_for(manifest.labels), upright), manifest.shards, member
    ).batch(0)
    blue = [cv2.medianBlur(image[..., 2].copy(), 5) > 140 for image in images]
    overlaps = [box_iou(mask_box(mask * np.uint8(255)), box) for mask, box in zip(blue, boxes, strict=True)]
    assert np.median(overlaps) > 0.93 and len(np.unique(boxes, axis=0)) > 24


@pytest.mark.parametrize("keys", [["box_target=log", "grey=true"], ["box_target=xywh", "box_error=absolute"]])
def test_four_numbers_train_and_predict(shards, keys, tmp_path, keras):
    recipe = [
        *keys,
        "net=unet",
        "image_size=64x32",
        "epochs=2",
        "epoch_steps=6",
        "jitter=none",
        "batch_size=7",
    ]
    member = load_settings(task="boxes", assignments=[f"train.{key}" for key in recipe]).members[0]
    train(shards, tmp_path / "m", member, device="cpu")
    first, second = ModelManifest.read(tmp_path / "m").history
    assert second.loss < first.loss
    in_process(
        ["predict", f"--model={tmp_path / 'm'}", f"--images={shards.parent / 'a'}", f"--out={tmp_path / 'p'}"]
    )
    (tmp_path / "test.csv").write_text(
        "note,image_name,x1\n" + "".join(f"n{n},test/s{n}.jpg,\n" for n in range(7, -1, -1))
    )
    in_process(
        [
            "export",
            f"--predictions={tmp_path / 'p'}",
            f"--sample={tmp_path / 'test.csv'}",
            f"--out={tmp_path / 's.csv'}",
        ]
    )
    header, row, *_ = (line.split(",") for line in (tmp_path / "s.csv").read_text().splitlines())
    assert header == ["note", "image_name", "x1", "x2", "y1", "y2"] and row[:2] == ["n7", "test/s7.jpg"]
    assert 0 <= int(row[2]) < int(row[3]) <= 128 and 0 <= int(row[4]) < int(row[5]) <= 96


def test_csvs_are_averaged_by_weight(tmp_path):
    (tmp_path / "1.csv").write_text(CLEAN)
    (tmp_path / "2.csv").write_text("file,xmin,ymin,xmax,ymax\na.png,200,10,500,50\n")
    in_process(
        [
            "ensemble",
            *(str(tmp_path / f"{n}.csv") for n in (1, 2)),
            "--weights=3,1",
            f"--out={tmp_path / 'm.csv'}",
        ]
    )
    assert (tmp_path / "m.csv").read_text() == "image_name,x1,x2,y1,y2\na.png,125,800,40,200\n"
