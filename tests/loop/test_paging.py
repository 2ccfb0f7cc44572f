"""Whole runs against tables whose paging or failed writes have one fault, each beside an honest twin."""

from tests.support.command import findings, skeptic
from tests.support.server import Response
from tests.support.tables import TEXT, WHOLE, Table, serving


def found(directory):
    return {key: each["value"] for key, each in findings(directory).items() if key[0] != "unknown_parameter_accepted"}


class Numbered(Table):
    """Pages by `page[number]` and `page[size]`, states no maximum, and refuses a page past the last."""

    def __init__(self, name, *, cap=1000, bound=1000, past_end=404):
        super().__init__(name, {"name": TEXT}, [{"name": f"row {n}"} for n in range(260)], verbs="list")
        self.cap, self.bound, self.past_end = cap, bound, past_end

    def list(self, query):
        number, size = (query.get(f"page[{name}]", [usual])[0] for name, usual in (("number", "1"), ("size", "20")))
        if not (number.isdecimal() and size.isdecimal() and int(number) and 0 < int(size) <= self.bound):
            return Response(400, {"error": "bad paging"})
        rows = [*self.rows.values()][(int(number) - 1) * min(int(size), self.cap) :][: min(int(size), self.cap)]
        return Response(200, {"data": rows, "total": len(self.rows)}) if rows else Response(self.past_end, {})

    def paths(self):
        paths, counted = super().paths(), WHOLE | {"minimum": 1}
        page = {"type": "object", "properties": {"number": counted, "size": counted}}
        listing = paths[f"/{self.name}"]["get"]
        listing["parameters"] = [{"name": "page", "in": "query", "style": "deepObject", "schema": page}]
        content = listing["responses"]["200"]["content"]["application/json"]
        content["schema"] = {"type": "object", "properties": {"data": content["schema"], "total": WHOLE}}
        return paths


def test_unstated_limits_of_paging_are_measured(tmp_path):
    tables = Numbered("caps", cap=250), Numbered("bounds", bound=200), Numbered("ends", past_end=400), Numbered("twins")
    with serving(*tables) as target:
        skeptic("run", *target, "--dir", tmp_path)
    assert found(tmp_path) == {
        ("limit_capped", "GET /caps", "page[size]"): 250,
        ("requirement_undocumented", "GET /bounds", "page[size]"): 200,
        ("requirement_undocumented", "GET /ends", "page[number]"): None,
    }


class Racks(Table):
    """Only the second rack has jars, and one of those has a number for a name."""

    def answer(self, request, key):
        rack, _, part = key.partition("/")
        if part != "jars" or not self.find(rack, "GET"):
            return super().answer(request, key)
        return Response(200, [{"id": 1, "name": "plum"}, {"id": 2, "name": 7}] if rack == "2" else [])

    def paths(self):
        paths = super().paths()
        jars = paths["/racks"]["get"] | {"parameters": paths["/racks/{id}"]["get"]["parameters"]}
        return paths | {"/racks/{id}/jars": {"get": jars}}


class Failing(Table):
    """Answers 500 to a create that `fails`, having saved the row."""

    def __init__(self, name, fields, fails):
        super().__init__(name, {"name": TEXT, **fields}, verbs="list create read delete")
        self.fails = fails

    def create(self, body):
        answer = super().create(body)
        return Response(500, {}) if self.fails(body) else answer


def test_writes_hide_no_rows_and_a_failure_is_followed_with_its_own_input(tmp_path):
    racks = Racks("racks", {"name": TEXT}, [{"name": "left"}, {"name": "right"}], verbs="list create read delete")
    tables = (
        racks,
        Failing("lids", {"rack_id": WHOLE}, lambda body: body.get("rack_id", 0) > racks.last),
        Failing("corks", {"rack_id": WHOLE}, lambda body: False),
        Failing("pots", {"glaze": TEXT | {"enum": ["matt", "salt"]}}, lambda body: body.get("glaze") == "salt"),
    )
    with serving(*tables) as target:
        skeptic("run", *target, "--allow-writes", "--dir", tmp_path)
    assert set(found(tmp_path)) == {
        ("schema_differs", "GET /racks/{id}/jars", "name"),
        ("error_after_commit", "POST /lids", None),
        ("error_after_commit", "POST /pots", None),
    }
    assert all(table.is_as_found for table in tables)
