"""The pages as a reader meets them: in Chromium, on a laptop, on a phone and on paper."""

import io
import shutil
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright
from report.pages import HOSTILE, departed_page, published_page

from pcprobe.report.document import Document, Number, Section, Table
from pcprobe.report.writers import as_html

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")
OFFLINE = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
OFFLINE += ["--disable-background-networking", "--disable-component-update"]
LAPTOP, PHONE = {"width": 1280, "height": 720}, {"width": 375, "height": 667}
PRINTABLE_MM = {"A4": 210 - 24, "Letter": 215.9 - 24}
PAGES = ["probe", "six-conditions", "rgp", "wide"]


def wide_page():
    header = ["Condition", "Clamp", *(f"Layer {n}" for n in range(30))]
    rows = [["x" * 64, "softmax's prediction", *[Number(-1.5e-5, "+.2e", sd=1e-6)] * 30]]
    names = ["c" * 40, "a" * 40, "b" * 64]  # A condition's name can be a heading too.
    by_name = Table("names", "Names", ["Readout", *names], [["Probe", *[Number(0.5, sd=0.1)] * 3]])
    sections = [Section("a", "A", [Table("wide", "Wide", header, rows, labels=2, folded=True), by_name])]
    return as_html(Document("y" * 200, "wide", None, sections), {})


