"""The page's pictures: roads with their graph, the worst validation cases and the places to label."""

import shapely

from roadseg.artifacts.predictions import Predictions
from roadseg.geo.grid import Grid
from roadseg.messages import counted
from roadseg.report.cards import Card, GraphDrawing
from roadseg.report.inputs import Inputs
from roadseg.report.pictures import cut, jpeg, reduced, reduction, stack, tint
from roadseg.report.roads.scoring import Case
from roadseg.report.roads.views import ROAD_COLOUR, View
from roadseg.report.shown import sample_picture
from roadseg.roads.graph.tracing import RoadGraph, trace
from roadseg.roads.metrics import PIXEL_THRESHOLD, road_pixels
from roadseg.settings.graph import GraphSettings

OUTCOME_COLOURS = {"Road found": ROAD_COLOUR, "Road missed": "#1f8fff", "Wrongly called road": "#ff2d55"}
# Beyond this many edges, bold lines and dots would hide the image.
_FEW_EDGES = 300


def road_card(view: View, predictions: Predictions, threshold: float, settings: GraphSettings) -> Card:
    with predictions.open(view.name) as roads:
        graph = trace(roads, threshold, settings)
    scale = reduction(view.grid)
    length = f"{graph.lengths.sum() / 1000:,.1f} km in " if view.grid.crs else ""
    size = f"{view.grid.width:,} × {view.grid.height:,} px{', shown reduced' if scale < 1 else ''}"  # noqa: RUF001
    height, width = view.road_pixels.shape
    caption = f"{size} · {length}{counted(len(graph.lines), 'edge')}"
    overlays = [tint(view.road_pixels, ROAD_COLOUR)]
    return Card(view.name, caption, height, width, view.image, overlays, _drawing(graph, scale))


def _drawing(graph: RoadGraph, scale: float) -> GraphDrawing:
    lines = shapely.simplify(shapely.transform(graph.lines, lambda points: points * scale), 0.3)
    paths = [[f"{x:.1f} {y:.1f}" for x, y in shapely.get_coordinates(line)] for line in lines]
    edges = "".join("M" + " ".join(points) for points in paths)
    if len(lines) > _FEW_EDGES:
        return GraphDrawing(edges, "", 0.8)
    # A line of no length with round caps is a dot.
    return GraphDrawing(edges, "".join(f"M{points[end]}h0" for points in paths for end in (0, -1)), 2)


def case_card(case: Case, inputs: Inputs) -> Card:
    image, mask, valid = inputs.sample(case.name)
    grid = Grid(*mask.shape)
    values = inputs.ensemble.validation_map(inputs.items[case.name])
    counts = True if valid is None else valid
    predicted = road_pixels(values, inputs.ensemble.test.thresholds["pixel"]) & counts
    truth = road_pixels(mask, PIXEL_THRESHOLD) & counts
    outcomes = stack(predicted & truth, truth & ~predicted, predicted & ~truth)
    layers = reduced(grid, lambda window: cut(outcomes, window)).transpose(2, 0, 1)
    overlays = [tint(layer, colour) for layer, colour in zip(layers, OUTCOME_COLOURS.values(), strict=True)]
    picture = sample_picture(image)
    caption = f"{case.wrong_share:.1%} of patches wrong"
    return Card(case.name, caption, picture.shape[0], picture.shape[1], jpeg(picture), overlays)
