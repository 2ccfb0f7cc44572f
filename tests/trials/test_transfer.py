"""`skeptic run --learn-from`, on the invoices of two lab seeds that share no names."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from lab.plan import Plan
from skeptic.core.errors import InputError
from skeptic.ledger.store import Ledger
from skeptic.loop.journal import Journal
from skeptic.loop.run import transfer
from tests.support.lab import running_lab

SOURCE, UNSEEN = 3, 9  # on both, the flag for hidden rows is show_ and the seed's own word for archived
LIES = ["hidden_archived", "truncation"]


def run(directory, seed, lies, *options):
    paths = [each.path for key, each in Plan(seed).operations.items() if re.fullmatch(r"(vendor|invoice)\.\w+", key)]
    wanted = [f"--include={path}" for path in set(paths) if path.count("/") == paths[0].count("/") or "{" in path]
    with running_lab(seed, lies=lies) as lab:
        headers = [f"--header={name}: {value}" for name, value in lab.headers.items()]
        command = [sys.executable, "-m", "skeptic", "run", lab.spec, *headers, *wanted, f"--dir={directory}", *options]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    home = tmp_path_factory.mktemp("sources")
    run(home / "one", SOURCE, LIES, "--allow-writes")
    shutil.copytree(home / "one", home / "two")
    return [home / "one", home / "two"]


def test_patterns(sources, tmp_path):
    patterns = transfer.learn([*sources, sources[0], tmp_path], tmp_path)
    assert patterns.targets == 2
    assert (patterns.suggestions.flags, patterns.suggestions.lengths) == ((1,), {300})
    assert transfer.guessed_flags("deleted", patterns.suggestions.flags)[0] == {"show_deleted": True}
    names = Plan(SOURCE).names
    assert not [role for role in ("invoice", "vendor", "title", "archived") if names[role] in repr(patterns)]

    with Ledger.open(sources[0]) as ledger:
        agenda = Journal(ledger).agenda
    waves = patterns.waves(agenda)
    assert sorted(probe.id for wave in waves for probe in wave) == sorted(probe.id for probe in agenda)
    assert {probe.check.experiment for wave in waves[:-1] for probe in wave} == {"hidden_state", "long_value"}
    assert transfer.Patterns().waves(agenda) == [agenda]


def test_an_untested_promise_gets_a_warning_and_no_finding(sources, tmp_path):
    printed = run(tmp_path, UNSEEN, [], "--learn-from", *map(str, sources))
    assert re.search(r"Provisional.*\n.*stored shorter.* Seen on 2 of 2 other targets, and untested here", printed)
    assert json.loads((tmp_path / "findings.json").read_text())["findings"] == []
    assert "shorter" not in (tmp_path / "TOOLS.md").read_text()


def test_directory_without_a_ledger(tmp_path):
    with pytest.raises(InputError, match="nowhere"):
        transfer.learn([tmp_path / "nowhere"], tmp_path)
