"""Run a Keras network on a batch."""

from collections.abc import Iterator
from contextlib import contextmanager

import keras
import numpy as np

from roadseg.arrays import Bytes, Floats


def keras_logits(network: keras.Model, on_gpu: bool, pixels: Bytes) -> Floats:
    with memory_errors():
        return np.asarray(network.predict_on_batch(pad_single_batch(pixels, on_gpu)), np.float32)[
            : len(pixels)
        ]


def pad_single_batch(batch: Bytes, on_gpu: bool) -> Bytes:
    """With oneDNN, TensorFlow can hang on a batch of one, so a lone image goes in twice."""
    return np.repeat(batch, 2, axis=0) if len(batch) == 1 and not on_gpu else batch


@contextmanager
def memory_errors() -> Iterator[None]:
    """Raise TensorFlow's and JAX's own out-of-memory errors as Python's."""
    try:
        yield
    except Exception as error:
        if type(error).__name__ == "ResourceExhaustedError" or "RESOURCE_EXHAUSTED" in str(error):
            raise MemoryError from error
        raise
