"""Where items lie, on the ground or among their copies, and which of them overlap."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roadseg.artifacts.dataset import Item
from roadseg.data.dataset.duplicates import Copy

NOWHERE = -1
# Chips that only abut may still overlap by a rounded pixel, and crops by the error of their alignment.
MIN_GROUND_OVERLAP_PX, MIN_COPY_OVERLAP_PX = 1.5, 3.0
QUERIES_AT_ONCE = 1024


class Footprints(NamedTuple):
    frames: np.ndarray
    """For each item, the number of the plane that its corners are in, or NOWHERE."""
    corners: np.ndarray  # items x 4 x 2
    min_overlap_px: float

    def overlaps(self, items: Sequence[Item]) -> np.ndarray:
        """Rows of two indices, the lower first."""
        links = [np.zeros((0, 2), np.int32)]
        order = np.argsort(self.frames, kind="stable").astype(np.int32)
        for members in np.split(order, np.flatnonzero(np.diff(self.frames[order])) + 1):
            if self.frames[members[0]] == NOWHERE:
                continue
            import shapely

            corners = self.corners[members]
            centres = corners.mean(axis=1, keepdims=True)
            sides_px = np.array([min(items[index].height, items[index].width) for index in members])
            shrink = 1 - self.min_overlap_px / sides_px
            inner = shapely.polygons(centres + (corners - centres) * shrink[:, None, None])
            tree = shapely.STRtree(inner)
            for start in range(0, len(members), QUERIES_AT_ONCE):
                pairs = tree.query(inner[start : start + QUERIES_AT_ONCE], "intersects").T + np.array(
                    [start, 0]
                )
                links.append(members[pairs[pairs[:, 0] < pairs[:, 1]]])
        return np.concatenate(links)


class Origins(NamedTuple):
    pictures: np.ndarray
    """For each item, the index of the first item that was cut from the same picture."""
    offsets: np.ndarray
    """Each item's left and top in that picture."""


def origins(items: Sequence[Item]) -> Origins:
    """Read from the names and groups that tiling gave. An earlier dataset's items count as whole pictures."""
    firsts: dict[tuple[str, bool], int] = {}
    pictures, offsets = [], []
    for index, item in enumerate(items):
        tile = re.fullmatch(r"(.*)_y(\d+)_x(\d+)", item.name)
        if tile and item.group.rsplit("/", 2)[:-2] != [tile[1]]:
            tile = None
        pictures.append(firsts.setdefault((tile[1] if tile else item.name, bool(tile)), index))
        offsets.append((int(tile[3]), int(tile[2])) if tile else (0, 0))
    return Origins(np.array(pictures), np.array(offsets))


def on_the_ground(items: Sequence[Item]) -> Footprints:
    corners = np.array([item.corners or ((0, 0),) * 4 for item in items], float)
    # Keeps a tile across the antimeridian from stretching round the globe.
    corners[..., 0] = np.unwrap(corners[..., 0], period=360)
    frames = np.array([0 if item.corners else NOWHERE for item in items])
    return Footprints(frames, corners, MIN_GROUND_OVERLAP_PX)


def among_copies(items: Sequence[Item], cut_from: Origins, copies: Sequence[Copy]) -> Footprints:
    """Lay each chain of copies out in the pixels of its first picture.

    That shows overlaps too small to be found on their own, such as the corners of diagonal neighbours.
    """
    pictures, offsets = cut_from.pictures.tolist(), cut_from.offsets
    steps = defaultdict(list)
    for first, second, transform in copies:
        forwards = _shift(offsets[second]) @ transform @ _shift(-offsets[first])
        steps[pictures[second]].append((pictures[first], forwards))
        steps[pictures[first]].append((pictures[second], np.linalg.inv(forwards)))
    placed: dict[int, tuple[int, np.ndarray]] = {}
    for root in sorted(steps):
        waiting = [(root, np.eye(3))]
        while waiting:
            picture, to_root = waiting.pop()
            if picture not in placed:
                placed[picture] = root, to_root
                waiting += [(other, to_root @ step) for other, step in steps[picture]]
    frames, corners = np.full(len(items), NOWHERE), np.zeros((len(items), 4, 2))
    for index, item in enumerate(items):
        if pictures[index] in placed:
            frames[index], to_root = placed[pictures[index]]
            own = offsets[index] + np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (item.width, item.height)
            corners[index] = own @ to_root[:2, :2].T + to_root[:2, 2]
    return Footprints(frames, corners, MIN_COPY_OVERLAP_PX)


def _shift(offset: np.ndarray) -> np.ndarray:
    return np.array([[1, 0, offset[0]], [0, 1, offset[1]], [0, 0, 1]])
