"""The back end for NumPy."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np

from checker.backends.base import Alias, Backend, Snapshot, words
from checker.backends.categories import Category
from checker.backends.numpy_digests import digest_of
from checker.codec import MOST_ITEMS_EVER, Encoder, encode, other
from checker.outcome import Encoded
from checker.values.atoms import atom, moment
from checker.values.digests import Place, hashed
from checker.values.parts import type_of

Decoder = Callable[[Encoded], Any]

_NUMBERS = "biufc"  # the kinds of dtype: booleans, integers with and without a sign, floats, and complex numbers
_TEXTS = {"U": "str", "T": "str", "S": "bytes"}  # without a width, which is an accident of the longest entry
_TOO_WIDE = (np.longdouble, np.clongdouble)
_BIT_GENERATORS = {name: getattr(np.random, name) for name in words("PCG64 PCG64DXSM MT19937 Philox SFC64")}
_LIBRARY = {"library": "numpy"}


class NumpyBackend(Backend):
    array_classes = (np.ndarray,)
    encoded_classes = (np.ndarray, np.bool_, np.datetime64, np.timedelta64, np.random.Generator, np.random.RandomState)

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

    def encode(self, value: Any, encoder: Encoder, place: Place) -> Encoded:
        if isinstance(value, np.bool_):
            return bool(value)
        if isinstance(value, np.datetime64 | np.timedelta64):
            return _time(value)
        if not isinstance(value, np.ndarray):
            is_legacy = isinstance(value, np.random.RandomState)
            state = value.get_state(legacy=False) if is_legacy else value.bit_generator.state
            text = f"a seeded np.random.{type(value).__name__}"
            return atom("generator", encoder.encode(state, place), text, is_legacy=is_legacy, **_LIBRARY)
        if value.dtype.kind == "V" or (value.dtype.type in _TOO_WIDE and value.real.itemsize > np.float64().itemsize):
            return other(value, f"an array of dtype {value.dtype}")
        dtype = _TEXTS.get(value.dtype.kind, value.dtype.name)
        if type(value) is not np.ndarray and np.ma.is_masked(value):  # the first use of `np.ma` imports it, slowly
            value = np.where(np.ma.getmask(value), np.array(None), np.ma.getdata(value).astype(object))
        entries = entries_of(np.asarray(value), encoder, place, dtype=dtype)
        return {"type": "array", "dtype": dtype, "shape": list(value.shape), **entries}

    def encode_as_array(self, items: Sequence[Any], encoder: Encoder, place: Place) -> Encoded:
        try:
            array = np.array(items)
            if array.dtype.kind not in _NUMBERS:
                array = np.array(items, dtype=object)  # or NumPy would turn numbers among strings into strings
        except (ValueError, TypeError, RuntimeError):
            return None
        if encoder.grid_at(place, array.size) is None:
            return None
        return self.encode(array, encoder, place) | {"type": "long list"}

    def decode(self, value: Encoded, decode: Decoder) -> Any:
        if value["type"] == "generator":
            return _generator(decode(value["value"]), is_legacy=value["is_legacy"])
        if value["type"] == "array":
            return array_from(value, decode, dtype=value["dtype"])
        return np.array(value["count"]).astype(value["dtype"])[()]

    def array(self, data: Sequence[Any], dtype: str, shape: Sequence[int]) -> np.ndarray:
        return np.array(data, dtype=dtype).reshape(shape)

    def category(self, array: np.ndarray) -> Category:
        return Category.ARRAY

    def is_complex(self, array: np.ndarray) -> bool:
        return array.dtype.kind == "c"

    def axes(self, array: np.ndarray) -> int:
        return array.ndim

    def entries(self, array: np.ndarray) -> list[Any]:
        return array.ravel().tolist()

    def rows(self, array: np.ndarray) -> np.ndarray:
        if array.ndim > 2:
            raise TypeError("Only a vector or a matrix has rows.")
        return array

    def shaped_like(self, value: Any, model: np.ndarray) -> np.ndarray:
        return np.asarray(value).reshape(model.shape)

    def seed(self, seed: int = 0) -> None:
        np.random.seed(seed)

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


def entries_of(array: np.ndarray, encoder: Encoder, place: Place, *, dtype: str) -> dict[str, Any]:
    """An array's "data" or, if it is a large result, its digests. torch's and pandas's arrays come here too."""
    grid = encoder.grid_at(place, array.size)
    if grid is not None and encoder.digests:
        numbers = array if array.dtype.kind in _NUMBERS else _as_numbers(array)
        if numbers is not None:
            return digest_of(numbers, grid, encoder.digests, dtype)
        digest = _digest_of_objects(array)
        if digest:
            return {"digest": digest, "rough": digest}
    if array.dtype.kind in _NUMBERS and array.dtype.kind != "c":
        encoder.count(array.size)
        return {"data": array.tolist()}
    entries = [encoder.encode(entry, (*place, position)) for position, entry in enumerate(array.flat)]
    return {"data": np.fromiter(entries, dtype=object, count=array.size).reshape(array.shape).tolist()}


