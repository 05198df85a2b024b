"""Compare predictions or a road file with a map, and write where they differ."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath

import numpy as np

from roadseg import storage
from roadseg.artifacts import diff as files
from roadseg.artifacts.destination import check_apart, check_destination, check_inputs_survive
from roadseg.artifacts.diff import DiffManifest, Total
from roadseg.artifacts.manifest import kind_of
from roadseg.artifacts.publishing import new_artifact
from roadseg.artifacts.schema import ROADS
from roadseg.data.area.osm_roads import overpass_features
from roadseg.data.files.listing import find_images
from roadseg.data.files.naming import is_road_file
from roadseg.data.road_file import RoadFile, judged, read_road_file
from roadseg.errors import InputError
from roadseg.messages import some_of
from roadseg.paths import portable, printable
from roadseg.prediction.sources import open_predictions
from roadseg.report.diff.page import render_page
from roadseg.roads.cleaning import postprocessed
from roadseg.roads.diff.comparing import compare, with_margin
from roadseg.roads.diff.josm import write_josm
from roadseg.roads.diff.ranking import Finding, missing_roads, unseen_roads
from roadseg.roads.diff.scenes import Scene, file_scenes, map_scenes
from roadseg.roads.graph.geojson import write_geojson
from roadseg.roads.graph.placing import cut_at_antimeridian
from roadseg.settings.data import DataSettings
from roadseg.settings.diff import OSM
from roadseg.settings.run import Settings
from roadseg.threads import each

log = logging.getLogger(__name__)


def diff(
    predictions: storage.Uri,
    roads: storage.Uri,
    out: storage.Uri,
    settings: Settings,
    *,
    images: storage.Uri | None = None,
    cache: storage.Uri | None = None,
) -> DiffManifest:
    """`roads` is a file, or `osm` to ask Overpass, whose replies are then kept in `cache`.

    `settings.data` describes the map. `images` lie under the page's pictures, and tell which ground a road
    file covers.
    """
    check_inputs_survive(out, predictions, None if roads == OSM else roads, images)
    # An artifact lists its own files, but in any other folder the results would later be read as input.
    check_apart(out, *(uri for uri in (predictions, images) if uri and kind_of(uri) is None))
    check_destination(out, DiffManifest.KIND, names=files.FILES)
    with (
        _open_scenes(predictions, images, settings) as (scenes, seen_credits),
        new_artifact(out, DiffManifest.KIND) as folder,
    ):
        road_map = _read_map(roads, scenes, settings, cache)
        comparisons = list(
            each(lambda scene: compare(scene, road_map, settings.diff, settings.graph), scenes)
        )
        missing, unseen = missing_roads(comparisons), unseen_roads(comparisons, road_map)
        credits = tuple(dict.fromkeys(map(printable, (*seen_credits, *road_map.credits))))
        manifest = DiffManifest(
            missing=_write_findings(folder / files.MISSING, missing, credits),
            unseen=_write_findings(folder / files.UNSEEN, unseen, credits),
            shifts_m={comparison.scene.name: comparison.shift_m for comparison in comparisons},
            credits=credits,
        )
        write_josm(folder / files.MISSING_OSM, missing, credits)
        page = render_page(manifest, comparisons, missing, unseen)
        (folder / files.PAGE).write_text(page, encoding="utf-8", errors="backslashreplace")
        manifest.write(folder)
    return manifest


@contextmanager
def _open_scenes(
    predictions: storage.Uri, images: storage.Uri | None, settings: Settings
) -> Iterator[tuple[list[Scene], tuple[str, ...]]]:
    """The scenes, and the credits that the predictions carry."""
    with ExitStack() as stack:
        imagery = dict(stack.enter_context(find_images(images))) if images else {}
        if is_road_file(predictions):
            file = read_road_file(predictions, DataSettings())
            name = portable(PurePosixPath(predictions).stem)
            yield file_scenes(file, name, imagery, settings.graph), file.credits
            return
        raw = stack.enter_context(open_predictions(predictions))
        if raw.labels.kind != ROADS.kind:
            raise InputError(f"{predictions} holds no road maps. Give the predictions of a road model.")
        yield map_scenes(postprocessed(raw, settings.export), imagery, settings.graph), raw.credits


def _read_map(
    roads: storage.Uri, scenes: Sequence[Scene], settings: Settings, cache: storage.Uri | None
) -> RoadFile:
    grids = [with_margin(scene.grid) for scene in scenes]
    if roads == OSM:
        road_map = judged(overpass_features(settings.area, grids, cache), settings.data, "OpenStreetMap")
    elif is_road_file(roads):
        road_map = read_road_file(roads, settings.data, grids)
    else:
        raise InputError(
            f"{roads} is not a map that roadseg reads. Give a .geojson, .gpkg, .shp, .osm or .osm.pbf file, "
            f"or `{OSM}` to ask OpenStreetMap."
        )
    bare = [own.name for own, grid in zip(scenes, grids, strict=True) if not len(road_map.roads.shapes(grid))]
    if len(bare) == len(scenes) and roads != OSM:
        raise InputError(
            f"{roads} has no road at the predictions. Check its place, its CRS and data.road_filter. If that "
            "ground is unmapped, every road is missing, and `roadseg export --format geojson` gives them."
        )
    if bare:
        log.warning("%s has no road at %s, so every road there is missing", road_map.source, some_of(bare))
    return road_map


def _write_findings(out: Path, findings: Sequence[Finding], credits: Sequence[str]) -> Total:
    lines = cut_at_antimeridian(np.array([finding.degrees for finding in findings], object))
    rows = [finding.properties for finding in findings]
    write_geojson(
        out, {"name": out.stem} | ({"credits": "; ".join(credits)} if credits else {}), [(lines, rows)]
    )
    return Total(count=len(rows), length_m=round(sum(row["length_m"] for row in rows), 2))
