"""GPU arrays whose contents are still being produced, on streams that no other stream waits for."""

import contextlib
import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import warpkit as wk
from support import Kind, Wrapped, needs_gpu, same

pytestmark = needs_gpu
COUNT = 3_000_000
CYCLES = 200_000_000  # about a tenth of a second
SPIN = """extern "C" __global__ void spin(long long cycles)
{ for (long long start = clock64(); clock64() - start < cycles;) {} }"""


class TorchStreams(Kind):
    def __init__(self):
        super().__init__("torch")

    def side(self):
        return self.module.cuda.stream(self.module.cuda.Stream())

    def dawdle(self, cycles=CYCLES):
        self.module.cuda._sleep(cycles)

    def busy(self):
        return not self.module.cuda.current_stream().query()


class CupyStreams(Kind):
    def __init__(self):
        super().__init__("cupy")
        self.spin = self.module.RawKernel(SPIN, "spin")

    def side(self):
        return self.module.cuda.Stream(non_blocking=True)

    def dawdle(self, cycles=CYCLES):
        self.spin((1,), (1,), (np.int64(cycles),))

    def busy(self):
        return not self.module.cuda.get_current_stream().done


@pytest.fixture(params=[TorchStreams, CupyStreams], ids=["torch", "cupy"])
def library(request):
    return request.param()


def late(library, values):
    """Zeros until the current stream gets round to the values."""
    source, array = library.make(values), library.make(np.zeros_like(values))
    array[...] = array  # loading a kernel for the first time can wait for the whole GPU
    library.dawdle()
    array[...] = source
    assert library.busy()
    return array


WORK = {
    "sort": (wk.sort, np.sort),
    "in place": (lambda x: wk.sort(x, out=x), np.sort),
    "strided": (lambda x: wk.sort(x[::2]), lambda x: np.sort(x[::2])),
    "argsort": (wk.argsort, lambda x: np.argsort(x, kind="stable")),
    "rows": (lambda x: wk.sort(x.reshape(1000, -1)), lambda x: np.sort(x.reshape(1000, -1))),
    "cumsum": (wk.cumsum, np.cumsum),
}


@pytest.mark.parametrize("on_side", [False, True])
@pytest.mark.parametrize("work", WORK)
def test_work_follows_its_producer(library, rng, work, on_side):
    ours, theirs = WORK[work]
    values = rng.integers(1, 10**9, COUNT)
    with library.side() if on_side else contextlib.nullcontext():
        ours(library.make(values))
        same(library.host(ours(late(library, values))), theirs(values))


def test_a_call_waits_for_no_other_stream(library, rng):
    keys = library.make(rng.integers(0, 10**9, COUNT))
    wk.sort(keys)
    library.dawdle(1)
    library.host(keys)
    with library.side():
        wk.sort(keys)
        assert wk.sum(keys) > 0
        with library.side():
            library.dawdle(10 * CYCLES)
            other = (
                library.module.cuda.current_stream()
                if library.name == "torch"
                else library.module.cuda.get_current_stream()
            )
        assert wk.sum(wk.sort(keys, out=keys)) > 0
        assert not (other.query() if library.name == "torch" else other.done)
    other.synchronize()


def test_a_call_does_not_follow_one_on_a_busy_stream(library, rng):
    """A context's calls follow one another, so each stream must have its own."""
    keys = library.make(rng.random(1000))
    first, second = library.side(), library.side()
    for _ in range(2):  # the first time loads the kernels and takes the memory
        library.host(keys)
        with first:
            library.dawdle(3 * CYCLES)
            wk.add(keys, keys)
        with second:
            assert wk.sum(wk.sort(keys)) > 0
        with first:
            was_busy = library.busy()
            library.host(keys)
    assert was_busy


def test_another_librarys_stream_is_asked_for(rng):
    """Only DLPack's stream argument can order this: the producer's stream is unknown to CuPy."""
    producer, consumer = TorchStreams(), CupyStreams()
    values = rng.integers(1, 10**9, COUNT)
    for stream in (contextlib.nullcontext(), contextlib.nullcontext(), consumer.side()):
        with producer.side(), stream:
            result = wk.sort(Wrapped(late(producer, values)))
            same(consumer.host(result.inner), np.sort(values))


def test_streams_may_be_dropped_between_calls(library):
    keys = library.make([3, 1, 2])
    library.host(keys)
    for _ in range(5):
        with library.side():
            assert library.host(wk.sort(keys)).tolist() == [1, 2, 3]
        gc.collect()
    assert wk.sort([2, 1], device="gpu:0").tolist() == [1, 2]


def test_threads_with_a_stream_each(library):
    def work(seed):
        values = np.random.default_rng(seed).integers(0, 10**9, COUNT // 3)
        with library.side():
            results = [wk.sort(library.make(values)) for _ in range(4)]
            return all(np.array_equal(library.host(one), np.sort(values)) for one in results)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(8)))


def test_cupys_per_thread_stream_and_managed_memory(rng):
    library = CupyStreams()
    cupy, values = library.module, rng.integers(1, 10**9, COUNT)
    with cupy.cuda.Stream.ptds:
        same(library.host(wk.sort(late(library, values))), np.sort(values))
    with cupy.cuda.using_allocator(cupy.cuda.malloc_managed), library.side():
        same(library.host(wk.sort(late(library, values))), np.sort(values))


def test_torch_captures_a_sort_in_a_graph(rng):
    library = TorchStreams()
    torch, keys = library.module, library.make(np.zeros(COUNT))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result, order = wk.sort(keys), wk.argsort(keys)
        rows = keys.reshape(1000, -1)
        by_row, (top, _) = wk.sort(rows), wk.top_k(rows, 5)
        sums = wk.cumsum(top, 1)
    for _ in range(2):
        values = rng.normal(size=COUNT)
        keys.copy_(library.make(values))
        graph.replay()
        same(library.host(result), np.sort(values))
        same(values[library.host(order)], np.sort(values))
        wanted = np.sort(values.reshape(1000, -1))
        same(library.host(by_row), wanted)
        np.testing.assert_allclose(library.host(sums), wanted[:, :-6:-1].cumsum(1))
    same(library.host(wk.sort(keys)), np.sort(values))


def test_torch_pinned_tensors_stay_on_the_host():
    torch = pytest.importorskip("torch")
    result = wk.sort(torch.tensor([2, 1]).pin_memory(), device="gpu")
    assert not result.is_cuda and result.tolist() == [1, 2]


def test_arrays_are_not_moved_in_silence(library):
    keys = library.make([2, 1])
    with pytest.raises(ValueError, match="but device is 'cpu'"):
        wk.sort(keys, device="cpu")
    with pytest.raises(TypeError, match="of one kind, in one place"):
        wk.add(keys, np.array([2, 1]))
    with pytest.raises(TypeError, match="host arrays"):
        wk.Flow(2, 2, viscosity=0.1, obstacles=library.make(np.eye(2)))
