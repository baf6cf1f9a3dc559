"""The first layers of Whisper's encoder as an int8 ONNX graph, assembled from its weights without PyTorch."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from ml.arrays import Floats

LAYERS = 2
HEAD_SIZE = 64
POSITIONS = 500  # 10 s at 50 frames a second
# Seven bits, not eight: without VNNI, x86 adds pairs of products in 16 bits, and full-range weights saturate there.
WEIGHT_RANGE = 63
RUNTIME = "com.microsoft"


def assemble(weights_file: Path, *, quantise: bool = True) -> onnx.ModelProto:
    """A model from `mel` (1, frames, 80) to `moments` (2, 3 × width), and the frames behind them.

    The moments are the mean over time, and the mean square about it, of the stem's output and each layer's.
    The number of frames must be even. The metadata's `weights` identifies the weights that went in.
    """
    with safe_open(weights_file, "numpy") as file:
        graph = _Graph(file, quantise)
        outputs = [graph.stem("mel")]
        hidden = graph.node("Add", outputs[0], graph.positions(like=outputs[0]))
        for layer in range(LAYERS):
            hidden = graph.layer(hidden, f"layers.{layer}")
            outputs.append(hidden)
        moments = graph.node("Concat", *map(graph.moments, outputs), axis=1)
    graph.nodes.append(helper.make_node("Identity", [moments], ["moments"]))
    model = helper.make_model(
        helper.make_graph(
            graph.nodes,
            "encoder",
            [helper.make_tensor_value_info("mel", TensorProto.FLOAT, [1, "frames", 80])],
            [helper.make_tensor_value_info("moments", TensorProto.FLOAT, [2, None])],
            graph.constants,
        ),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME, 1)],
        ir_version=8,
    )
    helper.set_model_props(model, {"weights": graph.digest.hexdigest()[:8]})
    return showing_frames(model)


def showing_frames(model: onnx.ModelProto) -> onnx.ModelProto:
    """Add the three (frames, width) tensors whose moments are taken as further outputs. Nothing more is computed."""
    for node in model.graph.node:
        if node.op_type == "Squeeze":
            model.graph.output.append(helper.make_tensor_value_info(node.output[0], TensorProto.FLOAT, [None, None]))
    return model


class _Graph:
    """Collects nodes. Each method takes and returns the names of tensors, shaped (1, frames, width) unless said."""

    def __init__(self, file: Any, quantise: bool) -> None:
        self._file = file
        self._quantise = quantise
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.digest = hashlib.sha256()

    def weight(self, name: str) -> Floats:
        weight: Floats = self._file.get_tensor(f"model.encoder.{name}").astype(np.float32)
        self.digest.update(weight.tobytes())
        return weight

    def node(self, op: str, *inputs: str | NDArray[Any] | list[int], **attributes: Any) -> str:
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        output = f"{op}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, names, [output], **attributes))
        return output

    def _constant(self, value: NDArray[Any] | list[int]) -> str:
        array = np.array(value, np.int64) if isinstance(value, list) else np.ascontiguousarray(value)
        self.constants.append(numpy_helper.from_array(array, f"constant_{len(self.constants)}"))
        return self.constants[-1].name

    def affine(self, x: str, weight: Floats, bias: Floats) -> str:
        """x @ weight.T + bias. The input's range is measured on each run, so a run must hold one segment only."""
        if not self._quantise:
            return self.node("Add", self.node("MatMul", x, weight.T), bias)
        scale = np.maximum(np.abs(weight).max(axis=1), 1e-12) / WEIGHT_RANGE
        integers = np.rint(weight.T / scale).astype(np.int8)
        return self.node("DynamicQuantizeMatMul", x, integers, scale, "", bias, domain=RUNTIME)

    def linear(self, x: str, name: str) -> str:
        return self.affine(x, self.weight(f"{name}.weight"), self.weight(f"{name}.bias"))

    def gelu(self, x: str) -> str:
        return self.node("Gelu", x, domain=RUNTIME)

    def norm(self, x: str, name: str) -> str:
        return self.node("LayerNormalization", x, self.weight(f"{name}.weight"), self.weight(f"{name}.bias"))

    def convolution(self, x: str, name: str, stride: int) -> str:
        """Three taps, written as a product with the three shifted inputs side by side, which runs in int8."""
        padded = self.node("Pad", x, [0, 1, 0, 0, 1, 0])
        ends = (-2, -1, 1 << 30)
        taps = [self.node("Slice", padded, [tap], [end], [1], [stride]) for tap, end in enumerate(ends)]
        weight = self.weight(f"{name}.weight").transpose(0, 2, 1)
        stacked = self.node("Concat", *taps, axis=2)
        return self.gelu(self.affine(stacked, weight.reshape(len(weight), -1), self.weight(f"{name}.bias")))

    def stem(self, mel: str) -> str:
        return self.convolution(self.convolution(mel, "conv1", stride=1), "conv2", stride=2)

    def positions(self, like: str) -> str:
        frames = self.node("Shape", like, start=1, end=2)
        return self.node("Slice", self.weight("embed_positions.weight")[:POSITIONS], [0], frames, [0])

    def layer(self, x: str, name: str) -> str:
        x = self.node("Add", x, self.attention(self.norm(x, f"{name}.self_attn_layer_norm"), f"{name}.self_attn"))
        expanded = self.gelu(self.linear(self.norm(x, f"{name}.final_layer_norm"), f"{name}.fc1"))
        return self.node("Add", x, self.linear(expanded, f"{name}.fc2"))

    def attention(self, x: str, name: str) -> str:
        keys = self.weight(f"{name}.k_proj.weight")
        attended = self.node(
            "MultiHeadAttention",
            self.linear(x, f"{name}.q_proj"),
            self.affine(x, keys, np.zeros(len(keys), np.float32)),
            self.linear(x, f"{name}.v_proj"),
            num_heads=len(keys) // HEAD_SIZE,
            domain=RUNTIME,
        )
        return self.linear(attended, f"{name}.out_proj")

    def moments(self, x: str) -> str:
        """(2, width): the mean over time and the variance. As products, which run far faster than ReduceMean."""
        equal_shares = self.node("Softmax", self.node("ConstantOfShape", self.node("Shape", x, end=2)))
        rows = self.node("Squeeze", x, [0])
        mean = self.node("MatMul", equal_shares, rows)
        centred = self.node("Sub", rows, mean)
        return self.node("Concat", mean, self.node("MatMul", equal_shares, self.node("Mul", centred, centred)), axis=0)
