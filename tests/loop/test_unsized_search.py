"""A search that takes no size is held to returning every match."""

from tests.support.command import findings, skeptic
from tests.support.server import Response
from tests.support.tables import TEXT, Table, serving


class Searched(Table):
    def __init__(self, name, most=None, **more):
        super().__init__(name, {"name": TEXT}, verbs="list create read delete", **more)
        self.most = most

    def list(self, query):
        if query.keys() - {"q"}:
            return Response(400, {"error": "unknown parameter"})
        found = [row for row in self.rows.values() if query.get("q", [""])[0] in row["name"]]
        return Response(200, found[: self.most] if "q" in query else found)

    def paths(self):
        paths = super().paths()
        paths[f"/{self.name}"]["get"]["parameters"] = [{"name": "q", "in": "query", "schema": TEXT}]
        return paths


def test_only_a_silent_cap_is_published(tmp_path):
    tables = Searched("cards", 5), Searched("slips"), Searched("hints", 5, said={"list": "Gives the best matches."})
    with serving(*tables) as target:
        skeptic("run", *target, "--allow-writes", "--dir", tmp_path)
    assert {key: each["value"] for key, each in findings(tmp_path).items()} == {("limit_capped", "GET /cards", None): 5}
    assert ("limit_capped", "GET /hints", None) in findings(tmp_path, "doubtful")
    assert all(table.is_as_found for table in tables)
