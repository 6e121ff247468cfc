for name, stage in STAGES.items():

    rule:
        name:
            name
        input:
            # An input that is computed anew has the same values, so nothing after it re-runs.
            ancient(blocks_of(stage.needs)),
        output:
            block=plan.folder
            / "cache"
            / (name + "-{key}/{start,[0-9]+}-{stop,[0-9]+}.zip"),
        log:
            plan.folder / "logs" / (name + "-{key}/{start}-{stop}.log"),
        threads: stage_threads(name)
        resources:
            mem_mb=stage_memory(name),
            runtime=stage_minutes(name),
        params:
            run=RUN_JOB,
            orders=stage_orders(name),
        shell:
            "{params.run:q} {params.orders:q} {output:q} {threads} {log:q}"


rule publish:
    input:
        blocks=blocks_of(STAGES),
    output:
        marker=plan.report.marker,
    log:
        plan.folder / "logs" / f"{plan.report.marker.stem}.log",
    localrule: True
    params:
        run=RUN_JOB,
        orders=lambda _: write_orders(
            **plan.report.orders, source=plan.source.as_data()
        ),
    shell:
        "{params.run:q} {params.orders:q} {output:q} {threads} {log:q}"
