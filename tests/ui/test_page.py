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
    cap.sighted = [True] * 3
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
    for part in ("h1", "#promises .body", "#probes pre", "#card-B1 .body", "#notes", "#worst", "#operations"):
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
    for key in ("Tab", "Tab", "Enter"):  # all, confirmed
        page.keyboard.press(key)
    expect(page.locator("#findings .card")).to_have_count(1)
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    page.locator("#card-B1 summary").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#card-B2 .body")).to_contain_text("Seen at the time")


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
    right, _, wrong = (bar.bounding_box()["width"] for bar in page.locator(".arms .bar").first.locator("span").all())
    assert wrong == pytest.approx(3 * right, rel=0.02)
    expect(page.locator("body")).to_have_css("background-color", "rgb(244, 243, 239)")
    page.click("#theme")
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 20, 23)")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 20, 23)")
    page.set_viewport_size({"width": 390, "height": 844})
    expect(page.locator(".arms .number")).to_have_count(6)
    assert page.evaluate("[...document.querySelectorAll('html, .charts')].every(e => e.scrollWidth <= e.clientWidth)")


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
    expect(page.locator("#worst")).to_contain_text("No confirmed finding")
    expect(page.locator("#worst")).to_contain_text("1 doubtful finding")
    expect(page.locator("#card-probe-001")).to_contain_text("Ruled out: for “more rows” it predicted no")


@pytest.mark.parametrize(("width", "height"), [(1280, 800), (390, 844)])
def test_the_first_screen_is_the_answer(page, serve, ledger, found, width, height):
    found.promises += [promise(operation="GET /archive"), promise("untested", "POST /items")]
    found.dismissed = [finding(known="By design.")]
    page.set_viewport_size({"width": width, "height": height})
    page.goto(serve(ledger.directory, lambda _: found))
    for part, text in {
        "#verdict h2": "1 of 3 operations is unsafe",
        ".coverage": "60% tested: 3 of 5 promises, reaching 2 of 3 operations. The run left out 2 other operations.",
        "#verdict": "1 finding dismissed as known.",
        "#worst": "At most 50 rows come back.",
        ".advice": "Keep paging.",
        '.group[data-state="unsafe"]': "GET /items",
        '.group[data-state="fine"]': "GET /archive",
        '.group[data-state="untested"]': "POST /items",
    }.items():
        expect(page.locator(part)).to_contain_text(text)
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#card-B1 summary")).to_be_focused()
    expect(page.locator("#card-B1 summary")).to_be_in_viewport()


def test_opening_a_finding_shows_its_evidence_and_a_search_leaves_it(page, address, found):
    page.goto(start := address(found))
    expect(page.locator("#card-B1 summary")).to_contain_text("seen 3 of 3")
    expect(page.locator("#card-B1 summary")).not_to_contain_text("0.33")
    page.click("#card-B1 summary")
    expect(page).to_have_url(start + "#B1")
    expect(page.locator("#card-B1 .body")).to_contain_text("0.33")
    expect(page.locator("#probes .card")).to_have_count(1)
    expect(page.locator("#probes .exchange .line")).to_have_text("1GET /items200, 50 rowsCopy")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.click("#probes .copy")
    expect(page.locator("#probes .copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == page.inner_text("#probes pre")
    page.go_back()
    expect(page.locator("#probes .card")).to_have_count(2)
    page.go_forward()
    expect(page.locator("#focus")).to_contain_text("behind B1")
    page.fill("#search", "order")
    expect(page.locator("#promises .card")).to_have_count(1)
    expect(page.locator("#promises .place")).to_have_text("GET /items order")
    expect(page).to_have_url(start)


def test_a_search_for_an_id_or_an_operation_finds_only_that(page, serve, ledger):
    others = (finding(operation="GET /items/{id}", observed="Unlike B1, GET /items.") for _ in range(11))
    found = report(finding(), *others, promises=[promise(), promise(operation="GET /items/{id}")])
    page.goto(serve(ledger.directory, lambda _: found) + "#B99")
    expect(page.locator("#focus")).to_contain_text("Nothing here is called B99")
    expect(page.locator("#focus")).to_be_in_viewport()
    for typed, ids in {"b1": ["B1"], "GET /items": ["B1"], "get /items limit": ["B1"], "GET /items zebra": []}.items():
        page.fill("#search", typed)
        expect(page.locator("#findings summary .id")).to_have_text(ids)
    page.click(".operation:has-text('{id}')")
    expect(page.locator("#findings .card")).to_have_count(11)
    expect(page.locator('#findings summary[tabindex="0"]')).to_have_count(1)


def test_a_retired_finding_is_not_stated_as_true(page, serve, ledger, found):
    found.findings[0].status = "retired"
    page.goto(serve(ledger.directory, lambda _: found) + "#B1")
    expect(page.locator("#card-B1 summary b").first).to_contain_text("No longer seen: ")
    expect(page.locator("#card-B1 .contrast")).to_contain_text("Seen at the timeAt most 50")
    expect(page.locator("#card-B1")).not_to_contain_text("Keep paging.")
    expect(page.locator("#answer")).not_to_contain_text("At most 50")


def test_the_states_of_a_run_are_told_apart(page, serve, ledger, found):
    page.goto(serve(ledger.directory, lambda _: found))
    for type, data, state, why in [
        ("sitting", {"step": "run"}, "running", ""),
        ("ended", {"stopped": None}, "finished", ""),
        ("sitting", {"step": "run"}, "running", ""),
        (
            "ended",
            {"stopped": "the budget is spent"},
            "stopped early",
            "The budget is spent. Running again resumes it.",
        ),
        ("sitting", {"step": "run"}, "running", ""),
    ]:
        ledger.append(type, data)
        expect(page.locator("#live")).to_have_text(state)
        expect(page.locator("#trouble")).to_have_text(why)
    ledger.close()  # the lock goes, as when the process is killed
    expect(page.locator("#live")).to_have_text("died")
    expect(page.locator("#trouble")).to_contain_text("again to resume")


def test_a_promise_with_no_probe_is_a_sentence(page, serve, ledger):
    page.goto(serve(ledger.directory, lambda _: report(promises=[promise("untested", type="clamped")])))
    expect(page.locator("#promises .grow")).to_have_text("A larger value is lowered to 500.")
