for name, stage in STAGES.items():

    rule:
        name:
            name
        input:
            # An input that is computed anew has the same values, so nothing after it re-runs.
            ancient(blocks_of(stage.needs)),
        output:
            block=plan.folder / "cache" / f"{name}-{{key}}" / BLOCK,
        log:
            plan.folder / "logs" / f"{name}-{{key}}" / "{start}-{stop}.log",
        threads: lambda _: 1 if on_cluster() else 256  # or all the cores there are
        resources:
            mem_mb=stage_cost(name, Cost.memory),
            runtime=stage_cost(name, Cost.minutes),
        params:
            job=stage_job(name),
        shell:
            "{params.job:q} {output:q} {threads} {log:q}"


rule publish:
    input:
        blocks=blocks_from_jobs,
    output:
        marker=plan.report.marker,
    log:
        plan.folder / "logs" / f"{plan.report.marker.stem}.log",
    localrule: True
    threads: lambda _: 1 if on_cluster() else 256
    params:
        job=job(lambda _: plan.report.orders | {"source": plan.source.as_data()}),
    shell:
        "{params.job:q} {output:q} {threads} {log:q}"
