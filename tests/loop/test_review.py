"""`skeptic review`: right answers unlock promises, and wrong ones cause no harm and no false finding."""

import contextlib
import io
import json
import os
import pty
import subprocess
import tomllib
from types import SimpleNamespace

import pytest

from skeptic.cli import main
from skeptic.contract.docs import Docs
from skeptic.contract.load.document import from_document
from skeptic.contract.settings.file import Settings
from skeptic.loop.review.questions import questions
from tests.support.command import document, findings, promise, skeptic, words
from tests.support.model import scripted
from tests.support.server import Response
from tests.support.tables import TEXT, WHOLE, Table, description, serving, text

OWNER = "Wilhelmina"
THEIRS = "a1b2c3d4e5f6a7b8"
SENTENCE = "The name may be normalised."


class Desk:
    """A user in a folder of their own, with one target."""

    def __init__(self, folder, target, *options):
        self.folder, self.target, self.options = folder, target, options
        self.out, self.file = folder / "skeptic-out", folder / "skeptic.toml"

    def __call__(self, *arguments, code=0, **more):
        """A review calls nothing, so it needs no process of its own."""
        if more or arguments[0] != "review":
            return skeptic(*arguments, cwd=self.folder, code=code, **more)
        out, err, ended = io.StringIO(), io.StringIO(), 0
        with contextlib.chdir(self.folder), contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            try:
                main(list(arguments))
            except SystemExit as end:
                ended = end.code or 0
        assert ended == code, out.getvalue() + err.getvalue()
        return subprocess.CompletedProcess(arguments, ended, out.getvalue(), err.getvalue())

    def run(self):
        return self("run", *self.target, *self.options)

    def questions(self):
        return json.loads(self("review", "--json").stdout)["questions"]

    def question(self, type):
        return next(each for each in self.questions() if each["type"] == type)

    def untested(self):
        return sum(each["verdict"] == "untested" for each in document(self.out)["promises"])


class Picky(Table):
    """It takes one region only, and says whose row is in the way."""

    def create(self, body):
        if body["region"] != "emea-north":
            return Response(400, {"error": f"invalid region, must match that of {OWNER}"})
        return super().create(body | {"region": "EMEA (north)"})  # the answer is another name for it


def picky():
    return Picky("sites", {"name": TEXT, "region": TEXT, "floors": WHOLE}, required=["name", "region"])


def test_a_wrong_body_changes_nothing_and_the_right_one_unlocks(tmp_path):
    sites, plain = picky(), Table("notes", {"name": TEXT}, [{"name": "Old"}])
    with serving(sites, plain) as target:
        desk = Desk(tmp_path, target, "--allow-writes")
        desk.file.write_bytes(b"\xef\xbb\xbf# Ours.\r\nrate = 900 # brisk\r\n")
        assert "`skeptic review` asks" in desk.run().stdout
        first, before, made = desk.questions()[0], desk.untested(), len(plain.created)
        assert (first["type"], first["operation"], first["widens"]) == ("body", "POST /sites", False)
        assert "invalid region" in first["refusals"][0]["said"]
        assert OWNER not in json.dumps(first)
        assert "MADE-UP" in first["refusals"][0]["sent"]["region"]

        saved = desk.file.read_bytes()
        for bad in ("", "{", "[]", '{"floors": "x"}', '{"regoin": "x"}', '{"region": null}', '{"password": "x"}'):
            desk("review", first["id"], bad, code=2)
        assert desk.file.read_bytes() == saved

        desk("review", first["id"], '{"region": "mars"}')
        assert not desk.questions()
        assert "The answer for `region` of sites was not used" in desk.run().stdout
        assert "400" in desk.questions()[0]["unused"]["region"]
        assert len(plain.created) - made < made / 4  # what was settled is not tested again
        assert (findings(desk.out), desk.questions()[0]["id"]) == ({}, first["id"])

        desk("review", first["id"], '{"region": "emea-north"}')
        desk("run", "--allow-writes")
    assert desk.untested() <= before - first["unlocks"] / 2
    assert findings(desk.out) == {} and sites.is_as_found and plain.is_as_found
    assert desk.file.read_bytes().startswith(b"\xef\xbb\xbf# Ours.\r\nrate = 900 # brisk\r\n")
    desk("verify")


class Coded(Table):
    def create(self, body):
        if not body.get("code", "").startswith("zq~") or body.get("note") == "bad" or "x" not in body.get("at", "x"):
            return Response(400, {"error": "no"})
        return super().create(body)


