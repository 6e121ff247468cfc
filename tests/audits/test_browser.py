"""The pages in a real browser: on a desktop, on a phone and on paper."""

import html
import json
import re
import subprocess

import numpy as np
import pandas as pd
import pytest

import rfbias
from running import TINY, report

pytestmark = pytest.mark.browser

LONG = "laboratory_measurement_at_the_baseline_visit_in_millimoles_per_litre_of_"
NOISE = [f"noise {number}" for number in range(60)]

TABLE = """
const all = selector => [...page.querySelectorAll(selector)];
const names = () => all("#columns tbody th").map(cell => cell.textContent);
const click = text => all("button").find(button => button.textContent === text).click();
const search = text => {
  Object.assign(page.getElementById("search"), {value: text}).dispatchEvent(new Event("input"));
  return names();
};
"""
OUT_OF_VIEW = """
for (const fold of all("details")) fold.open = true;
const shown = all("td, tbody th, img, pre").filter(each => each.textContent || each.src);
const isOut = each => {
  const {left, right, width} = each.getBoundingClientRect();
  return !width || left < 0 || right > page.defaultView.innerWidth
    || each.scrollWidth > each.clientWidth + 1;
};
return {
  width: page.defaultView.innerWidth,
  sideways: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  seen: shown.length,
  out: shown.filter(isOut).map(each => each.textContent),
};
"""


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout


def chromium(page, *flags):
    usual = ["--headless", "--no-sandbox", "--disable-background-networking"]
    profile = f"--user-data-dir={page.parent / 'profile'}"
    return run("chromium", *usual, profile, *flags, page.absolute().as_uri())


def drive(page, script, width=1280):
    """What `script` returns. The page is in a frame, as no window is as narrow as a phone."""
    holder = page.with_name("holder.html")
    holder.write_text(
        f'<meta charset="utf-8"><iframe style="border: 0; width: {width}px; height: 800px" '
        f'srcdoc="{html.escape(page.read_text())}"></iframe>'
        f"<script>const drive = page => {{ {TABLE} {script} }};"
        "onload = () => document.title = JSON.stringify(drive(frames[0].document));</script>"
    )
    dom = chromium(holder, "--dump-dom")
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))


def printed(page):
    """The text of each sheet."""
    pdf = page.with_suffix(".pdf").absolute()
    chromium(page, "--no-pdf-header-footer", f"--print-to-pdf={pdf}")
    return [" ".join(text.split()) for text in run("pdftotext", "-raw", pdf, "-").split("\f")]


@pytest.fixture(scope="module")
def audit(tmp_path_factory):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, 62)), columns=[*NOISE, "dosage", "overdose"])
    X["dose"], X["<img src=x>"] = rng.integers(10, size=400), rng.integers(2, size=400)
    X[LONG + "glucose"] = X["dosage"] + 0.1 * rng.normal(size=400)
    X["record"] = [f"r{row}" for row in range(400)]
    y = 2 * X["dosage"] + X["overdose"] + X["dose"] / 5 + rng.normal(size=400)
    folder = tmp_path_factory.mktemp("audit")
    rfbias.audit(X, 1e4 * y, trees=20).save(folder)
    return folder / "report.html"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("study"))
        config = {key: TINY[key] for key in ("seeds", "rows", "trees", "plot")}
        config |= {"design": "strobl2007", "effect": [0.2], "importances": ["gini", "ufi"]}
        return report(config | {"tests": ["audit"]}).report.results[-2].absolute()


def test_the_table_sorts_and_shows_every_column_on_request(audit):
    script = """const first = names(); click("Show all");
    return [first, ...[1, 2].map(() => (click("Column"), names())), page.images.length];"""
    first, rising, falling, images = drive(audit, script)
    assert len(first) == 30 and len(rising) == 66 and rising == falling[::-1]
    assert [name for name in rising if name in NOISE] == NOISE
    assert images == 3


def test_the_search_forgives_spaces_puts_the_exact_name_first_and_says_when_it_fails(audit):
    script = """return [...["DOSE ", " noise  59", "<IMG", "nowhere"].map(search),
    page.getElementById("status").textContent, search("").length];"""
    doses, last, hostile, none, message, cleared = drive(audit, script)
    assert doses == ["dose", "overdose"]
    assert (last, hostile, none) == (["noise 59"], ["<img src=x>"], [])
    assert (message, cleared) == ("No column matches “nowhere”.", 30)


@pytest.mark.parametrize(
    ("kind", "width"), [("audit", 390), ("audit", 900), ("audit", 1280), ("study", 390)]
)
def test_every_number_name_and_note_is_in_view(request, kind, width):
    found = drive(request.getfixturevalue(kind), OUT_OF_VIEW, width)
    assert found.pop("seen") > 100
    assert found == {"width": width, "sideways": 0, "out": []}


def test_a_phone_names_each_number(audit):
    script = """return all("#columns tbody:first-of-type tr:first-child td")
    .map(cell => page.defaultView.getComputedStyle(cell, "::before").content);"""
    labels = drive(audit, script, 390)
    assert labels[0] == '"Share"' and len(set(labels)) == len(labels) == 8


def test_paper_has_every_column_whole_notes_the_folded_sections_and_a_header_on_each_sheet(audit):
    sheets = printed(audit)
    whole = " ".join(sheets)
    note = pd.read_csv(audit.with_name("variables.csv"), index_col=0).loc["record", "note"]
    assert all(text in whole for text in (*NOISE, note, "Its SHA-256 is", "figure_format"))
    with_rows = [sheet for sheet in sheets if re.search(r"\d values", sheet)]
    assert len(with_rows) > 1 and all("Column Share" in sheet for sheet in with_rows)


def test_a_study_prints_its_settings_and_its_tables_whole(study):
    whole = " ".join(printed(study))
    cells = drive(study, 'return all("main td:last-child").map(cell => cell.innerText);')
    assert cells and all(" ".join(cell.split()) in whole for cell in cells)
    assert "Versions" in whole and "numba" in whole
    assert "UFI is unbiased feature importance" in whole
