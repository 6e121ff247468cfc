"""From Snakemake's config to the plan of a study or of an audit."""

import sys
from pathlib import Path
from typing import Any

from rfbias.audits.config import parse_audit
from rfbias.audits.plan import AuditPlan, plan_audit
from rfbias.errors import FAULTS, explain
from rfbias.studies.config import parse_study
from rfbias.studies.plan import StudyPlan
from rfbias.validation import read_yaml, refusal, unknown_key

STANDALONE = "standalone"
"""In a config, says that the folder's config.yaml is not meant for rfbias."""


def plan_run(
    config: dict[str, Any], as_module: bool = False, in_job: bool = False
) -> StudyPlan | AuditPlan:
    """Stop with one message, before any job, if the settings, table or folder are bad."""
    overrides = dict(config)
    try:
        is_alone = overrides.pop(STANDALONE, as_module) or not Path("config.yaml").exists()
        base = {} if is_alone else read_yaml("config.yaml")
        if "audit" in overrides or "audit" in base:
            return plan_audit(parse_audit(_audit_section(base, overrides)))
        plan = StudyPlan(parse_study(base, overrides))
        if not in_job:
            plan.check_folder()
        return plan
    except FAULTS as error:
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
