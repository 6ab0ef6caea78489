"""The flow solver on the CPU, beside the kernels that lbmpy generates.

Usage: make bench-flow, or flow_lbmpy.py [--threads N,N...] [--dims 2,3]

Both take BGK steps of the same periodic FP32 grid, far larger than the caches, on the same threads.
lbmpy is tried with two grids, with and without non-temporal stores, and in place, all with explicit
vectors, and its fastest counts. First a wave in a small grid must come out the same from both.
"""

import argparse
import ctypes
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable
from multiprocessing.connection import Connection

import lbmpy
import numpy as np
import pystencils as ps
from checkout import warpkit
from lbmpy.advanced_streaming import Timestep
from lbmpy.macroscopic_value_kernels import macroscopic_values_getter, macroscopic_values_setter
from pystencils.jit.cpu import CompilerInfo, CpuJit

OMEGA = 1.85
SHAPES = {2: (4096, 4096), 3: (256, 256, 256)}
MODES = [("pull", False), ("pull", True), ("aa", False)]
STEPS = 16
Run = Callable[[int], object]

# Debian links its own NumPy's headers into Python's, which pystencils would search first.
JIT = CpuJit(CompilerInfo.get_default(extra_cxxflags=[f"-I{np.get_include()}"]))


def our_solver(shape: tuple[int, ...]) -> warpkit.Flow:
    velocity = (0.05, 0.02, 0)[: len(shape)]
    return warpkit.Flow(*shape, viscosity=(2 / OMEGA - 1) / 6, velocity=velocity, device="cpu")


class Theirs:
    def __init__(self, shape: tuple[int, ...], pattern: str, streaming: bool) -> None:
        stencil = lbmpy.LBStencil("D2Q9" if len(shape) == 2 else "D3Q19")
        self.data = ps.create_data_handling(shape, periodicity=True, default_layout="fzyx")
        self.in_place = pattern == "aa"
        fields = [
            self.data.add_array(name, stencil.Q, dtype=np.float32, alignment=64)
            for name in (["f"] if self.in_place else ["f", "g"])
        ]
        options = ps.CreateKernelConfig(target=ps.Target.CurrentCPU, default_dtype="float32")
        options.jit = JIT
        options.cpu.openmp.enable = True
        options.cpu.vectorize.enable = True
        options.cpu.vectorize.assume_inner_stride_one = True
        options.cpu.vectorize.assume_aligned = True
        options.cpu.vectorize.use_nontemporal_stores = streaming
        tuning = lbmpy.LBMOptimisation(
            symbolic_field=fields[0],
            symbolic_temporary_field=None if self.in_place else fields[1],
            cse_global=True,
        )
        self.kernels = []
        for parity in [Timestep.EVEN, Timestep.ODD] if self.in_place else [Timestep.BOTH]:
            method = lbmpy.LBMConfig(
                stencil=stencil,
                method=lbmpy.Method.SRT,
                relaxation_rate=OMEGA,
                compressible=True,
                continuous_equilibrium=False,
                streaming_pattern=pattern,
                timestep=parity,
            )
            kernel = lbmpy.create_lb_function(
                lbm_config=method, lbm_optimisation=tuning, config=options
            )
            self.kernels.append(kernel)
        self.method = kernel.method
        for field in fields:
            self.data.fill(field.name, 1e-3, ghost_layers=True)

    def run(self, steps: int) -> None:
        """The kernels alone: copying the periodic faces' layers is not counted against them."""
        for step in range(steps):
            self.data.run_kernel(self.kernels[step % len(self.kernels)])
            if not self.in_place:
                self.data.swap("f", "g")


def check_same_flow(dims: int) -> None:
    shape = (32, 16, 8)[:dims]
    wave = np.zeros((*shape, dims))
    wave[..., 0] = 0.03
    wave[..., 1] = 0.05 * np.sin(2 * np.pi * np.indices(shape)[0] / shape[0])
    x_fastest = (*range(dims)[::-1], dims)
    with our_solver(shape) as ours:
        ours.set_equilibrium(velocity=wave.transpose(x_fastest))
        ours.run(STEPS)
        velocity = ours.velocity().transpose(x_fastest)

    theirs = Theirs(shape, "pull", False)
    data = theirs.data
    f, u = data.fields["f"], data.add_array("u", dims, dtype=np.float32)
    inner = data.cpu_arrays["u"][(slice(1, -1),) * dims]
    inner[...] = wave
    plain = ps.CreateKernelConfig(ghost_layers=1, default_dtype="float32", jit=JIT)
    fill = macroscopic_values_setter(theirs.method, 1, u.center_vector, f.center_vector)
    data.run_kernel(ps.create_kernel(fill, plain).compile())
    for _ in range(STEPS):
        data.synchronization_function(["f"])()
        theirs.run(1)
    read = macroscopic_values_getter(theirs.method, None, u.center_vector, f.center_vector)
    data.run_kernel(ps.create_kernel(read, plain).compile())
    if not np.allclose(inner, velocity, rtol=0, atol=1e-6):
        raise RuntimeError("the two solvers give different flows")


def mlups(run: Run, shape: tuple[int, ...]) -> float:
    run(2)
    seconds = []
    for _ in range(3):
        began = time.perf_counter()
        run(STEPS)
        seconds.append(time.perf_counter() - began)
    return float(np.prod(shape)) * STEPS / statistics.median(seconds) * 1e-6


def serve(dims: int, mode: tuple[str, bool], pipe: Connection) -> None:
    """Generating a kernel takes many seconds, so each has a process, which times it when asked."""
    theirs = Theirs(SHAPES[dims], *mode)
    pipe.send(None)
    while threads := pipe.recv():
        ctypes.CDLL("libgomp.so.1").omp_set_num_threads(threads)
        pipe.send(mlups(theirs.run, SHAPES[dims]))


def ask(pipe: Connection, threads: int) -> float:
    pipe.send(threads)
    return float(pipe.recv())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", default=f"1,{len(os.sched_getaffinity(0))}")
    parser.add_argument("--dims", default="2,3")
    options = parser.parse_args()
    lattices = [int(word) for word in options.dims.split(",")]
    pipes = {}
    for key in [(dims, mode) for dims in lattices for mode in MODES]:
        pipes[key], far_end = multiprocessing.Pipe()
        multiprocessing.Process(target=serve, args=(*key, far_end), daemon=True).start()
        far_end.close()
    with multiprocessing.Pool() as pool:
        pool.map(check_same_flow, lattices)
    for pipe in pipes.values():
        pipe.recv()
    print("| Grid | Threads | warpkit, MLUPS | lbmpy | Ratio |\n|---|--:|--:|---|--:|")
    for dims in lattices:
        shape = SHAPES[dims]
        for threads in map(int, options.threads.split(",")):
            peers = {mode: ask(pipes[dims, mode], threads) for mode in MODES}
            warpkit.set_threads(threads)
            with our_solver(shape) as solver:
                ours = mlups(solver.run, shape)
            each = ", ".join(f"{p}{' non-temporal' * n} {v:.0f}" for (p, n), v in peers.items())
            ratio = ours / max(peers.values())
            print(f"| {shape} | {threads} | {ours:.0f} | {each} | {ratio:.2f} |")


if __name__ == "__main__":
    main()
