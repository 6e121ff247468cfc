rule fit:
    output:
        block=plan.folder / "cache/{cell}/{start,[0-9]+}-{stop,[0-9]+}.parquet",
    log:
        plan.folder / "logs/{cell}/{start}-{stop}.log",
    priority: lambda wildcards: plan.fit_cost(wildcards).seconds
    threads: plan.study.threads
    resources:
        mem_mb=lambda wildcards, attempt: plan.fit_cost(wildcards).memory(attempt),
        runtime=lambda wildcards, attempt: plan.fit_cost(wildcards).minutes(attempt),
    params:
        orders=plan.fit_orders,
    shell:
        "{PYTHON:q} {SCRIPTS:q}/study_fit.py {params.orders:q} {threads} {log:q}"


rule explain:
    output:
        gains=plan.folder / "cache/root-gains-{key}.parquet",
    log:
        plan.folder / "logs/root-gains-{key}.log",
    localrule: True
    params:
        orders=plan.explain_orders,
    shell:
        "{PYTHON:q} {SCRIPTS:q}/study_explain.py {params.orders:q} {threads} {log:q}"


rule aggregate:
    input:
        blocks=plan.blocks,
    output:
        # Stands for importances.parquet, summary.csv and scorecard.csv.
        marker=plan.tables_marker,
    log:
        plan.folder / f"logs/{plan.tables_marker.stem}.log",
    localrule: True
    params:
        orders=plan.aggregate_orders,
    shell:
        "{PYTHON:q} {SCRIPTS:q}/study_aggregate.py {params.orders:q} {threads} {log:q}"


rule plot:
    input:
        tables=rules.aggregate.output,
        gains=plan.root_gains,
    output:
        # Stands for figures/, report.html and config.yaml.
        marker=plan.report_marker,
        claim=touch(CLAIM),
    log:
        plan.folder / f"logs/{plan.report_marker.stem}.log",
    localrule: True
    threads: 4
    params:
        orders=plan.report_orders,
    shell:
        "{PYTHON:q} {SCRIPTS:q}/study_publish.py {params.orders:q} {threads} {log:q}"