def array_from(value: Encoded, decode: Decoder, *, dtype: str) -> np.ndarray:
    """The array that an encoded one's "data" and "shape" stand for."""
    kind = np.dtype(dtype).kind
    if kind in "biuf":
        return np.array(value["data"], dtype=dtype).reshape(value["shape"])
    if kind not in f"{_NUMBERS}MmO" and dtype not in _TEXTS.values():
        raise ValueError(f"No array is kept with the dtype {dtype}.")
    entries = [value["data"]]
    for _ in value["shape"]:
        entries = [entry for row in entries for entry in row]
    objects = np.fromiter(map(decode, entries), dtype=object, count=len(entries))
    return objects.astype(dtype).reshape(value["shape"])


def _as_numbers(array: np.ndarray) -> np.ndarray | None:
    """An array of objects as one of numbers, if that loses nothing."""
    classes = set(map(type, array.flat)) if array.dtype.kind == "O" else set()
    for family in (bool | np.bool_, int | np.signedinteger, float):
        if classes and all(issubclass(entry_class, family) for entry_class in classes):
            numbers = np.array(array.tolist())
            return numbers if family is float or numbers.dtype.kind in "bi" else None
    return None


def _digest_of_objects(array: np.ndarray) -> str | None:
    """An exact digest. There is none for entries that need a tolerance, or that have parts."""
    entries = []
    for entry in array.flat:
        encoded = entry if type(entry) is str else encode(entry, most_items=MOST_ITEMS_EVER)
        if encoded != encoded or type_of(encoded) == "missing":
            encoded = None
        elif isinstance(encoded, dict) and "value" in encoded:
            encoded = [encoded["type"], encoded["value"]]
        elif isinstance(encoded, float | list | dict):
            return None
        entries.append(encoded)
    return hashed(json.dumps(entries))


def _time(value: Any) -> Encoded:
    """A datetime64 or a timedelta64, as the standard library's value of the same meaning is encoded."""
    own = {"count": int(value.astype(np.int64)), "dtype": value.dtype.name, **_LIBRARY}
    if np.isnat(value):
        return atom("missing", None, "NaT", **own)
    item = value.item()
    if not isinstance(item, int):
        return encode(item) | own
    if np.datetime_data(value.dtype) != ("ns", 1):
        return atom(value.dtype.name, item, str(value), **own)
    if isinstance(value, np.datetime64):
        return moment(item, str(value), **own)
    return atom("timedelta", item, str(value), **own)


def _generator(state: dict[str, Any], *, is_legacy: bool) -> Any:
    bits = _BIT_GENERATORS[state["bit_generator"]](0)
    if not is_legacy:
        bits.state = state
        return np.random.Generator(bits)
    generator = np.random.RandomState(bits)
    generator.set_state(state)
    return generator


BACKEND = NumpyBackend()
