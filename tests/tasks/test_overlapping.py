import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.local.commands import in_process
from tests.stubs import noise, save_png
from tests.tasks.shapes import decode, run_lengths

from roadseg.artifacts.dataset import DatasetManifest, Sample, read_sample
from roadseg.artifacts.maps import write_map
from roadseg.artifacts.predictions import MAPS, PredictionsManifest
from roadseg.artifacts.schema import LabelClass, LabelSchema, TableForm
from roadseg.errors import InputError
from roadseg.geo.grid import Grid
from roadseg.overlapping.bands import Evidence
from roadseg.overlapping.rule import STEPS, Rule, default_thresholds
from roadseg.overlapping.submission import encode
from roadseg.tasks.table import task_for

FORM = TableForm(titles={"id": "Image_Label", "runs": "EncodedPixels"}, id_has_suffix=True, id_has_class=True)
LABELS = LabelSchema(
    kind="overlapping", classes=[LabelClass(name="Fish"), LabelClass(name="Sugar")], table=FORM
)
JOINED = "Image_Label,EncodedPixels\na.jpg_Fish,1 3\na.jpg_Sugar,2 4\nb.jpg_Fish,\nb.jpg_Sugar,\n"
APART = "ImageId,ClassId,EncodedPixels\na.jpg,Sugar,2 4\na.jpg,Fish,1 2\na.jpg,Fish,3 1\n"


def command(name, **options):
    return in_process([name, *(f"--{key.replace('_', '-')}={value}" for key, value in options.items())])


def csv(tmp_path, text, name="labels.csv"):
    (tmp_path / name).write_text(text)
    return tmp_path / name


def fetched(tmp_path, text, names=("train/a.jpg", "train/b.jpg", "test_images/c.jpg")):
    for seed, name in enumerate(names):
        save_png(tmp_path / "data" / name, noise(4, 6, 3, seed=seed))
    command("fetch", data=tmp_path / "data", labels=csv(tmp_path, text), out=tmp_path / "dataset")
    items = DatasetManifest.read(tmp_path / "dataset").items
    return {item.name: read_sample(tmp_path / "dataset", item).mask > 0 for item in items}


