import shutil
import subprocess

import cv2
import numpy as np
import pytest
from tests.report.runs import TRUTH, Guess, make_run, roads

pytestmark = pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler-utils")


def read(tool, *arguments):
    done = subprocess.run([tool, *arguments], capture_output=True, check=True)
    assert not done.stderr
    return done.stdout


def test_every_image_has_a_row_under_its_own_name(tmp_path):
    names = ["a (b) $x$ <i>_1", "Zürich_2", "Москва_3", "道_4", "test_5"]
    make_run(tmp_path, Guess({}, dict.fromkeys(names, TRUTH)), credits=["© Mappers"]).report()
    text = read("pdftotext", "-enc", "UTF-8", tmp_path / "report" / "predictions.pdf", "-").decode()
    assert text.count("\f") == text.count("© Mappers") == 2
    assert all(name.replace("道", r"\u9053") in text for name in names)


def test_images_left_out_are_counted(tmp_path, monkeypatch):
    monkeypatch.setattr("roadseg.report.roads.writing.MAX_ROWS", 2)
    make_run(tmp_path, Guess(dict.fromkeys("abc", TRUTH), {})).report()
    assert b"first 2 of 3 validation images" in read(
        "pdftotext", tmp_path / "report" / "predictions.pdf", "-"
    )


def test_a_row_shows_image_probabilities_and_patches(tmp_path):
    make_run(tmp_path, Guess({}, {"test_1": roads(0, 1) + roads(2, 3, value=40)})).report()
    content = read("pdftoppm", "-r", "72", "-png", tmp_path / "report" / "predictions.pdf")
    page = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR_RGB)
    road, faint = page[105, [120, 300, 470]], page[147, [120, 300, 470]]
    assert road == pytest.approx(np.array([[90] * 3, [255] * 3, [189, 162, 55]]), abs=4)
    assert faint == pytest.approx(np.array([[90] * 3, [40] * 3, [90] * 3]), abs=4)
