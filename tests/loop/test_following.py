"""A written field is read back wherever its value comes back."""

import base64

from skeptic.contract.model.places import Trip, place_of
from tests.experiments.written import Written, docs_of, items, reply
from tests.support.command import findings, promise, skeptic
from tests.support.server import Response
from tests.support.tables import TEXT, WHOLE, Table, serving


class Nested(Table):
    """Shows `note` deeper down, `rank` under another name and `text` in base64. It may cut a note short."""

    def __init__(self, name, longest=None):
        super().__init__(name, {"name": TEXT, "note": TEXT, "rank": WHOLE, "text": TEXT}, verbs="create read delete")
        self.longest = longest

    def read(self, row):
        inner = {"note": row.get("note", "")[: self.longest], "standing": row.get("rank")}
        text = base64.b64encode(row.get("text", "").encode()).decode()
        return Response(200, {"id": row["id"], "name": row["name"], "text": text, "about": inner})

    def create(self, body):
        return Response(201, self.read(super().create(body).body).body)

    def schema(self, verb):
        return super().schema(verb) if verb == "create" else {"type": "object"}


def test_a_fault_is_found_where_the_field_comes_back(tmp_path):
    tables = Nested("cards", longest=40), Nested("slips")
    with serving(*tables) as target:
        skeptic("run", *target, "--allow-writes", "--dir", tmp_path)
    assert {each for each in findings(tmp_path) if each[0] != "unknown_parameter_accepted"} == {
        ("value_truncated", "POST /cards", "note")
    }
    assert promise(tmp_path, "POST /slips", "rank", "stored")["verdict"] == "held"
    assert promise(tmp_path, "POST /slips", "text", "stored")["verdict"] == "held"
    assert all(table.is_as_found for table in tables)


def test_a_member_that_matches_by_chance_is_no_place():
    trips = [Trip({"rank": 7}, {"size": 7}), Trip({"rank": 31}, {"size": 7})]
    assert place_of("rank", trips) is None
    assert place_of("rank", trips[:1]) is None
    flags = [Trip({"pinned": each}, {"fresh": each, "is_pinned": each}) for each in (True, False)]
    assert place_of("pinned", flags) == "is_pinned"


def test_a_slug_that_is_made_from_a_field_is_not_its_place():
    trips = [Trip({"title": "skpa"}, {"slug": "skpa"}), Trip({"title": "skpb Q"}, {"slug": "skpb-q"})]
    assert place_of("title", trips) is None


def test_words_in_a_title_count_as_the_fields_docs():
    title = "Who made it. A value sent here is ignored."
    docs = docs_of(items({"maker": TEXT | {"title": title}}))
    written = Written(
        docs, "POST /items", "maker", notes={"key": [1], "sent": {"maker": "me"}, "before": {"maker": "x"}}
    )
    written.then("write", reply("POST /items", {"id": 1}, 201, sent={"maker": "me"}))
    written.then("read", reply("GET /items/{id}", {"id": 1, "maker": "x"}))
    assert [bool(fault.excuse) for fault in written.judged("plain_value").faults] == [True]
