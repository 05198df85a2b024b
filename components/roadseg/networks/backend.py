"""Start Keras on the right device. Call `start` before importing any other module of this package."""

import logging
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from roadseg.errors import RoadsegError
from roadseg.hardware import cpu_has_bfloat16, thread_count, wants_gpu


def start(device: str) -> bool:
    """Import Keras, and tell whether it runs on a GPU."""
    on_gpu = wants_gpu(device)
    os.environ.setdefault("KERAS_BACKEND", "tensorflow")
    verbose = logging.getLogger().isEnabledFor(logging.INFO)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "0" if verbose else "3")
    if on_gpu:
        # Members of a local run share one card.
        os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    else:
        os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
        os.environ["JAX_PLATFORMS"] = "cpu"
        os.environ.setdefault("TF_NUM_INTRAOP_THREADS", str(thread_count()))
        os.environ.setdefault("TF_NUM_INTEROP_THREADS", str(min(thread_count(), 2)))
        if platform.machine() in ("x86_64", "AMD64"):
            os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")

    with nullcontext() if verbose else _muted_standard_error():
        import keras

    if on_gpu and not _gpu_count(keras.backend.backend()):
        raise RoadsegError(
            "This step is to run on a GPU, but Keras sees none. Install the CUDA libraries (the `cuda` "
            "extra) and check the driver with nvidia-smi, or set device=cpu."
        )
    return on_gpu


def precision_policy(precision: str, on_gpu: bool) -> str:
    if precision == "auto" and on_gpu:
        precision = "float16"  # Every training card has it; bfloat16 is missing from the T4 and V100.
    elif precision == "auto":
        fast = cpu_has_bfloat16() and os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "1"
        precision = "bfloat16" if fast else "float32"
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
