"""The back end for plain Python, which has random numbers and no arrays."""

import json
import math
import random
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from checker.backends.base import Backend, Snapshot


class PythonBackend(Backend):
    def seed(self) -> None:
        random.seed(0)

    @contextmanager
    def keeping_state(self) -> Iterator[None]:
        random_state = random.getstate()
        try:
            yield
        finally:
            random.setstate(random_state)

    @contextmanager
    def undisturbed(self) -> Iterator[None]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield

    def snapshot(self) -> Snapshot:
        return Snapshot(math, json, warnings)


BACKEND = PythonBackend()
