"""From Snakemake's config to the plan of a study or of an audit."""

import sys
from pathlib import Path
from typing import Any

from rfbias.config.audit import parse_audit
from rfbias.config.study import parse_study
from rfbias.config.validation import read_yaml, refusal, unknown_key
from rfbias.errors import InputError
from rfbias.pipeline.audit.plan import plan_audit
from rfbias.pipeline.job import explain
from rfbias.pipeline.study.plan import StudyPlan


def plan_run(overrides: dict[str, Any], on_cluster: bool) -> Any:
    """Stop with one message, before any job, if the settings or the table are bad."""
    try:
        base = read_yaml("config.yaml") if Path("config.yaml").exists() else {}
        if "audit" in overrides or "audit" in base:
            return plan_audit(parse_audit(_audit_section(base, overrides)), on_cluster)
        plan = StudyPlan(parse_study(base, overrides), on_cluster)
        plan.check_folder()
        return plan
    except (InputError, OSError, MemoryError) as error:
        sys.exit(explain(error))


def _audit_section(base: dict[str, Any], overrides: dict[str, Any]) -> Any:
    """A study's config.yaml may lie in the folder, but no study key may sit beside `audit`."""
    given = [config for config in (base, overrides) if "audit" in config or config is overrides]
    section: dict[str, Any] = {}
    for config in given:
        for key, value in config.items():
            if key != "audit":
                raise unknown_key(key, value, ["audit, with the audit's options under it"])
            if not isinstance(value, dict):
                return value
            section |= value
    if "{" in str(section.get("out")) or "}" in str(section.get("out")):
        raise refusal("audit.out", section["out"], "a path without braces, or use `rfbias audit`")
    return section
