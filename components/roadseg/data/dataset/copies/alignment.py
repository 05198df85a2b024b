"""From matching features to the transform that lays one picture on another.

A transform is a 3 x 3 matrix on (x, y, 1), in pixels from the picture's top left corner.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from roadseg.data.dataset.copies.features import STEPS, Kind, distances

MAX_KEYPOINT_BITS = 32
# A line or a whole picture is matched alone, with no other feature to bear it out.
MAX_LONE_BITS = 20
# How far two keypoints may disagree on scale and turn, as the modulus of a complex logarithm.
MAX_DISAGREEMENT = 0.3
MIN_AFFINE_MATCHES = 6
MAX_ERROR_SHARE = 0.015


class Poses(NamedTuple):
    """Where features lie in their pictures, as complex numbers."""

    place: np.ndarray
    heading: np.ndarray
    """As long as the feature is wide."""
    mirrored: np.ndarray

    @classmethod
    def of(cls, features: np.ndarray, sizes: np.ndarray) -> "Poses":
        """`sizes` holds the width and height of the features' picture, or of each one's."""
        width, height = sizes.T
        return cls(
            features["x"] * (width / STEPS) + features["y"] * (1j * height / STEPS),
            features["size"] * np.sqrt(width * height) * np.exp(features["angle"] * (2j * np.pi / 256)),
            features["kind"] == Kind.MIRRORED_KEYPOINT,
        )


class Matches(NamedTuple):
    """Each match of two keypoints implies a similarity: a flip or none, and then a scale and turn."""

    start: np.ndarray
    """Already flipped, if the match implies a flip."""
    end: np.ndarray
    factor: np.ndarray
    flipped: np.ndarray
    reach: np.ndarray

    @classmethod
    def of(cls, first: Poses, second: Poses) -> "Matches":
        flipped = first.mirrored != second.mirrored
        start, heading = (np.where(flipped, part.conj(), part) for part in (first.place, first.heading))
        return cls(start, second.place, second.heading / heading, flipped, np.abs(second.heading))

    def agree(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Whether matches at different places imply the same similarity."""
        span, factor = self.end[other] - self.end[one], self.factor[one]
        return np.asarray(
            (self.flipped[one] == self.flipped[other])
            & (np.abs(span) > self.reach[one])
            & (np.abs(self.factor[other] - factor) < MAX_DISAGREEMENT * np.abs(factor))
            & (
                np.abs((self.start[other] - self.start[one]) * factor - span)
                < MAX_DISAGREEMENT * np.abs(span)
            )
        )


class Alignment(NamedTuple):
    transform: np.ndarray
    keypoints: int = 0
    """How many bear it out."""
    bend: np.ndarray | None = None
    """For a distorted copy: points of the first picture, and where they lie in the second (2 x n x 2)."""


def alignments(first: np.ndarray, second: np.ndarray, sizes: np.ndarray) -> Iterator[Alignment]:
    """What two signatures suggest. `sizes` holds both pictures' width and height."""
    apart = distances(first["code"][:, None], second["code"][None])
    least, others = apart.min(axis=1), second[apart.argmin(axis=1)]
    keypoints = (least <= MAX_KEYPOINT_BITS) & (np.maximum(first["kind"], others["kind"]) < Kind.LINE)
    if keypoints.sum() > 1:
        poses = Poses.of(first[keypoints], sizes[0]), Poses.of(others[keypoints], sizes[1])
        yield from _by_keypoints(Matches.of(*poses), float(np.sqrt(sizes[1].prod())))
    lone = (least <= MAX_LONE_BITS) & (first["kind"] == others["kind"])
    if (lone & (first["kind"] == Kind.WHOLE)).any():
        yield from (Alignment(transform) for transform in _symmetries(sizes))
    if len(lines := np.flatnonzero(lone & (first["kind"] == Kind.LINE))):
        best = lines[[least[lines].argmin()]]
        shift = (Poses.of(others[best], sizes[1]).place - Poses.of(first[best], sizes[0]).place)[0].round()
        yield Alignment(np.array([[1, 0, shift.real], [0, 1, shift.imag], [0, 0, 1]]))


def _by_keypoints(matches: Matches, side_px: float) -> Iterator[Alignment]:
    indices = np.arange(len(matches.start))
    agreeing = matches.agree(indices[:, None], indices[None])
    best = agreeing.sum(axis=1).argmax()
    chosen = agreeing[best] | (indices == best)
    if chosen.sum() < 2:
        return
    start, end = (np.column_stack([part[chosen].real, part[chosen].imag]) for part in matches[:2])
    flip = np.diag([1, -1 if matches.flipped[best] else 1, 1])
    fits = [cv2.estimateAffinePartial2D, cv2.estimateAffine2D][: 1 + (len(start) >= MIN_AFFINE_MATCHES)]
    for fit in fits:
        matrix, inliers = fit(start, end, ransacReprojThreshold=MAX_ERROR_SHARE * side_px, maxIters=100)
        if matrix is not None and 1e-3 < np.linalg.det(matrix[:, :2]) < 1e3:
            fitted = start[inliers.ravel() > 0]
            transform = _snapped(np.vstack([matrix, (0, 0, 1)]), fitted) @ flip
            yield Alignment(transform, len(np.unique(fitted, axis=0)))
            if fit is cv2.estimateAffine2D:
                yield Alignment(
                    transform, len(np.unique(start, axis=0)), np.array([start @ flip[:2, :2], end])
                )


def _snapped(transform: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Crops that are neither turned nor scaled are taken as exactly so, or errors add up along a chain."""
    linear, exact = transform[:2, :2], transform[:2, :2].round()
    if np.abs(linear - exact).max() < 0.01 and exact.any():
        transform[:2, 2] += (linear - exact) @ points.mean(axis=0)
        transform[:2, :2] = exact
    return transform


def _symmetries(sizes: np.ndarray) -> Iterator[np.ndarray]:
    """The eight ways to stretch one whole picture over the other."""
    for across, down, axes in itertools.product((1, -1), (1, -1), ([0, 1, 2], [1, 0, 2])):
        unit = np.array([[across, 0, across < 0], [0, down, down < 0], [0, 0, 1]])[axes]
        yield np.diag([*sizes[1], 1]) @ unit @ np.diag([*1 / sizes[0], 1])
