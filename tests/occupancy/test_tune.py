"""warpkit tune. On the CPU the driver is mock_driver.c, which fails in the same ways, for the same
block sizes, as the kernel here does on a GPU."""

import json
import unittest

from command import DEVICE, CommandTest, main
from cuda_tools import mock_gpus, needs_nvcc

SOURCE = """
#ifndef UNROLL
#define UNROLL 1
#endif
__global__ void twice(const float *x, float *y, int n)
{
    static_assert(UNROLL != 3, "three is refused");
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (blockDim.x == 96)
        *(volatile float *)8 = 1;
    for (long long start = clock64(); blockDim.x == 192 && i == 0 && clock64() - start < 5e9;) {
    }
    if (i < n + (blockDim.x == 288))
        y[i] = (blockDim.x == 320 ? 2.000001f : 2) * x[i] + (blockDim.x == 224 && i == 7);
}
"""
ARGUMENTS = "in f32[n], out f32[n], i32=n"
ENVIRONMENT = mock_gpus("90") if DEVICE == "cpu" else {}


class TuneTest(CommandTest):
    def command(self, *options, arguments=ARGUMENTS):
        source = self.write("twice.cu", SOURCE)
        named = {str(option).partition("=")[0] for option in options}
        usual = {"--size": "100001", "--args": arguments}
        rest = [f"{name}={value}" for name, value in usual.items() if name not in named]
        return "tune", source, "--device=gpu", *rest, *options


@unittest.skipUnless(DEVICE == "cpu", "needs no GPU")
class Descriptions(TuneTest):
    def test_slips_are_found_before_anything_runs(self):
        for options, words in [
            (["--args", "f33=1"], "character 1: expected a type"),
            (["--args", "in f32[m]"], "one of n, nx, ny, nz"),
            (["--args", "u8=256"], "256 is no value of u8"),
            (["--args", "i32=n/2"], "50000.5 is no value"),
            (["--args", "in f32=1"], "expected [COUNT]"),
            (["--args", "f32[0]"], "0 is not from 1"),
            (["--size", "(" * 999], "nests more than 100"),
            (["--block", "64,,128"], "character 4"),
            (["--block", "2x2x2x2"], "not understood"),
            (["--max-regs", "300"], "from 0 to 255"),
            (["-D", "TILE"], "TILE=8,16,32"),
            (["-D", "T=float", "--block", "T"], "no number"),
            (["-DA=" + "1," * 99 + "1", "-DB=" + "1," * 99 + "1"], "limit is 4096"),
            (["--cc", "4.0"], "known ones"),
        ]:
            self.refused(*self.command(*options), code=2, saying=words)

    def test_without_a_gpu(self):
        self.refused(*self.command(), code=3, saying="finds no GPU", env=mock_gpus(""))


