"""The scaling model, against small cases and against its page."""

import subprocess
import sys
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "bench/mpi"))
from model import Costs, Run, fit  # noqa: E402


class Model(unittest.TestCase):
    def test_a_small_round(self):
        # 100 x 104 cells for 2 steps; 400 cells of 36 bytes in 2 messages; seams of 1200 cells.
        costs = Costs(bandwidth=14400, latency=0.25, seam=2, launches=0.5)
        self.assertAlmostEqual(
            costs.share(Run((100, 100, 1), (0, 2, 0), 2, False, 1e4)), 2 / (2.08 + 1.5 + 1)
        )
        self.assertAlmostEqual(
            costs.share(Run((100, 100, 1), (0, 2, 0), 2, True, 1e4)), 2 / (2.08 + 0.48 + 1)
        )

    def test_the_fit_recovers_known_costs(self):
        known = Costs(6e9, 0, 1.7, 2e-5)
        shapes = [((4096, 4096, 1), (h, h, 0), h, True, 1e10) for h in (4, 24)]
        shapes.append(((256, 256, 256), (2, 2, 2), 2, True, 3e10))
        got = fit([Run(*s, share=known.share(Run(*s))) for s in shapes])[0]["pinned"]
        for name in ("bandwidth", "seam", "launches"):
            self.assertAlmostEqual(getattr(got, name) / getattr(known, name), 1)

    def test_the_page_has_its_tables(self):
        printed = subprocess.check_output([sys.executable, ROOT / "bench/mpi/model.py"], text=True)
        page = (ROOT / "docs/scaling.md").read_text().splitlines()
        rows = [line for line in printed.splitlines() if line.startswith("|")]
        self.assertGreater(len(rows), 10)
        self.assertEqual(rows, [line for line in page if line in rows])


unittest.main(argv=sys.argv[:1])
