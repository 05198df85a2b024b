"""diff.html: one file with no script and no link to the outside, as a run's report is."""

from collections import Counter
from collections.abc import Sequence

from roadseg.artifacts.diff import DiffManifest
from roadseg.report.diff.pictures import COLOURS, close_up, overview
from roadseg.report.templates import templates
from roadseg.roads.diff.comparing import Comparison
from roadseg.roads.diff.ranking import Finding

_OVERVIEWS = 6
_CLOSE_UPS = 12


def render_page(
    manifest: DiffManifest,
    comparisons: Sequence[Comparison],
    missing: Sequence[Finding],
    unseen: Sequence[Finding],
) -> str:
    scores = Counter[str]()
    for finding in (*missing, *unseen):
        scores[finding.comparison.scene.name] += finding.properties["score"]
    shown = sorted(comparisons, key=lambda comparison: -scores[comparison.scene.name])[:_OVERVIEWS]
    page = templates().get_template("diff/page.html.jinja")
    return page.render(
        manifest=manifest,
        colours=COLOURS,
        scene_count=len(comparisons),
        overviews=[(comparison, overview(comparison)) for comparison in shown],
        missing=[(finding, close_up(finding)) for finding in missing[:_CLOSE_UPS]],
        unseen=[(finding, close_up(finding)) for finding in unseen[:_CLOSE_UPS]],
    )
