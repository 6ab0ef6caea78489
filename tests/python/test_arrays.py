"""How arrays of every layout and library get in, and DLPack against a producer made here."""

import array
import ctypes
import gc
import struct
import sys
import tracemalloc

import numpy as np
import pytest
import warpkit as wk
from support import DEVICE, Wrapped, draw, host_only, same

pytestmark = host_only


def misaligned(values):
    result = np.zeros(values.nbytes + 1, np.uint8)[1:].view(values.dtype)
    result[:] = values
    assert not result.flags.aligned
    return result


LAYOUTS = {
    "reversed": lambda values: values[::-1],
    "strided": lambda values: values[::3],
    "swapped": lambda values: values.astype(values.dtype.newbyteorder()),
    "misaligned": misaligned,
    "column": lambda values: np.rec.fromarrays([values.astype("u1"), values])["f1"],
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts_are_read_and_written(rng, layout):
    given = layout(rng.integers(0, 200, 500).astype(float))
    plain = np.array(given, float)
    same(wk.sort(given), np.sort(plain))
    same(wk.argsort(given), np.argsort(plain, kind="stable"))
    same(wk.sort_pairs(plain, given)[1], np.sort(plain))
    same(wk.add(given, plain), 2 * plain)
    assert wk.dot(given, given) == plain @ plain
    wk.sort(given, out=given)
    np.testing.assert_array_equal(given, np.sort(plain))


def test_fortran_order_counts_as_numpy_does(rng):
    matrix = np.asfortranarray(rng.integers(0, 10**6, (7, 9)))
    assert wk.argmax(matrix) == matrix.argmax()
    same(wk.cumsum(matrix), matrix.cumsum())


@pytest.mark.parametrize("fixed", [np.frombuffer(bytes([3, 1, 2]), "u1"), np.broadcast_to(5, 4)])
def test_read_only_is_read_and_not_written(fixed):
    before = fixed.copy()
    same(wk.sort(fixed), np.sort(before))
    with pytest.raises(ValueError, match="out is read-only"):
        wk.sort(fixed, out=fixed)
    same(fixed, before)


def test_whatever_numpy_converts(tmp_path):
    mapped = np.memmap(tmp_path / "keys", "i8", "w+", shape=3)
    mapped[:] = 3, 1, 2
    for given in ([3, 1, 2], (3, 1, 2), array.array("q", [3, 1, 2]), range(3, 0, -1), mapped):
        same(wk.sort(given), np.array([1, 2, 3]))
    wk.sort(mapped, out=mapped)
    assert np.fromfile(tmp_path / "keys", "i8").tolist() == [1, 2, 3]


@pytest.mark.parametrize("dtype", ["complex128", "longdouble", "U3", "O"])
def test_other_types_are_refused(dtype):
    with pytest.raises(TypeError, match="^a holds"):
        wk.sort(np.zeros(3, dtype))


def test_arrays_that_would_lose_their_meaning_are_refused():
    with pytest.raises(TypeError, match="masked"):
        wk.sum(np.ma.array([1, 2], mask=[0, 1]))
    with pytest.raises(TypeError, match="cupy.asarray"):
        wk.sum(type("OnGpu", (), {"__cuda_array_interface__": {}})())
    with pytest.raises(TypeError, match="x is a NumPy array, but y is a support DLPack array"):
        wk.add(np.ones(2), Wrapped(np.ones(2)))


@pytest.mark.parametrize("wrap", [np.asarray, Wrapped])
def test_packed_arrays_are_not_copied(rng, wrap):
    keys = draw(rng, "float64", 10**5)
    tracemalloc.start()
    try:
        wk.sum(wrap(keys))
        wk.sort(keys, out=keys)
        wk.sort_pairs(keys[:50_000], keys[50_000:], out=(keys[:50_000], keys[50_000:]))
        assert tracemalloc.get_traced_memory()[1] < keys.nbytes / 10
        wk.sum(wrap(keys[::-1]))
        assert tracemalloc.get_traced_memory()[1] >= keys.nbytes
    finally:
        tracemalloc.stop()


DESTRUCTOR = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, DESTRUCTOR)(
    ("PyCapsule_New", ctypes.pythonapi)
)
capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.c_void_p)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)


class Producer:
    """Lays a capsule out byte by byte as dlpack.h does, over the int32s 9 down to 0. As the
    specification asks, its destructor deletes the tensor unless the consumer has renamed it."""

    def __init__(
        self, shape=(10,), strides=None, offset=0, major=1, flags=0, dtype=(0, 32, 1), device=1
    ):
        self.memory = np.arange(9, -1, -1, dtype=np.int32)
        self.sizes = np.array([*shape, *(strides or ())], np.int64)
        self.device, self.major, self.lent = device, major, 0
        at = self.sizes.ctypes.data
        data = self.memory.ctypes.data if 0 not in shape else 0
        sizes = at if shape else 0, at + 8 * len(shape) if strides else 0
        tensor = struct.pack("PiiiBBHPPQ", data, device, 0, len(shape), *dtype, *sizes, offset)
        managed = (
            struct.pack("IIPPQ", major, 7, 0, 0, flags) + tensor if major else tensor + bytes(16)
        )
        self.managed = ctypes.create_string_buffer(managed)
        self.name = b"dltensor_versioned" if major else b"dltensor"
        self.destructor = DESTRUCTOR(self.destroy)

    def destroy(self, capsule):
        self.lent -= capsule_name(capsule) == self.name

    def __dlpack_device__(self):
        return self.device, 0

    def __dlpack__(self, *, stream=None, **newer):
        if newer and not self.major:
            raise TypeError("unexpected keyword")
        assert stream is None
        assert not self.major or newer["max_version"][0] == 1
        self.lent += 1
        return new_capsule(ctypes.addressof(self.managed), self.name, self.destructor)


