"""The voice network's layers, and an ONNX graph assembled from its weights."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from ml.arrays import Floats
from ml.voice.network import FEATURES
from ml.voice.spectra import BANDS


class Layer(NamedTuple):
    """A convolution, then a rectifier. Each pair is (time, frequency)."""

    width: int
    kernel: tuple[int, int]
    stride: tuple[int, int]
    padding: tuple[int, int]
    dilation: tuple[int, int] = (1, 1)


WIDTH = FEATURES // 2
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
#: Added to each kind's log odds. Real events are less like the synthetic ones than real speech is like read speech,
#: and a missed event costs more than a needless segment.
LEANING = (0.0, 2.0, 3.0)


def build(weights: Mapping[str, Floats]) -> bytes:
    """From `planes` (1, 2, steps, BANDS) to `odds` (steps,) and `features` (steps / 2, FEATURES).

    The features are the vectors before and after `CONTEXT`. Weights are stored in 16 bits, and used in 32.
    """
    nodes: list[NodeProto] = []
    constants: list[TensorProto] = []

    def node(operator: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        name = name or f"{operator}_{len(nodes)}"
        nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def constant(values: Any, dtype: type) -> str:
        constants.append(numpy_helper.from_array(np.array(values, dtype), f"constant_{len(constants)}"))
        return constants[-1].name

    def convolved(hidden: str, weight: Floats, bias: Floats, **shape: Any) -> str:
        parts = [node("Cast", constant(part, np.float16), to=TensorProto.FLOAT) for part in (weight, bias)]
        return node("Conv", hidden, *parts, **shape)

    def through(hidden: str, n: int, layer: Layer) -> str:
        shape = {"strides": layer.stride, "pads": layer.padding * 2, "dilations": layer.dilation}
        return node("Relu", convolved(hidden, weights[f"weight_{n}"], weights[f"bias_{n}"], **shape))

    local = "planes"
    for n, layer in enumerate(FRONT):
        local = through(local, n, layer)
    wide = local
    for n, layer in enumerate(CONTEXT, len(FRONT)):
        wide = node("Add", wide, through(wide, n, layer))
    kinds = convolved(wide, weights["weight_head"], weights["bias_head"] + np.tile(LEANING, 2))
    pairs = node("ReduceLogSumExp", node("Reshape", kinds, constant([2, KINDS, -1], np.int64)), axes=[1], keepdims=0)
    node("Reshape", node("Transpose", pairs), constant([-1], np.int64), name="odds")
    both = node("Reshape", node("Concat", local, wide, axis=1), constant([FEATURES, -1], np.int64))
    node("Transpose", both, name="features")

    shapes: dict[str, list[Any]] = {
        "planes": [1, 2, "steps", BANDS],
        "odds": ["steps"],
        "features": ["pairs", FEATURES],
    }
    given, *made = (helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in shapes.items())
    graph = helper.make_graph(nodes, "voice", [given], made, constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return bytes(model.SerializeToString())
