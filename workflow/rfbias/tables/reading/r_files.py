"""Data frames and matrices in R's rds and rda files."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rfbias.errors import InputError
from rfbias.phrases import listed
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading.labels import typed_source
from rfbias.tables.reading.names import find_sheet, fold
from rfbias.tables.reading.r_stream import without_code
from rfbias.tables.reading.typed import TypedSource

_Attributes = Mapping[str, Any]


@dataclass
class _Frame:
    columns: dict[str, Any]
    names: list[str]
    """With any repeats, which `columns` has lost."""
    row_names: Any


@dataclass
class _Labelled:
    codes: pd.Series
    labels: dict[Any, str]


def read_r(content: bytes, options: ReadingOptions) -> TypedSource:
    found = _load(content, options)
    objects = found if isinstance(found, dict) else {"": found}
    frames = {str(name): frame for name, one in objects.items() if (frame := _as_frame(one))}
    if not frames:
        held = f", only {listed(list(map(str, objects)))}" if isinstance(found, dict) else ""
        raise InputError(
            f"This R file holds no data frame or matrix with column names{held}. "
            "In R, save one with saveRDS(as.data.frame(x), file)."
        )

    def promise(name: str) -> tuple[bool, int]:
        frame = frames[name]
        return fold(options.target) in map(fold, frame.names), len(frame.names) * _height(frame)

    name = find_sheet(options.sheet, list(frames)) if options.sheet else max(frames, key=promise)
    source = _as_source(frames[name], options)
    if len(frames) > 1:
        source.facts.append(f"Of the tables {listed(list(frames))}, {name!r} was read (--sheet).")
    return source


def _load(content: bytes, options: ReadingOptions) -> Any:
    import rdata

    classes = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "data.frame": lambda columns, attrs: _Frame(
            columns, list(map(str, attrs["names"])), attrs["row.names"]
        ),
        "Date": lambda days, _: _moments(_numbers(days) * 86_400),
        "POSIXct": lambda seconds, _: _moments(_numbers(seconds)),
        "factor": _factor,
        "ordered": _factor,
        "integer64": _long_integers,
        "haven_labelled": _labelled,
    }
    with warnings.catch_warnings():
        # It warns of every class that it reads as its parent, such as a tibble.
        warnings.simplefilter("ignore")
        lazy = {**rdata.parser.DEFAULT_ALTREP_MAP, b"deferred_string": _numbers_as_text}
        parsed = rdata.parser.parse_data(without_code(content), altrep_constructor_dict=lazy)
        # A saved workspace holds more than tables, and rdata fails to convert much of it.
        types, entry = rdata.parser.RObjectType, parsed.object
        while entry.info.type == types.LIST:
            saved, entry = entry.value
            if not {b"row.names", b"dimnames"} & set(_attribute_names(saved)):
                saved.info.type, saved.attributes = types.NILVALUE, None
        stated = parsed.extra.encoding or "utf_8"
        encoding = stated if options.encoding == "auto" else options.encoding
        return rdata.conversion.convert(parsed, classes, default_encoding=encoding)


def _attribute_names(parsed: Any) -> Iterator[bytes]:
    pairs = parsed.attributes
    while pairs is not None and pairs.tag is not None:
        yield (pairs.tag.referenced_object or pairs.tag).value.value
        pairs = pairs.value[1]


def _numbers_as_text(state: Any) -> Any:
    """as.character(numbers) is stored as those numbers, and rdata would spell their NA "nan"."""
    import rdata

    info, texts = rdata.parser.DEFAULT_ALTREP_MAP[b"deferred_string"](state)
    for at in np.flatnonzero(_numbers(state.value[0].value).isna()):
        texts[at].value = None
    return info, texts


def _as_frame(one: Any) -> _Frame | None:
    if isinstance(one, _Frame):
        return one if one.names else None
    # A matrix with names arrives as an xarray.
    if len(getattr(one, "dims", ())) != 2 or one.dims[1] not in one.coords:
        return None
    matrix = one.to_pandas()
    names = list(map(str, matrix.columns))
    return _Frame(
        dict(zip(names, matrix.to_numpy().T, strict=True)), names, matrix.index.to_numpy()
    )


def _height(frame: _Frame) -> int:
    # R shortens the row names 1..n to NA, -n.
    return (
        abs(int(frame.row_names[1])) if np.ma.is_masked(frame.row_names) else len(frame.row_names)
    )


def _as_source(frame: _Frame, options: ReadingOptions) -> TypedSource:
    if len(frame.columns) < len(frame.names):
        repeated = pd.Index(frame.names)[pd.Index(frame.names).duplicated()]
        raise InputError(
            f"The R table has several columns named {listed(list(repeated))}. "
            "In R, rename them with make.unique() and save it again."
        )
    # Numbers only count the rows, but text may be the sample names that --join needs.
    has_row_names = frame.row_names.dtype.kind in "UO"
    columns: list[tuple[str, Any]] = [("", frame.row_names)] if has_row_names else []
    labels, nested = {}, []
    for name, values in zip(frame.names, frame.columns.values(), strict=True):
        if isinstance(values, _Labelled):
            labels[name], values = values.labels, values.codes
        # scale() leaves a matrix of one column.
        if getattr(values, "shape", None) in ((_height(frame),), (_height(frame), 1)):
            columns.append((name, _vector(values)))
        else:
            nested.append(name)
    source = typed_source("R data", columns, options, labels)
    if nested:
        source.facts.append(f"Skipped {listed(nested)}: a list or matrix, not one value a row.")
    return replace(source, row_names=0 if has_row_names else None)


def _vector(values: Any) -> Any:
    if isinstance(values, pd.Series | pd.api.extensions.ExtensionArray):
        return values
    values = np.asanyarray(values).ravel()
    if np.ma.is_masked(values):
        dtype = "boolean" if values.dtype.kind == "b" else "Float64"
        return pd.Series(np.ma.getdata(values), dtype=dtype).mask(np.ma.getmaskarray(values))
    return np.asarray(values)


def _factor(codes: Any, attrs: _Attributes) -> pd.Categorical:
    """addNA() makes NA a level, which pandas does not allow."""
    levels = pd.Series(attrs["levels"], range(1, len(attrs["levels"]) + 1), object)
    return pd.Categorical(_numbers(codes).map(levels), levels.dropna(), "ordered" in attrs["class"])


def _numbers(values: Any) -> pd.Series:
    return pd.Series(_vector(values)).astype(float)


def _moments(seconds: pd.Series) -> Any:
    # Microseconds reach the year 9999, which nanoseconds do not.
    with np.errstate(invalid="ignore"):
        return (seconds.where(np.isfinite(seconds)) * 1e6).to_numpy().astype("datetime64[us]")


def _long_integers(bits: Any, _: _Attributes) -> Any:
    """bit64 keeps them in the bytes of doubles, with the lowest as NA."""
    integers = np.asarray(bits, np.float64).view(np.int64)
    return pd.arrays.IntegerArray(integers, integers == np.iinfo(np.int64).min)


def _labelled(values: Any, attrs: _Attributes) -> Any:
    codes = pd.Series(_vector(values))
    missing = codes.isin(list(attrs.get("na_values", ())))
    if "na_range" in attrs:
        missing |= codes.between(*attrs["na_range"])
    # rdata keeps the names of numbers only, so text codes stay as they are.
    named = attrs["labels"].to_pandas() if hasattr(attrs.get("labels"), "dims") else None
    if named is None:
        return codes.mask(missing)
    return _Labelled(codes.mask(missing), {code: str(label) for label, code in named.items()})
