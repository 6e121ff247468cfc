"""What an audit shows: the summary, the page, the figures and the manuscript's table agree."""

import html
import io
import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import rfbias
from rfbias.audits.checks.dependent_rows import dependence_check, doubt
from rfbias.presentation.wording import shortened_apart, with_interval
from rfbias.tables.dataset import Sign

ROWS = 600
ASKED = "Over the last two weeks, how often have you been bothered by any of these: "
TIRED, HUNGRY = ASKED + "feeling tired", ASKED + "poor appetite"


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(ROWS, 6)), columns=[TIRED, HUNGRY, "sugar", "a", "b", "bend"])
    X["twin"] = X["sugar"] + 0.02 * rng.normal(size=ROWS)
    X["quit"] = rng.choice(["no", "yes"], ROWS, p=[0.7, 0.3])
    X["ward"] = rng.choice(["east", "west", "<b>north"], ROWS, p=[0.5, 0.3, 0.2])
    X["postcode"] = [f"p{code}" for code in rng.integers(60, size=ROWS)]
    y = 3.5 * (X["quit"] == "yes") + X[TIRED] + 0.8 * X[HUNGRY] + X["sugar"] + X["a"] * X["b"]
    y += 2 * (X["ward"] == "west") + 0.7 * X["bend"] ** 2 + rng.normal(size=ROWS)
    return X, y.rename("gain")


@pytest.fixture(scope="module")
def result(table):
    return rfbias.audit(*table, trees=50)


