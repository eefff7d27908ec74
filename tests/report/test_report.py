import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from small_cohorts import SMALL_SEARCH, picture_cohort, quick_run, table_cohort

from hepatex.core.image import Image, Region
from hepatex.imaging.preview import preview

SCRIPT = "<script>console.error(1)</script>"
FORMULA = "=1+1 $x^$"
QUIET = "gpu background-networking component-update sync quic"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """A study with every part of the report, whose text tries to become code."""
    folder = tmp_path_factory.mktemp("report")
    cohort, outside = (
        picture_cohort(folder / str(seed), patients=24, seed=seed)
        .replace({"normal": SCRIPT, "cirrhosis": FORMULA})
        .assign(age=lambda frame: frame.index % 7, simulated="yes")
        for seed in (0, 1)
    )
    cohort["case"] = "<img src=x>" + cohort.case
    cohort["centre"] = np.where(cohort.index // 4 % 2, "@SUM(1)", "北")
    cohort.loc[0, "image"] = "<b>gone.png"
    cohort.loc[[4, 5], "label"] = FORMULA
    quick_run(
        cohort,
        ["ga-hff", "pso-hff"],
        folder / "out",
        settings=SMALL_SEARCH | {"evaluations": 100},
        test=outside,
        positive=FORMULA,
        covariates="age",
        severity=[SCRIPT, FORMULA],
        permutations=2,
        baselines=True,
        skip_bad=True,
    )
    return folder / "out"


def test_the_page_opens_in_chromium_with_no_error_and_no_request(out):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    requests, errors = [], []
    with sync_playwright() as playwright:
        flags = [f"--disable-{feature}" for feature in QUIET.split()]
        page = playwright.chromium.launch(executable_path=chromium, args=flags).new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", errors.append)
        page.goto((out / "report.html").as_uri())
        drawn = page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")
        heading, text = page.inner_text("h1"), page.inner_text("body")
        first_doubt = page.locator(".box").bounding_box()["y"]
        overflow = page.evaluate("document.documentElement.scrollWidth > innerWidth")
    assert errors == []
    assert [url for url in requests if not url.startswith("data:")] == [
        (out / "report.html").as_uri()
    ]
    assert drawn == [True] * len(list(out.glob("figures/*.svg")))
    assert SCRIPT in heading
    assert first_doubt < 720
    assert not overflow
    for part in (
        *("Simulated data", "Outside cohort", "ROC", "Precision and recall", "Calibration"),
        *("Decision curve", "Operating point", "Shortcuts", "Paired differences", "Centres"),
        *("AUC by image (inflated)", "Permutation test", "Baselines", "confident mistakes"),
        *("Flow of cases", "<b>gone.png", "3-fold cross-validation", "TRIPOD+AI"),
    ):
        assert part in text


def test_no_table_cell_is_a_formula(out):
    cells = pd.concat(
        pd.read_csv(path, header=None, dtype=str).stack().dropna() for path in out.rglob("*.csv")
    )
    assert cells.str.contains(FORMULA, regex=False).any()
    assert not cells.str.match(r"[=@+]").any()


def test_figures_are_well_formed_and_say_simulated(out):
    figures = {path.name: ElementTree.parse(path) for path in out.glob("figures/*.svg")}
    assert len(figures) >= 8
    for figure in figures.values():
        assert "simulated data" in "".join(figure.getroot().itertext())
        assert not any(element.tag.endswith("script") for element in figure.iter())


def test_results_hold_the_permutations_and_the_paired_lead(out):
    genetic, swarm = json.loads((out / "results.json").read_text())["recipes"].values()
    auc, other = (each["scores"]["case"]["auc"]["value"] for each in (genetic, swarm))
    test = genetic["permutation"]
    assert test["p"] == (sum(null >= auc for null in test["aucs"]) + 1) / 3
    assert genetic["auc_lead_over"]["pso-hff"]["value"] == pytest.approx(auc - other)


def test_ten_thousand_cases_make_a_small_page(tmp_path):
    cohort = table_cohort(patients=1000, cases=10)
    cohort.loc[:2000, "label"] = None
    study = quick_run(cohort, "table", tmp_path, skip_bad=True)
    assert study.report.stat().st_size < 1_000_000
    assert len(pd.read_csv(tmp_path / "tables" / "cases-left-out.csv")) == 2001


@pytest.mark.parametrize("margin", [0, 0.2])
@pytest.mark.parametrize("outlined", [True, False])
def test_pictures_leave_out_a_frames_lettering(margin, outlined):
    pixels = np.full((400, 600), 90, np.uint8)
    pixels[:40] = 255
    mask = np.zeros(pixels.shape, bool)
    mask[150:300, 200:350] = True
    region = Region(Image(pixels), mask if outlined else None)
    assert np.nanmax(preview(region, "", margin=margin).pixels) == 90
