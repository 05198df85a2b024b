"""Run a model's OpenVINO graph: the CPU path, which needs no TensorFlow."""

import functools
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from roadseg.arrays import Bytes, Floats
from roadseg.errors import InputError
from roadseg.hardware import cpu_has_bfloat16, thread_count


def import_openvino() -> ModuleType:
    # OpenVINO reports each import to its makers, unless this module is missing: then it uses a stub.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    return openvino  # type: ignore[no-any-return]


def compile_for(model: Any, shape: tuple[int, ...]) -> Any:
    """Fixed shapes run faster than dynamic ones."""
    fixed = model.clone()
    fixed.reshape(list(shape))
    # Pinned threads of members that predict side by side would all land on the first cores.
    options: dict[str, Any] = {"INFERENCE_NUM_THREADS": thread_count(), "ENABLE_CPU_PINNING": False}
    if not cpu_has_bfloat16():  # OpenVINO would choose bfloat16 even where its kernels may not use it.
        options["INFERENCE_PRECISION_HINT"] = "f32"
    return _core().compile_model(fixed, "CPU", options)


@functools.cache
def _core() -> Any:
    return import_openvino().Core()


class Graph:
    def __init__(self, path: Path) -> None:
        try:
            self.model = _core().read_model(path)
        except RuntimeError:
            raise InputError(f"{path} is damaged. Copy or train the model again.") from None
        # Each shape holds its own packed copy of the weights.
        self._compiled = functools.lru_cache(2)(functools.partial(compile_for, self.model))

    def logits(self, pixels: Bytes) -> Floats:
        compiled = self._compiled((1, *pixels.shape[1:]))
        return np.concatenate([compiled(image[None].astype(np.float32))[0] for image in pixels])
