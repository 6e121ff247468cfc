"""Levels typed in more than one way: `Female`, `female` and `FEMALE.`"""

import unicodedata

import numpy as np

from rfbias.phrases import listed
from rfbias.tables.reading.limits import is_identifier
from rfbias.tables.reading.names import fold
from rfbias.tables.reading.texts import Cells

_BOOLEANS = {"true", "false", "yes", "no", "t", "f", "y", "n"}
_SHORT_CODE = 2


def unify_spellings(
    cells: Cells, texts: list[str], choice: str, is_target: bool
) -> tuple[list[str], list[str]]:
    """Each text in the commonest spelling of its level, and notes on what was decided."""
    counts = np.bincount(cells.codes[cells.codes >= 0], minlength=len(texts))
    keys = [fold(text).removesuffix(".") or text for text in texts]
    levels = len(set(keys))
    if choice == "keep" or levels == len(set(texts)) or is_identifier(levels, int(counts.sum())):
        return texts, []
    spellings: dict[str, list[str]] = {}
    for index in np.argsort(-counts, kind="stable"):
        spellings.setdefault(keys[index], []).append(texts[index])
    apart: dict[str, list[str]] = {}
    if choice == "auto" and not spellings.keys() <= _BOOLEANS:
        apart = {key: each for key, each in spellings.items() if _case_may_matter(key, each)}
    notes = []
    if doubtful := [text for variants in apart.values() for text in variants]:
        if is_target:
            raise cells.error(
                np.array([text == doubtful[1] for text in texts]),
                f"differs from {doubtful[0]!r} only in letter case. Give --spellings merge if "
                "they mean the same, or --spellings keep if not.",
            )
        notes.append(
            f"{listed(doubtful)} were kept apart, since letter case may matter in a code "
            "(--spellings merge overrides)."
        )
    unified = [
        text if key in apart else spellings[key][0] for key, text in zip(keys, texts, strict=True)
    ]
    if changed := [text for text, usual in zip(texts, unified, strict=True) if text != usual]:
        notes.append(
            f"Merged {listed(changed, 3)} with the usual spelling (--spellings keep overrides)."
        )
    return unified, notes


def _case_may_matter(key: str, variants: list[str]) -> bool:
    """Nobody types `AaBb` by accident, and `AA`, `Aa` and `aa` are three genotypes."""
    plain = {" ".join(unicodedata.normalize("NFKC", v).split()).removesuffix(".") for v in variants}
    if len(plain) == 1:
        return False
    is_short = key.isalpha() and len(key) <= _SHORT_CODE and key != "no"
    return is_short or any(
        text not in (key, key.upper(), key.title(), key.capitalize()) for text in plain
    )