@pytest.fixture(scope="module")
def files(small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    made = {"wide": wide_page(), "departed": departed_page(*small, folder)}
    made |= {name: published_page(name, folder) for name in ("six-conditions", "rgp")}
    made["probe"] = (small[1] / "reports/index.html").read_text(encoding="utf-8")
    for name, source in made.items():
        (folder / f"{name}.html").write_text(source, encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        yield browser.new_page(offline=True)
        browser.close()


@pytest.fixture
def visit(tab, files):
    def opened(name, size=LAPTOP, media="screen"):
        tab.set_viewport_size(size)
        tab.emulate_media(media=media)
        tab.goto((files / f"{name}.html").as_uri())
        return tab

    return opened


def test_the_sample_is_shown_only_where_its_file_lies_beside_the_page(visit, files):
    assert visit("probe").locator("#sample p").is_visible()
    (files / "figures").mkdir()
    Image.new("RGB", (1400, 700)).save(files / "figures/sample.png")
    page = visit("probe")
    box = page.locator("#sample object").bounding_box()
    assert not page.locator("#sample p").is_visible() and box["width"] == 2 * box["height"] > 600
    shutil.rmtree(files / "figures")


def on_first_screen(page, selector):
    """The text of the elements that are wholly in sight without scrolling."""
    return " ".join(
        page.eval_on_selector_all(
            selector,
            "all => all.filter(e => e.getBoundingClientRect().bottom <= innerHeight).map(e => e.innerText)",
        )
    )


def test_the_first_screen_has_the_question_the_findings_and_their_basis(visit):
    text = on_first_screen(visit("probe"), "#summary p, #summary li")
    for said in (
        "know when it is right",
        "Cross-Entropy Is Load-Bearing",
        "H1 supplement.",
        "H4.",
        "4 seeds",
    ):
        assert said in text
    assert "Energy probe" in on_first_screen(visit("probe"), "dt")


@pytest.mark.parametrize("size", [LAPTOP, PHONE])
def test_a_replication_says_at_once_of_what_and_how_it_went(visit, size):
    page = visit("six-conditions", size)
    text = on_first_screen(page, "#summary p, #summary li")
    assert "Reduce to Softmax" in text and "2026" in text and "74 agree with ours and 16 differ" in text
    assert "Mean Δ is −0.077 in C1" in text
    assert page.get_attribute("#summary cite ~ a", "href").startswith("https://")


def test_a_deviation_is_on_the_first_screen_and_a_rerun_beside_its_run(visit):
    page = visit("departed", PHONE)
    assert "not confirmatory" in on_first_screen(page, "header p")
    page.click("header a")
    record = on_first_screen(page, "#record li")
    assert "seeds: dropped [9]" in record and f"runs/bpc/seed-6: {HOSTILE} (the weights changed)" in record
    (row,) = page.locator("#table-training tr", has_text="rerun, with another result").all()
    assert row.locator("th").all_inner_texts() == ["bpc", "6"]


def downloaded(page, link):
    with page.expect_download() as waiting:
        link.press("Enter")
    return waiting.value.suggested_filename, Path(waiting.value.path()).read_bytes()


def test_a_table_and_a_figure_can_be_taken_away_by_keyboard(visit, small):
    page, reports = visit("probe"), small[1] / "reports"
    stored = pd.read_parquet(reports / "tables/table1.parquet")
    name, content = downloaded(page, page.locator("#table-table1 a", has_text="CSV"))
    found = pd.read_csv(io.BytesIO(content))
    assert name == "demo-table1.csv"
    assert found[["Δ", "Δ SD"]].to_numpy() == pytest.approx(
        stored[["delta", "delta_sd"]].to_numpy(), rel=1e-12
    )
    _, content = downloaded(page, page.locator("#table-table1 a", has_text="LaTeX"))
    assert f"${stored['delta'][0]:+.3f}$" in content.decode()
    _, content = downloaded(page, page.locator("#figure-figure1 a"))
    assert content == (reports / "figures/figure1.pdf").read_bytes()
    copied = page.locator("#table-table1 tbody tr").first.locator("td").all_inner_texts()
    assert f"{stored['delta'][0]:+.3f}" in copied


def test_a_folded_table_opens_and_scrolls_by_keyboard(visit):
    page = visit("wide", PHONE)
    grid = page.locator(".scroll").first
    assert not grid.is_visible()
    for key in ("Tab", "Enter", "Tab", "ArrowRight"):
        page.keyboard.press(key)
    page.wait_for_function("document.querySelector('.scroll').scrollLeft > 0", timeout=10_000)
    assert grid.is_visible()


@pytest.mark.parametrize("paper", PRINTABLE_MM)
@pytest.mark.parametrize("name", PAGES)
def test_nothing_is_cut_or_hidden_in_print(visit, name, paper):
    page = visit(name, {"width": int(PRINTABLE_MM[paper] / 25.4 * 96), "height": 1000}, "print")
    faults = page.eval_on_selector_all(
        "table, img, p:not(.downloads), li, h1",
        """all => all.filter(e => {
            const box = e.getBoundingClientRect();
            return !box.height || box.right > innerWidth + 0.5;
        }).map(e => e.closest('[id]')?.id)""",
    )
    assert faults == [] and page.locator("table").count() > 1


@pytest.mark.parametrize("name", PAGES)
def test_on_a_phone_only_tables_and_figures_scroll_and_rows_keep_their_names(visit, name):
    page = visit(name, PHONE)
    page.eval_on_selector_all("details", "all => all.forEach(e => e.open = true)")
    page.eval_on_selector_all(".scroll", "all => all.forEach(e => e.scrollLeft = e.scrollWidth)")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    rows = page.eval_on_selector_all(
        "tbody tr:first-child",
        """all => all.map(row => [
            row.closest('[id]').id,
            [...row.querySelectorAll('th')].map(e => e.getBoundingClientRect())
                .map(box => [box.left, box.right]),
        ])""",
    )
    for table, names in rows:
        assert names[0][0] >= 0 and names[-1][1] <= 0.6 * PHONE["width"], table
        assert len(names) == 1 or names[1][0] >= names[0][1] - 0.5, table
    assert rows


def test_on_a_phone_a_figures_labels_are_as_large_as_they_were_drawn(visit):
    scales = visit("probe", PHONE).eval_on_selector_all(
        "img", "all => all.map(e => (e.width / 96) / (e.naturalWidth / 200))"
    )
    assert len(scales) >= 6 and min(scales) > 0.99
