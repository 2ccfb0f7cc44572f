import json

from skeptic.experiments.listings.page_cap import PageCap
from skeptic.loop.opening import JUDGE_VERSION
from tests.replay.verdicts import FILE, digests, unversioned

RECORDED = json.loads(FILE.read_text())


def test_no_verdict_changes_unless_the_judge_version_does(tmp_path):
    remedy = "raise JUDGE_VERSION, then run `python -m tests.replay.verdicts`"
    assert not unversioned(RECORDED, digests(tmp_path)), remedy
    assert RECORDED["judge"] == JUDGE_VERSION, "run `python -m tests.replay.verdicts`"


def test_a_changed_verdict_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr(PageCap, "faults", lambda *_: ())
    assert unversioned(RECORDED | {"judge": JUDGE_VERSION}, digests(tmp_path)) == ["page_cap"]
