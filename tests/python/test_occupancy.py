import re
import shutil

import pytest
import warpkit as wk
from support import ROOT, host_only

pytestmark = host_only
LOG = ROOT / "tests/occupancy/samples/ptxas.log"


@pytest.mark.parametrize(
    "needs, blocks, limit",
    [
        # 8.6 has 48 warps, 65,536 registers, 16 blocks and 100 KiB, and adds 1 KiB to a block.
        ({"threads": 256, "registers": 48}, 5, "registers"),
        ({"threads": 512, "registers": 16}, 3, "warps"),
        ({"threads": 32}, 16, "blocks"),
        ({"threads": 64, "shared": 9216, "dynamic_shared": 10240}, 5, "shared"),
    ],
)
def test_each_limit(needs, blocks, limit):
    result = wk.occupancy("sm_86", **needs)
    assert (result.cc, result.name, result.threads) == ("8.6", None, needs["threads"])
    assert (result.blocks_per_sm, result.limited_by) == (blocks, (limit,))
    assert result.warps_per_sm == blocks * needs["threads"] // 32 == round(48 * result.occupancy)


def test_advice_and_the_choice_of_threads():
    assert wk.occupancy("9.0", registers=32).occupancy == 1
    hopeless = wk.occupancy("9.0", threads=1024, registers=255)
    assert hopeless.blocks_per_sm == 0 and hopeless.advice[0].level == "error"
    assert "registers" in hopeless.advice[0].text


def test_kernels_of_a_log():
    stated = re.findall(
        r"entry function '(\w+)' for 'sm_(\d+)a?'.*?Used (\d+) reg", LOG.read_text(), re.S
    )
    kernels = wk.kernel_occupancy(LOG)
    assert stated and [(k.name, k.cc.replace(".", ""), str(k.registers)) for k in kernels] == stated
    for kernel in wk.kernel_occupancy(LOG, kernels[0].cc, threads=128, dynamic_shared=40_000):
        alone = wk.occupancy(
            kernel.cc, threads=128, registers=kernel.registers, shared=kernel.shared + 40_000
        )
        assert kernel.blocks_per_sm == alone.blocks_per_sm > 0


@pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")
def test_a_source_gives_its_launches(tmp_path):
    source = tmp_path / "k.cu"
    source.write_text(
        "__global__ void k(float *x) { extern __shared__ float s[]; *x = s[threadIdx.x]; }\n"
        "void f(int n) { k<<<1, 1024, 40000>>>(0); k<<<1, 256, n>>>(0); }\n"
    )
    known, unknown = wk.kernel_occupancy(source, "RTX 3090")
    assert (known.threads, known.dynamic_shared, known.occupancy) == (1024, 40000, 2 / 3)
    assert (unknown.dynamic_shared, unknown.least_occupancy, unknown.occupancy) == (None, 1 / 6, 1)
    (given,) = wk.kernel_occupancy(source, "8.6", threads=128, dynamic_shared=0)
    assert given.least_occupancy == 1


@pytest.mark.parametrize(
    "call, error, words",
    [
        (lambda: wk.occupancy("4.2"), ValueError, "9.0"),
        (lambda: wk.occupancy(9.0), TypeError, "cc must be a str"),
        (lambda: wk.occupancy("9.0", threads=2**64 + 32), ValueError, "threads is"),
        (lambda: wk.kernel_occupancy(ROOT / "README.md"), ValueError, "README.md"),
        (lambda: wk.kernel_occupancy("-"), FileNotFoundError, "'-'"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call()
