"""What a user can say about how a table is read. The command line is generated from this."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal

from pydantic import Field, field_validator

from rfbias.validation import Names, Options

Task = Literal["auto", "classification", "regression"]


class ReadingOptions(Options):
    target: str = Field(
        default="", description="The column to predict: its name, its position from 1, or 'last'."
    )
    group: list[str] = Field(
        default=[],
        description="The column that names the subject, site or matched set whose rows stay "
        "together; or several that do so jointly.",
    )
    coords: list[str] = Field(
        default=[],
        description="The two columns with the rows' places. Longitude and latitude are known by "
        "their names.",
    )
    event: str = Field(
        default="",
        description="The target is a time, and this column says whether its event was seen. "
        "COLUMN=VALUE names the event.",
    )
    entry: str = Field(
        default="",
        description="With --event, the time from which a row is at risk: for late entry, and for "
        "start/stop rows.",
    )
    exposure: str = Field(
        default="",
        description="The target is a count, over this column's time or number at risk.",
    )
    weights: str = Field(default="", description="The column of sampling weights.")
    time: str = Field(
        default="", description="The rows are a series in this column's order; 'rows': the file's."
    )
    independent: bool = Field(
        default=False, description="The rows are independent, whatever they look like."
    )
    adjust: list[str] = Field(
        default=[], description="Columns to hold fixed in every question. They are not tested."
    )
    drop: list[str] = Field(default=[], description="Columns to leave out.")
    categorical: list[str] = Field(
        default=[], description="Columns to read as unordered categories, such as integer codes."
    )
    numeric: list[str] = Field(
        default=[], description="Columns to read as numbers; their other values count as missing."
    )
    ordered: dict[str, Names] = Field(
        default={},
        description="Columns of ordered levels, each with its levels from lowest to highest.",
    )
    task: Task = Field(
        default="auto",
        description="auto: regression for a numeric target of more than ten values; classes in "
        "order for one of fewer; else classification.",
    )
    missing: list[str] = Field(
        default=[],
        description="Further values that mean missing: -999 in all columns, or age=99 in one.",
    )
    not_missing: list[str] = Field(
        default=[],
        description="Values that are real although they look missing: NA, or age=99 in one column.",
    )
    spellings: Literal["auto", "merge", "keep"] = Field(
        default="auto",
        description="Whether levels that differ only in letter case are one. auto merges words, "
        "keeps codes such as Aa apart in a predictor, and asks about them in the target.",
    )
    separator: str = Field(
        default="auto",
        description="The character between the cells of a text file, or 'tab' or 'space'.",
    )
    decimal: Literal["auto", "point", "comma"] = Field(
        default="auto", description="The decimal mark; the other mark then separates thousands."
    )
    encoding: str = Field(
        default="auto", description="The encoding of a text file, such as cp1252."
    )
    sheet: str = Field(
        default="",
        description="The sheet to read, by name or position; else the largest with the target.",
    )
    header: str = Field(
        default="auto",
        pattern=r"^(auto|none|[1-9][0-9]*)$",
        description="The number of the line with the column names, or 'none' if there is none.",
    )
    transpose: bool = Field(default=False, description="The file has its samples in columns.")
    join: str = Field(
        default="", description="A second table, whose columns are added by matching sample names."
    )
    date_order: Literal["auto", "dmy", "mdy", "ymd"] = Field(
        default="auto", description="The order of day, month and year in dates such as 01/02/2024."
    )

    @field_validator("group")
    @classmethod
    def _without_empty(cls, names: list[str]) -> list[str]:
        """Stored settings have "" for no group."""
        return list(filter(None, names))

    @field_validator("coords")
    @classmethod
    def _two_axes(cls, names: list[str]) -> list[str]:
        if len(names) not in (0, 2):
            raise ValueError("two columns, such as longitude and latitude")
        return names

    @field_validator("missing", "not_missing", mode="before")
    @classmethod
    def _mapping_as_entries(cls, given: Any) -> Any:
        """{"age": [98, 99]} is age=98 age=99, alone or as an entry of the list."""
        given = [given] if isinstance(given, Mapping) else given
        if not isinstance(given, list):
            return given
        return list(dict.fromkeys(str(entry) for item in given for entry in _entries(item)))


def _entries(item: Any) -> Iterator[Any]:
    if not isinstance(item, Mapping):
        yield item
        return
    for column, values in item.items():
        is_one = isinstance(values, str) or not isinstance(values, Iterable)
        yield from (f"{column}={value}" for value in ([values] if is_one else values))