@pytest.mark.parametrize("text", [JOINED, APART])
def test_both_forms_give_the_same_labels(tmp_path, text):
    masks = fetched(tmp_path, text)
    assert list(masks) == ["a", "b"] and not masks["b"].any()
    assert np.argwhere(masks["a"][..., 0]).tolist() == [[0, 0], [1, 0], [2, 0]]
    assert np.argwhere(masks["a"][..., 1]).tolist() == [[0, 1], [1, 0], [2, 0], [3, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (JOINED.replace("2 4", "20 9"), "reach pixel 28, beyond the end of a 6x4 image"),
        (JOINED.removesuffix("b.jpg_Sugar,\n"), "no row for b and Sugar"),
        (APART + "z.jpg,Fish,1 1\n", "no image for these rows.*: z"),
        ("name,id\nsky,0\n", "Classes go to --classes"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        fetched(tmp_path, text)


@given(st.integers(0, 1000), st.integers(1, 17))
def test_runs_and_shards_give_the_masks_back(seed, count):
    random = np.random.default_rng(seed)
    masks, valid = random.random((5, 7, count)) < 0.5, random.random((5, 7)) < 0.9
    assert (decode(encode(masks[..., 0].copy()), 5, 7) == masks[..., 0]).all()
    task = task_for(LABELS.model_copy(update={"classes": [LabelClass(name=str(n)) for n in range(count)]}))
    _, mask, known = task.decode(None, task.encode(Sample(None, masks * np.uint8(255), valid)))
    assert ((mask > 0) == masks).all() and (known == valid).all()


def blob(top, left, side, level=255):
    values = np.zeros((40, 40), np.uint8)
    values[top : top + side, left : left + side] = level
    return values


def bands(fish, sugar=None, presence=(255, 255), black=None):
    nothing = np.zeros_like(fish)
    layers = [fish, nothing if sugar is None else sugar, *(nothing + level for level in np.uint8(presence))]
    return np.dstack([*layers, nothing if black is None else black])


def areas(values, **thresholds):
    rule = Rule(LABELS, default_thresholds(LABELS) | thresholds)
    return [int(mask.sum()) for mask in rule.masks(Evidence.of(values, 2))]


def test_each_step_of_the_clean_up():
    corner = blob(0, 0, 10) - blob(5, 5, 5)
    assert areas(bands(corner + blob(20, 20, 2))) == [79, 0]
    assert areas(bands(corner + blob(20, 20, 2)), **{"min_piece/Fish": 5 / 1600}) == [75, 0]
    assert areas(bands(corner), rectangle=1) == [100, 0]
    assert 80 < areas(bands(corner), hull=1)[0] < 95
    assert areas(bands(corner, black=blob(8, 8, 9)), rectangle=1, clear_black=1) == [96, 0]
    assert areas(bands(corner, corner, presence=(40, 60)), presence=0.2) == [0, 75]
    assert areas(bands(corner, presence=(0, 255)), presence=0.2) == [75, 0], "the only class stays"
    faint = bands(blob(0, 0, 10, level=90), blob(0, 0, 5, level=60))
    assert (areas(faint), areas(faint, never_empty=1)) == ([0, 0], [100, 0])


def tuned(cases):
    pairs = [(values, Sample(None, np.dstack([fish, sugar]))) for values, fish, sugar in cases]
    return task_for(LABELS).tuned(lambda: pairs)


def test_steps_are_kept_only_where_they_gain():
    boxes, nothing = [blob(n, n, 20) for n in range(6)], blob(0, 0, 0)
    assert tuned([(bands(box), box, nothing) for box in boxes]) == default_thresholds(LABELS)

    bitten = [(bands(box - blob(n + 10, n + 10, 10)), box, nothing) for n, box in enumerate(boxes)]
    assert [step for step in STEPS if tuned(bitten)[step]] == ["rectangle"]

    specks = tuned([(bands(box // 3, blob(30, 30, 3)), box, nothing) for box in boxes])
    assert specks["threshold/Fish"] < 1 / 3 and specks["min_piece/Sugar"] > 9 / 1600

    lucky = [(bands(box), box, nothing) for box in boxes[1:]] + bitten[:1]
    assert not tuned(lucky)["rectangle"], "one image is no evidence"


@pytest.fixture
def predictions(tmp_path):
    files = []
    for name in ("a", "b"):
        with write_map(tmp_path / "p" / MAPS, name, Grid(40, 40)) as writer:
            writer.write(0, 0, bands(blob(0, 0, 20), blob(20, 0, 4)))
        files.append(writer.file)
    PredictionsManifest(maps=files, labels=LABELS, suffixes={"a": ".jpg", "b": ".PNG"}).write(tmp_path / "p")
    return tmp_path / "p"


def test_the_submission_has_its_own_size_and_leaves_listed_ids_empty(tmp_path, predictions):
    listed = csv(tmp_path, "Image_Label\nb.PNG\na.jpg_Sugar\n", "empty.txt")
    command(
        "export",
        predictions=predictions,
        out=tmp_path / "s.csv",
        size="4x2",
        set=f"export.empty_ids={listed}",
    )
    rows = ["Image_Label,EncodedPixels", "a.jpg_Fish,1 1 3 1", "a.jpg_Sugar,", "b.PNG_Fish,", "b.PNG_Sugar,"]
    assert (tmp_path / "s.csv").read_text().splitlines() == rows
    with pytest.raises(InputError, match=r"lists c\.jpg, which none"):
        command(
            "export",
            predictions=predictions,
            out=tmp_path / "t.csv",
            set=f"export.empty_ids={csv(tmp_path, 'c.jpg')}",
        )


def test_a_sample_sets_the_form_and_the_order(tmp_path, predictions):
    sample = csv(tmp_path, "ImageId,EncodedPixels,ClassId\nb.png,1 409600,0\na.png,1 409600,0\n")
    command("export", predictions=predictions, out=tmp_path / "s.csv", size="2x2", sample=sample)
    assert (tmp_path / "s.csv").read_text().splitlines()[1:3] == ["b.png,Fish,1 1", "b.png,Sugar,"]


def test_maps_and_their_csv_score_alike_and_the_csv_becomes_masks(tmp_path, predictions):
    truth = csv(tmp_path, f"ImageId,ClassId,EncodedPixels\na.jpg,Fish,{run_lengths(blob(0, 0, 10) > 0)}\n")
    command("export", predictions=predictions, out=tmp_path / "s.csv")
    with_sugar = csv(tmp_path, truth.read_text() + "a.jpg,Sugar,1600 1\n", "both.csv")
    for source, labels in ((predictions, truth), (tmp_path / "s.csv", truth), (predictions, with_sugar)):
        scores = json.loads(
            in_process(["evaluate", "--json", f"--predictions={source}", f"--labels={labels}"])
        )
        assert scores["mean_dice"] == pytest.approx(0.4 / 4)
    command("export", predictions=tmp_path / "s.csv", out=tmp_path / "m", size="40x40", format="masks")
    assert (cv2.imread(str(tmp_path / "m/b_Sugar.png"), 0) == blob(20, 0, 4)).all()


def test_csvs_vote_by_class_and_a_missing_row_votes_against(tmp_path):
    rows = ["a.jpg,1,1 4\na.jpg,2,7 2\n", "a.jpg,1,3 4\nb.jpg,2,1 1\n", "a.jpg,2,8 5\nb.jpg,1,1 1\n"]
    files = [
        csv(tmp_path, f"ImageId,ClassId,EncodedPixels\n{text}", f"{n}.csv") for n, text in enumerate(rows)
    ]
    in_process(["ensemble", *map(str, files), "--out", str(tmp_path / "v.csv")])
    assert (tmp_path / "v.csv").read_text().splitlines()[1:] == [
        "a.jpg,1,3 2",
        "a.jpg,2,8 1",
        "b.jpg,1,",
        "b.jpg,2,",
    ]


def test_one_class_keeps_its_column_in_a_vote_and_a_file_may_be_empty(tmp_path):
    rows = ["a.jpg,3,1 4\n", "a.jpg,3,3 4\n", "a.jpg,4,1 9\n", ""]
    files = [
        csv(tmp_path, f"ImageId,ClassId,EncodedPixels\n{text}", f"{n}.csv") for n, text in enumerate(rows)
    ]
    in_process(["ensemble", *map(str, files), "--weights=2,2,1,1", "--out", str(tmp_path / "v.csv")])
    assert (tmp_path / "v.csv").read_text().splitlines()[1:] == ["a.jpg,3,3 2", "a.jpg,4,"]


def test_classes_may_hold_underscores_where_ids_have_no_suffix(tmp_path):
    masks = fetched(tmp_path, JOINED.replace(".jpg", "").replace("Fish", "Big_Fish"))
    assert masks["a"].sum(axis=(0, 1)).tolist() == [3, 4]


def test_runs_of_another_size_are_not_scored(tmp_path, predictions):
    for size in ("40x40", "30x30"):
        command("export", predictions=predictions, out=tmp_path / f"{size}.csv", size=size)
    with pytest.raises(InputError, match=r"30 pixels high.* 40 high"):
        command("evaluate", predictions=tmp_path / "30x30.csv", labels=tmp_path / "40x40.csv")
    with pytest.raises(InputError, match="at the submission's size"):
        command("evaluate", predictions=predictions, labels=tmp_path / "30x30.csv", set="export.size=30x30")
