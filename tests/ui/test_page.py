"""The page in real Chromium."""

import json

import pytest

from skeptic.ledger.readings import Excuse
from skeptic.publish.outputs import write_outputs
from tests.publish.reports import finding, hostile, probe, promise, report

expect = pytest.importorskip("playwright.sync_api", reason="playwright is not installed").expect

TRIALS = {
    "format": 1,
    "executor": "scripted",
    "state": "done",
    "pairs": 50,
    "arms": {"wiped": {"right": 10, "abstained": 10, "wrong": 30}, "guards": {"right": 48, "abstained": 2, "wrong": 0}},
    "recipes": [{"id": "B1", "title": "clamp", "status": "proven", "pairs": 50, "mean": 1.2, "low": 0.7, "high": 1.6}],
    "licenses": "Guards help a scripted client.",
}


@pytest.fixture
def found(ledger):
    cap = finding(probes=["probe-001"], check="cap", history=[(1.5, 0.5), (1.5, 0.4), (1.5, 0.33)])
    probes = [probe(ledger, 1), probe(ledger, 2, outcome="holds", check="order")]
    promises = [promise("broken", check="cap"), promise(parameter="order", check="order"), promise("untested")]
    return report(cap, finding("rows_hidden", status="refuted"), promises=promises, probes=probes)


@pytest.fixture(params=["live", "exported"])
def address(request, serve, ledger):
    def of(found):
        if request.param == "live":
            return serve(ledger.directory, lambda _: found)
        write_outputs(found, ledger)
        return (ledger.directory / "report.html").as_uri()

    return of


def test_a_link_opens_a_finding_beside_its_evidence(page, address, found):
    page.goto(address(found) + "#b1")
    expect(page.locator("#card-B1 .body")).to_contain_text("Keep paging.")
    expect(page.locator("#probes .card")).to_have_count(1)
    expect(page.locator("#promises .card")).to_have_count(1)
    expect(page.locator("#probes .won td")).to_contain_text(["A short page, and more rows", "50 of 60 rows came."])
    expect(page.locator("#probes pre")).to_contain_text("items?limit=500")
    page.keyboard.press("Escape")
    expect(page.locator("#promises .card")).to_have_count(3)


def test_markup_from_the_target_stays_text(page, address, ledger):
    page.goto(address(hostile(ledger)) + "#B1")
    for part in ("h1", "#promises .body", "#probes pre", "#card-B1 .body", "#notes"):
        expect(page.locator(part)).to_contain_text("<img src=x onerror=alert(1)>")
    page.click("#card-B2 summary")
    expect(page.locator("#card-B2 q").last).to_contain_text("<img src=x onerror=alert(1)>")
    assert page.locator("img, a:not([href^='#'])").count() == 0
    assert page.evaluate("window.owned") is None
    assert "\u202e" not in page.inner_text("body")


def test_search_filters_and_cards_work_by_keyboard(page, serve, ledger, found):
    page.goto(serve(ledger.directory, lambda _: found))
    expect(page.locator("#findings .card")).to_have_count(2)
    page.keyboard.press("/")
    page.keyboard.type("rows hidden")
    expect(page.locator("#findings .card")).to_have_count(1)
    page.keyboard.press("Escape")
    for key in ("Tab", "Tab", "Tab", "Enter"):  # the theme, all, broken
        page.keyboard.press(key)
    expect(page.locator("#promises .card")).to_have_count(1)
    page.locator("#card-B1 summary").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#card-B2 .body")).to_contain_text("contradiction")


def test_an_update_keeps_the_open_card_and_the_focus(page, serve, ledger, found):
    page.goto(serve(ledger.directory, lambda _: found) + "#B1")
    expect(page.locator("#card-B1 .chart circle")).to_have_count(4)
    found.findings[0].status, found.findings[1].status = "retired", "confirmed"
    found.findings[0].history.append((9.0, 0.78))
    ledger.append("note", {})
    expect(page.locator("#findings .badge")).to_have_text(["confirmed", "retired"])
    expect(page.locator("#card-B1 .chart circle")).to_have_count(5)
    expect(page.locator("#card-B1 summary")).to_be_focused()


def test_trials_are_charted_in_both_themes(page, address, ledger, found):
    (ledger.directory / "trials.json").write_text(json.dumps(TRIALS))
    page.goto(address(found))
    expect(page.locator(".recipes")).to_contain_text("+0.70 to +1.60")
    right, _, wrong = (bar.bounding_box()["width"] for bar in page.locator(".bar").first.locator("span").all())
    assert wrong == pytest.approx(3 * right, rel=0.02)
    expect(page.locator("body")).to_have_css("background-color", "rgb(244, 243, 239)")
    page.click("#theme")
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 20, 23)")


def test_a_long_list_is_drawn_a_page_at_a_time(page, serve, ledger):
    found = report(promises=[promise(parameter=f"field{n}") for n in range(2000)])
    page.goto(serve(ledger.directory, lambda _: found))
    page.click("#promises .more")
    expect(page.locator("#promises .card")).to_have_count(200)
    page.fill("#search", "field1999")
    expect(page.locator("#promises .card")).to_have_count(1)


def test_a_doubtful_finding_shows_its_sentence_and_what_ruled_each_rival_out(page, address, found):
    found.findings[0].status = "doubtful"
    found.findings[0].excuse = Excuse("Pages <b>may</b> be short.", "operation", "/info/description", "pages")
    page.goto(address(found) + "#B1")
    expect(page.locator("#card-B1 q").last).to_have_text("Pages <b>may</b> be short.")
    expect(page.locator('#totals [data-state="doubtful"] dd')).to_have_text("1")
    expect(page.locator('#totals [data-state="confirmed"] dd')).to_have_text("0")
    expect(page.locator("#card-probe-001")).to_contain_text("Ruled out: for “more rows” it predicted no")
