"""Build a dataset from local sources, checking every file on the way."""

import hashlib
import logging
import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from roadseg.artifacts.dataset import DatasetManifest, Item, Role, copy_sample
from roadseg.artifacts.imagery import Imagery
from roadseg.artifacts.manifest import kind_of
from roadseg.errors import InputError
from roadseg.rasters.labels import Labels
from roadseg.rasters.layouts import origin_of
from roadseg.settings.data import DataSettings
from roadseg.sources import grouping, summary
from roadseg.sources.findings import Findings
from roadseg.sources.folder import Pair, find_pairs
from roadseg.sources.survey import Survey, declared_imagery, measured_imagery, survey, usual_resolution_m
from roadseg.sources.tiling import Cutter, Tile, describe, tile_counts
from roadseg.threads import thread_pool

log = logging.getLogger(__name__)

MAX_TILES = 250_000
# Even in a city centre, roads cover far less of the ground.
INVERTED_ROAD_SHARE = 0.75


class Source(NamedTuple):
    root: str
    """A local folder, file or earlier dataset."""
    role: Role
    labels: Labels | None = None
    credits: tuple[str, ...] = ()
    dropped: tuple[tuple[str, int], ...] = ()
    """How many samples were dropped before they came here, by reason."""
    drawn: bool = False
    """roadseg drew the masks, so the settings that describe the user's masks do not apply."""


class Surveyed(NamedTuple):
    pair: Pair
    role: Role
    survey: Survey


def build_dataset(
    folder: Path, sources: Sequence[Source], settings: DataSettings, *, check_only: bool = False
) -> None:
    findings = Findings()
    earlier = {s: DatasetManifest.read(s.root) for s in sources if _is_dataset(s)}
    images = _survey([source for source in sources if source not in earlier], settings, findings)
    imagery = _choose_imagery(images, earlier, settings, findings)
    tiles = _cut(folder, images, imagery, settings, findings)
    for source, manifest in earlier.items():
        with findings.noting_problems():
            tiles += _copy(folder, source, manifest)
    tiles.sort(key=lambda tile: tile.item.role != "main")
    _check_whole(tiles, images, sources, settings, findings)
    findings.raise_problems()
    if check_only:
        return

    items, duplicates = grouping.grouped(folder, tiles)
    credits = [
        settings.credit,
        *(origin.credit for image in images if (origin := origin_of(image.pair.image))),
        *(credit for holder in (*sources, *earlier.values()) for credit in holder.credits),
    ]
    content = [(i.name, i.role, i.group, i.digest, t.label_digest) for i, t in zip(items, tiles, strict=True)]
    manifest = DatasetManifest(
        items=tuple(items),
        imagery=imagery,
        credits=tuple(dict.fromkeys(filter(None, credits))),
        digest=hashlib.sha256(repr((content, imagery)).encode()).hexdigest(),
    )
    dropped = dict(count for source in sources for count in source.dropped)
    summary.write_summary(folder, manifest, findings.left_out, dropped, duplicates)
    summary.write_contact_sheet(folder, items)
    manifest.write(folder)


def _is_dataset(source: Source) -> bool:
    found = Path(source.root).is_dir() and kind_of(source.root) == DatasetManifest.KIND
    if found and source.labels:
        raise InputError(f"{source.root} is a dataset, which has its labels already. Leave out --labels.")
    return found


def _survey(sources: Sequence[Source], settings: DataSettings, findings: Findings) -> list[Surveyed]:
    pairs: list[tuple[Pair, Role]] = []
    for source in sources:
        with findings.noting_problems():
            found = find_pairs(
                source.root, source.labels, DataSettings() if source.drawn else settings, findings
            )
            pairs += [(pair, source.role) for pair in found]
    imagery = declared_imagery(settings)

    def look(pair: Pair, role: Role) -> Surveyed | None:
        with findings.noting_problems():
            return Surveyed(pair, role, survey(pair.image, imagery, len(pairs)))
        return None

    with thread_pool() as pool:
        return [image for image in pool.map(lambda entry: look(*entry), pairs) if image]


