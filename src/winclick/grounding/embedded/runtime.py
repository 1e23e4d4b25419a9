"""Runs ONNX models on OpenVINO, with its telemetry off."""

import threading
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winclick.dependencies import silence_telemetry
from winclick.errors import SetupError


@cache
def openvino_core() -> Any:
    silence_telemetry()
    import openvino

    return openvino.Core()


def read_model(path: Path) -> Any:
    try:
        return openvino_core().read_model(path)
    except RuntimeError:
        raise SetupError(f"{path}: the model file is missing or damaged") from None


def halve_weights(model: Any) -> Any:
    """Stores large weights as float16. OpenVINO keeps the originals in memory beside its own packed copies."""
    from openvino import opset13

    for node in model.get_ops():
        if node.get_type_name() == "Constant" and node.data.dtype == np.float32 and node.data.size > 10_000:
            node.output(0).replace(opset13.convert(opset13.constant(node.data.astype(np.float16)), "f32").output(0))
    return model


class Network:
    """A compiled model. Calls from several threads take turns."""

    def __init__(self, model: Any, *, exact: bool = False) -> None:
        """`exact` keeps float32 on processors where OpenVINO would pick a 16-bit type."""
        # Every new input shape adds kernels to a cache, whose default size lets memory grow for thousands of screens.
        config = {"CPU_RUNTIME_CACHE_CAPACITY": "1000"} | ({"INFERENCE_PRECISION_HINT": "f32"} if exact else {})
        self._request = openvino_core().compile_model(model, "CPU", config).create_infer_request()
        self._lock = threading.Lock()

    def __call__(self, *inputs: NDArray[Any]) -> tuple[NDArray[Any], ...]:
        with self._lock:
            return tuple(self._request.infer(list(inputs), share_inputs=False).to_tuple())
