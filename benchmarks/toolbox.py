"""Score each prediction and ensemble option of a finished run on held-out pairs, as a Markdown table.

python benchmarks/toolbox.py --run RUN --held-out PAIRS

Thresholds and weights are the run's own, fitted on its validation data. Nothing is tuned here.
"""

import argparse
import tempfile
from pathlib import Path

from roadseg.artifacts.run import CONFIG, RunManifest
from roadseg.settings.loading import load_settings
from roadseg.settings.prediction import EnsembleSettings, ExportSettings
from roadseg.stages.ensemble import ensemble, vote
from roadseg.stages.evaluate import evaluate
from roadseg.stages.export import export
from roadseg.stages.predict import predict

COLUMNS = ("patch_f1", "patch_accuracy", "pixel_iou")


def compare(run: Path, pairs: Path, work: Path) -> None:
    manifest, settings = RunManifest.read(run), load_settings(config=str(run / CONFIG))

    def row(title: str, predictions: Path, min_component_px: int = 0) -> None:
        scores = evaluate(
            predictions, pairs, ExportSettings(min_component_px=min_component_px), settings.data, None
        )
        print(f"| {title} | {' | '.join(f'{scores[key]:.4f}' for key in COLUMNS)} |", flush=True)

    print(f"| Option | {' | '.join(COLUMNS)} |\n|---|---|---|---|")
    members = [work / f"member{index}" for index in range(len(manifest.members))]
    for index, (model, maps) in enumerate(zip(manifest.members, members, strict=True)):
        predict(run / model, pairs, maps, settings.predict)
        row(f"Member {index} ({settings.members[index].net})", maps)
    ensemble(members, work / "equal", EnsembleSettings(weighting="equal"))
    row("Equal weights, mean of the members' thresholds", work / "equal")
    weights = ", ".join(f"{weight:.2f}" for weight in manifest.weights)
    for tta in ("none", "flips", "d4"):
        predict(run, pairs, work / tta, settings.predict.model_copy(update={"tta": tta}))
        row(f"The run's weights ({weights}), `predict.tta={tta}`", work / tta)
    for min_px in (100, 500):
        row(f"The run, `export.min_component_px={min_px}`", work / settings.predict.tta, min_px)
    for format, title in (("csv", "patch"), ("rle", "run-length")):
        files = [work / f"{maps.name}.{format}.csv" for maps in members]
        for maps, file in zip(members, files, strict=True):
            export(maps, file, format, ExportSettings(), settings.graph)
        vote(files, work / f"{format}.csv", EnsembleSettings(weights=manifest.weights))
        row(f"Weighted vote of the members' {title} CSVs", work / f"{format}.csv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", type=Path, required=True)
    parser.add_argument("--held-out", type=Path, required=True, help="images/ beside groundtruth/")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        compare(arguments.run, arguments.held_out, Path(work))


if __name__ == "__main__":
    main()
