"""The GPUs of this machine."""

from dataclasses import dataclass

from ._context import borrowed, decode
from ._library import lib


@dataclass(frozen=True)
class Gpu:
    device: str  # "gpu:N"
    name: str
    cc: str
    memory_bytes: int


def gpus() -> list[Gpu]:
    """Those that can be used; this starts CUDA. A call with device="gpu" says why one cannot."""
    with (
        borrowed("cpu") as context,
        context.opened(lib.wk_devices_open, lib.wk_devices_close) as devices,
    ):
        count = lib.wk_devices_gpu_count(devices)
        found = [lib.wk_devices_gpu(devices, index).contents for index in range(count)]
        return [
            Gpu(f"gpu:{index}", decode(gpu.name), f"{gpu.major}.{gpu.minor}", gpu.memory_bytes)
            for index, gpu in enumerate(found)
            if not gpu.problem
        ]
