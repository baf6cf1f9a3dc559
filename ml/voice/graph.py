"""The voice network's layers, and an ONNX graph assembled from its weights."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ml.arrays import Floats
from ml.voice.spectra import BANDS


class Layer(NamedTuple):
    """A convolution, then a rectifier. Each pair is (time, frequency)."""

    width: int
    kernel: tuple[int, int]
    stride: tuple[int, int]
    padding: tuple[int, int]
    dilation: tuple[int, int] = (1, 1)


WIDTH = 64
#: These slide along frequency too, so that what is learnt of one pitch holds for others. They leave a vector for
#: every two steps.
FRONT = (
    Layer(16, (4, 5), (2, 2), (1, 2)),
    Layer(32, (3, 3), (1, 2), (1, 1)),
    Layer(32, (1, 3), (1, 2), (0, 1)),
    Layer(WIDTH, (1, BANDS // 8), (1, 1), (0, 0)),
)
#: Each adds to its input. Together they hear 1.4 s to either side.
CONTEXT = tuple(Layer(WIDTH, (3, 1), (1, 1), (gap, 0), (gap, 1)) for gap in (1, 2, 4, 8, 16, 2))
#: Speech, other sounds of the voice and breath, and clicks of the mouth.
KINDS = 3


def build(weights: Mapping[str, Floats]) -> bytes:
    """`planes` (1, 2, steps, BANDS) → `local` and `wide`, each (1, WIDTH, steps / 2, 1): before and after `CONTEXT`."""
    from onnx import TensorProto, helper, numpy_helper  # slow to import, and the web process has no use for it

    nodes, last = [], "planes"
    names = {len(FRONT) - 1: "local", len(FRONT) + len(CONTEXT) - 1: "wide"}
    for n, layer in enumerate(FRONT + CONTEXT):
        shape = {"strides": layer.stride, "pads": layer.padding * 2, "dilations": layer.dilation}
        output = names.get(n, f"layer_{n}")
        nodes.append(helper.make_node("Conv", [last, f"weight_{n}", f"bias_{n}"], [f"sum_{n}"], **shape))
        nodes.append(helper.make_node("Relu", [f"sum_{n}"], [output if n < len(FRONT) else f"change_{n}"]))
        if n >= len(FRONT):
            nodes.append(helper.make_node("Add", [last, f"change_{n}"], [output]))
        last = output
    used = [name for node in nodes for name in node.input if name in weights]
    graph = helper.make_graph(
        nodes,
        "voice",
        [helper.make_tensor_value_info("planes", TensorProto.FLOAT, [1, 2, "steps", BANDS])],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names.values()],
        [numpy_helper.from_array(weights[name].astype(np.float32), name) for name in used],
    )
    model: bytes = helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8
    ).SerializeToString()
    return model
