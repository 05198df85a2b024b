import numpy as np
import pytest
from tests.report.runs import TRUTH, Guess, make_run, roads

from roadseg.errors import InputError


def test_scores_are_pooled_and_set_beside_all_background(tmp_path):
    # Of 32 road patches, 24 are found and 8 missed; 8 of 96 others are called road.
    metrics = make_run(tmp_path, Guess({"a": TRUTH, "b": roads(1, 3)})).report()
    assert (metrics.patch_f1, metrics.patch_accuracy, metrics.pixel_iou) == (0.75, 112 / 128, 0.6)
    assert metrics.all_background.model_dump() == {"patch_f1": 0, "patch_accuracy": 0.75, "pixel_iou": 0}
    assert metrics.members[0].patch_f1 == metrics.members[0].ensemble_on_same_images.patch_f1 == 0.75
    assert metrics.patch_threshold_source == "tuned"
    assert "2 validation images" in metrics.note
    assert "tuned on these same images" in metrics.note
    assert "out of fold" not in metrics.note
    assert not metrics.warnings


def test_the_ensemble_is_scored_on_its_own_maps(tmp_path):
    guesses = [Guess({"a": roads(1, 5, wrong)}) for wrong in (2, 3, 7)]
    metrics = make_run(tmp_path, *guesses).report()
    assert metrics.patch_f1 == 1
    assert [member.patch_f1 for member in metrics.members] == [0.8] * 3


def test_with_folds_each_member_is_compared_on_its_own_images(tmp_path):
    run = make_run(tmp_path, Guess({"a": TRUTH}), Guess({"b": roads(1, 3), "c": roads(1, 3)}))
    metrics = run.report()
    assert metrics.patch_f1 == pytest.approx(2 / 3)
    assert [
        (m.validation_images, m.patch_f1, m.ensemble_on_same_images.patch_f1) for m in metrics.members
    ] == [
        (1, 1, 1),
        (2, 0.5, 0.5),
    ]
    assert "out of fold" in metrics.note
    assert "different images" in run.page().text["members"]


def test_a_member_of_weight_zero_keeps_its_score_but_has_no_ensemble_to_meet(tmp_path):
    run = make_run(tmp_path, Guess({"a": TRUTH}), Guess({"b": roads(1, 3)}), ensemble={"weights": [1, 0]})
    metrics = run.report()
    assert (metrics.patch_f1, metrics.validation_images) == (1, 1)
    assert (metrics.members[1].patch_f1, metrics.members[1].ensemble_on_same_images.patch_f1) == (0.5, None)


def test_without_validation_data_there_is_no_score(tmp_path):
    run = make_run(tmp_path, Guess({}))
    metrics = run.report()
    for scores in (metrics, metrics.all_background, metrics.members[0]):
        assert scores.patch_f1 is scores.patch_accuracy is scores.pixel_iou is None
    assert (metrics.patch_threshold, metrics.patch_threshold_source) == (0.25, "default")
    assert "no validation images" in run.page().text["scores"]


def test_an_ensemble_of_unvalidated_members_does_not_borrow_another_members_score(tmp_path):
    metrics = make_run(tmp_path, Guess({}), Guess({"a": TRUTH}), ensemble={"weights": [1, 0]}).report()
    assert (metrics.patch_f1, metrics.members[1].patch_f1) == (None, 1)
    assert "although some members do" in metrics.note


def test_a_given_threshold_is_the_one_scored(tmp_path):
    guess = Guess({"a": roads(1) + roads(5, value=150)})
    metrics = make_run(tmp_path, guess, export={"threshold": 0.7}).report()
    assert (metrics.patch_threshold, metrics.patch_threshold_source) == (0.7, "given")
    assert metrics.patch_f1 == metrics.members[0].patch_f1 == pytest.approx(2 / 3)
    assert metrics.pixel_iou == 1


def test_ignored_pixels_count_nowhere(tmp_path):
    metrics = make_run(tmp_path, Guess({"a": roads(1, 5, 7)}), valid=roads(7) == 0).report()
    assert (metrics.patch_f1, metrics.pixel_iou) == (1, 1)
    assert metrics.all_background.patch_accuracy == pytest.approx(5 / 7)


def test_predicting_no_road_scores_zero_and_is_flagged(tmp_path):
    truth = np.zeros_like(TRUTH)
    truth[:16, :20] = 255  # 2% road
    run = make_run(tmp_path, Guess({"a": roads()}), truth=truth)
    metrics = run.report()
    assert (metrics.patch_f1, metrics.pixel_iou) == (0, 0)
    assert metrics.predicts_no_road
    assert "The ensemble predicts no road" in run.page().text["scores"]


def test_a_member_with_no_road_in_the_test_images_is_flagged_without_validation(tmp_path):
    metrics = make_run(tmp_path, Guess({}), Guess({}, {"test_1": roads()})).report()
    assert [result.predicts_no_road for result in (metrics, *metrics.members)] == [False, False, True]
    assert [warning[:8] for warning in metrics.warnings] == ["Member 1"]


def test_an_ensemble_worse_than_all_background_is_flagged(tmp_path):
    metrics = make_run(tmp_path, Guess({"a": roads(*range(8))})).report()
    assert "no better than calling everything background" in metrics.warnings[0]


def test_perfect_scores_on_images_with_no_road_are_flagged(tmp_path):
    metrics = make_run(tmp_path, Guess({"a": roads()}), truth=roads()).report()
    assert any("hold no road" in warning for warning in metrics.warnings)


def test_maps_of_images_that_the_model_trained_on_are_refused(tmp_path):
    run = make_run(tmp_path, Guess({"a": TRUTH}), Guess({"b": TRUTH}))
    run.models.reverse()
    with pytest.raises(InputError, match="its model trained on: a"):
        run.report()
    assert not (tmp_path / "report").exists()


def test_a_missing_member_is_refused(tmp_path):
    run = make_run(tmp_path, Guess({"a": TRUTH}), Guess({"a": TRUTH}))
    del run.models[1], run.predictions[1]
    with pytest.raises(InputError, match="has 2 members"):
        run.report()
