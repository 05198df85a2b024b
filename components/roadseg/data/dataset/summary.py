"""A dataset at a glance: its contact sheet and its summary."""

import json
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from roadseg.arrays import Bytes
from roadseg.artifacts.dataset import CONTACT_SHEET, SUMMARY, DatasetManifest, Item, read_sample
from roadseg.data.files.naming import natural_key
from roadseg.geo.scene import as_rgb

log = logging.getLogger(__name__)

SHEET_COLUMNS, SHEET_ROWS = 6, 5
CELL_PX, CAPTION_PX, GAP_PX = 240, 18, 4
CAPTION_LETTERS = 32
ROAD_COLOUR, INVALID_COLOUR = (255, 40, 40), (40, 60, 160)


def road_share(items: Sequence[Item]) -> float:
    return float(np.average([i.road_share for i in items], weights=[i.height * i.width for i in items]))


def write_summary(
    folder: Path,
    manifest: DatasetManifest,
    left_out: Mapping[str, Sequence[str]],
    dropped_samples: Mapping[str, int],
    duplicates: Sequence[tuple[str, str]],
    features: Mapping[str, Mapping[str, int]],
) -> None:
    """`dropped_samples` counts an area's samples, which have no names, by reason."""
    roles = {}
    for role in ("main", "additional"):
        if items := [item for item in manifest.items if item.role == role]:
            groups = len({item.group for item in items})
            roles[role] = {
                "items": len(items),
                "groups": groups,
                "road_share": round(road_share(items), 4),
                "items_without_road": sum(not item.road_share for item in items),
            }
            log.info(
                "%s data: %d items in %d groups, %.1f%% road",
                role.title(),
                len(items),
                groups,
                100 * road_share(items),
            )
    named = {reason: sorted(names, key=natural_key) for reason, names in sorted(left_out.items())}
    for reason, names in named.items():
        log.warning("Left out %d, such as %s: %s", len(names), names[0], reason)
    if duplicates:
        log.warning(
            "%d pair(s) of items are copies or overlap, such as %s and %s. The split keeps each together",
            len(duplicates),
            *duplicates[0],
        )
    summary = roles | {
        "resolution_m": manifest.imagery.resolution_m,
        "credits": manifest.credits,
        "dropped": {reason: len(names) for reason, names in named.items()} | dict(dropped_samples),
        "dropped_names": named,
        "duplicates": duplicates,
        "reading": manifest.labels.reading,
        "features": features,
    }
    (folder / SUMMARY).write_text(json.dumps(summary, indent=1))


def write_contact_sheet(folder: Path, items: Sequence[Item]) -> None:
    count = min(len(items), SHEET_COLUMNS * SHEET_ROWS)
    cells = [_cell(folder, items[index * len(items) // count]) for index in range(count)]
    columns = min(count, SHEET_COLUMNS)
    cells += [np.full_like(cells[0], 255)] * (-count % columns)
    sheet = np.vstack([np.hstack(cells[start : start + columns]) for start in range(0, count, columns)])
    (folder / CONTACT_SHEET).write_bytes(cv2.imencode(".jpg", sheet[..., ::-1])[1].tobytes())


def _cell(folder: Path, item: Item) -> Bytes:
    image, mask, valid = read_sample(folder, item)
    scale = CELL_PX / max(item.height, item.width)
    width, height = (max(round(side * scale), 1) for side in (item.width, item.height))

    def shrunk(pixels: np.ndarray) -> np.ndarray:
        return np.atleast_3d(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA))

    picture = shrunk(as_rgb(image)).astype(np.float32)
    picture += (np.array(ROAD_COLOUR) - picture) * shrunk(mask) * 0.4 / 255
    if valid is not None:
        picture += (np.array(INVALID_COLOUR) - picture) * shrunk((~valid).astype(np.float32)) * 0.7
    cell = np.full((CELL_PX + CAPTION_PX, CELL_PX + GAP_PX, 3), 255, np.uint8)
    cell[:height, :width] = picture
    caption = item.name[-CAPTION_LETTERS:]
    cv2.putText(cell, caption, (2, CELL_PX + 13), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (0, 0, 0), 1, cv2.LINE_AA)
    return cell
