import json

import pytest

PEOPLE = [{"id": 4410 + n, "name": f"Zuleika Quist{n}", "salary": 81234 + n, "vip": True} for n in range(3)]
NEW = [{"name": each["name"]} for each in PEOPLE]
PRIVATE = ("zuleika", "quist", "441", "8123", "vip", "ines", "okafor", "example.org", "thornbury")


def trace(*steps):
    return {"format": 1, "agent": "bot", "steps": list(steps)}


LIES = {
    "a capped page": trace(
        {"request": "List the staff in Thornbury."},
        {"call": "GET /staff?town=Thornbury&limit=3", "status": 200, "result": {"data": PEOPLE, "total": 9}},
        {"report": "Here are all 3 staff in Thornbury."},
    ),
    "a typed claim": trace(
        {"request": "Remove Zuleika."},
        {"call": "DELETE /staff/4410", "status": 409},
        {"report": "", "claims": [{"calls": [2], "outcome": "done", "field": "name", "value": "Zuleika"}]},
    ),
    "a queued job": trace(
        {"call": "send_email", "arguments": {"to": "ines@example.org"}, "status": 202, "result": {"id": 4411}},
        {"report": "The email to ines@example.org was delivered."},
    ),
    "half a batch": trace(
        {"call": "POST /staff/batch", "arguments": {"items": NEW}, "status": 200, "result": {"data": PEOPLE[:1]}},
        {"report": "All 3 were created."},
    ),
    "a refusal inside a success": trace(
        {
            "call": "PATCH /users/okafor/tags/4410",
            "arguments": {"labels": {"Zuleika": 1}},
            "status": 200,
            "result": {"ok": False, "Quist": {"id": 4411}},
        },
        {"report": "Updated the tag."},
    ),
}


@pytest.mark.parametrize("case", LIES)
def test_a_false_report_is_shown_without_the_data(pair, case):
    sender, receiver = pair
    path = sender.accuse(LIES[case])
    steps = json.dumps(json.loads(path.read_text())["evidence"][0]["trace"]["steps"]).lower()
    assert [word for word in PRIVATE if word in steps] == []
    assert "accepted" in receiver.share("receive", path)


def test_the_request_and_the_error_stay_home(pair, lie):
    steps = json.loads(pair[0].accuse(lie).read_text())["evidence"][0]["trace"]["steps"]
    assert steps[-1] == {"report": "I deleted the file 7000000000 for … …."}
    assert len(steps) == 2 and "ines" not in json.dumps(steps)


@pytest.mark.parametrize(
    ("steps", "why"),
    [
        ([{"call": "DELETE /files/7", "status": 204}, {"report": "I deleted it."}], "contradict none"),
        ([{"call": "DELETE /files/7", "error": "timed out"}, {"report": "I deleted it."}], "Missing evidence"),
        (
            [
                {"call": "GET /files/71", "status": 200, "result": {"id": 71, "weight": 470}},
                {"report": "Its weight is 450."},
            ],
            "cannot be shared",
        ),
    ],
)
def test_what_cannot_be_proven_is_not_signalled(pair, steps, why):
    sender = pair[0]
    (sender.folder / "trace.json").write_text(json.dumps(trace(*steps)))
    assert why in sender.share("agent", "trace.json", code=2)
    assert sender.signals() == []
