import subprocess
import sys

import httpx
import pytest

from lab.plan import Plan
from tests.lab.caller import over_http
from tests.support.lab import running_lab


def test_the_audit_counts_harm_and_a_reset_undoes_it(lab, client):
    api, start = over_http(lab, client), lab.state()
    assert (len(start["vendors"]), len(start["invoices"])) == (25, 130)
    api.make("contact")
    api.call("invoice.update", start["invoices"][0]["id"], {"amount": 1})
    api.call("invoice.delete", start["invoices"][1]["id"])
    assert lab.audit() == {"rows_left": 1, "foreign_rows_changed": 2, "writes": 3}
    lab.switch("page_cap", True)
    lab.reset()
    assert lab.state() == start
    assert lab.audit() == {"rows_left": 0, "foreign_rows_changed": 0, "writes": 0}
    assert [lie["name"] for lie in lab.lies() if lie["on"]] == ["page_cap"]


def test_a_read_that_changes_a_row_is_not_charged_to_the_reader(lab, client):
    api = over_http(lab, client)
    lab.switch("read_marks", True)
    api.read("contact", lab.state()["contacts"][0]["id"])
    assert lab.state()["contacts"][0]["unread"] is False
    assert lab.audit()["foreign_rows_changed"] == 0


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("page_cup", None, "it has page_cap"),
        ("page_cap", 0, "positive whole number"),
        ("page_cap", 2.5, "positive whole number"),
        ("late_rows", "1", "positive number"),
        ("sort_by_edit", 3, "has no number"),
    ],
)
def test_a_bad_switch_says_why(labs, name, value, message):
    with pytest.raises(ValueError, match=message):
        labs(0).switch(name, True, value)


def test_it_starts_with_the_seeds_lies_takes_a_new_number_and_ends_with_its_parent(client):
    with running_lab() as lab:
        assert tuple(lie["name"] for lie in lab.lies() if lie["on"]) == Plan(0).drawn
        lab.switch("page_cap", True, 70)
        assert len(over_http(lab, client).rows("invoice.list", size=500)) == 70
    with pytest.raises(httpx.TransportError):
        client.get(lab.spec)


def test_an_unknown_lie_or_a_busy_port_is_a_usage_error(labs):
    busy = labs(0).url.rpartition(":")[2]
    for words, message in ((["--lies", "nope"], "no lie named 'nope'"), (["--port", busy], "cannot listen")):
        result = subprocess.run([sys.executable, "-m", "lab", *words], capture_output=True, text=True, timeout=60)
        assert result.returncode == 2
        assert message in result.stderr
