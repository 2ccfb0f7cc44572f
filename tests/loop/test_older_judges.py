import tarfile

import pytest

from skeptic.ledger.store import Ledger
from skeptic.loop import judging, verify
from tests.support.command import ROOT


@pytest.mark.parametrize("error", [KeyError, IndexError, ValueError])
def test_a_judge_that_cannot_read_an_older_versions_evidence_is_no_damage(tmp_path, monkeypatch, error):
    def judge(*_):
        raise error("a note that was not recorded then")

    with tarfile.open(ROOT / "tests" / "released" / "9205dc2.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.setattr(judging, "judge", judge)
    with Ledger.open(tmp_path / "notes") as ledger:
        result = verify.verify(ledger)
    assert (result.problems, result.verdicts) == ([], 0) and result.older > 40
