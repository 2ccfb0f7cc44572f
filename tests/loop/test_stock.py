"""What listing experiments cost: the rows that are made for them, and the pages that they share."""

from collections import Counter, defaultdict

from skeptic.experiments.registry import experiments
from skeptic.ledger.store import Ledger
from skeptic.loop.journal import Journal
from tests.support.command import findings, skeptic
from tests.support.server import Response
from tests.support.tables import TEXT, Table, serving


class Capped(Table):
    """Allows pages of 1,000 rows, and serves 30."""

    def __init__(self):
        super().__init__("jars", {"name": TEXT}, [{"name": f"jar {n}"} for n in range(10)], verbs="list create delete")
        self.longest = 0

    def list(self, query):
        start, size = (query.get(name, [usual])[0] for name, usual in (("offset", "0"), ("limit", "20")))
        if query.keys() - {"offset", "limit"} or not (start.isdecimal() and size.isdecimal() and 0 < int(size) <= 1000):
            return Response(400, {"error": "bad paging"})
        self.longest = max(self.longest, len(self.rows))
        return Response(200, [*self.rows.values()][int(start) :][: min(int(size), 30)])

    def paths(self):
        paths = super().paths()
        paths["/jars"]["get"]["parameters"][0]["schema"]["maximum"] = 1000
        return paths


def test_a_listing_is_filled_only_until_its_cap_shows(tmp_path):
    jars = Capped()
    with serving(jars) as target:
        skeptic("run", *target, "--dir", tmp_path, "--allow-writes")
    assert findings(tmp_path)["limit_capped", "GET /jars", "limit"]["value"] == 30
    assert 30 < jars.longest <= 100
    assert jars.is_as_found


def test_checks_share_pages_but_none_has_one_twice_or_out_of_turn(tmp_path):
    jars = Capped()
    jars.rows |= {n: {"id": n, "name": f"jar {n}"} for n in range(11, 45)}
    with serving(jars) as target:
        skeptic("run", *target, "--dir", tmp_path)
    assert ("limit_capped", "GET /jars", "limit") in findings(tmp_path)
    citing = defaultdict(Counter)
    with Ledger.open(tmp_path) as ledger:
        journal = Journal(ledger)
        for reading in journal.readings:
            check, cited = journal.probes[reading.probe].check, [seq for _, seq in reading.seen]
            if check.operation == "GET /jars" and experiments()[check.experiment].phase == "read":
                assert cited == sorted(set(cited))
                for seq in cited:
                    citing[seq][check.id] += 1
    assert any(len(checks) > 1 for checks in citing.values())
    assert {times for checks in citing.values() for times in checks.values()} == {1}
