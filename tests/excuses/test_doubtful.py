"""What becomes of a fault that a sentence may describe, over whole runs."""

import json
from dataclasses import replace

from tests.support.command import findings, promise, skeptic
from tests.support.notes import Notes, serving

CAP = ("limit_capped", "GET /notes", "limit")


class Worded(Notes):
    overview = ""

    def description(self):
        described = super().description()
        return described | {"info": described["info"] | {"description": self.overview}}


def test_a_finding_is_doubtful_while_a_sentence_may_describe_it(tmp_path):
    notes, ids = Worded(rows_at_start=45, cap=25), set()
    told = "Pages may be shorter than you asked for."
    with serving(notes) as (target, _):
        for notes.overview, status, verdict in (
            (told, "doubtful", "untested"),
            ("Attachments may be up to 25 MB.", "confirmed", "broken"),
            (told, "doubtful", "untested"),
        ):
            skeptic("run", *target, "--dir", tmp_path / "out")
            found, limit = findings(tmp_path / "out", status)[CAP], promise(tmp_path / "out", *CAP[1:], "maximum")
            assert (found.get("excuse") or {}).get("quote") == (told if status == "doubtful" else None)
            assert limit["verdict"] == verdict
            assert limit["reason"].endswith(f"see {found['id']}")
            ids.add(found["id"])
    assert len(ids) == 1
    skeptic("verify", "--dir", tmp_path / "out")


class Cutting(Worded):
    """It takes a title of any length, since it cuts it before it looks at the limit."""

    def answer(self, request):
        if request.method == "POST" and isinstance(request.json.get("title"), str):
            body = request.json | {"title": request.json["title"][: self.cut]}
            request = replace(request, body=json.dumps(body).encode())
        return super().answer(request)


def test_a_doubtful_cause_explains_its_symptoms(tmp_path):
    notes = Cutting(cut=60)
    notes.overview = "A long `title` is cut."
    with serving(notes) as (target, _):
        skeptic("run", *target, "--allow-writes", "--dir", tmp_path / "out")
    assert list(findings(tmp_path / "out", "doubtful")) == [("value_truncated", "POST /notes", "title")]
    assert list(findings(tmp_path / "out", "refuted")) == [("constraint_unenforced", "POST /notes", "title")]
    assert findings(tmp_path / "out", "confirmed") == {}
