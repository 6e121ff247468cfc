"""One column of text, reduced to its distinct values so that each is parsed once."""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rfbias.errors import InputError
from rfbias.phrases import quoted

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Cells:
    name: str
    texts: pa.Array
    """The distinct values, in order of first appearance."""
    codes: NDArray[np.intp]
    """For each row its place in `texts`, or -1 if missing."""
    locate: Callable[[int], str]

    @classmethod
    def of(cls, name: str, text: pa.Array, locate: Callable[[int], str]) -> Cells:
        encoded = text.dictionary_encode()
        return cls(name, encoded.dictionary, encoded.indices.to_numpy().astype(np.intp), locate)

    def without(self, missing: Mask) -> Cells:
        if not missing.any():
            return self
        new_codes = np.where(missing, -1, np.cumsum(~missing) - 1)
        codes = np.append(new_codes, -1)[self.codes]
        return replace(self, texts=self.texts.filter(~missing), codes=codes)

    def per_row(self, values: NDArray[Any]) -> NDArray[np.float64]:
        return np.append(values, np.nan)[self.codes]

    def count(self, chosen: Mask) -> int:
        return int(np.append(chosen, False)[self.codes].sum())

    def chosen_texts(self, chosen: Mask) -> list[str]:
        return self.texts.filter(chosen).to_pylist() if chosen.any() else []

    def error(self, culprits: Mask, complaint: str) -> InputError:
        """An error that names the first offending value and where it is."""
        code = int(culprits.argmax())
        place = self.locate(int((self.codes == code).argmax()))
        value = quoted(self.texts[code].as_py())
        return InputError(f"Column {self.name!r}, {place}: {value} {complaint}")


def tidy(text: pa.Array) -> pa.Array:
    """Remove the differences that cannot be seen: padding, kinds of space, accent encoding."""
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.replace_substring_regex(normalize(text, "NFC"), "[\u00a0\u202f\u2009]", " ")
    return pc.utf8_trim(text, " \t\r\n\0\ufeff\u200b\u3000")


def normalize(text: pa.Array, form: Any) -> pa.Array:
    # Arrow's utf8_normalize decomposes accents but does not compose them.
    special = pc.invert(pc.string_is_ascii(text))
    normal = [unicodedata.normalize(form, value) for value in text.filter(special).to_pylist()]
    return pc.replace_with_mask(text, special, pa.array(normal, text.type))


def matches(texts: pa.Array, pattern: str) -> Mask:
    return pc.match_substring_regex(texts, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)


def is_among(texts: pa.Array, words: Iterable[str]) -> Mask:
    """Compare in any letter case."""
    return pc.is_in(pc.utf8_lower(texts), _lowered(*words)).to_numpy(zero_copy_only=False)


@lru_cache
def _lowered(*words: str) -> pa.Array:
    return pa.array([word.strip().lower() for word in words], pa.string())


def to_floats(texts: pa.Array, valid: Mask) -> NDArray[np.float64]:
    values = np.full(len(texts), np.nan)
    values[valid] = texts.filter(valid).cast(pa.float64()).to_numpy()
    return values
