"""The audit's page in a real browser."""

import html
import json
import re
import subprocess

import numpy as np
import pandas as pd
import pytest

import rfbias

pytestmark = pytest.mark.browser

DRIVER = """<script>
const names = () => [...body.rows].filter(r => !r.hidden).map(r => r.cells[0].firstChild.data);
const levels = [...table.querySelectorAll("button")].find(b => b.textContent === "Levels");
const seen = [1, 2].map(() => (levels.click(), names()));
search.value = "<IMG";
search.dispatchEvent(new Event("input"));
document.title = JSON.stringify([...seen, names(), document.images.length]);
</script>"""


def test_the_table_sorts_and_searches_and_names_stay_text(tmp_path):
    rng = np.random.default_rng(0)
    levels = {"ten": 10, "<img src=x>": 2, "nine": 9}
    X = pd.DataFrame({name: rng.integers(count, size=300) for name, count in levels.items()})
    rfbias.audit(X, X["ten"] + rng.normal(size=300), trees=20).save(tmp_path)
    page = tmp_path / "driven.html"
    page.write_text((tmp_path / "report.html").read_text().replace("</body>", f"{DRIVER}</body>"))
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    command = ["chromium", *flags, f"--user-data-dir={tmp_path / 'profile'}", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    rising, falling, found, images = json.loads(
        html.unescape(re.search("<title>(.*?)</title>", dom)[1])
    )
    assert rising == falling[::-1] == sorted(levels, key=levels.get)
    assert (found, images) == (["<img src=x>"], 3)
