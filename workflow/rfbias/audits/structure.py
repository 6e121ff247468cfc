"""A table as if the user had declared what ties its rows together."""

from dataclasses import replace

from rfbias.inference.dependence.finding import with_found_structure
from rfbias.tables.table import Table

_ROLES = {
    "subjects": "It seems to name the subjects, so it defines the groups",
    "places": "It seems to give the rows' places",
    "dates": "It seems to order a series",
}


def with_structure(table: Table) -> Table:
    kept, dataset = with_found_structure(table.dataset)
    reasons = {
        name: f"{_ROLES[sign.kind]} (--independent keeps it)."
        for sign in dataset.signs
        for name in sign.columns
    }
    columns = tuple(
        replace(column, left_out=column.left_out or reasons.get(column.name, ""))
        for column in table.columns
    )
    return replace(table, dataset=dataset, columns=columns, rows=table.rows[kept])
