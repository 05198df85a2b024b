"""What reaches standard error: our progress lines, and the libraries' logs only when asked for."""

import logging
import os

PACKAGES = ("roadseg", "roadseg_pipelines")


def configure_logging(verbose: bool) -> None:
    """Call before TensorFlow is imported, which reads its log level once."""
    logging.captureWarnings(True)
    logging.basicConfig(
        level=logging.INFO if verbose else logging.CRITICAL,
        format="%(asctime)s %(name)s: %(message)s" if verbose else "%(message)s",
        force=True,
    )
    for package in PACKAGES:
        logging.getLogger(package).setLevel(logging.DEBUG if verbose else logging.INFO)
    if not verbose:
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
        os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")


def is_verbose() -> bool:
    return logging.getLogger(PACKAGES[0]).isEnabledFor(logging.DEBUG)
