"""The little of the CUDA runtime that the TensorRT back end needs."""

import ctypes
import weakref
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from models.runtime.backend import BackendUnavailable


def checked(result: tuple[Any, ...]) -> Any:
    """Every call of cuda-bindings returns its status, then its value if it has one."""
    status, *values = result
    if int(status):
        raise BackendUnavailable(f"CUDA reports {status.name}")
    return values[0] if values else None


def gpu_name(cudart: ModuleType) -> str:
    properties = checked(cudart.cudaGetDeviceProperties(0))
    return f"{properties.name.decode().rstrip(chr(0))}, sm_{properties.major}{properties.minor}"


class Stream:
    """A CUDA stream with the memory and graphs that it uses, which are freed along with it."""

    def __init__(self, cudart: ModuleType) -> None:
        self._cudart = cudart
        self.handle = checked(cudart.cudaStreamCreateWithFlags(cudart.cudaStreamNonBlocking))
        self._free_later(cudart.cudaStreamDestroy, self.handle)

    def device_memory(self, size: int) -> int:
        address = checked(self._cudart.cudaMalloc(max(size, 1)))
        self._free_later(self._cudart.cudaFree, address)
        return int(address)

    def pinned_array(self, shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        address = checked(self._cudart.cudaMallocHost(size))
        self._free_later(self._cudart.cudaFreeHost, address)
        array = np.ctypeslib.as_array((ctypes.c_byte * size).from_address(int(address))).view(dtype)
        array.fill(0)
        return array.reshape(shape)

    def copy(self, to: int, source: int, size: int) -> None:
        kind = self._cudart.cudaMemcpyKind.cudaMemcpyDefault  # told from the addresses
        checked(self._cudart.cudaMemcpyAsync(to, source, size, kind, self.handle))

    def wait(self) -> None:
        checked(self._cudart.cudaStreamSynchronize(self.handle))

    def record(self, enqueue: Callable[[], None]) -> Callable[[], None]:
        """Capture what `enqueue` puts on the stream as a CUDA graph, and return its launcher."""
        cudart, handle = self._cudart, self.handle
        enqueue()  # TensorRT finishes setting up on a first run, which must not be captured
        self.wait()
        # Thread-local, since the pipeline's thread may be running the former rig right now.
        mode = cudart.cudaStreamCaptureMode.cudaStreamCaptureModeThreadLocal
        checked(cudart.cudaStreamBeginCapture(handle, mode))
        try:
            enqueue()
        finally:
            graph = checked(cudart.cudaStreamEndCapture(handle))
        self._free_later(cudart.cudaGraphDestroy, graph)
        executable = checked(cudart.cudaGraphInstantiate(graph, 0))
        self._free_later(cudart.cudaGraphExecDestroy, executable)
        return lambda: checked(cudart.cudaGraphLaunch(executable, handle))

    def _free_later(self, free: Callable[[Any], object], resource: object) -> None:
        weakref.finalize(self, free, resource).atexit = False
