"""A short budget goes to what is cheap and likely, and each further run goes on from there."""

import json

from skeptic.experiments.checks import Check
from skeptic.ledger.store import Ledger
from skeptic.loop.journal import Journal
from skeptic.loop.run.breadth import first_looks
from skeptic.loop.run.worth import Offer, best
from tests.support.command import document, skeptic
from tests.support.server import serve
from tests.support.warehouse import Warehouse


class Careless(Warehouse):
    """Every listing gives its ranks as text. It notes what is written to."""

    def __init__(self, size):
        super().__init__(size)
        self.methods, self.written = [], set()

    def __call__(self, request):
        response = super().__call__(request)
        self.methods.append(request.method)
        if request.method == "POST":
            self.written.add(request.path.rpartition("/")[2])
        for row in response.body if isinstance(response.body, list) else ():
            row |= {"rank": str(row["rank"])} if "rank" in row else {}
        return response


def runs(api, folder, *options, times=1):
    """What each run leaves in findings.json."""
    folder.mkdir(exist_ok=True)
    (folder / "openapi.json").write_text(json.dumps(api.description()))
    found = []
    with serve(api) as server:
        for _ in range(times):
            skeptic("run", folder / "openapi.json", "--url", server.url, "--dir", folder / "out", *options)
            found.append(document(folder / "out"))
    assert api.added == 0
    return found


def confirmed(report):
    return {each["operation"] for each in report["findings"] if each["status"] == "confirmed"}


def test_allowing_writes_loses_nothing_on_a_small_budget(tmp_path):
    [reading] = runs(Careless(20), tmp_path / "reading", "--max-calls", 60)
    [writing] = runs(Careless(20), tmp_path / "writing", "--max-calls", 60, "--allow-writes")
    assert len(confirmed(writing)) >= len(confirmed(reading)) >= 5


def test_resources_are_learned_in_their_turn_and_further_runs_go_on(tmp_path):
    api = Careless(30)
    first, second = runs(api, tmp_path, "--max-calls", 200, "--allow-writes", times=2)
    assert api.calls <= 400
    assert set(api.methods[:20]) == {"GET"}
    assert 0 < len(api.written) < len(api.names) / 2
    assert first["remainder"]["tested"] < second["remainder"]["tested"]
    assert confirmed(first) <= confirmed(second)
    assert "hypothesis" not in {each["status"] for each in second["findings"]}


def test_one_cause_is_confirmed_once_and_its_evidence_verifies(tmp_path):
    runs(Careless(10), tmp_path, "--max-calls", 100)
    with Ledger.open(tmp_path / "out") as ledger:
        readings = sorted(len(each.sightings) for each in Journal(ledger).beliefs() if each.status == "confirmed")
    assert readings[-1] == 3
    assert readings.count(1) >= 3
    skeptic("verify", "--dir", tmp_path / "out")


def test_a_preparation_is_made_only_when_its_offers_pay_for_it():
    plain = [Offer([], 1, 2, ()) for _ in range(10)]
    dear = Offer([], 2, 2, ("rows",))
    assert best([dear, *plain], {"rows": 30}, 20) == plain
    assert best([*[dear] * 30, *plain], {"rows": 30}, 20) == [dear] * 30


def test_a_short_run_without_writes_says_which_promises_need_them(tmp_path):
    [report] = runs(Careless(10), tmp_path, "--max-calls", 20)
    reasons = [each["reason"] for each in report["promises"] if each["operation"].startswith("POST")]
    assert sum("--allow-writes" in each for each in reasons) > len(reasons) / 2


def test_each_operation_is_owed_one_first_look_by_an_experiment():
    def check(experiment, operation, parameter):
        return Check(experiment, operation, parameter, "", "It works.", "filter")

    bounds = [check("broken_input", f"GET /{rows}", name) for rows in ("jobs", "tags") for name in ("colour", "state")]
    deep = check("wildcards", "GET /jobs", "colour")
    assert first_looks([*bounds, deep], []) == {"broken_input GET /jobs colour", "broken_input GET /tags colour"}
    assert first_looks([*bounds[1:], deep], bounds[:1]) == {"broken_input GET /tags colour"}


def test_each_filter_is_owed_a_look_of_its_own():
    colour, state = (Check("filter", "GET /jobs", name, "", "It works.", "filter") for name in ("colour", "state"))
    assert first_looks([state], [colour]) == {state.id}
