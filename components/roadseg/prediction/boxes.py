"""Find each image's box with one model."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from roadseg.artifacts.maps import read_whole
from roadseg.artifacts.predictions import Box
from roadseg.geo.resampling import resampled
from roadseg.models.predictor import Predictor
from roadseg.prediction.requests import MapRequest
from roadseg.prediction.symmetries import restore_boxes, with_symmetries
from roadseg.threads import each

# A larger image is shrunk as it is read, so that a scene of any size fits in memory.
_HELD_SIDE_PX = 4096

log = logging.getLogger(__name__)


def find_boxes(requests: Sequence[MapRequest], predictor: Predictor, tta: str) -> dict[str, Box]:
    """One thread runs the network, and others decode the images."""
    averaged, boxes = with_symmetries(predictor, tta, restore_boxes), {}

    def find(request: MapRequest) -> Box:
        with request.open() as scene:
            grid = scene.grid
            factor = _HELD_SIDE_PX / max(grid.height, grid.width)
            image, _ = read_whole(resampled(scene, grid.scaled(factor, factor)) if factor < 1 else scene)
        return Box.from_shares(network.submit(averaged, image[None]).result()[0], grid.width, grid.height)

    with ThreadPoolExecutor(1) as network:
        for request, box in zip(requests, each(find, requests), strict=True):
            boxes[request.name] = box
            level, progress = (
                logging.DEBUG if len(boxes) < len(requests) else logging.INFO,
                (len(boxes), len(requests)),
            )
            log.log(level, "Predicted %d of %d images", *progress, extra={"progress": progress})
    return boxes
