"""Runs the examples of docs/python.md. A comment after a print is what it must print."""

import re

import pytest
from support import DEVICE, ROOT

PAGE = (ROOT / "docs/python.md").read_text()
EXAMPLES = re.findall(r"^```python\n(.*?)^```", PAGE, re.M | re.S)


def test_every_block_is_an_example():
    assert PAGE.count("```") == 2 * len(EXAMPLES) > 0


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_example(example, capsys):
    if '"cuda"' in example and DEVICE != "gpu":
        pytest.skip("needs a GPU")
    if "import torch" in example:
        pytest.importorskip("torch")
    imports = re.findall(r"^import .*", EXAMPLES[0], re.M)
    exec("\n".join([*imports, example]), {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*  # (.*)", example) != []
