"""warpkit occupancy: where a launch's figures come from, and reports of many rows."""

import json
import random
import re

from command import SEED, CommandTest, main
from cuda_tools import HERE, SAMPLES, needs_nvcc
from test_occupancy import Page, entry

PROGRAM = r"""#include <cstdio>
#include <vector>
#define TILE 16
struct Five { double a[5]; };
float *opaque(int);
#define KERNEL(name) __global__ void name(float *x) { *x = 1; }
__global__ void k(float *x) { extern __shared__ float s[]; *x = s[threadIdx.x]; }
namespace { KERNEL(branchy) }
static KERNEL(shaped)
extern "C" KERNEL(helped)
KERNEL(cooperative) KERNEL(extended) KERNEL(aliased) KERNEL(looped) KERNEL(unlaunched)
template <class T, int N> __global__ void deduced(T *x) { *x = N; }
template <int N, class T> void run(T *x) { deduced<T, N><<<1, N, N * sizeof(T)>>>(x); }
static void helper(int threads) { helped<<<1, threads, threads * sizeof(Five)>>>(opaque(1)); }
int main(int count, char **)
{
    std::vector<float> v(count);
    k<<<1,1024,40000>>>(0);
    int threads = 128;
    if (count > 3)
        threads = 256;
    branchy<<<count, threads>>>(opaque(2));
    dim3 block(TILE, TILE / 2);
    block.z = 2;
    shaped<<<dim3(4, 5),
             block>>>(count > 2 ? opaque(3) : v.data());
    helper(96), helper(192);
    if (count)
        run<64>(v.data());
    else
        run<512>((double *)0);
    cudaLaunchCooperativeKernel((void *)cooperative, 4, 512, 0, 1000);
    cudaLaunchConfig_t config = {3, dim3(16, 16), 777};
    cudaLaunchKernelEx(&config, extended, opaque(1));
    auto alias = aliased;
    alias<<<1, 160>>>(0);
    for (int i = 0; i < count; i++) {
        looped<<<1, block, count * 4>>>(opaque(i));
        puts("<<<1, 32>>>"); // looped<<<1, 32>>>(0);
        looped<<<2, 64, 8>>>(opaque(i));
    }
}
"""
DYNAMIC = "__global__ void %s(float *x) { extern __shared__ float s[]; *x = s[threadIdx.x]; }\n"


class LaunchTest(CommandTest):
    maxDiff = None

    def launches(self, *arguments, fields=("threads", "dynamic_shared"), **options):
        found = {}
        for k in self.json("occupancy", *arguments, **options)["kernels"]:
            name = re.sub(r"^\(.*?::|\(.*", "", k["readable_name"])
            found.setdefault(name, set()).add(tuple(k[field] for field in fields))
        return found

    def advice(self, *arguments, **options):
        (kernel,) = self.json("occupancy", *arguments, **options)["kernels"]
        return [f["kind"] for f in kernel["findings"]], " ".join(kernel["advice"])

    def failures(self, *arguments, **options):
        done = self.warpkit("occupancy", "--json", *arguments, **options)
        failures = json.loads(done.stdout)["failures"]
        self.assertEqual(done.returncode, 1 if failures else 0)
        return failures


