"""The back end for pandas, which is optional. It is loaded only once something else has imported pandas.

column   "dtype", "shape", and "data" or a "digest", as an array has. An index also has "names".
series   "name", and the columns "index" and "values"
frame    the columns "index" and "labels", and "columns", a list of them
"""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from checker.backends.base import Alias, Backend, words
from checker.backends.numpy import Decoder, array_from, entries_of
from checker.codec import Encoder
from checker.outcome import Encoded
from checker.values.atoms import atom, moment, time_zone, zone_of
from checker.values.digests import MOST_WHOLE_ENTRIES, Place, hashed

_LIBRARY = {"library": "pandas"}
_MISSING = {"NA": pd.NA, "NaT": pd.NaT}
_TABLES = (pd.DataFrame, pd.Series, pd.Index, ExtensionArray)
_SCALARS = (pd.Timestamp, pd.Timedelta, pd.Period, pd.Interval, type(pd.NA), type(pd.NaT))


class PandasBackend(Backend):
    encoded_classes = (*_TABLES, *_SCALARS)

    packages = ("pandas",)
    aliases = (Alias("pd", pd),)
    outward_calls = words("to_csv to_excel to_parquet to_pickle to_sql to_feather to_hdf to_clipboard plot hist")

    def encode(self, value: Any, encoder: Encoder, place: Place) -> Encoded:
        if isinstance(value, _SCALARS):
            return _scalar(value, encoder, place) | _LIBRARY
        if not isinstance(value, pd.DataFrame | pd.Series):
            return _column(value, encoder, place)
        index = _column(value.index, encoder, (*place, "index"))
        if isinstance(value, pd.Series):
            name = encoder.encode(value.name, (*place, "name"))
            values = _column(value.array, encoder, (*place, "values"))
            return {"type": "series", "name": name, "index": index, "values": values, **_LIBRARY}
        labels = _column(value.columns, encoder, (*place, "labels"))
        columns = []
        for position, (label, series) in enumerate(value.items()):
            step = str(label) if value.columns.is_unique else position
            columns.append(_column(series.array, encoder, (*place, "columns", step)))
        return {"type": "frame", "index": index, "labels": labels, "columns": columns, **_LIBRARY}

    def decode(self, value: Encoded, decode: Decoder) -> Any:
        match value["type"]:
            case "column":
                return _index(value, decode) if "names" in value else _array(value, decode)
            case "series":
                series = _series(value["values"], decode).set_axis(decode(value["index"]))
                series.name = decode(value["name"])
                return series
            case "frame":
                index = decode(value["index"])
                columns = {position: _series(column, decode) for position, column in enumerate(value["columns"])}
                frame = pd.DataFrame(columns, index=range(len(index)))
                return frame.set_axis(index).set_axis(decode(value["labels"]), axis="columns")
        return _decode_scalar(value, decode)


def _column(values: Any, encoder: Encoder, place: Place) -> Encoded:
    """An index, or the array behind a series."""
    dtype = values.dtype.numpy_dtype if type(values) is pd.arrays.NumpyExtensionArray else values.dtype
    holds_plain_numbers = isinstance(dtype, np.dtype) and dtype.kind in "biufc"
    if holds_plain_numbers:
        entries = np.asarray(values)
    elif getattr(dtype, "kind", "") == "f":
        entries = values.to_numpy(dtype=float, na_value=np.nan)
    else:
        entries = np.fromiter(values, dtype=object, count=len(values))
    column: dict[str, Any] = {"type": "column", "dtype": str(dtype), "shape": [len(values)], **_LIBRARY}
    column |= entries_of(entries, encoder, place, dtype=str(dtype))
    if isinstance(dtype, pd.CategoricalDtype):
        column["categories"] = _categories(dtype.categories, encoder, (*place, "categories"))
        column["ordered"] = bool(dtype.ordered)
    if isinstance(values, pd.Index):
        column["names"] = encoder.encode(list(values.names), (*place, "names"))
        column["is_nested"] = isinstance(values, pd.MultiIndex)
        column["frequency"] = getattr(values, "freqstr", None)
    return column


def _categories(categories: pd.Index, encoder: Encoder, place: Place) -> Encoded:
    """A column's categories. Those of a large result are digested, even where the reference's column has none."""
    if encoder.digests and len(categories) > MOST_WHOLE_ENTRIES:
        return {"type": "column", "shape": [len(categories)], "digest": hashed("\n".join(map(str, categories)))}
    return _column(categories, encoder, place)


def _series(column: Encoded, decode: Decoder) -> pd.Series:
    entries = array_from(column, decode, dtype="object")
    if "categories" in column:
        dtype = pd.CategoricalDtype(decode(column["categories"]), ordered=column["ordered"])
        return pd.Series(entries, dtype=object).astype(dtype)
    return pd.Series(entries, dtype=object).astype(column["dtype"])


def _array(column: Encoded, decode: Decoder) -> Any:
    return _series(column, decode).array


def _index(column: Encoded, decode: Decoder) -> pd.Index:
    names = decode(column["names"])
    if column["is_nested"]:
        return pd.MultiIndex.from_tuples(decode(column["data"]), names=names)
    if column["dtype"] == "int64" and column["data"] == list(range(len(column["data"]))):
        return pd.RangeIndex(len(column["data"]), name=names[0])
    series = _series(column, decode)
    index = pd.Index(series.array, dtype=series.dtype, tupleize_cols=False).rename(names[0])
    if column["frequency"] and isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex):
        index.freq = column["frequency"]
    return index


def _scalar(value: Any, encoder: Encoder, place: Place) -> Encoded:
    if isinstance(value, pd.Timestamp):
        return moment(value.value, str(value), zone=zone_of(value))
    if isinstance(value, pd.Timedelta):
        return atom("timedelta", value.value, str(value))
    if isinstance(value, pd.Period):
        return atom("period", [value.ordinal, value.freqstr], str(value))
    if isinstance(value, pd.Interval):
        return {"type": "interval", "items": encoder.encode([value.left, value.right, value.closed], place)}
    return atom("missing", None, "NaT" if value is pd.NaT else "NA")


def _decode_scalar(value: Encoded, decode: Decoder) -> Any:
    match value["type"]:
        case "datetime":
            plain = pd.Timestamp(value["value"][0])
            zone = time_zone(value["zone"])
            return plain.tz_localize("UTC").tz_convert(zone) if zone else plain
        case "timedelta":
            return pd.Timedelta(value["value"])
        case "period":
            return pd.Period(ordinal=value["value"][0], freq=value["value"][1])
        case "interval":
            return pd.Interval(*decode(value["items"]))
    return _MISSING[value["text"]]


BACKEND = PandasBackend()
