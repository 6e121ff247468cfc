"""Numbers as people write them: decimal commas, thousands separators, units, brackets."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rfbias.tables.reading.texts import Cells, Mask, matches, normalize, to_floats

Mark = Literal["point", "comma"]


def _number_pattern(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} '\x{{2019}}]\d{{3}})+"
    lakhs = rf"[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    digits = rf"(?:\d+|{grouped}|{lakhs})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return rf"[-+]?(?:(?:{digits})(?:[eE][-+]?\d+)?|(?i:inf|infinity))"


_WITH_POINT = _number_pattern(".", ",")
_WITH_COMMA = _number_pattern(",", ".")
_EITHER_WAY = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_WITH_UNIT = (
    r"^(?P<sign>[-+]?)(?P<before>[$€£¥₹]?) ?(?P<number>[-+]?[\d.,' ]*\d)"
    r" ?(?P<after>(?:[\pL%°$€£¥₹][\pL/%°]{0,7}[23]?)?)$"
)
_SAMPLE_CELLS = 100_000


@dataclass(frozen=True)
class Convention:
    """How to read 1.234 or 1,234."""

    mark: Mark | None
    is_given: bool = False
    """By the user, so that it overrules what the column itself suggests."""
    expects_point: bool = False


def find_convention(
    columns: list[pa.ChunkedArray], decimal: Mark | Literal["auto"], expects_point: bool
) -> Convention:
    """The decimal mark that the unambiguous numbers throughout the file agree on."""
    if decimal != "auto":
        return Convention(decimal, is_given=True)
    rows = _SAMPLE_CELLS // len(columns) + 1
    chunks = [chunk for column in columns for chunk in column[:rows].chunks]
    sample = pa.chunked_array(chunks, pa.string()).combine_chunks()
    mark = _evident_mark(matches(sample, _WITH_POINT), matches(sample, _WITH_COMMA))
    if expects_point and mark == "comma":
        mark = None  # Between commas, "1,2" is as likely a list.
    return Convention(mark, expects_point=expects_point)


def parse_numbers(cells: Cells, convention: Convention) -> tuple[NDArray[np.float64], list[str]]:
    """The number for each distinct text (NaN where it is none), and notes."""
    if (plain := _parse_plain(cells.texts, convention)) is not None:
        return plain, []
    if not matches(cells.texts, r".*\pN.*").any():
        return np.full(len(cells.texts), np.nan), []
    texts, notes = _without_unit(_with_plain_signs(cells.texts))
    with_point, with_comma = matches(texts, _WITH_POINT), matches(texts, _WITH_COMMA)
    ambiguous = matches(texts, _EITHER_WAY)
    if ambiguous.any() and (with_point | with_comma).mean() > 0.5:
        mark = None if convention.is_given else _evident_mark(with_point, with_comma)
        mark = mark or convention.mark or _expected_mark(cells, ambiguous, convention)
        with_point &= ~ambiguous | (mark == "point")
    with_comma &= ~with_point
    if with_comma.any():
        notes.append("Read with a decimal comma (--decimal).")
    elif matches(texts.filter(with_point), ".*,.*").any():
        notes.append("Commas were read as thousands separators (--decimal).")
    from_point = pc.replace_substring_regex(texts, "[, '\u2019]", "")
    from_comma = pc.replace_substring(
        pc.replace_substring_regex(texts, "[. '\u2019]", ""), ",", "."
    )
    return to_floats(pc.if_else(with_point, from_point, from_comma), with_point | with_comma), notes


def looks_like_codes(cells: Cells, numbers: NDArray[np.float64]) -> bool:
    """Leading zeros, or more digits than a float can hold, mark identifiers."""
    return are_whole(numbers) and bool(matches(cells.texts, r"0\d+|\d{17,}").any())


def are_whole(numbers: NDArray[np.float64]) -> bool:
    return not (numbers > np.floor(numbers)).any()


def _parse_plain(texts: pa.Array, convention: Convention) -> NDArray[np.float64] | None:
    """The common case, without the cost of regular expressions."""
    try:
        values = texts.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    return values if convention.mark == "point" or not matches(texts, _EITHER_WAY).any() else None


def _evident_mark(with_point: Mask, with_comma: Mask) -> Mark | None:
    points, commas = (with_point & ~with_comma).sum(), (with_comma & ~with_point).sum()
    # A few exceptions may be codes or lists in some text column.
    if points > 10 * commas:
        return "point"
    return "comma" if commas > 10 * points else None


def _expected_mark(cells: Cells, ambiguous: Mask, convention: Convention) -> Mark:
    if convention.expects_point:
        ambiguous = ambiguous & matches(cells.texts, ".*,.*")
    if ambiguous.any():
        raise cells.error(
            ambiguous,
            "could have three decimals or a thousands separator. "
            "Say which mark is the decimal one with --decimal point or --decimal comma.",
        )
    return "point"


def _with_plain_signs(texts: pa.Array) -> pa.Array:
    texts = pc.replace_substring_regex(normalize(texts, "NFKC"), "^[\u2212\u2013]", "-")
    return pc.replace_substring_regex(texts, r"^(?:\((.*\d)\)|(.*\d)-)$", r"-\1\2")


def _without_unit(texts: pa.Array) -> tuple[pa.Array, list[str]]:
    """Strip a unit or currency if the column has only one, on most of its values."""
    parts = pc.extract_regex(texts, _WITH_UNIT)
    sign, before, number, after = parts.flatten()
    units = pc.binary_join_element_wise(before, after, "").drop_null()
    units = units.filter(pc.not_equal(units, ""))
    if len(units) <= len(texts) / 2 or len(units.unique()) > 1:
        return texts, []
    bare = pc.coalesce(pc.binary_join_element_wise(sign, number, ""), texts)
    return bare, [f"The unit {units[0].as_py()!r} was removed (--categorical keeps the text)."]
