"""Deciding whether a column of text holds numbers, dates or categories."""

import re

import numpy as np
from numpy.typing import NDArray

from rfbias.phrases import counted, listed
from rfbias.spelling import in_quotes
from rfbias.tables.frames import CLOCK_NOTE, Variable
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading.dates import parse_clock_times, parse_dates, parse_durations
from rfbias.tables.reading.detection_limits import parse_with_limits
from rfbias.tables.reading.missing import (
    MISSING_AMONG_NUMBERS,
    as_numbers,
    missing_among_levels,
    missing_among_numbers,
    na_is_a_code,
)
from rfbias.tables.reading.names import fold
from rfbias.tables.reading.numbers import Convention, are_whole, looks_like_codes, parse_numbers
from rfbias.tables.reading.source import Request
from rfbias.tables.reading.spellings import unify_spellings
from rfbias.tables.reading.texts import Cells, Mask, is_among, matches

FEW_LEVELS = 10
"""Up to this many numbers beside a word, as in 1, 2, 3, 4+, make a plausible category."""
_FEW_WORDS = 5
_DURATION_NOTE = "Durations were read as hours (--categorical keeps the text)."
_WHOLE_NUMBER = re.compile(r"(-?\d+)(?:\.0+)?", re.ASCII)


def read_column(
    cells: Cells, request: Request, options: ReadingOptions, convention: Convention
) -> Variable:
    if request.kind in ("categorical", "ordered"):
        return _read_levels(cells, request, options, [])
    missing = missing_among_numbers(cells, options)
    present = cells.without(missing)
    if not len(present.texts):
        return _read_levels(cells, request, options, [])

    values, notes = parse_numbers(present, convention)
    if request.kind == "auto" and looks_like_codes(present, values):
        note = "Read as codes, because of leading zeros or length (--numeric reads numbers)."
        return _read_levels(cells, request, options, [note])
    if np.isnan(values).any():
        # In a target, <1, 1, 2 and >2 are classes.
        least = FEW_LEVELS + 1 if request.is_target and request.kind == "auto" else 1
        values, notes = parse_with_limits(present, convention, options, least) or (values, notes)
    noun = "number"
    if np.isnan(values).mean() > 0.5:
        other, other_notes, other_noun = parse_clock_times(present), [CLOCK_NOTE], "clock time"
        # A few texts such as 3:10 may be ratios or scores, and serve as well as categories.
        if np.isnan(other).any() and len(present.texts) > FEW_LEVELS:
            hours = parse_durations(present)
            if np.isnan(hours).sum() < np.isnan(other).sum():
                other, other_notes, other_noun = hours, [_DURATION_NOTE], "duration"
        if np.isnan(other).all():
            (other, other_notes), other_noun = parse_dates(present, options.date_order), "date"
        if np.isnan(other).sum() < np.isnan(values).sum():
            values, notes, noun = other, other_notes, other_noun
    is_date = noun == "date"

    if (strays := np.isnan(values)).any():
        if request.kind == "auto":
            may_be_codes = request.stored_as_text and noun == "number" and are_whole(values)
            notes = _judge_strays(present, strays, noun, may_be_codes)
            return _read_levels(cells, request, options, notes)
        if strays.all():
            raise present.error(strays, "is not a number, nor is any other value. Omit --numeric.")
        notes += _missing_note(present, strays, "--numeric")
    values = np.where(np.isin(values, as_numbers(options.missing)), np.nan, values)
    if (infinite := np.isinf(values)).any():
        raise present.error(
            infinite, "is infinite. Correct it, or have it read as missing with --missing inf."
        )
    notes += _missing_note(cells, missing, "--categorical and --not-missing override")
    return Variable("numeric", present.per_row(values), is_date=is_date, note=" ".join(notes))


def _judge_strays(cells: Cells, strays: Mask, noun: str, may_be_codes: bool) -> list[str]:
    """Refuse numbers with a few words among them; else the notes for reading it as categories."""
    share = cells.count(~strays) / np.count_nonzero(cells.codes >= 0)
    is_mostly_parsed = share >= (0.9 if noun == "number" else 0.5) or strays.sum() <= _FEW_WORDS
    if is_mostly_parsed and np.count_nonzero(~strays) > FEW_LEVELS and not may_be_codes:
        raise cells.error(
            strays,
            f"is not a {noun}, though {int(share * 100)}% of the column's values are. Correct it, "
            f"or give --numeric {in_quotes(cells.name)} to read such values as missing, "
            f"or --categorical {in_quotes(cells.name)}.",
        )
    if share < 0.5:
        return []
    words = listed(cells.chosen_texts(strays), 3)
    return [f"Mostly {noun}s, but read as categories because of {words} (--numeric overrides)."]


def _read_levels(
    cells: Cells, request: Request, options: ReadingOptions, notes: list[str]
) -> Variable:
    real = list(request.levels)
    if not request.is_target and na_is_a_code(cells):
        real.append("NA")
    missing = missing_among_levels(cells, options, real)
    present = cells.without(missing)
    notes = notes + _missing_note(cells, missing, "--not-missing makes it a level")
    if kept := present.chosen_texts(is_among(present.texts, MISSING_AMONG_NUMBERS)):
        notes.append(f"{listed(kept)} was kept as a level (--missing makes it missing).")
    texts = present.texts.to_pylist()
    if request.kind == "ordered":
        codes = _ordered_codes(present, texts, request.levels)
        return Variable("ordered", present.per_row(codes), request.levels, note=" ".join(notes))
    texts, merged = unify_spellings(present, texts, options.spellings, request.is_target)
    texts, labels = _sorted_levels(texts)
    notes += merged
    code_of = {label: code for code, label in enumerate(labels)}
    codes = np.array([code_of[text] for text in texts])
    return Variable("categorical", present.per_row(codes), labels, note=" ".join(notes))


def _sorted_levels(texts: list[str]) -> tuple[list[str], list[str]]:
    """One spelling for 1 and 1.0, and the levels in order."""
    if all(map(_WHOLE_NUMBER.fullmatch, texts)):
        texts = [text.partition(".")[0] for text in texts]
        return texts, sorted(set(texts), key=lambda text: (float(text), text))
    return texts, sorted(set(texts))


def _ordered_codes(cells: Cells, texts: list[str], levels: tuple[str, ...]) -> NDArray[np.int64]:
    exact = {level: code for code, level in enumerate(levels)}
    loose = {fold(level): code for level, code in exact.items()}
    codes = np.array(
        [exact.get(text, loose.get(fold(text).removesuffix(".0"), -1)) for text in texts], np.int64
    )
    if (codes < 0).any():
        raise cells.error(
            codes < 0, f"is not among the --ordered levels {listed(levels, 20)}. Add it there."
        )
    return codes


def _missing_note(cells: Cells, missing: Mask, override: str) -> list[str]:
    if not missing.any() or not (spelled := missing & ~matches(cells.texts, "")).any():
        return []
    words, rows = listed(cells.chosen_texts(spelled), 3), counted(cells.count(spelled), "row")
    return [f"{words} was read as missing in {rows} ({override})."]
