"""The kinds of array that the tests go through, and their seeded contents."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
DEVICE = os.environ.get("WARPKIT_TEST_DEVICE", "cpu")
SEED = int(os.environ.get("WARPKIT_TEST_SEED", "1"))
DTYPES = [f"{sign}int{bits}" for sign in ("u", "") for bits in (8, 16, 32, 64)]
DTYPES += ["float16", "float32", "float64"]

host_only = pytest.mark.skipif(DEVICE != "cpu", reason="does not depend on the device")
needs_gpu = pytest.mark.skipif(DEVICE != "gpu", reason="needs a GPU")


class Wrapped:
    """An array of some other library, which shows nothing but DLPack."""

    def __init__(self, inner):
        self.inner = inner

    def __dlpack__(self, **options):
        return self.inner.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.inner.__dlpack_device__()

    def __array_namespace__(self):
        return Wrapped

    from_dlpack = classmethod(lambda cls, inner: cls(inner))


class Kind:
    """make() copies a NumPy array to this kind, and host() checks that a result is of it."""

    def __init__(self, name):
        self.name = name
        self.device = DEVICE if name in ("numpy", "wrapped") or DEVICE == "opencl" else "auto"
        self.mutable = name not in ("wrapped", "jax")
        if name not in ("numpy", "wrapped"):
            self.module = pytest.importorskip(name)
        if name == "jax":
            self.module.config.update("jax_enable_x64", True)
            if self.module.default_backend() != DEVICE and DEVICE == "gpu":
                pytest.skip("this JAX has no GPU")

    def make(self, array):
        array = np.array(array, order="C")
        if self.name == "wrapped" and array.dtype == bool and np.__version__.startswith("1.24"):
            pytest.skip("this NumPy shares no bools through DLPack")
        if self.name == "torch":
            return self.module.from_numpy(array).to("cuda" if DEVICE == "gpu" else "cpu")
        if self.name == "cupy":
            return self.module.asarray(array)
        if self.name == "jax":
            return self.module.device_put(array, self.module.devices(DEVICE)[0])
        return Wrapped(array) if self.name == "wrapped" else array

    def summed(self, dtype):
        """The type of a sum for which NumPy has this one."""
        return np.dtype("int64") if self.name == "torch" and dtype == "uint64" else dtype

    def host(self, array):
        if self.name == "torch":
            assert array.is_cuda == (DEVICE == "gpu")
            return array.cpu().numpy()
        if self.name == "cupy":
            assert isinstance(array, self.module.ndarray)
            return array.get(order="A")
        if self.name == "jax":
            assert [each.platform for each in array.devices()] == [DEVICE]
            return np.asarray(array)
        assert type(array) is (Wrapped if self.name == "wrapped" else np.ndarray)
        return array.inner if self.name == "wrapped" else array


def draw(rng, dtype, shape):
    """Over the type's whole range, with ties; floats with both zeros, infinities and NaN."""
    if np.dtype(dtype).kind == "f":
        values = rng.normal(size=shape).astype(dtype)
        special = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan, 1.5], dtype)
    else:
        limits = np.iinfo(dtype)
        values = rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
        special = np.array([limits.min, limits.max, 0, 7], dtype)
    return np.where(rng.random(shape) < 0.3, rng.choice(special, shape), values)


def stable_order(keys, axis=-1, descending=False):
    if descending:
        keys = -keys if keys.dtype.kind == "f" else ~keys
    return np.argsort(keys, axis, kind="stable")


def same(got, wanted):
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    np.testing.assert_array_equal(got, wanted)


def python(source, **options):
    """Runs a program in a new interpreter."""
    command = [sys.executable, "-c", source]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
