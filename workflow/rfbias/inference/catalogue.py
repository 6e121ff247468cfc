"""Every test by name. Planning reads this, so it imports no compiled code."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from rfbias.inference.sizes import QUICK_DRAWS_PER_REFIT
from rfbias.measures.catalogue import Method, Question


@dataclass(frozen=True, kw_only=True)
class Test(Method):
    unit: str = "p-value"
    reads: tuple[str, ...] = ("trees",)
    is_test: bool = True
    question: Question = "related"
    procedure: str
    """For the methods paragraph, with {refits} for their most."""
    limit: str = ""
    permutes: bool = True
    serves_all: bool = False
    """Whether each refit serves every variable, so that the work cannot be divided."""
    draws_per_refit: int = 1


_RESIDUAL = {
    "cost": 20,
    "least_seconds": 0.2,
    "reads": (),
    "libraries": ("numpy", "scipy"),
    "permutes": False,
}

TESTS = {
    "audit": Test(
        "rfbias.audits.study_tests:related",
        "Audit test",
        procedure="Whether a predictor is related to the target was tested on its own, beside the "
        "terms of that model that it does not depend on, and by the test above, in one Cauchy "
        "combination (Liu and Xie 2020).",
        **_RESIDUAL,  # type: ignore[arg-type]
    ),
    "refit": Test(
        "rfbias.inference.refit:test",
        "Per-variable refits",
        cost=200,
        procedure="Whether a predictor is related to the target was tested by shuffling it and "
        "refitting a forest up to {refits:,} times, with Besag and Clifford's early stopping.",
    ),
    "quick": Test(
        "rfbias.inference.quick:test",
        "Quick test",
        cost=10,
        procedure="Whether a predictor is related to the target was tested by shuffling it against "
        "the target alone, with Besag and Clifford's early stopping.",
        limit="Columns were tested on their own, without refits, so an effect that shows only in "
        "combination can be missed.",
        draws_per_refit=QUICK_DRAWS_PER_REFIT,
    ),
    "pimp": Test(
        "rfbias.inference.pimp:test",
        "PIMP",
        cost=200,
        procedure="Whether a predictor is related to the target was tested by shuffling the target "
        "and refitting the forest up to {refits:,} times (Altmann et al. 2010).",
        limit="PIMP is exact only when no column matters, and loses power beside strong ones.",
        serves_all=True,
    ),
    "adds": Test(
        "rfbias.audits.study_tests:adds",
        "Adds beyond the others",
        procedure="",
        question="adds",
        **_RESIDUAL,  # type: ignore[arg-type]
    ),
}

if TYPE_CHECKING:  # which cannot follow a name that is built from a table
    RelatedTestName = str
else:
    RelatedTestName = Literal[*(name for name in TESTS if name != "adds")]
