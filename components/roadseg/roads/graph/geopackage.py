"""Write layers of shapes as a GeoPackage."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import shapely

from roadseg.errors import RoadsegError
from roadseg.geo.grid import LON_LAT
from roadseg.roads.graph.placing import PIXEL_CRS, Layer


def write_geopackage(
    out: Path, batches: Iterable[tuple[str, str, Layer]], about: Mapping[str, str], crs: str | None
) -> None:
    """Each batch has its layer's name and type of geometry."""
    import pyogrio.errors
    import pyogrio.raw

    options = {
        "driver": "GPKG",
        "crs": "EPSG:4326" if crs == LON_LAT else crs or PIXEL_CRS,
        "layer_metadata": {key.upper(): text for key, text in about.items()} or None,
        "dataset_options": {"VERSION": "1.2"},  # GDAL before 3.7 warns of any later version.
    }
    begun = set()
    try:
        for name, kind, (shapes, columns) in batches:
            pyogrio.raw.write(
                out,
                shapely.to_wkb(shapes),
                list(columns.values()),
                list(columns),
                layer=name,
                geometry_type=kind,
                promote_to_multi=kind.startswith("Multi"),
                append=name in begun,
                **options,
            )
            begun.add(name)
        # GDAL builds the index last, as it closes the file, and raises nothing if that fails.
        for name in begun:
            if not pyogrio.read_info(out, layer=name)["capabilities"]["fast_spatial_filter"]:
                raise pyogrio.errors.DataSourceError("its index was lost")
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise RoadsegError(f"Cannot write {out.name} ({error}). Free some disk space.") from None
