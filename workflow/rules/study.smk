rule fit:
    output:
        block=plan.folder / "cache/{cell,(?!root-gains).+}" / BLOCK,
    log:
        plan.folder / "logs/{cell}/{start}-{stop}.log",
    benchmark:
        plan.folder / "logs/{cell}/{start}-{stop}.tsv"
    priority: lambda wildcards: fit_cost(wildcards).seconds
    threads: plan.study.threads
    resources:
        mem_mb=lambda wildcards, attempt: fit_cost(wildcards).memory(attempt),
        runtime=lambda wildcards, attempt: fit_cost(wildcards).minutes(attempt),
    params:
        job=job(lambda wildcards: plan.fit_orders(wildcards.cell)),
    shell:
        "{params.job:q} {output:q} {threads} {log:q}"


rule explain:
    output:
        gains=plan.folder / "cache/root-gains-{key}/0-1.zip",
    log:
        plan.folder / "logs/root-gains-{key}.log",
    localrule: True
    params:
        job=job(lambda _: plan.explain_orders),
    shell:
        "{params.job:q} {output:q} {threads} {log:q}"


rule aggregate:
    input:
        blocks=lambda _: plan.blocks(on_cluster(), is_forced()),
    output:
        marker=plan.tables.marker,
    log:
        plan.folder / "logs" / f"{plan.tables.marker.stem}.log",
    localrule: True
    params:
        job=job(lambda _: plan.tables.orders),
    shell:
        "{params.job:q} {output:q} {threads} {log:q}"


rule plot:
    input:
        tables=plan.tables.marker,
        gains=plan.root_gains,
    output:
        marker=plan.report.marker,
    log:
        plan.folder / "logs" / f"{plan.report.marker.stem}.log",
    localrule: True
    threads: 4
    params:
        job=job(lambda _: plan.report.orders),
    shell:
        "{params.job:q} {output:q} {threads} {log:q}"
