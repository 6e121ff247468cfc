"""Functions in R on the bench, and an audit from R. Each is skipped without R."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import rfbias
from rfbias import InputError
from rfbias.cli import main
from rfbias.studies.designs.catalogue import simulate
from rfbias.validation import read_yaml
from running import ROOT, blocks_in, need_r, plan_of, table_of, tabulate

OWN = {"design": "paper.R:draw", "seeds": 6, "importances": [], "tests": ["paper.R:test"]}


@pytest.fixture(autouse=True)
def the_manuals_file(folder):
    need_r()
    Path("paper.R").write_text(*blocks_in("your-paper.md", "r"))


def write_test(body, arguments="X, y, seed"):
    Path("mine.R").write_text(f"test <- function({arguments}) {{\n{body}\n}}\n")
    return OWN | {"tests": ["mine.R:test"]}


def test_the_manuals_functions_agree_with_our_glm_in_any_blocks():
    found = tabulate(OWN | {"tests": ["paper.R:test", "glm"], "effect": 0.4})
    in_r, ours = found["p_value"].to_numpy().reshape(2, -1)
    assert in_r == pytest.approx(ours) and len(set(in_r)) == 18
    assert tabulate(OWN | {"name": "b", "block_size": 4, "effect": 0.4})["value"].tolist() == [
        *in_r
    ]


def test_one_process_serves_a_block():
    config = write_test("cat('chatter\\n'); list(estimate = rep(Sys.getpid(), 3))")
    assert tabulate(config | {"block_size": 3})["estimate"].nunique() == 2


def test_data_and_settings_arrive_in_r_as_they_left_it():
    need_r("survival")
    Path("both ways.R").write_text(
        """
        X <- data.frame(
          `größe (m)` = c(NA, 2:12 / 7), f = factor(rep(c("é", NA, "NA"), 4), c("é", "NA", "z")),
          o = ordered(rep(c("b", "a"), 6), c("b", "a")), check.names = FALSE
        )
        draw <- function() list(X = X, y = survival::Surv(1:12, rep(2:1, 6)), truth = c(1, 0, 0),
                                groups = rep(c("p", "q"), 6))
        my.test <- function(given, y, event, groups, word, flag, none, size) {
          stopifnot(identical(given, X), identical(y, 1:12 + 0), identical(event, 1:12 %% 2 == 1))
          stopifnot(groups == 0:1, word == 'a "b"', isTRUE(flag), is.null(none), size^2 == 1e10)
          cbind(p_value = c(o = 0.3, f = NA, `größe (m)` = 0.1), low = -Inf, high = 1)
        }
        """
    )
    settings = {"word": 'a "b"', "flag": True, "none": None, "size": 100_000}
    config = {"design": "both ways.R:draw", "tests": "both ways.R:my.test", "seeds": 1}
    found = tabulate(OWN | config | {"methods": {"both ways.R:my.test": settings}})
    np.testing.assert_equal(found["p_value"].to_numpy(), [0.1, np.nan, 0.3])
    assert table_of("scorecard")["coverage"].tolist() == [1]


@pytest.mark.parametrize(
    ("failure", "message"),
    [("solve(0)", "in solve.default"), ("quit(status = 3)", "status 3"), ("NULL", "returned None")],
)
def test_a_failure_in_r_is_recorded_and_the_block_goes_on(failure, message):
    tabulate(write_test(f"if (seed == 2) {failure} else c(0, 1, 1)"))
    (row,) = table_of("failures").itertuples()
    assert row.seed == 2 and message in row.failure
    assert table_of("scorecard")[["seeds", "power"]].values.tolist() == [[5, 1]]


@pytest.mark.parametrize(
    ("code", "message"),
    [("test <- function(", "unexpected end"), ("library(absent)", "no package"), ("", "not found")],
)
def test_a_file_that_cannot_be_loaded_is_explained(code, message):
    Path("mine.R").write_text(code)
    with pytest.raises(InputError, match=f"Loading mine.R:test .*{message}"):
        tabulate(OWN | {"tests": "mine.R:test"})


def test_an_edit_to_what_r_sources_or_reads_refits():
    config = write_test(
        "source(paste0('helper', '.R')); cat(1, file = 'log.txt', append = TRUE)\n"
        "readLines('log.txt', warn = FALSE); rep(level * scan(dir(pattern = 'weight')), 3)"
    )
    for level, weight in ((0.1, 1), (0.2, 1), (0.2, 2)):
        Path("helper.R").write_text(f"level <- {level}")
        Path("weight.txt").write_text(f"{weight}\n")
        assert set(tabulate(config)["value"]) == {level * weight}
    assert plan_of(config).tables.is_done


def test_rangers_corrected_impurity_agrees_with_air():
    need_r("ranger")
    Path("mine.R").write_text(*blocks_in("your-method.md", "r"))
    variables = {"a": {"kind": "numeric", "effect": 1}, "b": {"levels": 4, "effect": 1.5}}
    variables |= {"c": {"levels": 2}, "d": {"levels": 6}, "e": {"kind": "numeric"}}
    config = {"design": "custom", "variables": variables, "rows": 200, "seeds": 60}
    found = tabulate(config | {"importances": ["air", "mine.R:air"], "encodings": "factor"})
    ours, theirs = found["value"].to_numpy().reshape(2, 60, 5)
    assert stats.ttest_rel(ours, theirs).pvalue.min() > 0.001
    assert ours[:, :2].mean(axis=0) == pytest.approx(theirs[:, :2].mean(axis=0), rel=0.12)
    assert ours.std(axis=0) == pytest.approx(theirs.std(axis=0), rel=0.35)


def test_the_cforest_example_finds_a_strong_effect():
    need_r("party")
    main(["init", "cforest"])
    config = read_yaml("config.yaml") | {"seeds": 2, "effect": 0.4, "trees": 3}
    found = tabulate(config).query("importance == 'cforest.R:importance'")
    assert found.loc[found.groupby("seed")["value"].idxmax(), "variable"].tolist() == ["X2"] * 2


def test_a_design_in_r_has_the_numbers_that_r_draws():
    code = "source('paper.R'); set.seed(1000003); write.csv(draw()$X, row.names = FALSE)"
    with subprocess.Popen(["Rscript", "-e", code], stdout=subprocess.PIPE) as r:
        expected = pd.read_csv(r.stdout)
    drawn = simulate({"design": "paper.R:draw"}, 3)
    assert drawn.dataset.values[1] == pytest.approx(expected["marker"].to_numpy())
    wards = np.array(drawn.level_names["ward"])[drawn.dataset.values[2].astype(int)]
    assert wards.tolist() == expected["ward"].tolist()


def test_the_manuals_audit_from_r_keeps_factors_dates_and_gaps():
    need_r("reticulate")
    (code,) = blocks_in("from-r.md", "r")
    Path("audit.R").write_text(f"{code}\nwrite.csv(patients, 'patients.csv', row.names = FALSE)")
    command = ["R", "CMD", sys.executable, ROOT / "tests/support/r_in_python.py", "audit.R"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stderr
    found = pd.read_csv("audit/variables.csv", index_col="variable")
    assert set(found.index[found["adds_verdict"] == "adds"]) == {"stage", "ward"}
    kinds = found.loc[["ward", "stage", "admitted"], "kind"].tolist()
    assert kinds == ["categorical", "ordered", "numeric"]
    # The same rows, read from a file, are an oracle for the gaps.
    rows = pd.read_csv("patients.csv", parse_dates=["admitted"])
    stages = {"stage": ["early", "middle", "late"]}
    expected = rfbias.audit(rows.drop(columns="outcome"), rows["outcome"], ordered=stages).variables
    assert found["p_value"].to_dict() == pytest.approx(expected["p_value"].to_dict(), rel=1e-3)


def test_what_a_method_does_to_r_reaches_neither_the_design_nor_its_next_call():
    body = "x <- c(X[1, 1], runif(2)); RNGkind('Super'); setwd('..'); list(estimate = x)"
    config = write_test(f"stopifnot(file.exists('mine.R')); {body}") | {"seeds": 3}
    whole, parts = (tabulate(config | {"name": f"b{n}", "block_size": n}) for n in (3, 1))
    assert whole["estimate"].tolist() == parts["estimate"].tolist()


def test_a_design_may_read_its_own_accents_and_hold_a_matrix_but_not_left_censoring():
    need_r("survival")
    Path("towns.csv").write_text("âge,town\n" + "".join(f"{n},Zürich{n % 2}\n" for n in range(12)))
    Path("mine.R").write_text(
        "X <- read.csv('towns.csv'); X$p <- poly(1:12, 2)\n"
        "draw <- function(type) list(X, survival::Surv(1:12, rep(1, 12), type = type), 1:4)"
    )
    drawn = simulate({"design": "mine.R:draw", "type": "right"}, 0)
    assert drawn.dataset.names == ("âge", "town", "p.1", "p.2")
    assert list(drawn.level_names["town"]) == ["Zürich0", "Zürich1"]
    with pytest.raises(InputError, match="censored on the right"):
        simulate({"design": "mine.R:draw", "type": "left"}, 0)
