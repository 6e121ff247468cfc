# Makes the results Snakemake's outputs, as targets and for --summary and --report. The job that
# makes their marker has written them already, so that a failure leaves the earlier ones.
for publication in plan.publications:

    rule:
        name:
            f"{publication.step}_files"
        input:
            marker_of(publication),
        output:
            [
                report(
                    update(str(path)),
                    category="Figures" if path.parent.name == "figures" else "Results",
                )
                for path in publication.results
            ],
        localrule: True
        shell:
            "true"