@pytest.mark.parametrize("major", [0, 1])
@pytest.mark.parametrize(
    "layout, wanted",
    [
        ({}, [9, 8, 7, 6, 5, 4, 3, 2, 1, 0]),
        ({"device": 3}, [9, 8, 7, 6, 5, 4, 3, 2, 1, 0]),
        ({"shape": (3,), "offset": 8}, [7, 6, 5]),
        ({"shape": (3,), "strides": (-2,), "offset": 36}, [0, 2, 4]),
        ({"shape": (2, 3), "strides": (1, 2)}, [9, 7, 5, 8, 6, 4]),
        ({"shape": (1, 2), "strides": (99, 1)}, [9, 8]),
        ({"shape": (3,), "strides": (0,)}, [9, 9, 9]),
        ({"shape": (1,), "offset": 1}, [8 << 24]),
        ({"shape": (), "offset": 4}, [8]),
        ({"shape": (0, 3)}, []),
    ],
)
def test_capsules_are_read_and_released_once(major, layout, wanted):
    producer = Producer(major=major, **layout)
    gc.disable()
    try:
        assert wk.cumsum(producer).tolist() == np.cumsum(wanted).tolist()
        assert producer.lent == 0
    finally:
        gc.enable()


def test_only_a_writable_capsule_is_written():
    producer = Producer(shape=(4,), strides=(2,), offset=4)
    assert wk.sort(producer, out=producer) is producer
    assert producer.memory.tolist() == [9, 2, 7, 4, 5, 6, 3, 8, 1, 0]
    for producer in (Producer(flags=1), Producer(flags=2), Producer(major=0)):
        with pytest.raises(ValueError, match="read-only"):
            wk.sort(producer, out=producer)
        assert producer.memory[0] == 9


@pytest.mark.parametrize(
    "options, words",
    [
        ({"major": 2}, "DLPack 2"),
        ({"device": 10}, "device type 10"),
        ({"dtype": (4, 16, 1)}, "bfloat16"),
        ({"dtype": (0, 8, 4)}, "int8 x 4"),
        ({"dtype": (17, 4, 1)}, "whole bytes"),
    ],
)
def test_capsules_that_cannot_be_used_are_refused_and_released(options, words):
    producer = Producer(**options)
    with pytest.raises(TypeError, match=words):
        wk.sort(producer)
    gc.collect()
    assert producer.lent == 0


def test_another_librarys_gpu_array_needs_cupy(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(TypeError, match="install CuPy"):
        wk.sort(Producer(device=2))


def test_jax_is_told_that_a_tracer_has_no_values():
    jax = pytest.importorskip("jax")
    x = np.float32([3, 1, 2])
    for call in (wk.sort, wk.sum, lambda x: wk.lexsort([x, x]), lambda x: wk.searchsorted([1], x)):
        for transform in (jax.jit, jax.vmap, jax.grad):
            with pytest.raises(TypeError, match="traced by jax.jit"):
                transform(call)(x)
    ordered = jax.jit(lambda x: jax.pure_callback(wk.sort, x, x))(x)
    assert ordered.tolist() == [1, 2, 3]


def test_calls_keep_no_references():
    keys, out = np.arange(12.0).reshape(3, 4), np.empty((4, 3)).T

    def work():
        wk.sort(keys, 0, out=out, return_indices=True)
        wk.unique(keys.T, True, True, True)
        wk.quantile(keys, [0.5], 0)
        wk.lexsort(keys)
        with pytest.raises(ValueError):
            wk.add(keys, keys.T)

    work()
    gc.collect()
    before = sys.getrefcount(keys), sys.getrefcount(out), sys.getallocatedblocks()
    for _ in range(500):
        work()
    gc.collect()
    assert (sys.getrefcount(keys), sys.getrefcount(out)) == before[:2]
    assert sys.getallocatedblocks() - before[2] < 250


def test_numpys_own_capsules_are_released():
    keys = np.ones(3)
    references = sys.getrefcount(keys)
    wk.sort(Wrapped(keys))
    assert sys.getrefcount(keys) == references


def test_torch_tensors_keep_their_rules():
    torch = pytest.importorskip("torch")
    weights = torch.tensor([2.0, 1.0], requires_grad=True)
    assert wk.argsort(weights).tolist() == [1, 0]
    with torch.no_grad():
        assert wk.sort(weights).tolist() == [1, 2]

    factors = torch.tensor([4.0, 3.0])
    loss = (weights * factors).sum()
    wk.sort(factors, out=factors)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        keys = torch.tensor([2, 1])
        assert wk.sort(keys, out=keys).tolist() == [1, 2]

    assert wk.sort(torch.tensor([1j, 2j]).conj().imag).tolist() == [-2, -1]
    halves = torch.tensor([1, 2], dtype=torch.bfloat16)
    assert wk.sort_pairs(torch.tensor([2, 1]), halves)[1].equal(halves.flip(0))
    for refused, words in [
        (torch.ones(2, dtype=torch.complex64), "complex64"),
        (torch.eye(2).to_sparse(), "to_dense"),
    ]:
        with pytest.raises(TypeError, match=words):
            wk.sort(refused)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "int32", "float64"])
@pytest.mark.parametrize("shape", [(700, 377), (17, 16001), (16384, 16)])
def test_large_matrices_are_copied_across_their_layout(rng, dtype, shape):
    a = rng.integers(0, 200, shape).astype(dtype)
    same(wk.sort(a, 0, device=DEVICE), np.sort(a, 0))
    same(wk.argsort(a.T, None, device=DEVICE), np.argsort(a.T, None, kind="stable"))
