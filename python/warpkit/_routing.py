"""Chooses between the extension and PyTorch's operators, whose functions are alike.

The extension reads a tensor's memory, which PyTorch's tracers, transforms and autograd cannot see.
Where one of them is at work, a call goes through an operator; elsewhere that would only cost time.
"""

import sys
from types import ModuleType
from typing import Any

from . import _native


def is_recording(torch: Any) -> bool:
    """Something traces or transforms the program, and a number must stay a tensor."""
    core = torch._C
    return bool(
        torch.compiler.is_compiling()
        or core._len_torch_dispatch_stack()
        or core._are_functorch_transforms_active()
        or core._is_tracing()
    )


def _is_watched(torch: Any, tensors: tuple[Any, ...]) -> bool:
    if torch._C._is_torch_function_mode_enabled() or torch.autograd.forward_ad._current_level >= 0:
        return True
    plain = torch.Tensor
    for tensor in tensors:
        if tensor is None:
            continue
        if type(tensor) is plain or type(tensor) is torch.nn.Parameter:
            if tensor.is_meta or (tensor.requires_grad and torch.is_grad_enabled()):
                return True
        elif isinstance(tensor, plain):
            return True
    return False


def route(*arrays: Any) -> ModuleType:
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(arrays[0], torch.Tensor):
        return _native
    if not is_recording(torch) and not _is_watched(torch, arrays):
        return _native
    from . import operators

    return operators


def dim_as_axis(axis: int | None, default: int | None, dim: int) -> int:
    if axis != default:
        raise TypeError("give axis or dim, not both: they are one argument")
    return dim
