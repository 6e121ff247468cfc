"""What a study's workflow runs, and what it gives."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

from rfbias import read_results
from rfbias.cli import main
from rfbias.studies.designs.catalogue import DESIGNS
from rfbias.validation import read_yaml
from running import ROOT, TINY, jobs, plan_of, report, snapshot, tabulate

pytestmark = pytest.mark.usefixtures("folder")

EXAMPLES = {path.stem: read_yaml(path) for path in sorted((ROOT / "examples").glob("*.yaml"))}
STUDIES = {name: config for name, config in EXAMPLES.items() if "audit" not in config}


def configure(config):
    Path("config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))


@pytest.mark.slow
def test_a_re_run_does_only_what_an_edit_calls_for(tmp_path):
    out, figures = Path("results/levels"), Path("results/levels/figures")
    configure(TINY)
    assert jobs() == {"fit": 1, "explain": 1, "aggregate": 1, "plot": 1}
    first, first_figures = read_results(out / "importances.parquet"), set(figures.iterdir())
    assert jobs() == {}

    # A job for each of three new forests; for the old one, its new seeds and its new measure.
    grown = TINY | {
        "seeds": 6,
        "trees": [5, 7],
        "encodings": ["factor", "integer"],
        "importances": ["gini", "permutation"],
    }
    configure(grown)
    assert jobs("--dry-run") == {"fit": 5, "aggregate": 1, "plot": 1}
    assert [path.name for path in plan_of(grown).blocks()[:2]] == ["0-4.zip", "4-6.zip"]
    report(grown)
    assert set(figures.iterdir()) > first_figures

    configure(grown | {"plot": {"dpi": 40}})
    assert jobs("--dry-run") == {"plot": 1}

    # Back to the start, with Snakemake's memory gone and a killed job's file lying about.
    configure(TINY)
    shutil.rmtree(".snakemake")
    blocks = snapshot(out / "cache")
    (out / "cache/.1234.rfbias-partial").touch()
    assert jobs() == {"aggregate": 1, "plot": 1}
    assert snapshot(out / "cache") == blocks
    pd.testing.assert_frame_equal(read_results(out / "importances.parquet"), first)
    assert set(figures.iterdir()) == first_figures

    # The config among the results repeats the run, also on another copy of the code.
    Path("config.yaml").unlink()
    copy = tmp_path / "a copy"
    for name in ("workflow", "scripts", "profiles"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "Snakefile", copy)
    repeat = ("--dry-run", "--configfile", str(out / "config.yaml"))
    assert jobs(*repeat, root=copy) == {}

    # A block's key covers the code that computes its values, and no other.
    for module, due in {
        "presentation/base.html": {"plot"},
        "measures/permutation.py": {"aggregate", "plot"},
        "studies/root_gain.py": {"explain", "plot"},
        "measures/catalogue.py": {"aggregate", "plot"},
        "studies/designs/catalogue.py": {"plot"},
        "measures/impurity.py": {"fit", "aggregate", "plot"},
        "forest/grower.py": {"fit", "explain", "aggregate", "plot"},
    }.items():
        path = copy / "workflow/rfbias" / module
        original = path.read_bytes()
        path.write_bytes(original + b"EDITED = True\n")
        assert jobs(*repeat, root=copy) == dict.fromkeys(due, 1), module
        path.write_bytes(original)


@pytest.mark.slow
def test_a_result_asked_for_by_name_is_never_stale():
    target = "results/levels/importances.parquet"
    tabulate(TINY | {"seeds": 2})
    tabulate(TINY)
    configure(TINY | {"seeds": 2})
    assert jobs(target) == {"aggregate": 1}
    assert set(read_results(target)["seed"]) == {0, 1}


@pytest.mark.slow
def test_values_do_not_depend_on_cores_threads_or_blocks():
    config = TINY | {"seeds": 6, "importances": ["permutation"]}

    configure(config | {"block_size": 2})
    assert jobs()["fit"] == 3
    expected = read_results("results/levels/importances.parquet")
    for name, scheduling in {"a": {"block_size": 6}, "b": {"block_size": 5, "threads": 3}}.items():
        pd.testing.assert_frame_equal(
            tabulate(config | scheduling | {"name": name}), expected, check_exact=True
        )


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in STUDIES if name != "cforest"])  # that needs R
def test_example_is_fitted_and_aggregated(name):
    main(["init", name])
    config = read_yaml("config.yaml") | {"seeds": 2, "trees": 3, "rows": 60}
    config |= {"libraries": {"max_levels": 4}, "conditional": {"case": "obesity flag"}}.get(
        name, {}
    )
    results = tabulate(config)
    cells = results.groupby(["setting", "encoding", "importance"])["seed"].nunique()
    assert cells.tolist() == [2] * len(plan_of(config).study.cells)
    assert results["value"].notna().all()


@pytest.mark.slow
@pytest.mark.parametrize("design", DESIGNS)
def test_each_design_is_published(design):
    examples = (config for config in STUDIES.values() if config["design"] == design)
    example = next(examples, {"design": design}) | {"methods": {}}
    example |= {
        "table": {"file": str(ROOT / "examples/patients.csv")},
        "degenhardt2019": {"columns": 70},
        "conditional": {"tests": [], "case": ["Blesch", "rough field"]},
    }.get(design, {})
    small = {key: TINY[key] for key in ("seeds", "rows", "importances", "plot")}
    plan = report(example | small | {"trees": 3, "encodings": ["integer"]})
    *_, page, config = plan.report.results
    figures = [path for path in plan.report.results if path.parent.name == "figures"]
    assert all(figure.read_bytes().startswith(b"\x89PNG") for figure in figures)
    assert page.read_text().count("data:image/png") > 1
    assert plan_of(read_yaml(config)).report.marker == plan.report.marker
