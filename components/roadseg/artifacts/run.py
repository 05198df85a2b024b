"""The RUN artifact: all that a pipeline run gives its user, and all that predicting with it needs.

manifest.json               RunManifest
submission.csv              the ensemble's answers for the test images: patches, run lengths or boxes
masks/                      in its place for exclusive classes, a masks artifact
config.json                 the settings; loads with --config
metrics.json, report.html, predictions.pdf      copies of the report artifact's files
predictions/                the ensemble's predictions artifact
members/N/model/            member N's model artifact
members/N/predictions/      its predictions artifact
members/N/submission.csv    its own answers, or its masks/

The local runner keeps its cache in .work/, which is no part of the artifact.
"""

from roadseg.artifacts.manifest import Manifest
from roadseg.artifacts.schema import Thresholds

SUBMISSION = "submission.csv"
MASKS = "masks"
CONFIG = "config.json"
PREDICTIONS = "predictions"
MEMBERS = "members"
MODEL = "model"


class RunManifest(Manifest):
    KIND = "run"
    VERSION = 2
    OPTIONAL = ("*",)  # People edit and delete what they like. Artifacts inside check their own files.

    members: tuple[str, ...]
    """The members' model folders, relative to the run."""
    weights: tuple[float, ...]
    """Each member's share of the ensemble's mean."""
    thresholds: Thresholds
    """The thresholds in force: given, else tuned on validation data, else the defaults."""
    credits: tuple[str, ...]
    submission_size: tuple[int, int] | None = None
