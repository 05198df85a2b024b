"""Each further task must learn its generated case through `roadseg run`, and score as counted here."""

import json

import cv2
import numpy as np
import pandas as pd
import pytest
from tests.local.commands import roadseg
from tests.tasks import shapes

RECIPE = ["members=2", "augment.folds=2", "train.net=unet", "train.epochs=2", "train.learning_rate=0.006"]
TRAINING, TEST = range(24), range(100, 106)


def run(out, *arguments, settings=()):
    assignments = [part for key in (*RECIPE, *settings) for part in ("--set", key)]
    return succeed("run", "--preset", "demo", "--out", out, *arguments, *assignments)


def succeed(*arguments):
    done = roadseg(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def evaluate(predictions, labels):
    return json.loads(succeed("evaluate", "--predictions", predictions, "--labels", labels, "--json"))


def test_exclusive_classes(tmp_path):
    train, test = (
        shapes.write_classes(tmp_path / name, seeds) for name, seeds in (("a", TRAINING), ("b", TEST))
    )
    out = tmp_path / "run"
    settings = ["data.upright=true", "train.loss=dice_focal", "train.crop_px=64", "train.epoch_steps=25"]
    printed = run(
        out, "--data", train, "--classes", tmp_path / "classes.csv", "--test", test, settings=settings
    )
    assert "Mean IoU on 24 validation images" in printed and "Masks:" in printed

    found, wanted = (
        np.stack([cv2.imread(str(folder / "masks" / f"s{seed}.png"), cv2.IMREAD_UNCHANGED) for seed in TEST])
        for folder in (out, test)
    )
    found, wanted = found[wanted != 0], wanted[wanted != 0]
    counted = [
        ((found == n) & (wanted == n)).sum() / ((found == n) | (wanted == n)).sum() for n in (7, 21, 26)
    ]
    (tmp_path / "classes.csv").unlink()  # The predictions hold the table.
    for predictions in (out, out / "masks"):
        scores = evaluate(predictions, test)
        assert list(scores["class_iou"].values()) == pytest.approx(counted)
    assert scores["mean_iou"] == pytest.approx(np.mean(counted)) and scores["mean_iou"] > 0.7
    page = (out / "report.html").read_text()
    assert (
        "Confusion matrix" in page and "IoU by category" in page and "road" not in page.replace("roadseg", "")
    )


def test_overlapping_labels(tmp_path):
    train, test = (
        shapes.write_overlapping(tmp_path / name, seeds) for name, seeds in (("a", TRAINING), ("b", TEST))
    )
    out = tmp_path / "run"
    settings = ["export.size=64x48", "train.crop_px=64", "train.epoch_steps=30", "train.jitter=light"]
    run(out, "--data", train, "--labels", tmp_path / "a.csv", "--test", test, settings=settings)

    found, wanted = (
        pd.read_csv(file, keep_default_na=False) for file in (out / "submission.csv", tmp_path / "b.csv")
    )
    assert list(found) == list(wanted) and list(found["Image_Label"]) == list(wanted["Image_Label"])
    dice = []
    for ours, theirs in zip(found["EncodedPixels"], wanted["EncodedPixels"], strict=True):
        one, other = shapes.decode(ours, 48, 64), shapes.decode(theirs, 96, 128)[1::2, 1::2]
        dice.append(2 * (one & other).sum() / (one.sum() + other.sum()) if one.any() or other.any() else 1)
    score = evaluate(out, tmp_path / "b.csv")["mean_dice"]
    assert score == pytest.approx(np.mean(dice), abs=0.02) and score > 0.75
    succeed("predict", "--model", out, "--images", test, "--out", tmp_path / "again")
    succeed("export", "--predictions", tmp_path / "again", "--out", tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_text() == (out / "submission.csv").read_text()
    assert "Smallest piece" in (out / "report.html").read_text()


def test_boxes(tmp_path):
    train, test = (
        shapes.write_boxes(tmp_path / name, seeds) for name, seeds in (("a", TRAINING), ("b", TEST))
    )
    out = tmp_path / "run"
    settings = ["train.image_size=64x64", "train.epoch_steps=50", "train.jitter=light"]
    run(out, "--data", train, "--labels", tmp_path / "a.csv", "--test", test, settings=settings)

    found, wanted = pd.read_csv(out / "submission.csv"), pd.read_csv(tmp_path / "b.csv")
    assert list(found) == list(wanted) and list(found["image_name"]) == list(wanted["image_name"])
    sides = [
        (np.minimum(found[f"{a}2"], wanted[f"{a}2"]) - np.maximum(found[f"{a}1"], wanted[f"{a}1"])).clip(0)
        for a in "xy"
    ]
    areas = [(table["x2"] - table["x1"]) * (table["y2"] - table["y1"]) for table in (found, wanted)]
    counted = (sides[0] * sides[1] / (sum(areas) - sides[0] * sides[1])).mean()
    assert evaluate(out / "submission.csv", tmp_path / "b.csv")["box_iou"] == pytest.approx(counted)
    scores = evaluate(out, tmp_path / "b.csv")
    assert scores["box_iou"] == pytest.approx(counted, abs=0.03)
    assert scores["box_iou"] > 0.55 > 0.3 > scores["mean_box_iou"]
    assert "The mean box scores" in (out / "report.html").read_text()
