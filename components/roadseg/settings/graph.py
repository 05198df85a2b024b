"""Settings of the road graph and its scores."""

from pydantic import Field

from roadseg.settings.section import Section


class GraphSettings(Section):
    spur_m: float = Field(5, ge=0, le=1000)
    """Dead ends that stick out of their road by less than this are removed."""
    gap_m: float = Field(8, ge=0, le=100)
    """A dead end is joined to the road ahead of it across a gap of up to this length."""
    island_m: float = Field(15, ge=0)
    """Unconnected pieces with less road than this are removed."""
    hole_m: float = Field(6, ge=0, le=50)
    """Holes in a road up to this size, such as cars and trees, are filled before tracing."""
    max_width_m: float = Field(48, ge=4, le=200)
    """A paved area wider than this gets a ring in place of a centreline."""
    buffer_m: float = Field(4, gt=0, le=100)
    """Lines this close count as the same road, in APLS, completeness and correctness."""
    assumed_resolution_m: float = Field(0.3, ge=0.05, le=1000)
    """For images with no georeference: the pixel size that turns the distances above into pixels."""
