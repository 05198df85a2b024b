"""Start Keras on the right device. Call `start` before importing a module that imports Keras."""

import logging
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from roadseg.errors import RoadsegError
from roadseg.hardware import cpu_has_bfloat16, thread_count, wants_gpu

log = logging.getLogger(__name__)


def start(device: str) -> bool:
    """Import Keras, and tell whether it runs on a GPU."""
    verbose = logging.getLogger().isEnabledFor(logging.INFO)
    defaults = {
        "KERAS_BACKEND": "tensorflow",
        "TF_CPP_MIN_LOG_LEVEL": "0" if verbose else "3",
        "TF_NUM_INTRAOP_THREADS": str(thread_count()),
        "TF_NUM_INTEROP_THREADS": str(min(thread_count(), 2)),
        # Members of a local run share one card.
        "TF_FORCE_GPU_ALLOW_GROWTH": "true",
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    }
    if platform.machine() == "x86_64":
        defaults["TF_ENABLE_ONEDNN_OPTS"] = "1"
    os.environ.update(defaults | dict(os.environ))
    wanted = wants_gpu(device)
    if not wanted:
        os.environ.update(CUDA_VISIBLE_DEVICES="-1", JAX_PLATFORMS="cpu")

    with nullcontext() if verbose else _muted_standard_error():
        import keras

        on_gpu = wanted and _gpu_count(keras.backend.backend()) > 0
    advice = "Install the CUDA libraries (the `cuda` extra) and check the driver with nvidia-smi"
    if device == "gpu" and not on_gpu:
        raise RoadsegError(f"This step is to run on a GPU, but Keras sees none. {advice}, or set device=cpu.")
    if wanted and not on_gpu:
        log.warning("Using the CPU: this machine has an NVIDIA driver, but Keras sees no GPU. %s.", advice)
    return on_gpu


def precision_policy(precision: str, on_gpu: bool) -> str:
    if precision == "auto" and on_gpu:
        precision = "float16"  # Every training card has it; bfloat16 is missing from the T4 and V100.
    elif precision == "auto":
        one_dnn = os.environ["KERAS_BACKEND"] == "tensorflow" and os.getenv("TF_ENABLE_ONEDNN_OPTS") == "1"
        precision = "bfloat16" if one_dnn and cpu_has_bfloat16() else "float32"
    return precision if precision == "float32" else f"mixed_{precision}"


def _gpu_count(backend: str) -> int:
    if backend == "jax":
        import jax

        return sum(device.platform == "gpu" for device in jax.devices())
    import tensorflow as tf

    return len(tf.config.list_physical_devices("GPU"))


@contextmanager
def _muted_standard_error() -> Iterator[None]:
    """TensorFlow's C++ prints banners as it loads, before it reads its log level."""
    original = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)
