import base64
import re

import cv2
import numpy as np
import pytest
from tests.report.runs import TRUTH, Guess, make_run, roads

from roadseg.artifacts.model import Epoch

HISTORY = tuple(
    Epoch(phase=phase, loss=1 / number, learning_rate=0.1, validation_iou=iou, seconds=1)
    for number, (phase, iou) in enumerate([("additional", None), ("main", 0.4), ("main", 0.6)], 1)
)
MARKUP = "<img src=x onerror=alert(1)>\"'&amp; {{7}} é_1"


def alpha(image):
    content = base64.b64decode(image["href"].partition(",")[2])
    return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)[..., 3]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    validation = {"a": TRUTH, "b": roads(1, 3), "c": roads(1)}
    return make_run(
        tmp_path_factory.mktemp("run"),
        Guess(validation, {MARKUP: roads(2), "test_2": roads(2)}, HISTORY),
        Guess(validation, {MARKUP: roads(2), "test_2": roads(2, 6, value=40)}, HISTORY),
        credits=["<script>© Mappers</script>"],
    )


@pytest.fixture(scope="module")
def page(run):
    return run.page()


def test_the_page_needs_no_other_file(page):
    links = [
        value
        for _, _, attrs in page.elements
        for key, value in attrs.items()
        if key.endswith(("href", "src"))
    ]
    assert links
    assert all(link.startswith(("data:", "#")) for link in links)
    assert not re.search(r"url\(|@import", page.text[None])


def test_names_and_credits_stay_text(page):
    assert not {"script", "img"} & {tag for _, tag, _ in page.elements}
    assert MARKUP in page.text["roads"]
    assert MARKUP in [svg["aria-label"] for svg in page.find("roads", "svg")]
    assert page.text["footer"].count("<script>© Mappers</script>") == 1


def test_the_surface_and_the_graph_lie_on_the_road(page):
    assert np.array_equal(alpha(page.find("roads", "image")[1]) > 0, roads(2) > 0)
    points = np.array(re.findall(r"[\d.]+", page.find("roads", "path")[0]["d"]), float).reshape(-1, 2)
    assert points[:, 1] == pytest.approx(40, abs=2)
    assert np.ptp(points[:, 0]) > 110


def test_the_worst_case_comes_first_with_its_errors_drawn(page):
    assert [svg["aria-label"] for svg in page.find("worst", "svg")] == ["b", "c", "a"]
    found, missed, invented = (alpha(image) > 0 for image in page.find("worst", "image")[1:4])
    assert np.array_equal([found, missed, invented], [roads(1) > 0, roads(5) > 0, roads(3) > 0])
    assert "25.0% of patches wrong" in page.text["worst"]


def test_the_place_where_members_disagree_comes_first(page):
    assert page.find("review", "svg")[0]["aria-label"] == "1. test_2"
    overlay = alpha(page.find("review", "image")[1])
    assert overlay[40, 0] > overlay[100, 0] > overlay[0, 0] == 0


def test_both_curves_are_drawn(page):
    assert len(page.find("curves", "svg")) == 2
    assert "Dotted lines" in page.text["curves"]


def test_equal_runs_give_equal_files(run, page):
    run.report("again")
    for name in ("metrics.json", "report.html", "predictions.pdf"):
        assert (run.folder / "again" / name).read_bytes() == (run.folder / "report" / name).read_bytes()


@pytest.mark.parametrize("bands", [1, 2, 4])
def test_validation_images_stand_in_for_test_images(tmp_path, bands):
    page = make_run(tmp_path, Guess({"a": TRUTH}, {}), bands=bands).page()
    assert "1 validation image" in page.text["roads"]
    assert not {"curves", "review"} & page.text.keys()


def test_a_run_with_nothing_to_show_still_has_a_page(tmp_path):
    assert make_run(tmp_path, Guess({}, {})).page().text.keys() == {None, "scores", "members", "footer"}
