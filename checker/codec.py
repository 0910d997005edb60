"""Arguments and results as JSON, so that they can be stored in a key and leave a process without a pickle."""

import itertools
import numbers
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

_MOST_ITEMS = 5_000  # far above any right answer
_DEEPEST = 6


@dataclass(frozen=True)
class Probe:
    """A function that a case passes as an argument. A key holds only its name and its numbers."""

    name: str
    weights: Tensor

    def __call__(self, x: Tensor) -> Tensor:
        if self.name == "ripple":  # any shape -> a number that depends on the entries jointly
            return (3 * x * self.weights).sin().sum() + (x * self.weights).sum() ** 2 / 2
        places = torch.arange(1, len(x) + 1, dtype=x.dtype)  # "blend": (M, D) -> (D,), and order matters
        return (places @ x / places.sum() @ self.weights).tanh()


def encode(value: object) -> Any:
    left = _MOST_ITEMS

    def walk(item: Any, depth: int) -> Any:
        nonlocal left
        left -= item.numel() if isinstance(item, Tensor) else item.size if isinstance(item, np.ndarray) else 1
        if left < 0 or depth > _DEEPEST:
            raise OverflowError
        if isinstance(item, Tensor) and not item.is_complex():
            dense = item if item.layout == torch.strided else item.to_dense()
            return _grid("tensor", str(item.dtype).removeprefix("torch."), dense)
        if isinstance(item, np.ndarray) and item.dtype.kind in "biuf" and item.itemsize <= 8:
            return _grid("array", item.dtype.name, item)
        if item is None or isinstance(item, str):
            return item and str(item)[:200]
        if isinstance(item, numbers.Real | np.bool_):
            return int(item) if isinstance(item, numbers.Integral) and abs(int(item)) < 2**63 else float(item)
        if isinstance(item, Probe):
            return {"type": "probe", "name": item.name, "weights": walk(item.weights, depth)}
        if isinstance(item, Mapping):
            return {"type": "dict", "items": [walk(list(pair), depth + 1) for pair in item.items()]}
        if isinstance(item, list | tuple | range | Iterator):
            items = [walk(one, depth + 1) for one in itertools.islice(item, _MOST_ITEMS)]
            return {"type": "tuple", "items": items} if isinstance(item, tuple) else items
        return {"type": "other", "name": f"a {type(item).__name__}"}

    try:
        return walk(value, 0)
    except OverflowError:
        return {"type": "other", "name": f"a very large {type(value).__name__}"}


def decode(value: Any) -> Any:
    """A fresh copy of an encoded argument."""
    if isinstance(value, list):
        return [decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value["type"] in ("tensor", "array"):
        array = np.array(value["data"], dtype=value["dtype"]).reshape(value["shape"])
        return torch.from_numpy(array) if value["type"] == "tensor" else array
    if value["type"] == "probe":
        return Probe(value["name"], decode(value["weights"]))
    return (dict if value["type"] == "dict" else tuple)(decode(value["items"]))


def _grid(kind: str, dtype: str, grid: Tensor | np.ndarray) -> dict[str, Any]:
    return {"type": kind, "dtype": dtype, "shape": list(grid.shape), "data": grid.tolist()}