@needs_nvcc
class FromSource(LaunchTest):
    def test_only_what_is_constant_is_taken(self):
        fields = "threads", "threads_from", "dynamic_shared", "grid", "launch_line"
        self.assertEqual(
            self.launches(self.write("k é.cu", PROGRAM), "--cc=8.6", fields=fields),
            {
                "k": {(1024, "source", 40000, 1, 18)},
                "branchy": {(256, "best", 0, None, 22)},
                "shaped": {(256, "source", 0, 20, 25)},
                "helped": {(96, "source", 3840, 1, 14), (192, "source", 7680, 1, 14)},
                "deduced<float, 64>": {(64, "source", 256, 1, 13)},
                "deduced<double, 512>": {(512, "source", 4096, 1, 13)},
                "cooperative": {(512, "source", 1000, 4, None)},
                "extended": {(256, "source", 777, 3, None)},
                "aliased": {(160, "source", 0, 1, 36)},
                "looped": {(256, "source", None, 1, 38), (64, "source", 8, 2, 40)},
                "unlaunched": {(256, "best", 0, None, None)},
            },
        )

    def test_the_gate_takes_the_true_launch_and_no_guess(self):
        source = DYNAMIC % "k" + DYNAMIC % "sized"
        source += "void f(int n) { k<<<1,1024,40000>>>(0);\nsized<<<1, 256, 4 * n>>>(0); }"
        query = self.write("k.cu", source), "--cc=8.6", "--min-occupancy=90%"
        known, unknown = self.failures(*query)
        self.assertIn("k(float*) on 8.6: occupancy is 66.7%", known)
        self.assertIn("from 16.7% to 100.0%", unknown)
        self.assertEqual(self.failures(*query, "--launch=* dynamic-smem=16000"), [known])
        text = self.ok("occupancy", *query[:2], "-ksized").decode()
        self.assertIn("k.cu:4 as <<<1, 256, 4 * n>>>", text)

    def test_comments_fill_in_and_hide_nothing(self):
        source = (
            "/* warpkit: threads=32x4, dynamic-smem=2*4K */\n/* More words. */\n"
            f"template <int N>\n{DYNAMIC % 'above'}template __global__ void above<1>(float *);\n"
            f"{(DYNAMIC % 'beside').rstrip()} // warpkit: dynamic-smem=64\n{DYNAMIC % 'bare'}"
            f"// warpkit: threads=64\n// warpkit: threads=96\n{DYNAMIC % 'stale'}"
            "void f(int n) { beside<<<1, 512, n>>>(0); stale<<<1, 1024, 8>>>(0); }"
        )
        self.assertEqual(
            self.launches(self.write("k.cu", source.replace("\n", "\r\n")), "--cc=8.0"),
            {
                "above<1>": {(128, 8192)},
                "beside": {(512, 64)},
                "bare": {(256, None)},
                "stale": {(1024, 8), (64, 8), (96, 8)},
            },
        )

    def test_host_code_that_fails_costs_only_the_launches(self):
        source = DYNAMIC % "k" + "#ifndef __CUDA_ARCH__\n#error no host\n#endif\n"
        report = self.json("occupancy", self.write("k.cu", source), "--cc=8.0")
        self.assertIsNone(report["kernels"][0]["dynamic_shared"])
        self.assertIn("no host", report["notes"][0])

    def test_a_source_agrees_with_its_binary(self):
        fields = "dynamic_shared", "warpgroups", "threads", "least_occupancy"
        self.assertEqual(
            self.launches(HERE / "specialised.cu", "--cc=sm_90a", "-p", "none", fields=fields),
            self.launches(SAMPLES / "specialised.fatbin", fields=fields),
        )


class FromBinaries(LaunchTest):
    def test_dynamic_shared_memory_is_found_and_ptx_settles_a_doubt(self):
        for name, unknown in [
            ("specialised.cubin", {"dynamic", "fixed"}),
            ("specialised.fatbin", {"dynamic"}),
            ("zstd.fatbin", set()),
            ("rdc_lz4.o", set()),
            ("cuda12.cubin", set()),
        ]:
            found = self.launches(SAMPLES / name, fields=["dynamic_shared"])
            self.assertEqual({k for k, v in found.items() if v != {(0,)}}, unknown, name)

    def test_each_step_of_a_range_is_true(self):
        query = "--cc=8.6", "--threads=128", "--regs=32", "--smem=100"
        kinds, text = self.advice(*query, "--dynamic-smem=unknown")
        self.assertEqual(kinds, ["unknown-dynamic-shared"])
        steps = re.findall(r"(\d+)% up to (\d+)", text)
        self.assertEqual(len(steps), 4)
        for percent, size in steps:
            sizes = f"--dynamic-smem={size},{int(size) + 1}"
            at, past = self.json("occupancy", *query, sizes)["kernels"]
            self.assertEqual(round(100 * at["occupancy"]), int(percent))
            self.assertLess(past["occupancy"], at["occupancy"])

    def test_setmaxnreg_gets_no_advice_that_would_break_it(self):
        query = SAMPLES / "specialised.cubin", "-kspecialised"
        kinds, text = self.advice(*query)
        self.assertEqual(kinds, ["setmaxnreg"])
        self.assertIn("(40 to 232 a thread), out of the 168", text)
        typed = "--cc=90", "--regs=168", "--max-threads=384", "--setmaxnreg=232,40"
        self.assertEqual(self.advice(*typed), (kinds, text))
        self.assertIn("setmaxnreg-unmet", self.advice(*query, "--threads=128")[0])
        self.assertIn("partial-warpgroup", self.advice(*query, "--threads=352")[0])
        log = entry("k", "168 registers", "sm_90a")
        self.assertEqual(
            self.advice("--threads=384", stdin=log)[0][:2], ["low-occupancy", "setmaxnreg"]
        )
        self.assertNotIn("__launch_bounds__", self.advice("--threads=384", stdin=log)[1])
        text = self.advice("--cc=90", "--regs=40", "--warpgroups")[1]
        self.assertIn("at 75%: 128, 256, 384, 512, 768.", text)


