import cv2
import numpy as np
import pytest
from tests.stubs import noise, save_predictions

from roadseg.prediction.sources import open_predictions
from roadseg.roads.cleaning import postprocessed
from roadseg.settings.prediction import ExportSettings


@pytest.mark.parametrize("min_px", [5, 200])
def test_specks_go_whatever_the_blocks(tmp_path, min_px):
    values = (noise(300, 400) > 200) * np.uint8(200)
    values[99:102] = 0
    values[100, 20:219] = 255  # One pixel short of 200, and far longer than the first margin.
    values[199:202] = 0
    values[200, 20:220] = 255
    _, pieces, stats, _ = cv2.connectedComponentsWithStats((values > 0).astype(np.uint8))
    expected = values * (stats[pieces, cv2.CC_STAT_AREA] >= min_px)
    with (
        open_predictions(save_predictions(tmp_path, {"a": values})) as raw,
        postprocessed(raw, ExportSettings(min_component_px=min_px)).open("a") as reader,
    ):
        for top, left, height, width in reader.grid.blocks(48):
            block = reader.read(top, left, height, width)[0]
            np.testing.assert_array_equal(block, expected[top : top + height, left : left + width])
    assert expected[200].any()
    assert expected[100].any() == (min_px == 5)
