from contextlib import closing

import pytest

from skeptic.publish.guards import write_guards
from skeptic.publish.manual import manual
from skeptic.serve.offer import Offer
from skeptic.trials.gateway import Gateway
from skeptic.trials.runner import Plan, Trial


@pytest.fixture
def trial(tmp_path):
    """Runs a trial of a report's findings in tmp_path, and gives its trials.json."""

    def run(report, job, headers=None, **chosen):
        if not (tmp_path / "TOOLS.md").exists():
            (tmp_path / "TOOLS.md").write_text(manual(report, report.findings, [])["TOOLS.md"])
            write_guards(report, tmp_path)
        plan = Plan(tmp_path, "scripted", **{"arms": "wiped,guards", "recipes": "none", "pairs": 2, "seed": 1} | chosen)
        with closing(Gateway(Offer(report, allow_writes=True), report.target, headers or {})) as gateway:
            return Trial(plan, job, gateway, lambda line: None).run()

    return run
