"""Settings of the comparison of predicted roads with a map."""

from pydantic import Field

from roadseg.settings.section import Section

OSM = "osm"
"""Stands in place of a file for OpenStreetMap's roads, as Overpass gives them."""


class DiffSettings(Section):
    tolerance_m: float = Field(6, ge=0.5, le=50)
    """Lines that run the same way within this distance, or half the road's width, are one road."""
    max_shift_m: float = Field(8, ge=0, le=30)
    """The largest offset between an image and the whole map that is measured and allowed for."""
    carriageways_m: float = Field(30, ge=0, le=100)
    """Two lines up to this far apart may be the carriageways of a road drawn as one line between them."""
    min_length_m: float = Field(10, ge=0)
    """A difference needs this length clear of the other side's roads, or half if it has no dead end."""
