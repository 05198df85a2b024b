"""The report artifact: a run's scores and pictures.

manifest.json       ReportManifest
metrics.json        Metrics
report.html         one page that needs no other file
predictions.pdf     image, probabilities and patches, a row an image
"""

from roadseg.artifacts.manifest import Manifest

METRICS = "metrics.json"
PAGE = "report.html"
PDF = "predictions.pdf"


class ReportManifest(Manifest):
    KIND = "report"
    VERSION = 1
