"""Opening an ONNX graph."""

from pathlib import Path

import onnxruntime


def open_graph(graph: Path | bytes) -> onnxruntime.InferenceSession:
    """For inputs of any length, from several threads at once."""
    options = onnxruntime.SessionOptions()
    # Inputs are short, so cores do more when each takes one than when they share one.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it would remember a plan for every length
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
