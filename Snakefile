# A study of importance bias or, given an `audit:` section, the audit of a table.
# Settings come from config.yaml in the working folder, then --configfile, then --config.


include: "workflow/rules/common.smk"
include: "workflow/rules/study.smk" if IS_STUDY else "workflow/rules/audit.smk"
include: "workflow/rules/results.smk"


rule all:
    default_target: not AS_MODULE
    input:
        [publication.results for publication in plan.publications],
    localrule: True