def _choose_imagery(
    images: Sequence[Surveyed],
    earlier: dict[Source, DatasetManifest],
    settings: DataSettings,
    findings: Findings,
) -> Imagery:
    main = [manifest.imagery for source, manifest in earlier.items() if source.role == "main"]
    imagery = (
        main[0]
        if main
        else measured_imagery(
            declared_imagery(settings),
            [image.survey for image in images],
            [image.survey for image in images if image.role == "main"],
        )
    )
    for source, manifest in earlier.items():
        own = manifest.imagery
        if len(own.bands) != len(imagery.bands):
            findings.problems.append(
                f"{source.root} has {len(own.bands)} band(s), and the main data {len(imagery.bands)}. "
                "Fetch both with the same data.bands."
            )
        # An earlier dataset's tiles are taken as they are, so they cannot follow a new setting.
        for key in ("bands", "resolution_m") if source.role == "main" else ():
            wanted = getattr(settings, key)
            if wanted != getattr(DataSettings(), key) and wanted != getattr(own, key):
                findings.problems.append(
                    f"data.{key} is {wanted}, but {source.root} was fetched with {getattr(own, key)}. "
                    "Fetch it again from its images, or unset the key."
                )
    return imagery


def _cut(
    folder: Path, images: Sequence[Surveyed], imagery: Imagery, settings: DataSettings, findings: Findings
) -> list[Tile]:
    additional = [image.survey for image in images if image.role == "additional"]
    resolution_m = imagery.resolution_m or usual_resolution_m(additional)
    grids = (image.survey.grid.at_resolution(resolution_m) for image in images)
    count = sum(math.prod(tile_counts(grid, settings.tile_px)) for grid in grids)
    if count > MAX_TILES:
        findings.problems.append(
            f"The images would make {count:,} tiles, and the limit is {MAX_TILES:,}. "
            "Give fewer, or raise data.tile_px or data.resolution_m."
        )
        findings.raise_problems()
    tiles: list[Tile] = []
    # A scene's tiles have a pool of their own, as a task that waits for its own pool can block it.
    with thread_pool() as image_pool, thread_pool() as tile_pool:
        block_tiles = grouping.block_tiles(count)
        cutter = Cutter(folder, imagery, resolution_m, settings.tile_px, block_tiles, tile_pool, findings)
        for done, cut in enumerate(
            image_pool.map(lambda image: cutter.cut(image.pair, image.role), images), 1
        ):
            tiles += cut
            level = logging.DEBUG if done % 500 else logging.INFO
            log.log(
                level, "Checked %d of %d images", done, len(images), extra={"progress": (done, len(images))}
            )
    return tiles


def _copy(folder: Path, source: Source, manifest: DatasetManifest) -> list[Tile]:
    prefix = "" if source.role == "main" else f"{source.role}/"

    def copy(item: Item) -> Tile:
        changes = {"name": prefix + item.name, "group": prefix + item.group}
        changes |= {"role": source.role} if prefix else {}
        return describe(
            item.model_copy(update=changes), copy_sample(Path(source.root), item, folder, changes["name"])
        )

    with thread_pool() as pool:
        return list(pool.map(copy, manifest.items))


def _check_whole(
    tiles: Sequence[Tile],
    images: Sequence[Surveyed],
    sources: Sequence[Source],
    settings: DataSettings,
    findings: Findings,
) -> None:
    for role in {image.role for image in images}:
        uris = [image.pair.image for image in images if image.role == role]
        missed = [uri for uri in uris if uri in findings.not_covered]
        if len(missed) == len(uris):
            findings.problems += [findings.not_covered[uri] for uri in missed]
        elif missed:
            findings.left_out["not covered by the labels"] += [Path(uri).name for uri in missed]
    for name, count in Counter(tile.item.name for tile in tiles).items():
        if count > 1 and not findings.problems:
            findings.problems.append(
                f"{count} images or tiles would be named {name}. Rename one of the files."
            )
    for role, source in {source.role: source for source in reversed(sources)}.items():
        items = [tile.item for tile in tiles if tile.item.role == role]
        share = summary.road_share(items) if items else 0
        if not items and not findings.problems:
            reasons = "; ".join(findings.left_out)
            findings.problems.append(
                f"Nothing in {source.root} is left to train on ({reasons}). Check the files."
            )
        elif items and not share and not findings.problems:
            findings.problems.append(
                f"The labels of {source.root} have no road at all. Roads must be 1, or above half of full "
                "brightness; name another value in data.road_values."
            )
        elif INVERTED_ROAD_SHARE < share < 1 and not settings.road_values:
            findings.problems.append(
                f"The labels of {source.root} are {share:.0%} road, so they look inverted. Set "
                "data.road_values=0 if roads are black, or data.road_values=255 if they are right."
            )
