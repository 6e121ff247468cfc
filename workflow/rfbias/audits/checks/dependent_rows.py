"""What was found of how the rows belong together, and how to settle it."""

import shlex

from rfbias.audits.checks.check import Check, for_each
from rfbias.phrases import listed
from rfbias.spelling import option
from rfbias.tables.dataset import Dataset, Sign

_IN_ORDER = option("time", "rows")
_ALLOWED = "The tests allow for as much of this as the target shows."


def dependence_check(dataset: Dataset) -> Check | None:
    if not dataset.signs:
        return None
    messages, options = zip(*(_described(sign, dataset) for sign in dataset.signs), strict=True)
    has_covariance = any(sign.kind != "copies" for sign in dataset.signs)
    message = " ".join([*messages, *([_ALLOWED] if has_covariance else [])])
    return Check("Dependent rows", message, " ".join(filter(None, options)), "--independent")


def doubt(dataset: Dataset, check: Check | None) -> str:
    """The note for a column that is confirmed only if the rows are independent."""
    if check and dataset.without_file_order is not dataset:
        return (
            "It would be confirmed in independent rows, and only the file's order suggests that "
            f"these are not. If they are a series, re-run with {check.spelt(_IN_ORDER)}. If their "
            f"order means nothing, re-run with {check.spelt(check.otherwise)}."
        )
    return (
        "It would be confirmed in independent rows, but varies among too few independent "
        "subjects, periods or places to tell."
    )


def _described(sign: Sign, dataset: Dataset) -> tuple[str, str]:
    """A sentence, and the option that declares the same."""
    columns, count = listed(sign.columns), f"{sign.number:,}"
    match sign.kind:
        case "copies":
            return (
                f"{count} of the {dataset.rows + sign.number:,} rows are copies of others, or lie "
                "on a line between two, as after oversampling or SMOTE. They were left out; if "
                "you can, audit the table as it was before.",
                "",
            )
        case "subjects":
            is_prefix = sign.columns[0] in dataset.prefixes
            return (
                f"{'The start of ' if is_prefix else ''}{columns} "
                f"{'seem' if sign.columns[1:] else 'seems'} to name {count} subjects, sets or "
                "sites whose rows belong together.",
                for_each("group", sign.columns),
            )
        case "near copies":
            return (
                f"The rows fall into {count} groups of near copies, which share many values, as a "
                "subject's visits or stacked imputations do.",
                "",
            )
        case "places":
            return (
                f"Rows that lie near each other by {columns} are alike.",
                f"--coords {shlex.join(sign.columns)}",
            )
        case "dates":
            return f"Rows that are close in {columns} are alike.", for_each("time", sign.columns)
        case "order":
            return "Rows resemble their neighbours in the file, as in a series.", _IN_ORDER
