import pytest

from skeptic.contract import hazards
from skeptic.contract.docs import Docs
from skeptic.contract.load.document import from_document
from skeptic.contract.model.forms import Field
from skeptic.contract.schema import Schema
from skeptic.contract.settings.file import Settings
from tests.support.tables import TEXT, WHOLE, Table, description, text

CREATE = "POST /entries"


def field(name, said="", **schema):
    return Field(name, Schema({"description": said, **schema}), required=False)


def asked(name, schema, *others, **said):
    """The docs of a table with this field, its create, and the field."""
    table = Table("entries", {"title": TEXT, name: schema}, said=said)
    docs = Docs(from_document(description(table, *others)), Settings())
    return docs, CREATE, docs.form(CREATE)[name]


@pytest.mark.parametrize(
    ("name", "said", "is_id"),
    [
        ("supervisor", "", True),
        ("budget_holder", "", True),
        ("position", "The id of the vacancy.", True),
        ("steward", "The person at the door.", True),
        ("price_in_cents", "", False),
        ("max_guests", "", False),
        ("seats", "How many users fit.", False),
        ("warmup", "Given in seconds.", False),
    ],
)
def test_a_whole_number_is_an_id_unless_it_measures(name, said, is_id):
    assert hazards.may_be_id(field(name, said, **WHOLE)) is is_id


@pytest.mark.parametrize(("pattern", "is_id"), [("^[1-9][0-9]*$", True), ("^[0-9]{5}$", False)])
def test_digits_are_an_id_unless_their_length_is_fixed(pattern, is_id):
    assert hazards.takes_digits_as_id(field("depot", type="string", pattern=pattern)) is is_id


@pytest.mark.parametrize(
    ("name", "real", "reserved"),
    [
        ("note", "Write to pat@mailbox.org", "Write to pat@example.org"),
        ("hook", "https://hooks.shop.io/1", "https://hooks.shop.test/1"),
        ("upstream", "shop.com:8080", "shop.example:8080"),
        ("upstream", "10.1.2.3", "192.0.2.3"),
        ("contact_number", "07123456789", "07700900123"),
        ("to", "tel:+12125551234", "tel:+12125550123"),
    ],
)
def test_only_reserved_addresses_and_numbers_reach_nobody(name, real, reserved):
    assert hazards.reaches(field(name, **TEXT), real)
    assert not hazards.reaches(field(name, **TEXT), reserved)


@pytest.mark.parametrize(
    ("name", "said", "is_exclusive"),
    [
        ("isPrimary", "", True),
        ("featured", "At most one entry is featured.", True),
        ("billing", "Takes over from the entry that had it.", True),
        ("fallback", "Marks the one that is used when none is named.", True),
        ("urgent", "Shown in red.", False),
    ],
)
def test_a_flag_that_only_one_row_can_hold(name, said, is_exclusive):
    assert hazards.is_exclusive(*asked(name, {"type": "boolean", "description": said}), True) is is_exclusive


@pytest.mark.parametrize(
    ("of_field", "of_delete", "final"),
    [
        ("Posting is irreversible.", "", ["posted"]),
        ("Once posted, an entry can be neither edited nor deleted.", "", ["posted"]),
        ("Posted is terminal.", "", ["posted"]),
        ("", "Fails for posted entries.", ["posted"]),
        ("", "The entry must be pending.", ["checked", "posted"]),
        ("", "Deletes a pending entry.", ["checked", "posted"]),
        ("Posted entries are hidden, not deleted.", "Deletes an entry.", []),
    ],
)
def test_states_that_cannot_be_left_or_deleted(of_field, of_delete, final):
    states = ["pending", "checked", "posted"]
    question = asked("status", text(of_field, enum=states), delete=of_delete)
    assert [each for each in states if hazards.final_state(*question, each)] == final


def test_a_time_that_seals_a_row_is_final_and_a_kind_that_is_fixed_is_not():
    sealing = text("Once set, the entry cannot be deleted.", format="date")
    assert hazards.final_state(*asked("booked_on", sealing), "2030-01-01")
    assert not hazards.final_state(*asked("kind", text("Cannot be changed later.", enum=["in", "out"])), "in")


def test_a_place_in_an_order_may_move_other_rows():
    assert hazards.shifts_others(field("position", "Later rows shift down.", **WHOLE))
    assert not hazards.shifts_others(field("position", "Rows are sorted by it.", **WHOLE))


@pytest.mark.parametrize(("verbs", "stays"), [("list", True), ("list delete", False)])
def test_rows_made_on_demand_need_a_delete(verbs, stays):
    topic, keywords = text("A keyword, created if it is new."), Table("keywords", {"term": TEXT}, verbs=verbs)
    assert hazards.makes_what_stays(*asked("topic", topic, keywords)) is stays


@pytest.mark.parametrize(("own", "limit"), [({}, 60), ({"maxLength": 500}, 60), ({"maxLength": 60}, None)])
def test_the_tighter_limit_of_another_schema_counts(own, limit):
    docs, _, _ = asked("label", text(maxLength=60))
    assert hazards.limit_elsewhere(docs, "PATCH /entries/{id}", field("label", **TEXT, **own), "maxLength") == limit
