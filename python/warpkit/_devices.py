"""The GPUs of this machine."""

from dataclasses import dataclass

from . import _native as c


@dataclass(frozen=True)
class Gpu:
    device: str  # "gpu:N"
    name: str
    cc: str
    memory_bytes: int


def gpus() -> list[Gpu]:
    """Those that can be used; this starts CUDA. A call with device="gpu" says why one cannot."""
    return [
        Gpu(f"gpu:{index}", name, f"{major}.{minor}", memory_bytes)
        for index, name, major, minor, memory_bytes in c.gpus(c.Context("cpu"))
    ]
