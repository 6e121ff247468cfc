def memory(stage):
    return lambda wildcards, attempt: plan.cost(stage, wildcards).memory(attempt)


def minutes(stage):
    return lambda wildcards, attempt: plan.cost(stage, wildcards).minutes(attempt)


# These are `ancient`: an input computed anew has the same values, so nothing after it re-runs.
STAGE_INPUTS = {
    "sets": [],
    "gini": [],
    "scores": [plan.stage("sets")],
    "predictions": [plan.stage("sets"), plan.stage("scores"), *plan.test_blocks],
}

for stage, needs in STAGE_INPUTS.items():

    rule:
        name:
            stage
        input:
            ancient(needs),
        output:
            plan.folder / f"cache/{stage}-{{key}}.parquet",
        log:
            plan.folder / f"logs/{stage}-{{key}}.log",
        threads: 1 if stage == "sets" else plan.threads
        resources:
            mem_mb=memory(stage),
            runtime=minutes(stage),
        params:
            orders=plan.orders_for(stage),
        shell:
            "{PYTHON:q} {SCRIPTS:q}/audit_stage.py {params.orders:q} {threads} {log:q}"


rule tests:
    input:
        sets=ancient(plan.stage("sets")),
    output:
        block=plan.folder / "cache/tests-{key}/{start,[0-9]+}-{stop,[0-9]+}.parquet",
    log:
        plan.folder / "logs/tests-{key}/{start}-{stop}.log",
    threads: plan.threads if plan.options.test == "pimp" else 1
    resources:
        mem_mb=memory("tests"),
        runtime=minutes("tests"),
    params:
        orders=plan.orders_for("tests"),
    shell:
        "{PYTHON:q} {SCRIPTS:q}/audit_stage.py {params.orders:q} {threads} {log:q}"


rule publish:
    input:
        stages=[plan.stage(stage) for stage in STAGE_INPUTS],
    output:
        # Stands for variables.parquet, variables.csv and report.html.
        marker=plan.marker,
        claim=touch(CLAIM),
    log:
        plan.folder / f"logs/{plan.marker.stem}.log",
    localrule: True
    params:
        orders=plan.report_orders,
    shell:
        "{PYTHON:q} {SCRIPTS:q}/audit_publish.py {params.orders:q} {threads} {log:q}"
