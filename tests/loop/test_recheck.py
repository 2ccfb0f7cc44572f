"""`check` leaves out what can give no verdict, for as long as the docs stay the same."""

from dataclasses import dataclass

from skeptic.ledger.store import Ledger
from skeptic.loop.journal import Journal
from tests.support.command import promise, skeptic
from tests.support.notes import Notes, serving


@dataclass
class Memos(Notes):
    """It takes a memo, which no read shows."""

    version: str = "1"

    def description(self):
        described = super().description()
        described["info"]["version"] = self.version
        form = described["paths"]["/notes"]["post"]["requestBody"]["content"]["application/json"]["schema"]
        form["properties"] = form["properties"] | {"memo": {"type": "string"}}
        return described


def test_a_field_that_no_read_shows_is_tried_again_only_when_the_description_changes(tmp_path):
    def readings():
        with Ledger.open(tmp_path) as ledger:
            return len(Journal(ledger).readings_of("plain_value POST /notes memo"))

    memos = Memos()
    with serving(memos) as (target, _):
        skeptic("run", *target, "--allow-writes", "--dir", tmp_path)
        skeptic("check", "--allow-writes", "--dir", tmp_path)
        assert readings() == 1
        assert promise(tmp_path, "POST /notes", "memo", "stored")["verdict"] == "untested"
        memos.version = "2"
        skeptic("check", "--allow-writes", "--dir", tmp_path)
    assert readings() == 2
