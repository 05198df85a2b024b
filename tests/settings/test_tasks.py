import pytest

from roadseg.errors import InputError
from roadseg.settings.loading import load_settings, setting_keys
from roadseg.settings.presets import PRESETS, RECIPES
from roadseg.settings.scopes import RUN
from roadseg.settings.tasks import _READ_BY


@pytest.mark.parametrize("task", RECIPES)
@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_has_a_recipe_that_survives_saving(task, preset, tmp_path):
    settings = load_settings(preset, task=task)
    (tmp_path / "config.json").write_text(settings.model_dump_json())
    assert load_settings(config=str(tmp_path / "config.json")) == settings and settings.task == task


def test_the_keys_by_task_exist():
    keys = setting_keys()
    assert _READ_BY.keys() <= {*keys, *(key.partition(".")[0] for key in keys)}


@pytest.mark.parametrize(
    ("task", "assignments", "message"),
    [
        ("boxes", ["train.crop_px=64"], "no effect on a member with task=boxes"),
        ("boxes", ["train.box_error=absolute"], "box_target=votes"),
        ("boxes", ["predict.tta=d4"], "upright"),
        ("roads", ["export.size=525x350"], "no effect on roads"),
        ("classes", ["train.net=forest"], "baseline for roads"),
        ("classes", ["data.road_values=1"], "no effect on exclusive classes"),
        ("overlapping", ["data.classes=table.csv"], "needs no table"),
        ("overlapping", ["task=boxes"], "the labels are overlapping labels"),
    ],
)
def test_a_setting_that_the_task_would_ignore_is_refused(task, assignments, message):
    with pytest.raises(InputError, match=message):
        RUN.check(load_settings(assignments=assignments, task=task), assignments)
