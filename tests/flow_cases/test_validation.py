"""The published benchmarks on coarse grids; `make validate-flow` runs them at full size. Where the
grid is too coarse for the full tolerance, a wider one is named."""

import sys

from command import DEVICE, ROOT, SMALL, WARPKIT, main
from flow_support import FlowTest

sys.path.append(str(ROOT / "scripts"))
import validate_flow  # noqa: E402


class Validation(FlowTest):
    def check(self, benchmark, *arguments, slow=False, **options):
        if slow and SMALL:
            self.skipTest("too slow for a checker")
        runner = validate_flow.Runner([WARPKIT, "--device", DEVICE], self.folder)
        judged = [f for f in benchmark(runner, *arguments, **options) if f.holds is not None]
        self.assertTrue(judged)
        self.assertEqual([f for f in judged if not f.holds], [])

    def test_cavity_at_re_100(self):
        self.check(validate_flow.cavity, 100, 32, steady=1e-3)

    def test_cavity_at_re_400(self):
        self.check(validate_flow.cavity, 400, 48, steady=1e-3, slow=True)

    def test_cavity_at_re_1000(self):
        self.check(validate_flow.cavity, 1000, 88, steady=1e-3, slow=True)

    def test_steady_cylinder(self):
        self.check(validate_flow.steady_cylinder, 10, slow=True)

    def test_shedding_cylinder(self):
        self.check(validate_flow.shedding_cylinder, 20, speed=0.1, time=7, share=0.05, slow=True)

    def test_sphere(self):
        """In so narrow and short a channel, the drag is a fifth higher."""
        self.check(validate_flow.sphere, 8, length=8, width=5, time=9, share=0.25, slow=True)

    def test_pulsed_cylinder(self):
        """On this grid, the drag's peak is 2% high."""
        self.check(validate_flow.pulsed_cylinder, 20, shares=(0.03, 0.05), slow=True)

    def test_open_cylinder(self):
        """In so small a domain, both figures are some percent off."""
        self.check(validate_flow.open_cylinder, 10, size=(24, 20), time=140, share=0.08, slow=True)

    def test_pipe(self):
        self.check(validate_flow.pipe, 16, slow=True)

    def test_step(self):
        self.check(validate_flow.step, 100, 16, slow=True)

    def test_sphere_array(self):
        self.check(validate_flow.sphere_array, 24, share=0.08, slow=True)

    def test_womersley(self):
        self.check(validate_flow.womersley, 32)

    def test_taylor_couette(self):
        self.check(validate_flow.taylor_couette, 64)


main()
