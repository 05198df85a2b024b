"""A dataset from an earlier fetch as a source: its items are taken as they are."""

from collections.abc import Iterator
from pathlib import Path

from roadseg.artifacts.dataset import DatasetManifest, Item, Role, copy_sample
from roadseg.data.dataset.tiling import Tile, describe, name_in_role
from roadseg.geo.imagery import Imagery
from roadseg.settings.data import DataSettings
from roadseg.threads import each


def copy_items(root: str, manifest: DatasetManifest, role: Role, folder: Path) -> list[Tile]:
    """If `role` is main, the dataset's additional items stay additional."""

    def copy(item: Item) -> Tile:
        name, group = name_in_role(item.name, role), name_in_role(item.group, role)
        own_role = item.role if role == "main" else role
        moved = item.model_copy(update={"name": name, "group": group, "role": own_role})
        return describe(moved, copy_sample(Path(root), item, folder, name))

    return list(each(copy, manifest.items))


def conflicts(root: str, own: Imagery, role: Role, chosen: Imagery, settings: DataSettings) -> Iterator[str]:
    """Error messages for settings or other data that need different imagery than the stored items have."""
    if len(own.bands) != len(chosen.bands):
        yield (
            f"{root} has {len(own.bands)} band(s), and the main data {len(chosen.bands)}. "
            "Fetch both with the same data.bands."
        )
    for key in ("bands", "resolution_m") if role == "main" else ():
        wanted = getattr(settings, key)
        if wanted not in (getattr(DataSettings(), key), getattr(own, key)):
            yield (
                f"data.{key} is {wanted}, but {root} was fetched with {getattr(own, key)}. "
                "Fetch it again from its images, or unset the key."
            )
