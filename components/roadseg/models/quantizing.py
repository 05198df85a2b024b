"""Make an 8-bit copy of a model's graph, whose convolutions run twice as fast on processors with VNNI."""

import logging
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from roadseg.arrays import Bytes, Floats
from roadseg.artifacts.model import GRAPH, INT8_GRAPH, Architecture
from roadseg.hardware import cpu_has_int8
from roadseg.models.openvino_graph import Graph, compile_for, import_openvino
from roadseg.models.predictor import AsPredictor
from roadseg.settings.networks import NETWORKS

MAX_DRIFT = 0.02
"""The most that the copy may change the probabilities, as a share of their sum."""
_SAMPLE_PIXELS = 2**20
_MOST_SAMPLES = 32
_LEAST_CHANNELS = 64  # Narrower layers are a small part of the work.
_HEADROOM = 1.2

log = logging.getLogger(__name__)


def add_int8_graph(
    folder: Path, architecture: Architecture, as_predictor: AsPredictor, samples: Iterator[Bytes]
) -> None:
    """`samples` are training images: the first set the value ranges, and the next check the copy."""
    if not NETWORKS[architecture.net].int8 or architecture.precision == "float32" or not cpu_has_int8():
        return
    first = next(samples)
    count = min(max(_SAMPLE_PIXELS // first[..., 0].size, 2), _MOST_SAMPLES)
    model = Graph(folder / GRAPH).model
    _quantize(model, [first, *islice(samples, count - 1)])
    copy = folder / INT8_GRAPH
    import_openvino().save_model(model, copy, compress_to_fp16=False)

    images = np.stack(list(islice(samples, count)))
    unscaled = architecture.model_copy(update={"scale": 1})
    exact, quick = (as_predictor(Graph(path).logits, unscaled)(images) for path in (folder / GRAPH, copy))
    if (drift := np.abs(quick - exact).sum() / max(exact.sum(), 1)) > MAX_DRIFT:
        log.info("Keeping no 8-bit graph, as it would change the maps by %.1f%%", 100 * drift)
        copy.unlink()
        copy.with_suffix(".bin").unlink()


def _quantize(model: Any, images: Sequence[Bytes]) -> None:
    layers = [
        node
        for node in model.get_ordered_ops()
        if node.get_type_name() == "Convolution" and min(_kernel(node).shape[:2]) >= _LEAST_CHANNELS
    ]
    for layer, (low, high) in zip(layers, _input_ranges(model, layers, images), strict=True):
        # Padding is with byte 0, which stands for `low`.
        if _kernel(layer).shape[2:] == (1, 1) or not low.any():
            _replace(layer, low, high)


def _input_ranges(model: Any, layers: Sequence[Any], images: Sequence[Bytes]) -> list[tuple[Floats, Floats]]:
    """Each channel's lowest and highest value, widened to include 0. Each is 1 x channels x 1 x 1."""
    openvino = import_openvino()
    ends = [
        reduce(layer.input_value(0), [0, 2, 3], True)
        for layer in layers
        for reduce in (openvino.opset13.reduce_min, openvino.opset13.reduce_max)
    ]
    probe = compile_for(openvino.Model(ends, model.get_parameters()), (1, *images[0].shape))
    seen = list(zip(*(probe(image[None].astype(np.float32)).to_tuple() for image in images), strict=True))
    return [
        (np.min(lows, 0, initial=0), np.max(highs, 0, initial=0))
        for lows, highs in zip(seen[::2], seen[1::2], strict=True)
    ]


def _replace(layer: Any, low: Floats, high: Floats) -> None:
    """Each input channel becomes `(byte - zero) * step`, with zero and step folded into the weights."""
    openvino = import_openvino()
    ops = openvino.opset13
    # A channel that is zero on the calibration images may not be on others, so each gets a least range.
    span = np.maximum(high - low, max((high - low).max() / 100, 1e-6))
    # Per-channel scales move the quantisation error into the weights, and one shared scale rounds small
    # channels to zero. Take their geometric mean (SmoothQuant, Xiao et al. 2023).
    step = _HEADROOM * np.sqrt(span * span.max()) / 255
    zero = np.rint(-low / span * 255)  # The byte that stands for 0.
    as_bytes = ops.fake_quantize(
        layer.input_value(0), -zero * step, (255 - zero) * step, np.float32(0), np.float32(255), 256
    )
    kernel = _kernel(layer) * step
    unit = np.maximum(np.abs(kernel).max((1, 2, 3), keepdims=True), 1e-20) / 127
    whole = np.rint(kernel / unit)
    weights = ops.multiply(ops.convert(ops.constant(whole.astype(np.int8)), "f32"), unit)
    summed = ops.convolution(as_bytes, weights, **layer.get_attributes())
    offset = (whole * unit * zero).sum((1, 2, 3)).reshape(1, -1, 1, 1)
    openvino.utils.replace_node(layer, ops.add(summed, -offset))


def _kernel(layer: Any) -> Floats:
    """Outputs x inputs x rows x columns."""
    kernel: Floats = layer.input_value(1).get_node().data
    return kernel
