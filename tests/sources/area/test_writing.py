import resource

import numpy as np
import pytest

from roadseg.errors import RoadsegError
from roadseg.sources.area.mercator import Cell
from roadseg.sources.area.writing import write_scene


@pytest.mark.parametrize("missing_bytes", [50, 5_000, 100_000])
def test_a_scene_that_does_not_fit_on_the_disk_fails(missing_bytes, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 255, (256, 256, 3), np.uint8)
    scene = Cell(0, 0, 1, 256).grid, 128, [((0, 0, 256, 256), pixels, pixels[..., 0] > 50)]
    write_scene(tmp_path / "whole.tif", *scene)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(RoadsegError, match="disk space"):
        resource.setrlimit(
            resource.RLIMIT_FSIZE, ((tmp_path / "whole.tif").stat().st_size - missing_bytes, limits[1])
        )
        try:
            write_scene(tmp_path / "cut.tif", *scene)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
