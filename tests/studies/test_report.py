import re
import subprocess
import sys

import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from rfbias.studies.config import parse_study
from rfbias.studies.report import figures, score_figures
from rfbias.studies.report.latex import latex_tables
from rfbias.studies.report.page import render_page
from rfbias.studies.report.planned import LATEX_FILES, TABLE_FILES, plan_figures
from rfbias.studies.report.results import StudyResults
from rfbias.studies.scoring.scorecard import scorecard
from rfbias.studies.scoring.summary import summarise
from study_results import invented_results

SMALL = {"seeds": 12, "encodings": ["factor"], "importances": ["gini"], "plot": {"dpi": 40}}
CUSTOM = {"design": "custom", "variables": {"dose": {"effect": 1}, "ward": {"levels": 9}}}
GAINS = pd.DataFrame({"encoding": "factor", "levels": [2, 4], "mean": [1, 2.6], "se": 0.1})


def study_of(**config):
    return parse_study(SMALL | config, {})


def inputs(study, results=None):
    results = invented_results(study) if results is None else results
    gains = GAINS if study.design == "levels" else None
    return StudyResults(
        study,
        results,
        summarise(results),
        scorecard(results, study.alpha),
        gains,
        [0.1] * len(study.cells),
    )


def page_of(study, results=None, command="rfbias run"):
    drawn = dict.fromkeys(plan_figures(study), b"picture")
    return render_page(inputs(study, results), drawn, {"numpy": "9.8.7"}, command)


@pytest.mark.slow
def test_the_page_does_not_import_matplotlib():
    code = "import sys, rfbias.studies.report.page; sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_names_of_the_figures():
    assert set(
        plan_figures(study_of(encodings=["onehot"], importances=["gini", "permutation"]))
    ) == {
        "overview.png",
        "scorecard.png",
        "why.png",
        "gini_onehot.png",
        "gini_onehot_per_column.png",
        "permutation_onehot.png",
    }


def test_names_stay_safe_and_distinct_when_settings_differ_only_in_what_is_cut():
    study = study_of(design="custom", variables={"é" + "x" * 300: {"effect": [-1, 1]}})
    names = plan_figures(study)
    assert len(set(names)) == 2 + len(study.cells)
    assert all(re.fullmatch(r"[a-z0-9_.-]{1,200}\.png", name) for name in names)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("config", "names"),
    [
        ({"max_levels": 5, "encodings": ["onehot"]}, None),
        ({"max_levels": 2, "seeds": 1, "encodings": ["onehot"]}, None),
        ({"mtry": [1, 2], "encodings": ["integer", "factor"]}, ["overview.png"]),
        ({"design": "correlated", "copies": [1, 5]}, ["copies.png", "overview.png"]),
        ({"design": "correlated", "agreement": 0}, ["copies.png"]),
        ({"design": "strobl2007"}, ["first.png"]),
        ({"design": "strobl2007", "effect": [0, 0.1], "trees": 500}, ["first.png"]),
        ({"design": "strobl2008", "mtry": [1, 3]}, ["mtry.png"]),
        ({"design": "li2019", "mtry": 10}, ["auc.png", "gini_factor.png"]),
        (
            {"design": "strobl2007", "effect": [0, 0.1], "rows": [50, 99], "tests": "pimp"},
            ["tests.png", "scorecard.png", "null_p_values.png"],
        ),
        (
            {"design": "conditional", "case": ["Blesch", "diversity"], "tests": ["adds", "pimp"]},
            ["tests.png", "scorecard.png"],
        ),
        (CUSTOM | {"tests": ["pimp"], "plot": {"font_size": 20}}, ["tests.png", "scorecard.png"]),
    ],
)
@pytest.mark.slow
def test_every_kind_of_figure_stays_within_its_edges(config, names, monkeypatch):
    def check(figure, *_):
        figure.set_dpi(72)
        drawn = figure.get_tightbbox(FigureCanvasAgg(figure).get_renderer())
        assert (drawn.min >= 0).all() and (drawn.max <= figure.get_size_inches()).all()
        return b"checked"

    monkeypatch.setattr(figures, "to_bytes", check)
    study = study_of(**config)
    given = inputs(study)
    for name in names or plan_figures(study):
        assert figures.draw_figure(plan_figures(study)[name], given) == b"checked"
    assert not re.search(r"\bnan\b", page_of(study))


