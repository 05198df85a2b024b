"""Score each training, prediction and ensemble option on held-out pairs, as a Markdown table.

    python benchmarks/toolbox.py --data PAIRS --held-out PAIRS --out FOLDER

Both hold images/ beside groundtruth/. Every network gets the same short training. Thresholds and weights
are fitted on the runs' own validation data; nothing is tuned here. A repeat reuses the runs in FOLDER.
"""

import argparse
import json
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from roadseg.artifacts.run import RunManifest
from roadseg.settings.loading import load_settings
from roadseg.settings.prediction import EnsembleSettings, ExportSettings, PredictSettings
from roadseg.settings.run import Settings
from roadseg.stages.ensemble import ensemble
from roadseg.stages.evaluate import evaluate
from roadseg.stages.export import export
from roadseg.stages.predict import predict
from roadseg.stages.vote import vote
from roadseg_pipelines.local.runs import run

COLUMNS = ("patch_f1", "patch_accuracy", "pixel_iou")
SHORT = ["train.crop_px=160", "train.epochs=4", "predict.tta=none"]
PLAIN = {"net": "resnet18", "scale": 0.5}
MEMBERS = {
    "ResNet-18": PLAIN,
    "ResNet-18, another seed": PLAIN,
    "`attention=true`": PLAIN | {"attention": True},
    "`road_weight=3`": PLAIN | {"road_weight": 3},
    "`patch_cnn`": {"net": "patch_cnn"},
    "`forest`": {"net": "forest"},
    "`logistic`": {"net": "logistic"},
}
IGNORED = 128


@dataclass
class Toolbox:
    held_out: Path
    out: Path

    def train(self, name: str, data: Path, members: list[dict], *assignments: str) -> Path:
        settings = load_settings(assignments=[*SHORT, f"members={json.dumps(members)}", *assignments])
        run(settings, data=data, test=self.held_out / "images", out=self.out / name)
        return self.out / name

    def row(self, title: str, predictions: Path, **keys: int) -> None:
        scores = evaluate(predictions, self.held_out, ExportSettings(**keys), Settings().data, None)
        print(f"| {title} | {' | '.join(f'{scores[key]:.3f}' for key in COLUMNS)} |", flush=True)

    def ensembles(self, trained: Path, work: Path) -> None:
        weights = RunManifest.read(trained).weights
        members = [trained / f"members/{index}/predictions" for index in range(len(MEMBERS))]
        self.row("All background", members[0], threshold=1, pixel_threshold=1)
        for title, maps in zip(MEMBERS, members, strict=True):
            self.row(title, maps)
        ensemble(members, work / "equal", EnsembleSettings(weighting="equal"))
        self.row("Those seven, equal weights", work / "equal")
        self.row(f"Those seven, fitted weights ({', '.join(f'{w:.2f}' for w in weights)})", trained)
        for tta in ("flips", "d4"):
            predict(trained, self.held_out / "images", work / tta, PredictSettings(tta=tta))
            self.row(f"Fitted, `predict.tta={tta}`", work / tta)
        self.row("Fitted, `export.min_component_px=300`", trained, min_component_px=300)
        export(trained, work / "runs.csv", "rle", ExportSettings(), Settings().graph)
        self.row("Fitted, through a run-length CSV", work / "runs.csv")
        for format, title in (("csv", "patch"), ("rle", "run-length")):
            files = [work / f"{index}.{format}.csv" for index in range(len(members))]
            for maps, file in zip(members, files, strict=True):
                export(maps, file, format, ExportSettings(), Settings().graph)
            vote(files, work / f"{format}.csv", EnsembleSettings(weights=weights))
            self.row(f"Fitted weights, vote of {title} CSVs", work / f"{format}.csv")


def with_edges_ignored(data: Path, copy: Path) -> Path:
    shutil.copytree(data, copy, copy_function=shutil.copyfile, dirs_exist_ok=True)
    for path in (copy / "groundtruth").iterdir():
        road = (cv2.imread(path, cv2.IMREAD_GRAYSCALE) > 127).astype(np.uint8) * 255
        road[cv2.morphologyEx(road, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) > 0] = IGNORED
        cv2.imwrite(path, road)
    return copy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--data", "--held-out", "--out"):
        parser.add_argument(name, type=Path, required=True)
    given = parser.parse_args()
    toolbox = Toolbox(given.held_out, given.out)
    print(f"| Option | {' | '.join(COLUMNS)} |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as work:
        toolbox.ensembles(toolbox.train("options", given.data, list(MEMBERS.values())), Path(work))
    edges = with_edges_ignored(given.data, given.out / "edges")
    ignoring = toolbox.train("ignore", edges, [PLAIN], f"data.ignore_value={IGNORED}")
    toolbox.row("ResNet-18, 2 px each side of road edges ignored in training", ignoring)
    toolbox.row(
        "Four ResNet-18s, `augment.folds=4`",
        toolbox.train("folds", given.data, [PLAIN] * 4, "augment.folds=4"),
    )


if __name__ == "__main__":
    main()
