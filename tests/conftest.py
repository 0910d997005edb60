import os

import pytest
import torch
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """The tests neither see nor change the text that the user has chosen."""
    os.environ["CBOW_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session", autouse=True)
def quick_starts(tmp_path_factory):
    """Every Jupyter and nbgrader command would spend seconds on an optional grammar that jsonschema can do without."""
    folder = tmp_path_factory.mktemp("path")
    (folder / "rfc3987_syntax.py").write_text("raise ImportError")
    os.environ["PYTHONPATH"] = str(folder)