@pytest.mark.parametrize(
    ("kind", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_bytes_repeat_and_carry_no_date(kind, start):
    given = inputs(study_of(max_levels=3, plot={"format": kind, "dpi": 40}))
    first, second = (
        figures.draw_figure(plan_figures(given.study)[f"overview.{kind}"], given) for _ in range(2)
    )
    assert first == second
    assert first.startswith(start)
    assert b"CreationDate" not in first and b"dc:date" not in first


def test_statements_follow_the_results_and_not_the_names():
    study = study_of(max_levels=6, importances=["gini", "ufi"])
    usual = page_of(study)
    assert "Gini favours noise with many levels; UFI shows no such bias" in usual
    assert "UFI ranks first on the scorecard, Gini last" in usual
    swapped = page_of(study, invented_results(study, biased=["ufi"]))
    assert "UFI favours noise with many levels; Gini shows no such bias" in swapped


def test_the_page_stands_alone_and_says_how_to_repeat_the_run():
    study = study_of(max_levels=3)
    page = page_of(study, command="rfbias run --cores 2")
    sources = re.findall(r'src="([^"]*)"', page)
    links = set(re.findall(r'href="([^"]*)"', page))
    assert links == {
        *TABLE_FILES,
        *LATEX_FILES,
        *(f"figures/{name}" for name in plan_figures(study)),
    }
    assert len(sources) == len(plan_figures(study))
    assert all(source.startswith("data:image/png;base64,") for source in sources)
    assert all(text in page for text in ("rfbias run --cores 2", "9.8.7", "max_levels"))


def test_pdf_figures_are_redrawn_for_the_page():
    page = page_of(study_of(**CUSTOM, plot={"format": "pdf", "dpi": 30}))
    assert page.count("data:image/png;base64,iVBOR") == 3


def test_a_users_text_stays_text():
    study = study_of(design="strobl2007", plot={"format": "svg"})
    results = invented_results(study)
    results["variable"] = results["variable"].cat.rename_categories({"X1": r"<script>$\x$"})
    page = page_of(study, results, command="<script>")
    assert "<script>" not in page
    assert r"&lt;script&gt;$\x$" in page
    assert rb"&lt;script&gt;$\x$" in figures.draw_figure(
        plan_figures(study)["overview.svg"], inputs(study, results)
    )


def test_published_values_are_offered_at_the_published_settings():
    assert study_of().cells[0].published("means").value[32] == pytest.approx(40.28, abs=0.01)
    strobl = study_of(design="strobl2007", effect=0.1, trees=500, importances=["permutation"])
    assert strobl.cells[0].published("first").value == 0.413
    assert study_of(design="li2019", mtry=10).cells[0].published("auc").value == 0.118


@pytest.mark.parametrize(
    "change",
    [{"rows": 500}, {"trees": 50}, {"mtry": 3}, {"replace": False}, {"min_leaf": 5}],
)
def test_published_values_are_withheld_at_other_settings(change):
    assert study_of(**change).cells[0].published("means") is None
    assert not study_of(**{"design": "li2019", "mtry": 10} | change).cells[0].published("auc")


SWEPT = {"design": "strobl2007", "effect": [0.2, 0.1, 0.3], "importances": [], "tests": ["pimp"]}


def swept_results(study):
    """X2 is found in 0, 6 and 12 of the 12 seeds, as its effect rises."""
    results = invented_results(study)
    is_found = results["relevant"] & (results["seed"] < 60 * (results["effect"] - 0.1) - 0.01)
    return results.assign(value=1.0 - is_found, p_value=1.0 - is_found)


def test_a_swept_number_is_the_axis_of_a_curve():
    study = study_of(**SWEPT)
    assert set(plan_figures(study)) == {
        "scorecard.png",
        "first.png",
        "tests.png",
        "null_p_values.png",
    }
    figure = score_figures.tests_figure(inputs(study, swept_results(study)), study.cells)
    assert [ax.get_title("left") for ax in figure.axes] == ["False alarms", "Power", "Time"]
    assert figure.axes[1].lines[0].get_xydata().tolist() == [[0.1, 0], [0.2, 0.5], [0.3, 1]]


def test_a_headline_gives_the_range_of_a_sweep_and_not_its_mean():
    study = study_of(**SWEPT)
    page = page_of(study, swept_results(study))
    assert "Power is 0% to 100% with PIMP, depending on effect</h1>" in page


def test_a_users_text_stays_text_in_latex():
    study = study_of(design="strobl2007", effect=0.1)
    results = invented_results(study)
    results["variable"] = results["variable"].cat.rename_categories({"X2": "[\\input{a_b}&5%\n"})
    assert r"& {[}\textbackslash{}input\{a\_b\}\&5\%  &" in latex_tables(inputs(study, results))[2]


def test_a_bad_tail_is_named_though_false_alarms_are_within_the_level():
    study = study_of(design="chamma2023", seeds=60, importances=[], tests=["pimp"])
    results = invented_results(study)
    wrong = results[~results["relevant"]].groupby("seed").sample(random_state=0)
    p_values = 1.0 - results.index.isin(wrong.index[::3])
    page = page_of(
        study, results.assign(value=p_values, p_value=p_values, is_null=~results["relevant"])
    )
    assert "too many false alarms with PIMP" in page and "is 33.3%" in page
