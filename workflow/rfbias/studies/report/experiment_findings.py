"""What the results say about finding true variables. An empty sentence means nothing to say."""

from collections.abc import Callable, Iterable

import numpy as np

from rfbias.presentation.wording import joined, number, percent, sentence_case
from rfbias.storage.keys import load
from rfbias.studies.config import Cell
from rfbias.studies.report.results import StudyResults, grouped, measure_in_sentence
from rfbias.studies.report.scores import scored, scores_at
from rfbias.studies.scoring.scorecard import first_shares

MOST_TRUE_VARIABLES = 6
_SUBJECTS = {
    "first": "A true variable comes first in {} of seeds",
    "auc": "The AUC for true against noise is {}",
    "power": "Power is {}",
    "borrowed": "Variables that only correlate get {} of a true one's importance",
}


def design_finding(found: StudyResults, cells: list[Cell]) -> str:
    """The answer to the question that the design was made to ask, where no score gives it."""
    return load(found.design.finding)(found, cells) if found.design.finding else ""


def each_range(found: StudyResults, cells: list[Cell], name: str) -> dict[str, str]:
    """Each method's lowest and highest score, as text. The methods with higher ones come first."""
    write = scores_at(found.study.alpha)[name].write
    values = {
        measure_in_sentence(importance): [found.score(cell, name).value for cell in own]
        for importance, own in grouped(scored(found, cells, name), "importance").items()
    }
    order = sorted(values, key=lambda label: -np.mean(values[label]))
    return {label: _range(values[label], write) for label in order}


def best_score(found: StudyResults, cells: list[Cell], name: str) -> str:
    """The best and the worst measure on one score."""
    ranges = each_range(found, cells, name)
    if not ranges:
        return ""
    order = list(ranges)
    best, worst = ranges[order[0]], ranges[order[-1]]
    sentence = _SUBJECTS[name].format(best)
    if len(set(ranges.values())) == 1:
        sentence += f" with {joined(order)}"
    else:
        sentence += f" with {order[0]}, against {worst} with {order[-1]}"
    return sentence + (_depending(cells) if " to " in best + worst else "")


def _range(values: Iterable[float], write: Callable[[float], str]) -> str:
    """A mean over a sweep would describe no cell of it."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys([write(ordered[0]), write(ordered[-1])]))


def _depending(cells: list[Cell]) -> str:
    labels = [cell.axes | {"the encoding": cell.encoding} for cell in cells]
    varied = [axis for axis in labels[0] if len({each[axis] for each in labels}) > 1]
    return f", depending on {joined(varied)}" if varied else ""


def borrowing_finding(found: StudyResults, cells: list[Cell]) -> str:
    return best_score(found, [cell for cell in cells if not cell.method.is_test], "borrowed")


def true_variable_findings(found: StudyResults) -> list[str]:
    """For each of a few true variables, the measures that best and least set it apart."""
    rows = found.true_variables.dropna(subset="above_noise")
    if not 1 < rows["variable"].nunique() <= MOST_TRUE_VARIABLES:
        return []
    sentences = []
    for variable, own in rows.groupby("variable", sort=False):
        shares = own.groupby("importance", sort=False)["above_noise"]
        ends = dict.fromkeys([shares.mean().idxmax(), shares.mean().idxmin()])
        each = (
            f"{_range(shares.get_group(name), percent)} of seeds with {measure_in_sentence(name)}"
            for name in ends
        )
        sentences.append(f"{variable} outranks all noise in {joined(each)}")
    return sentences


def scorecard_finding(found: StudyResults) -> str:
    ranked = found.ranked
    ranked = ranked[ranked["is_test"] == ranked["is_test"].all()]  # tests only if nothing else
    contests = ranked.groupby(["setting", "encoding"], observed=True, sort=False)["place"]
    names = ranked["importance"].map(measure_in_sentence).astype(str)
    if names.nunique() == 1:
        return ""
    if (ranked["place"] == 1).all():
        return f"No method leads the scorecard after {found.seeds}"
    is_last = (ranked["place"] == contests.transform("max")) & (ranked["place"] > 1)
    firsts, lasts = (
        is_there.groupby(names, sort=False).sum() for is_there in (ranked["place"] == 1, is_last)
    )
    best, worst = (counts.index[counts == counts.max()] for counts in (firsts, lasts))
    start = sentence_case(f"{joined(best)} rank{'s' * (len(best) == 1)} first on the scorecard")
    if firsts.max() == lasts.max() == contests.ngroups:
        return f"{start}, {joined(worst)} last"
    return f"{start} in {firsts.max()} of {contests.ngroups} comparisons, alone or tied"


def per_copy(found: StudyResults, cell: Cell) -> np.ndarray:
    """Each seed's mean value over the copies of the label."""
    results = found.values(cell)
    signal = results.signal[results.signal.any(axis=1)]
    values = results.values[results.signal.any(axis=1)]
    return np.where(signal, values, 0).sum(axis=1) / signal.sum(axis=1)


def copies_finding(found: StudyResults, cells: list[Cell]) -> str:
    cells = scored(found, cells, "first")
    if not cells:
        return ""
    importance, own = next(iter(grouped(cells, "importance").items()))
    counts = sorted({cell.design["copies"] for cell in own})
    few, many = (
        _range((per_copy(found, c).mean() for c in own if c.design["copies"] == count), number)
        for count in (counts[0], counts[-1])
    )
    start = f"Each copy's {measure_in_sentence(importance)} averages {few}"
    if len(counts) == 1:
        return start
    alone = "alone" if counts[0] == 1 else f"among {counts[0]} copies"
    return f"{start} {alone} and {many} among {counts[-1]} copies"


def spurious_finding(found: StudyResults, cells: list[Cell]) -> str:
    """How much importance the most favoured noise variable borrows, measure by measure."""
    shares: dict[str, np.ndarray] = {}
    names: list[str] = []
    for importance, own in grouped(scored(found, cells, "first"), "importance").items():
        results = [found.values(cell) for cell in own]
        means = np.array([result.values[result.scored].mean(axis=0) for result in results])
        tops = means.max(axis=1, keepdims=True)
        if not own[0].method.is_test and (tops > 0).all():
            noise, names = ~results[0].relevant.any(axis=0), results[0].variables
            shares[measure_in_sentence(importance)] = np.where(noise, means / tops, -np.inf)
    if not shares:
        return ""
    top = int(np.vstack(list(shares.values())).sum(axis=0).argmax())
    order = sorted(shares, key=lambda label: -shares[label][:, top].mean())
    ends = (f"{_range(shares[n][:, top], percent)} with {n}" for n in (order[0], order[-1]))
    return f"{names[top]} has no effect, yet its share of the top importance is {joined(ends)}"


def chance_winner_finding(found: StudyResults, cells: list[Cell]) -> str:
    """The largest share of first places that any variable takes, when none matters."""
    if found.results["relevant"].any():
        return ""
    contenders = []
    for cell in cells:
        results = found.values(cell)
        shares = zip(first_shares(results), results.variables, strict=True)
        contenders += [(share.value, name, cell.importance) for share, name in shares]
    share, name, importance = max(contenders)
    return (
        f"With no effect at all, {measure_in_sentence(importance)} puts {name} first "
        f"in up to {percent(share)} of seeds"
    )
