"""The back end for NumPy."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np

from checker.backends.base import Alias, Backend, Snapshot, words
from checker.backends.categories import Category
from checker.outcome import Encoded

_REAL_KINDS = "biuf"  # booleans, integers with and without a sign, and floats
_WIDEST_ENTRY = 8  # bytes


class NumpyBackend(Backend):
    array_classes = (np.ndarray,)
    number_classes = (np.bool_,)

    packages = ("numpy",)
    aliases = (Alias("np", np),)
    categories = {Category.BOOL: (np.bool_,), Category.INT: (np.integer,), Category.FLOAT: (np.floating,)}
    function_classes = (np.ufunc,)
    allocating_calls = words(
        "zeros ones empty full eye identity arange linspace rand randn randint repeat tile bincount pad multinomial "
        "ndindex"
    )
    outward_calls = words("save savez savez_compressed savetxt tofile dump memmap")

    def size(self, array: np.ndarray) -> int:
        return array.size

    def encode(self, array: np.ndarray) -> Encoded:
        if array.dtype.kind not in _REAL_KINDS or array.itemsize > _WIDEST_ENTRY:
            return None
        return {"type": "array", "dtype": array.dtype.name, "shape": list(array.shape), "data": array.tolist()}

    def array(self, data: Sequence[Any], dtype: str, shape: Sequence[int]) -> np.ndarray:
        return np.array(data, dtype=dtype).reshape(shape)

    def category(self, array: np.ndarray) -> Category:
        return Category.ARRAY

    def is_complex(self, array: np.ndarray) -> bool:
        return array.dtype.kind == "c"

    def axes(self, array: np.ndarray) -> int:
        return array.ndim

    def rows(self, array: np.ndarray) -> np.ndarray:
        if array.ndim > 2:
            raise TypeError("Only a vector or a matrix has rows.")
        return array

    def shaped_like(self, value: Any, model: np.ndarray) -> np.ndarray:
        return np.asarray(value).reshape(model.shape)

    def seed(self) -> None:
        np.random.seed(0)

    @contextmanager
    def keeping_state(self) -> Iterator[None]:
        random_state = np.random.get_state()
        try:
            yield
        finally:
            np.random.set_state(random_state)

    def undisturbed(self) -> AbstractContextManager[object]:
        return np.errstate(all="ignore")

    def snapshot(self) -> Snapshot:
        return Snapshot(np)


BACKEND = NumpyBackend()
