import numpy as np
import pytest

pytest.register_assert_rewrite("support")

from support import DEVICE, SEED, Kind  # noqa: E402

KINDS = ["numpy", "torch", "cupy", "jax"] if DEVICE == "gpu" else ["numpy", "wrapped", "torch"]


@pytest.fixture(params=KINDS)
def kind(request):
    return Kind(request.param)


@pytest.fixture(params=[name for name in KINDS if name not in ("wrapped", "jax")])
def mutable(request):
    return Kind(request.param)


@pytest.fixture
def rng():
    return np.random.default_rng(SEED)
