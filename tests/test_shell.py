"""The child's shell reads a cell as IPython does."""

import pytest
from IPython.core.inputtransformer2 import TransformerManager

from grader.execution.child.shell import QuickTransformers

CELLS = [
    "def f(x):\n    return x / 2",
    "\n\n    x = 1\n    y = 2",
    ">>> x = 1\n>>> y = 2",
    "x = 7 % 2 != 1  # odd?",
    "x = (1\n     / 2)",
    "%time x = 1",
    "%%capture\nx = 1",
    "for name in names:\n    !echo {name}",
    "files = !ls",
    "took = %timeit -o f()",
    "f?",
    "x = 1\n,print a b",
    "x = 1\n;print a b",
    "if x:\n    /print x",
]


@pytest.mark.parametrize("cell", CELLS)
def test_a_cell_becomes_the_same_python_as_in_a_kernel(cell):
    assert QuickTransformers().transform_cell(cell) == TransformerManager().transform_cell(cell)
