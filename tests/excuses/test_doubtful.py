"""What becomes of a fault that a sentence may describe, over whole runs."""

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
