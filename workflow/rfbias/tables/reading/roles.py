"""The option that each column is given to, such as --group or --drop."""

from rfbias.errors import InputError
from rfbias.tables.options import ReadingOptions
from rfbias.tables.reading.names import find_column
from rfbias.tables.study_design import DESIGN_ROLES, check_combination

LEFT_OUT = {
    "group": "It defines the groups (--group).",
    "coords": "It places the rows (--coords).",
    "time": "It orders the rows (--time).",
    "event": "It says whether the event was seen (--event).",
    "weights": "It weights the rows (--weights).",
    "exposure": "The counts are divided by it (--exposure).",
    "entry": "A row is at risk only from this time (--entry).",
    "drop": "Dropped on request (--drop).",
}
"""Why a column with this role is no predictor."""


def roles_of(names: list[str], target_at: int, options: ReadingOptions) -> dict[int, str]:
    """By the columns' positions. An option's columns keep the order in which they were given."""
    for name in ("time", "coords"):
        if options.independent and getattr(options, name):
            raise InputError(f"--independent contradicts --{name}; give one or the other.")
    design = {role: [name] for role in DESIGN_ROLES if (name := getattr(options, role))}
    check_combination(bool(options.event), set(design), options.task)
    by_rows = options.time == "rows" and "rows" not in names
    wanted = {
        "group": options.group,
        "coords": options.coords,
        "event": [event_parts(options.event, names)[0]] if options.event else [],
        "time": [options.time] if options.time and not by_rows else [],
        **design,
        "adjust": options.adjust,
        "drop": options.drop,
    }
    given = [(find_column(x, names, f"--{role}"), role) for role in wanted for x in wanted[role]]
    roles = {target_at: "target"}
    for position, role in given:
        earlier = roles.setdefault(position, role)
        if earlier == "target":
            raise InputError(f"{names[position]!r} is the target, so it cannot be in --{role}.")
        if earlier != role and (role != "drop" or earlier == "adjust"):
            raise InputError(f"{names[position]!r} is given as both --{earlier} and --{role}.")
    if options.coords and list(roles.values()).count("coords") < 2:
        raise InputError("--coords needs two different columns.")
    return roles


def event_parts(given: str, names: list[str]) -> tuple[str, str]:
    """The column and the value of COLUMN=VALUE."""
    column, _, value = (given, "", "") if given in names else given.partition("=")
    return column, value
