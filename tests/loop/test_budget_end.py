"""How a budget ends: the clean-up fits in it, little of it is unused, and no suspicion is left half tested."""

import json

import pytest

from skeptic.cli import main
from skeptic.loop.run import worth
from tests.loop.test_campaign import Careless, confirmed, runs
from tests.support.server import Response, serve
from tests.support.warehouse import TEXT, Warehouse


class Tagging(Warehouse):
    """Each name in a list becomes a row of the resource that the list is called after."""

    def __init__(self):
        super().__init__(3)
        self.tagged, self.tags = self.names[0], self.names[2]

    def _fields(self, name):
        tags = {self.tags: {"type": "array", "items": TEXT, "minItems": 3}}
        return super()._fields(name) | (tags if name == self.tagged else {})

    def _invalid(self, name, body, required):
        if name != self.tagged or not isinstance(body, dict):
            return super()._invalid(name, body, required)
        tags = body.get(self.tags)
        if not (isinstance(tags, list) and all(isinstance(each, str) for each in tags)):
            return f"{self.tags} is invalid"
        if why := super()._invalid(name, body | {self.tags: 0}, required):
            return why
        for title in set(tags) - {row["title"] for row in self.rows[self.tags].values()}:
            if title.startswith("skp"):
                key = next(self._ids)
                self.rows[self.tags][key] = {"id": key, "title": title}
                self.added += 1
        return None


class Failing(Warehouse):
    """A create with a switch on fails, so its row is sought under every name that a hidden one might be asked by."""

    SWITCHES = ("draft", "private", "pinned")

    def _paths(self, name):
        paths = super()._paths(name)
        body = next(iter(paths.values()))["post"]["requestBody"]["content"]["application/json"]["schema"]
        body["properties"] = body["properties"] | {each: {"type": "boolean"} for each in self.SWITCHES}
        return paths

    def _answer(self, request):
        body = request.json if request.method == "POST" and request.body else None
        if isinstance(body, dict) and any(body.get(each) is True for each in self.SWITCHES):
            return Response(500, {"error": "failed"})
        return super()._answer(request)


@pytest.mark.parametrize("make", [Tagging, lambda: Failing(3)], ids=["rows made by the way", "creates that failed"])
def test_the_clean_up_fits_in_the_budget(tmp_path, make):
    api = make()
    runs(api, tmp_path, "--max-calls", 160, "--allow-writes")
    assert api.deletes
    assert 120 < api.calls <= 160


def test_a_high_guess_at_costs_does_not_end_a_run_with_its_budget_unspent(tmp_path, monkeypatch):
    monkeypatch.setattr(worth.Costs, "of", lambda self, lot: 30.0)
    api = Warehouse(20)
    (spec := tmp_path / "openapi.json").write_text(json.dumps(api.description()))
    with serve(api) as server, pytest.raises(SystemExit, match="0"):
        main(["run", str(spec), "--url", server.url, "--dir", str(tmp_path / "out"), "--max-calls", "60"])
    assert 44 <= api.calls <= 60


@pytest.mark.parametrize("calls", [14, 18])
def test_the_last_calls_settle_a_suspicion_before_they_raise_another(tmp_path, calls):
    [report] = runs(Careless(20), tmp_path, "--max-calls", calls)
    assert confirmed(report)
    assert "hypothesis" not in {each["status"] for each in report["findings"]}
