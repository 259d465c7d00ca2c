"""The report, as a parser and a real browser see it."""

import shutil
import subprocess
from functools import partial, reduce

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from hypothesis import given

import hisisso as hs
from formulas import models
from hisisso.model.graph import apply, column

HOSTILE = "<script>alert(1)</script> {{ 7*7 }} $x$ a-b"
# Added to a copy of the page, this writes what the browser has laid out into the title.
PROBE = """<script>onload = () => document.title = JSON.stringify([
  [...document.images].every(image => image.naturalWidth > 0),
  document.documentElement.scrollWidth <= innerWidth,
  (parts => parts[0].bottom <= parts[1].top)(
    [...document.querySelector("mfrac").children].map(part => part.getBoundingClientRect())),
  performance.getEntriesByType("resource").length])</script>"""


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.uniform(1, 3, (40, 3)), columns=[HOSTILE, "b_1 (AA)", "idle"])
    X.index = [f"<b>{k}" for k in range(40)]
    y = (X[HOSTILE] / X["b_1 (AA)"] + random.normal(0, 0.02, 40)).rename("<u>E (eV)")
    path = tmp_path_factory.mktemp("reports") / "report.html"
    hs.report(hs.AutoRegressor(0.05).fit(X, y), path, notes=["<em>a note"])
    return path


def test_the_page_has_every_part_and_needs_nothing_else(path):
    page = BeautifulSoup(path.read_bytes(), "html.parser")
    assert "beats chance" in page.select_one(".verdict").text
    assert [heading.text for heading in page("h2")] == [
        *("The formula", "On held-out rows", "Size against error", "Key parameters"),
        *("Which terms recur", "The worst rows", "How the table was read", "To reproduce it"),
    ]
    assert [image["src"][:15] for image in page("img")] == ["data:image/png;"] * 4
    assert not page.select("[href], link")
    for words in ("5 of 5", "AutoRegressor(effort=0.05)", f"hisisso {hs.__version__}"):
        assert words in page.text


def test_users_text_stays_text(path):
    page = BeautifulSoup(path.read_bytes(), "html.parser")
    assert not page(["script", "b", "u", "em"])
    assert f"⟨{HOSTILE}⟩" in page.select_one("mfrac").text
    assert page.h1.text == "A formula for <u>E"


def test_a_browser_typesets_it(path, tmp_path):
    if not (browser := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    text = path.read_text("utf-8").replace("Content-Security-Policy", "off")
    (probed := tmp_path / "probed.html").write_text(text + PROBE, "utf-8")
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    line = [browser, *flags, f"--user-data-dir={tmp_path}", probed.as_uri()]
    done = subprocess.run(line, capture_output=True, check=True, timeout=90)
    assert BeautifulSoup(done.stdout, "html.parser").title.text == "[true,true,true,0]"


def test_a_wide_term_is_written_in_parts():
    sums = [apply("add", column(f"a_long_name_{k}"), column("u_1")) for k in range(9)]
    page = BeautifulSoup(
        hs.Model([reduce(partial(apply, "mul"), sums)], [1]).mathml(), "html.parser"
    )
    assert max(len(each.text) for each in page("math")) < 90
    assert page.text.count("long_name") == 9
    assert "u1=" not in page.text


def test_a_constant_has_a_report_too(tmp_path):
    random = np.random.default_rng(0)
    fitted = hs.AutoRegressor(0.02).fit(random.random((8, 2)), random.random(8))
    hs.report(fitted, tmp_path / "r.html")
    assert "No formula beats chance" in (tmp_path / "r.html").read_text("utf-8")


@given(models())
def test_mathml_is_well_formed(model):
    page = BeautifulSoup(model.mathml(17), "html.parser")
    assert all(len(list(each.children)) == 2 for each in page(["mfrac", "msup", "msub", "mroot"]))
    loose = [text for text in page.find_all(string=True) if text.parent.name in ("mrow", "math")]
    assert not "".join(loose).strip()
    assert page.text.count("=") >= len(model.expressions)
