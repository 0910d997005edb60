"""The back end for plain Python, which has random numbers and no arrays."""

import heapq
import json
import math
import random
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from checker.backends.base import Alias, Backend, Snapshot, words
from checker.backends.categories import Category

_DICTIONARY_VIEWS: tuple[type, ...] = (type({}.items()), type({}.keys()), type({}.values()))


class PythonBackend(Backend):
    aliases = (Alias("math", math), Alias("heapq", heapq))
    categories = {
        Category.BOOL: (bool,),  # first, since a bool is an int too
        Category.INT: (int,),
        Category.FLOAT: (float,),
        Category.STR: (str,),
        Category.DICT: (Mapping,),
        Category.LIST: (list, tuple, range, set, Iterator, *_DICTIONARY_VIEWS),
    }
    allocating_calls = words("pow factorial choices repeat randint")
    outward_calls = words("save savefig dump to_csv")  # also of the libraries that have no back end

    def seed(self, seed: int = 0) -> None:
        random.seed(seed)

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
