"""Threads, the GIL, forks, signals, devices and loading."""

import copy
import os
import pickle
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import warpkit as wk
from support import DEVICE, host_only, python, same


def test_threads_get_their_own_answers_and_errors():
    graph = wk.Graph(range(999), range(1, 1000), device="cpu" if DEVICE == "opencl" else DEVICE)

    def work(seed):
        keys = np.random.default_rng(seed).integers(0, 10**9, 20_000 + seed)
        same(wk.sort(keys, device=DEVICE), np.sort(keys))
        with pytest.raises(ValueError, match=f"unknown{seed}\\b"):
            wk.integrate(f"unknown{seed}", (0, 1), device=DEVICE)
        assert graph.bfs(seed).depth[-1] == 999 - seed
        if seed % 8 == 0:
            wk.release_memory()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(40)))


@host_only
def test_the_gil_is_released(rng):
    """Nothing makes the worker give the GIL up by force, so only a call that does lets us run."""
    keys, started, finished = rng.random(10**6), threading.Event(), []

    def work():
        started.set()
        for _ in range(3):
            wk.sort(keys, out=keys, device="cpu")
        finished.append(True)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        worker = threading.Thread(target=work)
        worker.start()
        started.wait()
        ran_meanwhile = not finished
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert ran_meanwhile and finished


def test_a_forked_child_computes_on_the_cpu():
    done = python(f"""if True:
        import os, threading, time, numpy as np, warpkit as wk
        keys = np.random.default_rng(1).random(300_000)
        wk.set_threads(2)
        for device in ("auto", "cpu", "{DEVICE}"):
            wk.sort(keys, device=device)
        graph = wk.Graph([0], [1])
        flow = wk.Flow(16, 16, viscosity=0.1, device="cpu")
        threading.Thread(target=flow.run, args=(10**12,), daemon=True).start()
        while not flow._busy:
            time.sleep(0.001)
        if os.fork() == 0:
            print(np.array_equal(wk.sort(keys), np.sort(keys)), graph.bfs(0).depth)
            for call in (flow.density, lambda: wk.sort(keys, device="gpu")):
                try:
                    call()
                except (ValueError, wk.NoDeviceError) as error:
                    print(error)
            wk.release_memory()
        else:
            print(os.wait()[1])
    """)
    answers, busy, gpu, status = done.stdout.splitlines()
    assert (answers, status, done.returncode) == ("True [0 1]", "0", 0), done.stderr
    assert "in use when the process forked" in busy
    assert "GPU" in gpu


@host_only
@pytest.mark.parametrize(
    "inside, work",
    [
        ("run", lambda: wk.Flow(16, 16, viscosity=0.1, device="cpu").run(10**12)),
        (
            "integrate",
            lambda: wk.integrate("sin(x)", (0, 1), rule="simpson", n=2**32, device="cpu"),
        ),
        ("integrate", lambda: wk.integrate(abs, (0, 1), rule="trapezoid", n=10**8)),
    ],
    ids=["flow", "formula", "function"],
)
def test_ctrl_c_stops_long_work(inside, work):
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt) as raised:
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            work()
    finally:
        signal.signal(signal.SIGALRM, before)
    assert inside in [entry.name for entry in raised.traceback]  # and not after the work had ended
    assert wk.integrate("x", (0, 2)).value == pytest.approx(2)


def test_devices():
    assert wk.sum([1], device=DEVICE) == 1
    assert wk.last_run().device == (DEVICE if DEVICE == "cpu" else f"{DEVICE}:0")
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(wk.last_run).result() is None
    if DEVICE == "gpu":
        assert wk.gpus()[0].device == "gpu:0" and wk.gpus()[0].memory_bytes > 2**30
    with pytest.raises(wk.NoDeviceError):
        wk.sort([1], device="gpu:999")
    for device, error in [
        ("cuda", ValueError),
        ("cpu\0", ValueError),
        (0, TypeError),
        ([], TypeError),
    ]:
        with pytest.raises(error, match="device"):
            wk.sort([1], device=device)


@host_only
def test_threads_and_memory_are_in_the_callers_hands():
    done = python("""if True:
        import mmap, os, numpy as np, warpkit as wk
        def threads(): return len(os.listdir("/proc/self/task"))
        def resident(): return int(open("/proc/self/statm").read().split()[1]) * mmap.PAGESIZE
        keys, before = np.random.default_rng(1).random(2_000_000), threads()
        for count in (1, 3):
            wk.set_threads(count)
            wk.sort(keys, device="cpu")
            print(threads() - before)
        before = resident()
        wk.release_memory()
        print(before - resident() > keys.nbytes / 2)
    """)
    assert done.stdout.split() == ["0", "2", "True"], done.stderr
    with pytest.raises(ValueError, match="threads is 4294967297"):
        wk.set_threads(2**32 + 1)


@host_only
def test_a_lack_of_memory_empties_the_caches_and_tries_again():
    """A family that claims a GPU, and whose cache is a limit on the process's memory."""
    done = python("""if True:
        import mmap, resource, numpy as np, warpkit as wk
        from warpkit import _families
        class Cached(_families.Family):
            def enter(self, name, device):
                return "cpu", self.dtypes, False, True, 0, None, False, False, None
            def take(self, name, given): return keys
            take_output = take
            def free_cache(self):
                print("freed")
                resource.setrlimit(resource.RLIMIT_AS, limits)
        keys, family = np.random.default_rng(1).random(4_000_000), Cached()
        wk.set_threads(1)
        limits = resource.getrlimit(resource.RLIMIT_AS)
        used = int(open("/proc/self/statm").read().split()[0]) * mmap.PAGESIZE
        resource.setrlimit(resource.RLIMIT_AS, (used + 2**21, limits[1]))
        wk.sort(family, out=family)
        print((np.diff(keys) >= 0).all())
    """)
    assert done.stdout.split() == ["freed", "True"], done.stderr


@host_only
def test_handles_close_once_and_are_never_duplicated():
    with wk.Graph([0], [1]) as graph:
        for duplicate in (copy.copy, pickle.dumps):
            with pytest.raises(TypeError, match="cannot be copied"):
                duplicate(graph)
    graph.close()
    with pytest.raises(ValueError, match="this Graph is closed"):
        graph.bfs(0)


@host_only
def test_a_library_that_does_not_load_is_explained(tmp_path):
    (tmp_path / "_native.abi3.so").write_text("not a library")
    for folder, words in [(tmp_path / "absent", "with pip"), (tmp_path, "what it lacks")]:
        library = str(folder / "libwarpkit.so")
        done = python("import warpkit", env={**os.environ, "WARPKIT_LIBRARY": library})
        assert "ImportError: warpkit cannot load" in done.stderr and words in done.stderr
