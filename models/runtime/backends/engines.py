"""Build TensorRT engines from the ONNX graphs, and keep them on disk."""

import hashlib
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile
from types import ModuleType

import onnx
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel

from models.runtime.backend import BackendUnavailable
from models.runtime.graphs import AXES, RANGES

log = logging.getLogger(__name__)

_DIGEST_BYTES = 32


def user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "voxtrack", "engines")


class Engines:
    """`trt` is the TensorRT module, and `gpu` names the device that engines are built on."""

    def __init__(self, trt: ModuleType, gpu: str, cache: Path) -> None:
        self._folder = cache
        self._trt, self._gpu = trt, gpu
        self.logger = trt.Logger(trt.Logger.WARNING)

    def path_for(self, graph: bytes) -> Path:
        """An engine fits only one graph, GPU and TensorRT version, so its name holds them all."""
        recipe = repr((self._trt.__version__, self._gpu, RANGES)).encode()
        return self._folder / f"{hashlib.sha256(recipe + graph).hexdigest()[:24]}.engine"

    def plan_for(self, graph: bytes) -> bytes:
        """The serialised engine: from the cache if it is there and whole, else built now."""
        path = self.path_for(graph)
        stored = path.read_bytes() if path.exists() else b""
        plan, seal = stored[:-_DIGEST_BYTES], stored[-_DIGEST_BYTES:]
        if seal == _seal(path, plan):
            return plan
        log.info("Building a TensorRT engine, which is done once and may take minutes: %s", path)
        path.parent.mkdir(parents=True, exist_ok=True)
        plan = self._build(graph)
        with NamedTemporaryFile(dir=path.parent, suffix=".partial", delete=False) as file:
            file.write(plan + _seal(path, plan))
        Path(file.name).replace(path)
        return plan

    def _build(self, graph: bytes) -> bytes:
        trt = self._trt
        builder = trt.Builder(self.logger)
        network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
        parser = trt.OnnxParser(network, self.logger)
        if not parser.parse(half_precision(graph)):
            raise BackendUnavailable(f"TensorRT cannot read the graph: {parser.get_error(0)}")
        profile = builder.create_optimization_profile()
        for tensor in map(network.get_input, range(network.num_inputs)):
            profile.set_shape(tensor.name, *_shape_range(tensor.name, tensor.shape))
        config = builder.create_builder_config()
        config.add_optimization_profile(profile)
        plan = builder.build_serialized_network(network, config)
        if plan is None:
            raise BackendUnavailable("TensorRT could not build an engine: its log above says why")
        return bytes(plan)


def half_precision(graph: bytes) -> bytes:
    """TensorRT takes its precision from the graph. Inputs and outputs stay as they are."""
    model = OnnxModel(convert_float_to_float16(onnx.load_from_string(graph), keep_io_types=True))
    model.topological_sort()
    return bytes(model.model.SerializeToString())


def _shape_range(name: str, shape: Sequence[int]) -> list[list[int]]:
    """The least, the usual and the greatest shape of an input."""
    ranges = {axis: RANGES[axis_name] for axis, axis_name in AXES[name].items()}
    return [
        [ranges[axis][which] if axis in ranges else length for axis, length in enumerate(shape)]
        for which in range(3)
    ]


def _seal(path: Path, plan: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + plan).digest()