class Stated(LaunchTest):
    LOG = "".join(
        entry(name, "32 registers")
        for name in ["_ZN2ns5scaleILi8EEEvPf", "_ZN2ns5scaleILi16EEEvPf", "_Z7rescalePf"]
    )

    def test_a_name_takes_whole_parts(self):
        for name, count in [("scale", 2), ("ns::scale< 8 >", 1), ("_Z7rescalePf", 1), ("*", 3)]:
            found = self.launches("--launch", f"{name}: threads=8x8", stdin=self.LOG)
            self.assertEqual(list(found.values()).count({(64, 0)}), count, name)
        self.refused("occupancy", "--launch=scal threads=1", stdin=self.LOG, saying="no kernel")
        for wrong in ["scale", "threads=1", "scale threads=0", "scale threads=2x", "scale smem=1"]:
            self.refused("occupancy", "--launch", wrong, stdin=self.LOG, code=2)

    def test_the_nearest_file_then_options_then_launch(self):
        (self.folder / "build").mkdir()
        log = self.write("build/make.log", self.LOG)
        text = "* threads=32  # the rest\n\nscale<8> threads=128 dynamic-smem=1K\n"
        want = {"ns::scale<8>": {(128, 1024)}, "ns::scale<16>": {(32, 0)}, "rescale": {(32, 0)}}
        for saved in [text, text.replace("\n", "\r\n").encode("utf-16"), text.encode("utf-8-sig")]:
            self.write("warpkit-launches.txt", saved)
            self.assertEqual(self.launches(log), want)
        got = self.launches(log, "--threads=64", "--launch=rescale threads=96")
        self.assertEqual(list(got.values()), [{(64, 1024)}, {(64, 0)}, {(96, 0)}])
        self.assertEqual(self.launches(log, "--launches=none")["rescale"], {(256, 0)})
        self.write("warpkit-launches.txt", text + "scale blocks=2")
        self.refused("occupancy", log, saying=["warpkit-launches.txt:4", "blocks=2"])


class ManyRows(LaunchTest):
    def test_gpus_and_configurations_in_one_table_and_one_chart(self):
        query = "--cc=T4, NVIDIA A100-SXM4-80GB,8.6", "--threads=32x32,256", "--regs=64"
        got = [(k["cc"], k["threads"]) for k in self.json("occupancy", *query)["kernels"]]
        self.assertEqual(got, [(cc, n) for cc in ("7.5", "8.0", "8.6") for n in (1024, 256)])
        text = self.ok("occupancy", *query, "--html=page.html").decode()
        self.assertRegex(text, r"7.5 \(T4\) +64 .* 1024 +1 +100%")
        self.assertEqual(text.count("Varying"), 1)
        self.assertIn("8.6, 256 threads", Page(self.read("page.html").decode()).text)
        archs = self.launches(SAMPLES / "zstd.fatbin", "--cc=8.6,9.0", fields=("cc", "arch"))
        self.assertEqual(archs["bounded"], {("8.6", "sm_80"), ("9.0", "sm_90a")})
        for card, cc in [("a10g", "8.6"), ("GeForce RTX 4090", "8.9"), ("h200", "9.0")]:
            self.assertEqual(self.launches("--cc", card, "--regs=8", fields=["cc"]), {"": {(cc,)}})
        for wrong in ["--cc=A1000", "--cc=8.6,", "--threads=1,024", "--threads=32x", "--grid=1,2"]:
            more = [] if wrong.startswith("--cc") else ["--cc=90"]
            self.refused("occupancy", wrong, *more, "--regs=8", code=2)

    def test_the_worst_come_first_with_names_that_differ(self):
        rng = random.Random(SEED)
        names = set()
        while len(names) < 300:
            numbers = "".join(f"Li{rng.choice([1, 12, 128, 2])}E" for _ in range(rng.randint(3, 9)))
            names.add(f"_Z4gemmI{numbers}{'N7cutlass10bfloat16_tE' * rng.randint(4, 6)}EvPf")
        log = "".join(entry(name, f"{rng.randint(16, 255)} registers") for name in sorted(names))
        kernels = self.json("occupancy", stdin=log)["kernels"]
        shares = [k["occupancy"] for k in kernels]
        self.assertEqual(shares, sorted(shares))
        shown = [k["short_name"] for k in kernels]
        self.assertEqual(len(set(shown)), len(names))
        self.assertLess(max(map(len, shown)), 100)
        rows = self.ok("occupancy", stdin=log).decode().splitlines()[1 : len(names) + 1]
        self.assertEqual([row[row.index("gemm") :] for row in rows], shown)


if __name__ == "__main__":
    main()
