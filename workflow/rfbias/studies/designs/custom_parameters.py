"""How a user describes a design of their own in config."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from rfbias.studies.designs.base import Copies, Levels, Parameters, Rows, Shape, numbered
from rfbias.tables.dataset import MAX_CLASSES, MAX_VARIABLES, Kind
from rfbias.validation import Options, as_number, refusal, unknown_name

Effect = Annotated[float, Field(ge=-1000, le=1000), BeforeValidator(as_number)]
Spread = Annotated[float, Field(ge=0, le=1000)]

_TARGET_OF = {"classes": "multiclass", "noise": "regression", "positives": "binary"}


class VariableSpec(Options):
    kind: Kind = "categorical"
    levels: Levels = 2
    imbalance: float = Field(default=1, ge=1, le=1_000_000)
    """The share of the commonest level over that of the rarest."""
    effect: Effect = 0
    form: Literal["linear", "square", "step", "sine"] = "linear"
    copies: Copies = 1
    correlation: float = Field(default=0, ge=-1, le=1)
    follows: str | None = None
    missing: float = Field(default=0, ge=0, lt=1)
    per_subject: bool = False

    def column_names(self, name: str) -> tuple[str, ...]:
        return numbered(f"{name}_", self.copies) if self.copies > 1 else (name,)


class CustomParameters(Parameters):
    rows: Rows = 500
    target: Literal["binary", "multiclass", "regression"] = "binary"
    classes: int = Field(default=3, ge=3, le=MAX_CLASSES)
    noise: Spread = 1
    positives: float | None = Field(default=None, gt=0, lt=1)
    subjects: int | None = Field(default=None, ge=2)
    subject_effect: Spread = 0
    variables: dict[str, VariableSpec] = Field(
        min_length=1,
        description="a mapping from names to variables, such as {dose: {kind: numeric, effect: 1}}",
    )
    interactions: dict[str, Effect] = Field(default={})

    def shape(self) -> Shape:
        columns = [variable for variable in self.variables.values() for _ in range(variable.copies)]
        return Shape(
            self.rows,
            tuple(column.kind for column in columns),
            tuple(self.rows if column.kind == "numeric" else column.levels for column in columns),
            {"binary": 2, "multiclass": self.classes, "regression": 0}[self.target],
        )

    def column_names(self) -> tuple[str, ...]:
        groups = (variable.column_names(name) for name, variable in self.variables.items())
        return tuple(name for group in groups for name in group)

    @classmethod
    def respell(cls, raw: dict[str, Any]) -> dict[str, Any]:
        """Write "b * a" as "a*b"."""
        given = raw.get("interactions")
        if not isinstance(given, Mapping):
            return raw
        spelled = {
            "*".join(sorted(name.strip() for name in key.split("*"))): effect
            for key, effect in given.items()
        }
        if len(spelled) < len(given):
            raise refusal("interactions", list(given), "each set of variables once")
        return raw | {"interactions": spelled}

    @field_validator("variables", "interactions")
    @classmethod
    def _sort_by_name(cls, entries: dict[str, Any]) -> dict[str, Any]:
        # Cache keys ignore the order of a mapping, so the data must ignore it too.
        return {name: entries[name] for name in sorted(entries, key=_numbers_in_order)}

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key, target in _TARGET_OF.items():
            if self.target != target:
                _require_defaults(self, [key], f"only with target {target}")
        if self.subjects is None:
            _require_defaults(self, ["subject_effect"], "only with subjects")
        elif self.subjects > self.rows:
            raise refusal("subjects", self.subjects, f"2 to rows ({self.rows})")
        self._check_names()
        for name, variable in self.variables.items():
            self._check_variable(f"variables.{name}.", variable)
        for key in self.interactions:
            self._check_interaction(key)
        return self

    def _check_names(self) -> None:
        if (count := sum(v.copies for v in self.variables.values())) > MAX_VARIABLES:
            raise refusal("variables", count, f"at most {MAX_VARIABLES:,}, counting copies")
        for name in self.variables:
            if not name.isidentifier():
                allowed = "names of letters, digits and _ that do not start with a digit"
                raise refusal("variables", name, allowed)
        seen = set()
        for name in self.column_names():
            if name in seen:
                raise refusal("variables", name, "a name that no copy of another variable has")
            seen.add(name)

    def _check_variable(self, prefix: str, variable: VariableSpec) -> None:
        if variable.kind == "numeric":
            allowed = "only with kind ordered or categorical"
            _require_defaults(variable, ["levels", "imbalance"], allowed, prefix)
        else:
            _require_defaults(variable, ["form"], "only with kind numeric", prefix)
        if self.subjects is None:
            _require_defaults(variable, ["per_subject"], "only with subjects", prefix)
        if variable.follows is None:
            if variable.correlation < 0:
                allowed = "0 to 1 among copies; a negative value needs follows"
                raise refusal(f"{prefix}correlation", variable.correlation, allowed)
            return
        key, leader = f"{prefix}follows", self.variables.get(variable.follows)
        if leader is None:
            raise unknown_name(key, variable.follows, self.variables)
        if leader.follows is not None:
            raise refusal(key, variable.follows, "another variable, which itself follows none")
        if variable.per_subject and not leader.per_subject:
            raise refusal(key, variable.follows, "a variable that is also per_subject")

    def _check_interaction(self, key: str) -> None:
        names = key.split("*")
        if len(names) < 2 or len(set(names)) < len(names):
            raise refusal("interactions", key, "two or more different variables, as in a*b")
        for name in names:
            if name not in self.variables:
                raise unknown_name(f"interactions.{key}", name, self.variables)


def _require_defaults(model: Options, keys: Iterable[str], allowed: str, prefix: str = "") -> None:
    """A setting that would change nothing is more likely a mistake than a wish."""
    for key in keys:
        if (value := getattr(model, key)) != type(model).model_fields[key].default:
            raise refusal(prefix + key, value, allowed)


def _numbers_in_order(name: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name), name
