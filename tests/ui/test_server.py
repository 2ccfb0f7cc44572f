import shutil
import time

import httpx
import pytest

from skeptic.core.errors import InputError
from skeptic.ledger.store import Ledger
from skeptic.ui.server import listen
from skeptic.ui.watch import Watch
from tests.publish.reports import finding, probe, report


def test_it_is_read_only_and_refuses_a_foreign_host(serve, ledger):
    found = report(finding(), probes=[probe(ledger, 1)])
    with httpx.Client(base_url=serve(ledger.directory, lambda _: found), trust_env=False) as client:
        for path in ("/", "/view", "/probes/probe-001"):
            assert client.get(path).status_code == 200
            assert client.get(path, headers={"Host": "localhost:1"}).status_code == 200
            assert client.get(path, headers={"Host": "127.0.0.1.evil.test"}).status_code == 400
            assert client.post(path).status_code == 405
        for path in ("/ledger.sqlite", "/probes/..%2Fledger.sqlite", "/probes/probe-999", "/docs"):
            assert client.get(path).status_code == 404


def test_a_busy_port():
    with listen(0) as taken, pytest.raises(InputError, match="--port"):
        listen(taken.getsockname()[1])


def changed(watch, version):
    for _ in range(200):
        if "view" in (reply := watch.since(version)):
            return reply
        time.sleep(0.01)
    pytest.fail("the change was not noticed")


def test_the_report_is_rebuilt_only_when_something_changed(ledger):
    builds, found = [], report()
    watch = Watch(ledger.directory, lambda _: builds.append(1) or found)
    version = watch.since("")["version"]
    for _ in range(10):
        assert watch.since(version) == {"version": version}
        time.sleep(0.01)
    assert len(builds) == 1
    ledger.append("note", {})
    version = changed(watch, version)["version"]
    (ledger.directory / "trials.json").write_text("{}")
    assert "cannot be read" in changed(watch, version)["view"]["trials"]["error"]
    assert len(builds) == 3
    watch.close()


def test_it_waits_for_a_run_and_follows_a_fresh_one(tmp_path):
    directory = tmp_path / "out"
    watch = Watch(directory, lambda ledger: report(finding(observed=ledger.last("note").data["run"])))
    assert "no ledger" in watch.since("")["error"]
    version = ""
    for run in ("first", "second"):
        with Ledger.open(directory, create=True) as ledger:
            ledger.append("note", {"run": run})
        reply = changed(watch, version)
        assert reply["view"]["findings"][0]["observed"] == run
        version = reply["version"]
        shutil.rmtree(directory)
    watch.close()
