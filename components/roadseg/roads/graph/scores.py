"""Compare road lines with true ones: by their routes (APLS), and by the length that lies near the other.

APLS is SpaceNet's Average Path Length Similarity, with the defaults of its authors' code, CosmiQ/apls.
"""

import math
import statistics
from collections.abc import Iterable

import numpy as np
import shapely

from roadseg.geo.grid import Grid
from roadseg.roads.graph.ground import Ground
from roadseg.roads.graph.routes import Routes
from roadseg.settings.graph import GraphSettings

CONTROL_SPACING_M = 50
MAX_CONTROL_POINTS = 1000
_SEARCHED_EDGES = 5_000_000
_SHORTEST_ROUTE_M = 0.001
_SAMPLE_SPACING_M = 0.5
_MAX_SAMPLES = 100_000


class GraphScores:
    """APLS is the mean over the images, as in SpaceNet. The other two scores pool their lengths."""

    def __init__(self, settings: GraphSettings) -> None:
        self._settings = settings
        self._apls: list[float] = []
        self._length_m, self._matched_m = np.zeros(2), np.zeros(2)  # Of the truth, and of the proposal.

    def add(
        self, proposal: Iterable[shapely.Geometry], truth: Iterable[shapely.Geometry], grid: Grid
    ) -> None:
        """Lines in the grid's pixel coordinates. An image with no road in either is left out."""
        ground = Ground(grid, self._settings.assumed_resolution_m)
        true, proposed = (
            Routes(ground.lines_in_metres(shapely.get_parts(np.array(list(lines), object))))
            for lines in (truth, proposal)
        )
        buffer_m = self._settings.buffer_m
        self._length_m += true.length_m, proposed.length_m
        if true.length_m and proposed.length_m:
            self._matched_m += _matched_m(true, proposed, buffer_m), _matched_m(proposed, true, buffer_m)
            both_ways = _similarity(true, proposed, buffer_m), _similarity(proposed, true, buffer_m)
            self._apls.append(statistics.harmonic_mean(both_ways))
        elif true.length_m or proposed.length_m:
            self._apls.append(0)

    def scores(self) -> dict[str, float]:
        completeness, correctness = (self._matched_m / np.maximum(self._length_m, 1e-9)).tolist()
        apls = statistics.fmean(self._apls or [0])
        return {"apls": apls, "completeness": completeness, "correctness": correctness}


def _similarity(source: Routes, target: Routes, buffer_m: float) -> float:
    """1 minus the mean relative length error (each at most 1) of the source's routes in the target."""
    lengths = source.chains.lengths
    pieces = np.where(
        lengths < 0.75 * CONTROL_SPACING_M, 1, np.ceil(lengths / CONTROL_SPACING_M - 1e-9).clip(2)
    )
    controls = np.concatenate([source.nodes(), source.cuts(pieces.astype(np.intp))])
    controls = np.random.default_rng(0).permutation(controls)[:MAX_CONTROL_POINTS]
    # Each start costs a search of both whole graphs, so very large ones get fewer starts.
    starts = min(max(_SEARCHED_EDGES // (len(lengths) + len(target.chains.lengths)), 100), len(controls))
    expected = source.distances(controls, starts)
    found = target.distances(target.snap(source.places(controls), buffer_m), starts)
    routes = np.isfinite(expected) & (expected >= _SHORTEST_ROUTE_M)
    errors = np.minimum(np.abs(found[routes] - expected[routes]) / expected[routes], 1)
    return 1 - float(errors.mean()) if len(errors) else 0


def _matched_m(source: Routes, target: Routes, buffer_m: float) -> float:
    """How much of the source lies within the buffer of the target."""
    samples = source.spread(min(math.ceil(source.length_m / _SAMPLE_SPACING_M), _MAX_SAMPLES))
    return source.length_m * float(np.isfinite(target.snap(source.places(samples), buffer_m)).mean())
