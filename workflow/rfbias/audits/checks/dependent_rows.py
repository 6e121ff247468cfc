"""What was found of how the rows belong together, and how to settle it."""

from rfbias.audits.checks.check import Check
from rfbias.inference.dependence.finding import Dependence
from rfbias.spelling import option


def dependence_check(dependence: Dependence) -> Check:
    column, data = dependence.column, dependence.allowed
    groups = 0 if data.groups is None else int(data.groups.max()) + 1
    message, settled_by = {
        "copies": (
            f"{data.rows - groups:,} of the {data.rows:,} rows are copies of others, far more than "
            "chance explains, as after oversampling. Each row and its copies were counted as one; "
            "if you can, audit the table as it was before.",
            "",
        ),
        "subjects": (
            f"{column!r} seems to name {groups:,} subjects, sites or periods whose rows "
            "resemble each other, so each was counted as one.",
            option("group", column),
        ),
        "series": (
            f"The rows resemble their neighbours {f'by {column!r}' if column else 'in the file'}, "
            "as in a series, so each was judged given the ones before it.",
            option("time", column or "rows"),
        ),
    }[dependence.kind]
    return Check("Dependent rows", message, settled_by, "--independent")
