"""Every test by name. Planning reads this, so it imports no compiled code."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from rfbias.measures.catalogue import Method


@dataclass(frozen=True, kw_only=True)
class Test(Method):
    unit: str = "p-value"
    reads: tuple[str, ...] = ("trees",)
    procedure: str
    """For the methods paragraph, with {refits} for their most."""
    limit: str = ""
    serves_all: bool = False
    """Whether each refit serves every variable, so that the work cannot be divided."""


_REFITS = "each variable was shuffled and a forest refitted up to {refits:,} times"

TESTS = {
    "audit": Test(
        "rfbias.inference.combined:test",
        "Audit test",
        cost=150,
        procedure=f"{_REFITS}, and this was combined with a test of the variable on its own by a "
        "weighted Bonferroni bound",
    ),
    "refit": Test(
        "rfbias.inference.refit:test", "Per-variable refits", cost=200, procedure=_REFITS
    ),
    "quick": Test(
        "rfbias.inference.quick:test",
        "Quick test",
        cost=10,
        procedure="each variable was shuffled against the target, and judged by its split gain",
        limit="Columns were tested on their own, without refits, so an effect that shows only in "
        "combination can be missed.",
    ),
    "pimp": Test(
        "rfbias.inference.pimp:test",
        "PIMP",
        cost=200,
        procedure="the target was shuffled and the forest refitted up to {refits:,} times "
        "(Altmann et al. 2010)",
        limit="PIMP is exact only when no column matters, and loses power beside strong ones.",
        serves_all=True,
    ),
}

if TYPE_CHECKING:  # which cannot follow a name that is built from a table
    TestName = str
else:
    TestName = Literal[*TESTS]