def test_a_form_is_filled_anew_and_a_bad_answer_beside_it_loses_nothing(tmp_path):
    fields = {"name": TEXT, "code": TEXT, "note": TEXT, "team": TEXT, "at": {"type": "object"}}
    sites = Coded(
        "sites", fields, [{"name": "Old", "code": "zq~1", "team": "example"}], verbs="list create read delete"
    )
    with serving(sites) as target:
        desk = Desk(tmp_path, target, "--allow-writes")
        desk.file.write_text("# Ours.\n")
        desk.run()
        id = desk.question("body")["id"]
        desk("review", id, '{"code": "zq~{mark}", "note": "bad", "team": "example", "at": {"x": "{mark}"}}')
        desk.run()
    assert len({each["code"] for each in sites.created}) > 3
    for name in ("code", "note", "team", "at"):
        assert any(p["parameter"] == name and p["verdict"] == "held" for p in document(desk.out)["promises"])
    assert [each["observed"] for each in findings(desk.out).values()] == ["A body without it is refused."]  # of `code`
    assert sites.is_as_found

    desk("review", id, "--withdraw")
    assert not tomllib.loads(desk.file.read_text()).get("resources") and desk.file.read_text().startswith("# Ours.")
    assert "no answer" in desk("review", id, "--withdraw", code=2).stderr


def test_a_free_id_is_asked_of_the_body_and_never_sent_as_it_was_answered(tmp_path):
    class Owned(Table):
        def answer(self, request, key):
            if request.method in ("POST", "PATCH") and request.body and "user_id" not in request.json:
                return Response(400, {"error": "user_id is required"})
            return super().answer(request, key)

    notes = Owned("notes", {"name": TEXT, "user_id": TEXT}, [{"name": "Old", "user_id": "wilma"}])
    with serving(notes, Table("users", {"name": TEXT}, verbs="list delete")) as target:
        desk = Desk(tmp_path, target, "--allow-writes")
        desk.run()
        first = desk.questions()[0]
        assert (first["type"], first["unknown"]) == ("body", ["user_id"])
        assert "may go unused" in desk("review", first["id"], '{"user_id": "wilma"}').stdout
        desk.run()
    assert "wilma" not in notes.values("user_id") and notes.is_as_found
    assert promise(desk.out, "PATCH /notes/{id}", "name", "stored")["verdict"] == "held"


def test_what_lacks_a_parent_is_counted_for_the_parents_body():
    notes, zones = Table("notes", {"name": TEXT}), Table("zones", {"name": TEXT})
    described = description(zones)
    for path, item in notes.paths().items():
        for operation in item.values():
            operation.setdefault("parameters", []).append({"name": "zone", "in": "path", "required": True})
        described["paths"]["/zones/{zone}" + path] = item
    reasons = {
        "POST /zones": "no row of zones could be made: it answered 400; give valid values under [resources.zones.body]",
        "POST /zones/{zone}/notes": "it would write under a row that Skeptic did not create; see --param",
    }
    promises = [
        SimpleNamespace(operation=key, parameter=None, verdict="untested", reason=why) for key, why in reasons.items()
    ]
    (asked,) = questions(SimpleNamespace(promises=promises, findings=[]), Docs(from_document(described), Settings()))
    assert (asked.topic.type, asked.operation, asked.unlocks) == ("body", "POST /zones", 2)


def test_a_body_with_someones_id_is_never_sent(tmp_path):
    class Merging(Picky):
        def create(self, body):
            row = next((each for each in self.rows.values() if each["region"] == body["region"]), None)
            return self.update(row, body) if row else super().create(body)

    sites = Merging(
        "sites", {"name": TEXT, "region": TEXT}, [{"name": "Old", "region": THEIRS}], required=["name", "region"]
    )
    with serving(sites) as target:
        desk = Desk(tmp_path, target, "--allow-writes")
        desk.run()
        assert "may go unused" in desk("review", desk.question("body")["id"], json.dumps({"region": THEIRS})).stdout
        desk.run()
    assert THEIRS not in sites.values("region") and sites.is_as_found
    assert findings(desk.out) == {}
    again = desk.question("body")
    assert again["widens"]
    assert "only at a terminal" in desk("review", again["id"], json.dumps({"region": THEIRS}), code=2).stderr


@pytest.mark.parametrize("id", ["2", "999"])
def test_a_foreign_or_unknown_id_is_only_read(tmp_path, id):
    notes = Table("notes", {"name": TEXT}, [{"name": "One"}, {"name": "Two"}], verbs="read update delete")
    with serving(notes) as target:
        desk = Desk(tmp_path, target, "--allow-writes")
        desk.run()
        before = desk.untested()
        desk("review", desk.question("value")["id"], id)
        desk("check", "--allow-writes")
    assert notes.is_as_found and not notes.sent
    assert findings(desk.out) == {}
    assert (desk.untested() < before) == (id == "2")


