"""Make a checked dataset from the user's files or from an area's map services."""

from contextlib import ExitStack

from roadseg.artifacts.dataset import DatasetManifest, Role
from roadseg.artifacts.destination import check_apart, check_inputs_survive
from roadseg.artifacts.images import FILES, ImagesManifest
from roadseg.artifacts.publishing import new_artifact
from roadseg.artifacts.schema import ROADS
from roadseg.data.dataset.building import Source, build_dataset
from roadseg.data.files.archives import unpacked
from roadseg.data.inheritance import earlier_models, inherited_settings
from roadseg.data.labels.opening import open_labels
from roadseg.data.labels.schema import declared_schema
from roadseg.errors import InputError
from roadseg.settings.area import AreaSettings
from roadseg.settings.data import DataSettings
from roadseg.storage import Uri, temporary_folder


def fetch(
    out: Uri,
    *,
    data: Uri | None,
    labels: Uri | None = None,
    additional: Uri | None = None,
    settings: DataSettings,
    area: AreaSettings,
    cache: Uri | None = None,
    start_from: Uri | None = None,
) -> None:
    """Write a dataset. An area's pairs are its main data, or additional data if `data` is given.

    `start_from` is a run that is to be fine-tuned on it, whose imagery it must be like.
    """
    settings = inherited_settings(settings, start_from)
    ranges = next((model.imagery.value_ranges for model in earlier_models(start_from).values()), None)
    if not data and not area.requested:
        raise InputError(
            "There is nothing to train on. Give --data, or an area such as --set area.cities=boston."
        )
    if labels and not data:
        raise InputError("--labels needs --data, the images that they belong to.")
    if area.requested and max(settings.bands) > 3:
        raise InputError(
            "An area's imagery has three bands, but data.bands asks for more. Unset one of them."
        )
    check_apart(out, data, labels, additional)
    if area.requested and declared_schema(settings, data, labels).kind != ROADS.kind:
        raise InputError(
            "An area comes with OpenStreetMap's roads, and these labels are no roads. Leave it out."
        )
    check_inputs_survive(out, settings.classes, *area.files.values())
    with new_artifact(out, DatasetManifest.KIND) as folder, ExitStack() as stack:
        sources = []
        if data:
            given = stack.enter_context(open_labels(labels, settings)) if labels else None
            sources.append(Source(stack.enter_context(unpacked(data, download=True)), "main", given))
        if additional:
            sources.append(Source(stack.enter_context(unpacked(additional, download=True)), "additional"))
        if area.requested:
            if data:  # An area costs time and money, so the user's own files are tried first.
                with temporary_folder() as trial:
                    build_dataset(trial, sources, settings, check_only=True)
            sources.append(_fetch_pairs(area, "additional" if data else "main", cache, stack))
        build_dataset(folder, sources, settings, value_ranges=ranges)


def fetch_area_images(area: AreaSettings, out: Uri, cache: Uri | None = None) -> None:
    """Write an images artifact that holds an area whole, without labels, for prediction."""
    from roadseg.data.area.fetching import WHOLE_NAME, fetch_imagery

    check_inputs_survive(out, *area.files.values())
    with new_artifact(out, ImagesManifest.KIND) as folder:
        fetched = fetch_imagery(area, folder / FILES, cache)
        ImagesManifest(images={"area": f"{FILES}/{WHOLE_NAME}"}, credits=fetched.credits).write(folder)


def _fetch_pairs(area: AreaSettings, role: Role, cache: Uri | None, stack: ExitStack) -> Source:
    from roadseg.data.area.fetching import fetch_pairs

    folder = stack.enter_context(temporary_folder())
    fetched = fetch_pairs(area, folder, cache)
    return Source(str(folder), role, None, fetched.credits, tuple(fetched.dropped.items()), drawn=True)