class Runs(TuneTest):
    def run_or_skip(self, *command):
        done = self.warpkit(*command, env=ENVIRONMENT)
        if "NVRTC is not available" in done.stderr:
            self.skipTest("there is no NVRTC")
        return done

    def results(self, *options):
        done = self.run_or_skip(*self.command("--json", *options))
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)["results"]

    def test_every_kind_of_failure_is_survived(self):
        want = {96: "crashed", 128: "measured", 192: "timed-out", 224: "wrong", 288: "wrong"}
        want |= {320: "measured", 2048: "not-launched", 256: "measured"}
        if DEVICE == "cpu":
            want |= {160: "crashed", 352: "not-launched"}
        results = self.results("--timeout=1", "--block", ",".join(map(str, want)))
        by_width = {r["block"][0]: r for r in results}
        self.assertEqual({width: r["outcome"] for width, r in by_width.items()}, want)
        self.assertEqual([width for width, r in by_width.items() if r["reference"]], [128])
        self.assertIn("argument 2, element 7", by_width[224]["problem"])
        self.assertIn("past the end of argument 2", by_width[288]["problem"])
        times = [r["median_ms"] for r in results[:3]]
        self.assertEqual(times, sorted(times))
        self.assertGreater(times[0], 0)
        self.assertEqual((by_width[256]["grid"], by_width[256]["occupancy"]), ([391, 1, 1], 1))

    def test_macros_and_caps_multiply(self):
        results = self.results("-DUNROLL=1,3,2", "--max-regs=0,32", "--block=128*UNROLL")
        got = {
            (r["macros"]["UNROLL"], r["max_registers"], r["block"][0], r["outcome"])
            for r in results
        }
        outcomes = {1: "measured", 2: "measured", 3: "not-compiled"}
        self.assertEqual(
            got, {(str(u), c, 128 * u, o) for u, o in outcomes.items() for c in (0, 32)}
        )
        self.assertIn("three is refused", results[-1]["problem"])

    def test_the_tolerance_and_the_grid_count(self):
        outcomes = [r["outcome"] for r in self.results("--block=256,320", "--tol=0")]
        self.assertEqual(outcomes, ["measured", "wrong"])
        halved = self.results("--block=256", "-DSTEP=1,2", "--per-block=bx*STEP")[1]
        self.assertEqual((halved["grid"][0], halved["outcome"]), (196, "wrong"))

    def test_arguments_must_fit_the_kernel(self):
        for arguments, words in [
            ("f32[n], f32[n]", "3 parameters"),
            ("f32[n], f32[n], i64=n", "argument 3"),
        ]:
            done = self.run_or_skip(*self.command(arguments=arguments))
            self.assertEqual(done.returncode, 2)
            self.assertIn(words, done.stderr)

    def test_a_check_that_cannot_fail_is_pointed_out(self):
        done = self.run_or_skip(*self.command(arguments="f32[n], scratch f32[n], i32=n"))
        self.assertIn("changed no array", done.stderr)
        self.assertRegex(done.stdout.decode(), r"\n +1 .* 1\.00x .* block \d+")

    @needs_nvcc
    def test_a_whole_program_is_tuned(self):
        program = (
            f"#include <stdio.h>\n{SOURCE}\n"
            "template <int N> __global__ void tiled(const float *x, float *y, int n)\n"
            "{ __shared__ volatile float t[N]; t[0] = 1; y[0] = t[0]; }\n"
            'int main() { twice<<<1, 32>>>(0, 0, 0); puts("host code"); }\n'
        )
        command = list(self.command("--json"))
        command[1] = self.write("program.cu", program)
        done = self.run_or_skip(*command, "--block=128", "-DUNROLL=1,3")
        outcomes = [r["outcome"] for r in json.loads(done.stdout)["results"]]
        self.assertEqual(outcomes, ["measured", "not-compiled"])
        done = self.run_or_skip(
            *command, "--block=32", "-ktiled<4*TILE>", "-DTILE=8,64", "--cc=A100"
        )
        self.assertEqual([r["shared"] for r in json.loads(done.stdout)["results"]], [128, 1024])
        self.refused(*command, "--cc=90", "-kthrice", saying="has no kernel thrice")
        self.refused(*command, "--cc=90", env={"CUDACXX": "/absent"}, saying="install nvcc")

    @unittest.skipUnless(DEVICE == "cpu", "needs no GPU")
    def test_predicting_and_failing_to_compile(self):
        results = self.results("--cc=8.6", "--block=32,128", "--dynamic-smem=bx*8")
        self.assertEqual(
            [(r["outcome"], r["blocks_per_sm"]) for r in results],
            [("predicted", 12), ("predicted", 16)],
        )
        self.refused(*self.command("--cc=90", "-DUNROLL=3"), saying=["twice.cu(7)", "is refused"])
        self.refused(*self.command("--cc=90", "--kernel=thrice"), saying="has no kernel thrice")
        done = self.warpkit(*self.command("--cc=90", "--block=2048"))
        self.assertEqual((done.returncode, b"allows 1024" in done.stdout), (1, True))


if __name__ == "__main__":
    main()