class Ranked(Table):
    def create(self, body):
        return super().create({**body, "rank": self.last % 3 + 1})


def ranked():
    fields = {"name": TEXT, "rank": {**WHOLE, "readOnly": True}}
    return Ranked("notes", fields, [{"name": f"Old {n}", "rank": n % 3 + 1} for n in range(8)])


@pytest.mark.parametrize(
    "lines",
    [
        'tentative = ["resources.notes.key"]\n[resources.notes]\nkey = ["rank"]',
        'tentative = ["listings.GET /notes.id"]\n[listings."GET /notes"]\nid = "rank"',
    ],
)
def test_a_wrong_id_field_is_found_out(tmp_path, lines):
    notes = ranked()
    with serving(notes) as target:
        desk = Desk(tmp_path, target, "--allow-writes")
        desk.file.write_text(lines)
        desk.run()
    assert notes.is_as_found
    assert findings(desk.out) == {}


def test_no_row_is_restored_at_the_address_of_a_wrong_key(tmp_path):
    notes = ranked()
    with serving(notes) as target:
        desk = Desk(tmp_path, target, "--allow-writes")
        desk.file.write_text('[resources.notes]\nkey = ["rank"]')
        desk.run()
    assert {id: notes.rows[id] for id in notes.at_start} == notes.at_start


class Folding(Table):
    def create(self, body):
        return super().create({**body, "name": body["name"].lower()})


def folding():
    return Folding("tags", {"name": text(SENTENCE)}, verbs="list create read delete")


def test_a_ruling_holds_until_its_sentence_changes(tmp_path):
    tags = folding()
    with serving(tags) as target:
        desk = Desk(tmp_path, target, "--allow-writes")
        desk.run()
        (subject,), question = findings(desk.out, "doubtful"), desk.question("sentence")
        assert question["sentence"] == SENTENCE

        desk("review", question["id"], "not-an-excuse")
        desk("review", question["id"], "--withdraw")
        assert not tomllib.loads(desk.file.read_text()).get("ruling") and desk.question("sentence")
        assert question["claim"] in question["question"]
        desk("review", question["id"], "misread")
        desk("run", "--allow-writes")
        assert subject in findings(desk.out, "refuted") and not desk.questions()
        desk.file.write_text("")
        desk.run()
        desk("review", question["id"], "not-an-excuse")
        desk("review", question["id"], "Documented")
        assert len(tomllib.loads(desk.file.read_text())["ruling"]) == 1
        desk.run()
        assert subject in findings(desk.out, "refuted") and not desk.questions()

        tags.fields["name"] = text("The name may be normalised first.")
        desk.run()
        assert subject in findings(desk.out, "doubtful")
        assert desk.question("sentence")["id"] != question["id"]

        with scripted([{"answers": [{"question": 1, "answer": "not-an-excuse"}]}]) as model:
            desk("review", env=model.env("reflector"))
        assert tomllib.loads(desk.file.read_text())["ruling"][-1]["model"] == "scripted"
        assert "A model ruled" in desk.run().stdout
    assert subject in findings(desk.out)
    desk("verify")


def test_only_a_terminal_widens_what_may_be_called(tmp_path):
    said = {"list": "Lists the alerts and marks them as read."}
    with serving(
        Table("alerts", {"name": TEXT}, [{"name": "Old"}], verbs="list", said=said),
        Table("notes", {"name": TEXT}, [{"name": "Old"}]),
    ) as target:
        desk = Desk(tmp_path, target)
        desk.run()
        question, before = desk.question("read"), desk.untested()
        assert question["widens"] and question["words"] == said["list"]
        assert 'reads = ["GET /alerts"]' in question["answer"]
        desk("review", question["id"], "yes", code=2)
        with scripted([{"answers": [{"question": 1, "answer": "yes"}]}]) as model:
            desk("review", env=model.env("reflector"))
        assert not (desk.file.exists() or model.requests)

        ours, theirs = pty.openpty()
        os.write(ours, b"perhaps\nyes\n\x04")
        subprocess.run(words("review"), stdin=theirs, stdout=theirs, cwd=tmp_path, timeout=60, check=True)
        os.close(ours), os.close(theirs)
        assert tomllib.loads(desk.file.read_text())["reads"] == ["GET /alerts"]
        desk.run()
    assert desk.untested() < before
