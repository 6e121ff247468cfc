"""What the results say about finding true variables. An empty sentence means nothing to say."""

import numpy as np

from rfbias.inference.catalogue import TESTS
from rfbias.presentation.wording import joined, number, percent, sentence_case
from rfbias.storage.keys import load
from rfbias.studies.config import Cell
from rfbias.studies.report.results import StudyResults, grouped, measure_in_sentence
from rfbias.studies.report.scores import SCORES, scored
from rfbias.studies.scoring.scorecard import ALPHA, first_shares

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


def best_score(found: StudyResults, cells: list[Cell], name: str) -> str:
    """The best and the worst measure on one score, each averaged over its cells."""
    groups = grouped(scored(found, cells, name), "importance")
    if not groups:
        return ""
    means = {
        measure_in_sentence(importance): float(np.mean([found.score(c, name)[0] for c in own]))
        for importance, own in groups.items()
    }
    order = sorted(means, key=lambda label: -means[label])
    best, worst = (SCORES[name].write(means[label]) for label in (order[0], order[-1]))
    sentence = _SUBJECTS[name].format(best)
    if best == worst:
        sentence += f" with {joined(order)}"
    else:
        sentence += f" with {order[0]}, against {worst} with {order[-1]}"
    return sentence + (", on average" if any(len(own) > 1 for own in groups.values()) else "")


def borrowing_finding(found: StudyResults, cells: list[Cell]) -> str:
    return best_score(found, [cell for cell in cells if cell.importance not in TESTS], "borrowed")


def true_variable_findings(found: StudyResults) -> list[str]:
    """For each of a few true variables, the measures that best and least set it apart."""
    rows = found.true_variables.dropna(subset="above_noise")
    if not 1 < rows["variable"].nunique() <= MOST_TRUE_VARIABLES:
        return []
    sentences = []
    for variable, own in rows.groupby("variable", sort=False):
        shares = own.groupby("importance", sort=False)["above_noise"].mean()
        ends = dict.fromkeys([shares.idxmax(), shares.idxmin()])
        each = joined(f"{percent(shares[n])} of seeds with {measure_in_sentence(n)}" for n in ends)
        average = ", on average" * (len(own) > len(shares))
        sentences.append(f"{variable} outranks all noise in {each}{average}")
    return sentences


def scorecard_finding(found: StudyResults) -> str:
    ranked = found.ranked
    ranked = ranked[ranked["is_test"] == ranked["is_test"].all()]  # tests only if nothing else
    places = ranked.groupby("importance", observed=True, sort=False)["place"].mean()
    if len(places) == 1:
        return f"Scorecard for {measure_in_sentence(places.index[0])}"
    if places.min() == places.max():
        return f"No measure leads the scorecard after {found.seeds}"
    best, worst = (
        [measure_in_sentence(name) for name in places.index[places == place]]
        for place in (places.min(), places.max())
    )
    return sentence_case(
        f"{joined(best)} rank{'s' * (len(best) == 1)} first on the scorecard, {joined(worst)} last"
    )


def tests_finding(found: StudyResults, cells: list[Cell]) -> str:
    judged = scored(found, cells, "false_alarms")
    if not judged:
        return best_score(found, cells, "power")
    # A stricter bar than the drawn 95% interval, which a valid test crosses in some large grid.
    loose = [cell for cell in judged if found.score(cell, "false_alarms").low > 1.2 * ALPHA]
    highest = percent(max(found.score(c, "false_alarms").value for c in loose or judged))
    sentence = f"At the {percent(ALPHA)} level, false alarms reach {highest}"
    if loose:
        sentence += f", too many for {joined(measure_in_sentence(c.importance) for c in loose)}"
    power = best_score(found, cells, "power")
    return f"{sentence}. {power}" if power else sentence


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
        np.mean([per_copy(found, c).mean() for c in own if c.design["copies"] == count])
        for count in (counts[0], counts[-1])
    )
    start = f"Each copy's {measure_in_sentence(importance)} averages {number(few)}"
    if len(counts) == 1:
        return start
    alone = "alone" if counts[0] == 1 else f"among {counts[0]} copies"
    return f"{start} {alone} and {number(many)} among {counts[-1]} copies"


def spurious_finding(found: StudyResults, cells: list[Cell]) -> str:
    """How much importance the most favoured noise variable borrows, measure by measure."""
    shares: dict[str, np.ndarray] = {}
    names: list[str] = []
    for importance, own in grouped(scored(found, cells, "first"), "importance").items():
        results = [found.values(cell) for cell in own]
        means = np.mean([result.values.mean(axis=0) for result in results], axis=0)
        if importance not in TESTS and means.max() > 0:
            noise, names = ~results[0].relevant.any(axis=0), results[0].variables
            shares[measure_in_sentence(importance)] = np.where(noise, means / means.max(), -np.inf)
    if not shares:
        return ""
    top = int(np.sum(list(shares.values()), axis=0).argmax())
    order = sorted(shares, key=lambda label: -shares[label][top])
    ends = joined(f"{percent(shares[label][top])} with {label}" for label in (order[0], order[-1]))
    return f"{names[top]} has no effect, yet its share of the top importance averages {ends}"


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
