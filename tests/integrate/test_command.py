"""The command integrate."""

import json
import math

import command

VARIANTS = ["atomic", "shuffle-warp", "shared-warp", "shuffle-block", "shared-block", "tuned"]


class Integrate(command.CommandTest):
    def warpkit(self, *arguments, env=None, **options):
        env = {"XDG_CACHE_HOME": str(self.folder), "WARPKIT_NVRTC": "off", **(env or {})}
        return super().warpkit("integrate", *arguments, env=env, **options)

    def failed(self, *arguments):
        done = self.warpkit(*arguments, "--json")
        self.assertEqual(done.returncode, 1, done.stderr)
        report = json.loads(done.stdout)
        self.assertIs(report["converged"], False)
        self.assertIn(report["problem"], done.stderr)
        return report

    def test_prints_the_value_alone(self):
        self.assertEqual(self.ok("x^2+1", "--over", "x=-3:3"), b"24\n")

    def test_bounds_are_formulas_in_either_order(self):
        report = self.json("-cos(t)", "--over", " t = pi/2 : 0")
        self.assertAlmostEqual(report["value"], 1, delta=report["error"])
        self.assertIs(report["converged"], True)
        self.assertGreater(report["evaluations"], 0)

    def test_variants_and_precisions(self):
        for variant, precision in zip(VARIANTS, ["f32", "f64"] * 3, strict=True):
            if command.DEVICE == "opencl" and variant != "tuned":
                continue
            options = ["--variant", variant, "--precision", precision, "-n", 6]
            self.assertEqual(self.json("x^2+1", "--over", "x=-3:3", *options)["value"], 25)

    def test_several_variables(self):
        ranges = [word for i in range(16) for word in ("--over", f"x{i}=0:2")]
        arguments = ["+".join(f"x{i}^2" for i in range(16)), *ranges, "-n", "2^16"]
        report = self.json(*arguments)
        self.assertAlmostEqual(report["value"], 2**16 * 64 / 3, delta=5 * report["error"])
        self.assertEqual(self.json(*arguments), report)
        self.assertNotEqual(self.json(*arguments, "--seed", 1)["value"], report["value"])

    def test_dependent_limits_and_parameters(self):
        report = self.json("a*x*y", "--over", "x=0:a", "y=0:x", "--param", "a=max(1,2)")
        self.assertAlmostEqual(report["value"], 4, delta=1e-12)
        self.assertEqual(report["rule"], "adaptive")

    def test_a_sweep_has_a_row_for_each_combination(self):
        arguments = ["x^(a-1)*exp(-b*x)", "--over", "x=0:inf", "--param", "b=1,sqrt(4)"]
        header, *rows = self.ok(*arguments, "--param", "a=1:4:31").decode().split()
        self.assertEqual((header, len(rows)), ("b,a,value,error,converged", 62))
        for row in rows:
            b, a, value, error = map(float, row.split(",")[:4])
            self.assertAlmostEqual(value, math.gamma(a) / b**a, delta=error + 1e-15)
        done = self.warpkit(*arguments, "--param", "a=0,1", "--json")
        report = json.loads(done.stdout)
        self.assertEqual((done.returncode, report["converged"]), (1, [False, True] * 2))
        self.assertEqual((report["params"]["b"], report["value"][0]), ([1, 1, 2, 2], None))
        self.assertIn("2 of 4 failed", report["problem"])

    def test_failures_give_a_report_and_exit_1(self):
        report = self.failed("1/x", "--over", "x=0:1")
        self.assertEqual((report["value"], report["place"]), (None, [0]))
        self.assertLess(self.failed("sqrt(x)", "--over", "x=-1:1")["place"][0], 0)
        report = self.failed("exp(x)", "--over", "x=0:1", "--tol", "1e-20")
        self.assertAlmostEqual(report["value"], math.e - 1, places=14)
        self.refused("1/x", "--over", "x=1:inf", saying="diverges at x = inf")

    def test_mistakes(self):
        self.refused("x+*2", "--over", "x=0:1", saying=["column 3", "\n    x+*2\n      ^"])
        for words, *arguments in [
            ("--over",),
            ("x=0:pi", "--over", "x=0"),
            ("earlier variables", "--over", "x=0:y", "--over", "y=0:1"),
            ("two values", "--over", "x=0:1", "--param", "a=1", "--param", "a=2"),
            ("both a variable", "--over", "x=0:1", "--param", "x=1"),
            ("a=0:1:11", "--over", "x=0:1", "--param", "a=0:1"),
            ("no constant", "--over", "x=0:1", "--param", "a=1,,2"),
            ("2^30 integrals", "--over", "x=0:1", "--param", "a=0:1:1e5", "--param", "b=0:1:1e5"),
            ("two ranges", "--over", "x=0:1", "--over", "x=1:2"),
            ("even", "--over", "x=0:1", "--rule", "simpson", "-n", 3),
            ("at least 1", "--over", "x=0:1", "-n", 0),
            ("2^48", "--over", "x=0:1", "-n", "1e18"),
        ]:
            self.refused("x", *arguments, code=2, saying=words)

    def test_gpu_code_is_cached(self):
        if command.DEVICE != "gpu":
            self.skipTest("it needs a GPU")
        for origin in ["NVRTC", "from the cache"]:
            done = self.warpkit("x^2+1", "--over", "x=-3:3", "-v", env={"WARPKIT_NVRTC": ""})
            if "NVRTC is not available" in done.stderr:
                self.skipTest("it needs NVRTC")
            self.assertEqual(done.stdout, b"24\n")
            self.assertIn(origin, done.stderr)
            self.assertIn("compiled formula", done.stderr)


if __name__ == "__main__":
    command.main()