@pytest.fixture(scope="module")
def saved(result, tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    result.save(folder, figure_format="pdf")
    return folder


def words(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def rows_of(markup):
    rows = re.findall("<tr.*?</tr>", markup, re.DOTALL)
    return [list(map(words, re.findall("<t[hd].*?</t[hd]>", row, re.DOTALL))) for row in rows]


def page_of(audit, folder):
    audit.save(folder)
    return (folder / "report.html").read_text()


def effect_of(row):
    return with_interval(row["effect"], row["effect_low"], row["effect_high"])


@pytest.mark.parametrize(
    ("numbers", "text"),
    [
        ((3.46, 2.61, 4.32), "3.5 (2.6 to 4.3)"),
        ((-0.0204, -0.0411, -0.0001), "-0.020 (-0.041 to 0.000)"),
        ((12345.6, 10111.1, 14580.1), "12,300 (10,100 to 14,600)"),
        ((1.000021, 1.000012, 1.000033, True), "1.000021 (1.000012 to 1.000033)"),
        ((1.00000002, 1.00000001, 1.00000003, True), "1.00000002 (1.00000001 to 1.00000003)"),
        ((12.0, 0.0031, math.inf, True), "12 (0.0031 to inf)"),
        ((2.0, 2.0, 2.0), "2 (2 to 2)"),
        ((2.0, math.nan, math.nan), "2"),
    ],
)
def test_an_estimate_has_the_digits_that_its_interval_earns(numbers, text):
    assert with_interval(*numbers).replace("\N{MINUS SIGN}", "-") == text


@pytest.mark.parametrize("limit", [8, 16, 24, 60])
def test_shortened_names_stay_apart(limit):
    far = [f"{ASKED}{a} {ASKED}{b}" for a in "xy" for b in "xy"]
    names = ["age", "a b", "a\tb", ASKED, ASKED.strip(), TIRED, HUNGRY, *far, "z" * 99, "z" * 98]
    short = shortened_apart(names, limit)
    assert len(set(short.values())) == len(names) and max(map(len, short.values())) <= limit
    assert (short["age"], short["a b"]) == ("age", "a b")


@pytest.mark.slow
def test_long_names_show_where_they_differ_in_the_summary_and_the_figures(result):
    lead = " ".join(repr(result).split("\n\n")[0].split())
    views = [lead, repr(result).partition("\ncolumn ")[2]]
    for name in ("importance", "adds"):
        views.append(" ".join(t.get_text() for t in result.plot(name).axes[0].get_yticklabels()))
    assert all("feeling tired" in view for view in views)
    assert all("poor appetite" in view for view in views[1:])


def test_the_lead_figure_has_gini_beside_the_shares_and_their_intervals(result):
    gini, share = result.plot().axes
    table = result.variables.sort_values("gini", ascending=False)
    for ax, name in ((gini, "gini"), (share, "share")):
        assert [bar.get_width() for bar in ax.patches] == pytest.approx(table[name].tolist())
    ends = np.array(share.collections[0].get_segments())[:, :, 0]
    np.testing.assert_allclose(ends, table[["share_low", "share_high"]])
    np.testing.assert_allclose(share.lines[0].get_xdata(), table["joint_share"])


@pytest.mark.slow
def test_every_view_gives_the_same_share_and_effect(result, saved):
    row = result.variables.loc["quit"]
    assert row["effect_low"] < 3.5 < row["effect_high"]
    pages = [(saved / name).read_text() for name in ("report.html", "table.html")]
    for view in (" ".join(repr(result).split()), *map(words, [result._repr_html_(), *pages])):
        assert effect_of(row) in view and f"{100 * row['share']:.1f}" in view
    summary = " ".join(repr(result).split())
    assert f"{effect_of(row)} for “quit”, yes against no" in summary
    assert re.search("“[ab]” and “[ab]” act together", summary)


def test_a_sets_figures_never_pass_for_a_members_own(result, saved):
    own = result.variables.loc["twin"]
    assert own["adds_verdict"] == "adds with its set"
    adds, share = (f"{own[name]:.1%}" for name in ("joint_adds", "joint_share"))
    headings, *rows = rows_of((saved / "report.html").read_text())
    (at,) = [at for at, row in enumerate(rows) if row[0] == "twin"]
    assert len(set(headings)) == len(headings)
    assert rows[at][headings.index("Adjusted p, adds")] == f"{own['adds_p_adjusted']:.2g}"
    assert f"Its set adds {adds}" in rows[at + 1][0] and f"share is {share}" in rows[at + 1][0]
    assert re.search(rf"^twin .* {adds}\* ", repr(result), re.MULTILINE)
    assert "* Together with its set" in repr(result)
    drawn = pd.read_csv(saved / "figures/adds.csv", index_col=0).loc["twin"]
    assert [drawn["adds"], drawn["joint_adds"]] == pytest.approx([own["adds"], own["joint_adds"]])


@pytest.mark.slow
def test_what_cannot_be_told_is_defined_and_never_called_no_evidence(result, tmp_path):
    variables = result.variables.copy()
    variables.loc["ward", "adds_verdict"] = "cannot tell"
    doubted = replace(result, variables=variables)
    summary = " ".join(repr(doubted).split())
    assert "cannot tell whether “ward” adds" in summary and "no evidence of adding" not in summary
    assert "“Cannot tell” means" in words(page_of(doubted, tmp_path))


def test_the_note_on_the_files_order_gives_each_case_its_own_advice(result):
    data = replace(result.table.dataset, time=np.arange(ROWS), signs=(Sign("order"),))
    note = doubt(data, dependence_check(data))
    assert "a series, re-run with --time rows" in note
    assert "means nothing, re-run with --independent" in note


@pytest.mark.slow
def test_a_possible_leak_comes_before_any_finding(table, tmp_path):
    X, y = table
    found = rfbias.audit(X[["quit", "a"]].assign(bill=y + X["b"] / 9), y, trees=20)
    for view in (repr(found), found._repr_html_(), page_of(found, tmp_path)):
        assert view.index("Possible leak") < view.index("columns tested")


@pytest.mark.slow
def test_a_table_of_noise_gets_a_page_that_claims_no_share(table, tmp_path):
    X, y = table
    found = rfbias.audit(X[["quit", "a", "postcode"]], y.to_numpy()[::-1], trees=20)
    text = words(page_of(found, tmp_path))
    assert "None is confirmed as related" in text and "The columns explain" not in text
    assert found.plot().texts[0].get_text().endswith("but no column is confirmed")


def test_the_page_links_every_file_that_a_person_opens(result, saved):
    links = set(re.findall(r'href="([^"#:]+)"', (saved / "report.html").read_text()))
    files = [*saved.glob("*.csv"), saved / "table.html", *saved.glob("figures/*")]
    assert links == {path.relative_to(saved).as_posix() for path in files} and len(links) == 9


def test_pdfs_embed_real_fonts(result, saved):
    result.plot().savefig(by_hand := io.BytesIO(), format="pdf")
    for content in (by_hand.getvalue(), (saved / "figures/effects.pdf").read_bytes()):
        assert b"/FontFile2" in content and b"/Type3" not in content


def test_the_manuscripts_table_is_a_plain_grid_with_a_row_for_each_level(result, saved):
    markup = (saved / "table.html").read_text()
    headings, *rows = rows_of(markup)
    assert {len(row) for row in rows} == {len(headings)} and "<b>north" not in markup
    effects = {row[0]: row[headings.index("Adjusted difference in gain (95% CI)")] for row in rows}
    levels = pd.read_csv(saved / "effects.csv").query("variable == 'ward'")
    assert len(levels) == 3
    for row in levels.itertuples():
        text = with_interval(row.effect, row.low, row.high)
        expected = "Reference" if row.value == row.reference else text
        assert effects[f"{row.value} (n = {row.rows:.0f})"] == expected
    assert effects[f"{TIRED}, per unit"] == effect_of(result.variables.loc[TIRED])
    assert effects["bend"] == "" and sum(" against " in name for name in effects) >= 4
    caption = words(markup.partition("</table>")[2])
    assert all(f"{term}:" in caption for term in ("Share of variance", "Adjusted", "q", "CI"))


def test_the_methods_cite_with_dois_and_hold_no_advice(table):
    X, y = table
    X, y = X[["quit", "a"]].assign(patient_id=np.arange(ROWS) // 6), y.copy()
    y += 4 * np.random.default_rng(1).normal(size=ROWS)[X["patient_id"]]
    found = rfbias.audit(X, y, trees=20)
    text, *references = found.methods.split("\n\n")
    assert found.dependence and "clustered in 100 groups by patient_id" in text
    assert not re.search(r"\b(you|your|seems?|re-run|audit)\b|[“”]", text, re.IGNORECASE)
    assert "square-root scale" in text and "jackknife" in text
    cited = {re.search(r"\d{4}", each)[0] for each in references}
    assert set(re.findall(r"(\d{4})\)", text)) == cited and "1986" in cited
    assert [each[:4] for each in references if "https://doi.org/10." not in each] == ["Liaw"]
