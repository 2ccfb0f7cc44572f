import json
from dataclasses import replace

import pytest

from skeptic.core.errors import InputError
from skeptic.guards.file import read_guards
from skeptic.publish.guards import compile_guards, left_off, write_guards
from tests.guards.findings import finding
from tests.guards.shop import Shop


def report(port=1, lag=0.61, life=1.4):
    return Shop(url=f"http://127.0.0.1:{port}/v1").report(
        finding("read_lags", "GET /items", None, lag),
        finding("cursor_expires", "GET /items", "page", life, status=400, works_for=life / 2),
        replace(finding("other", "GET /items"), status="retired"),
    )


def test_the_file_is_the_same_for_the_same_world_and_holds_only_published_findings():
    content = compile_guards(report())
    assert json.dumps(content) == json.dumps(compile_guards(report(1, 0.66, 1.6)))
    assert content["origin"] == "http://127.0.0.1:1"
    assert (content["base_path"], [guard["id"] for guard in content["guards"]]) == ("/v1", ["B1", "B2"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_guards_are_switched_off_in_code_or_in_the_file(tmp_path, encoding):
    path = tmp_path / "guards.json"
    path.write_text(json.dumps(compile_guards(report(), off={"B1"}), indent=1), encoding, newline="\r\n")
    assert left_off(report(), tmp_path) == {"B1"}
    assert [guard.id for guard in read_guards(tmp_path).guards] == ["B2"]
    assert read_guards(path, without=["b2", "B99"]).guards == []
    with pytest.raises(InputError, match="ids of guards"):
        read_guards(path, without=["read_lags"])


def test_a_guard_stays_off_through_later_exports_even_under_another_id(tmp_path):
    assert write_guards(report(), tmp_path, switch={"B2": False}) == {"B2"}
    renumbered = report()
    renumbered.findings[1].id = "B7"
    assert write_guards(renumbered, tmp_path) == {"B7"}
    assert [guard.id for guard in read_guards(tmp_path).guards] == ["B1"]
    assert write_guards(renumbered, tmp_path, switch={"B7": True}) == set()


def test_a_file_damaged_by_an_edit_is_not_read_as_all_on_and_is_kept_when_written_again(tmp_path, caplog):
    (tmp_path / "guards.json").write_text('{"enabled": False}')
    with pytest.raises(InputError, match="not valid JSON"):
        left_off(report(), tmp_path)
    write_guards(report(), tmp_path)
    assert (tmp_path / "guards.json.damaged").read_text() == '{"enabled": False}'
    assert len(read_guards(tmp_path).guards) == 2 and "on again" in caplog.text


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (None, "Cannot read"),
        ("{", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ('{"format": 1, "findings": []}', "not a guards file"),
        ('{"format": 2, "guards": []}', "Upgrade"),
        ('{"format": 1, "guards": [{"id": "B1"}]}', "damaged"),
        (
            '{"format": 1, "guards": [{"id": "B1", "kind": "x", "operation": "*", "enabled": "false"}]}',
            "'enabled' should be",
        ),
    ],
    ids=range(7),
)
def test_a_bad_file_is_explained(tmp_path, content, said):
    if content:
        (tmp_path / "guards.json").write_text(content)
    with pytest.raises(InputError, match=said):
        read_guards(tmp_path / "guards.json")
