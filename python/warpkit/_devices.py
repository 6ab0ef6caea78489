"""The GPUs of this machine."""

from dataclasses import dataclass

from . import _native as c


@dataclass(frozen=True)
class Gpu:
    device: str  # "gpu:N" or "opencl:N"
    name: str
    cc: str  # CUDA's compute capability; "" with OpenCL
    memory_bytes: int


def gpus() -> list[Gpu]:
    """Those that can be used, which are CUDA's or else OpenCL's; this starts their drivers.

    A call with device="gpu" says why one cannot.
    """
    return [
        Gpu(f"gpu:{index}", name, f"{major}.{minor}", memory_bytes)
        if major
        else Gpu(f"opencl:{index}", name, "", memory_bytes)
        for index, name, major, minor, memory_bytes in c.gpus(c.Context("cpu"))
    ]
