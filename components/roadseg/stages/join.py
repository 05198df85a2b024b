"""Join the shards of a region's prediction into whole maps."""

import logging
import shutil
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from roadseg import storage
from roadseg.artifacts.destination import check_inputs_survive
from roadseg.artifacts.maps import blocks, open_map, write_map
from roadseg.artifacts.predictions import DISAGREEMENT, MAPS, PredictionsManifest
from roadseg.artifacts.publishing import new_artifact
from roadseg.errors import InputError
from roadseg.paths import stays_inside, without_suffix
from roadseg.prediction.ensemble.review import write_review
from roadseg.settings.prediction import EnsembleSettings

log = logging.getLogger(__name__)


def join(shards: Sequence[storage.Uri], out: storage.Uri, settings: EnsembleSettings | None = None) -> None:
    """Stack the shards' strips, given in any order, into the predictions that one machine would have made."""
    check_inputs_survive(out, *shards)
    ordered = _in_order(shards)
    first = ordered[0][1]
    with new_artifact(out, PredictionsManifest.KIND) as folder, ExitStack() as stack:
        strips: dict[str, list[tuple[Path, str]]] = defaultdict(list)
        for uri, manifest in ordered:
            shard = stack.enter_context(storage.local_copy(uri))
            for file in manifest.maps:
                strips[without_suffix(file)].append((shard, file))

        def stack_all(layer: str) -> tuple[str, ...]:
            return tuple(_stack(name, own, layer, folder, first.credits) for name, own in strips.items())

        files = stack_all(MAPS)
        if any((shard / DISAGREEMENT).is_dir() for own in strips.values() for shard, _ in own):
            stack_all(DISAGREEMENT)
            write_review(
                folder, files, (settings or EnsembleSettings()).review_places, len(first.labels.classes)
            )
        origins = tuple(origin.model_copy(update={"imagery": ""}) for origin in first.origins)
        first.model_copy(update={"maps": files, "part": None, "origins": origins}).write(folder)
    log.info("Joined %d shards", len(ordered))


def _in_order(shards: Sequence[storage.Uri]) -> list[tuple[storage.Uri, PredictionsManifest]]:
    found = [(uri, PredictionsManifest.read(uri)) for uri in shards]
    for uri, manifest in found:
        if manifest.part is None or not all(map(stays_inside, manifest.maps)):
            raise InputError(f"{uri} is not a shard. Make shards with `roadseg predict --part I/N`.")
        if difference := _difference(manifest, found[0][1]):
            raise InputError(f"{uri} and {shards[0]} {difference}. Predict all shards with the same command.")
    parts = sorted(manifest.part for _, manifest in found if manifest.part)
    if not parts or parts != [(index, len(parts)) for index in range(len(parts))]:
        given = ", ".join(f"{index}/{count}" for index, count in parts)
        raise InputError(f"The shards given are: {given or 'none'}. Give each of 0/N to N-1/N once.")
    return sorted(found, key=lambda shard: shard[1].part or ())


def _difference(one: PredictionsManifest, other: PredictionsManifest) -> str | None:
    if [origin.model for origin in one.origins] != [origin.model for origin in other.origins]:
        return "come from different models"
    for first, second in zip(one.origins, other.origins, strict=True):
        if first.imagery != second.imagery:
            return "do not fit together, as they come from different imagery"
        for key in sorted(first.settings | second.settings):
            if first.settings.get(key) != second.settings.get(key):
                return f"differ in predict.{key} ({first.settings.get(key)} and {second.settings.get(key)})"
    own = {"maps", "part"}
    return (
        None if one.model_dump(exclude=own) == other.model_dump(exclude=own) else "come from different models"
    )


def _stack(
    name: str, strips: Sequence[tuple[Path, str]], layer: str, folder: Path, credits: Sequence[str]
) -> str:
    paths = [shard / layer / file for shard, file in strips]
    if len(paths) == 1:
        target = folder / layer / strips[0][1]
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(paths[0], target)
        return strips[0][1]
    grids = []
    for path in paths:
        with open_map(path) as strip:
            grids.append(strip.grid)
    whole, top = replace(grids[0], height=sum(grid.height for grid in grids)), 0
    with write_map(folder / layer, name, whole, credits) as writer:
        for path, grid in zip(paths, grids, strict=True):
            expected = whole.window(top, 0, grid.height, whole.width)
            if grid.crs != whole.crs or not grid.coincides_with(expected):
                raise InputError(
                    f"The shards' strips of {name} do not fit together. Predict all from one image."
                )
            with open_map(path) as strip:
                for y, x, height, width in blocks(grid, np.size(strip.read(0, 0, 1, 1)[0])):
                    writer.write(top + y, x, *strip.read(y, x, height, width))
            top += grid.height
    return writer.file
