"""The real notion-client and the whole loop, against the local workspace."""

import asyncio
import contextlib
import copy
import json

import pytest

from skeptic.cli import main
from skeptic.core.errors import InputError
from skeptic.ledger.exchange import Call
from skeptic.targets import adapters
from skeptic.targets.gate import Withheld
from skeptic.targets.notion import ADAPTER, NotionTarget
from skeptic.targets.notion_requests import CREATE_DATABASE, CREATE_ROW, LIST_ROWS, ROUTES
from tests.notion.workspace import LIES, TOKEN, Workspace
from tests.support.server import Response, serve


def command(*words):
    with pytest.raises(SystemExit) as stopped:
        main([str(word) for word in words])
    assert stopped.value.code == 0


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the command, sees that it did no harm, and returns findings.json."""
    monkeypatch.setenv("NOTION_TOKEN", TOKEN)
    monkeypatch.chdir(tmp_path)

    def run(workspace, *options, then=None):
        before = copy.deepcopy(workspace.objects)
        with serve(workspace) as server:
            parent = f"parent_page={workspace.parent.replace('-', '')}"
            command("run", "--adapter", "notion", "--url", server.url, "--param", parent, *options)
            if then:
                command(*then)
        assert all(request.headers["user-agent"].startswith("ramnes/notion-sdk-py") for request in server.requests)
        assert {id: workspace.objects[id] for id in before} == before
        made = [each for id, each in workspace.objects.items() if id not in before]
        assert bool(made) == ("--allow-writes" in options)
        for each in made:
            theirs = [above["id"] for above in workspace.lineage(each) if above["id"] in before]
            assert theirs == [workspace.parent]
            assert not workspace.is_live(each)
        for file in (file for file in tmp_path.rglob("*") if file.is_file()):
            assert TOKEN.encode() not in file.read_bytes()
            assert file.name.startswith(("ledger", ".git")) or b"Private" not in file.read_bytes()
        document = json.loads((tmp_path / "skeptic-out" / "findings.json").read_text())
        assert then or document["calls"] == len(server.requests)  # the client neither retried nor went round the gate
        return document

    return run


# Notion refuses an option's name of over 100 characters, and its page of limits does not say so.
LONG_OPTION = ("requirement_undocumented", "tags", 100)


def test_what_notion_documents_is_no_finding(run):
    document = run(Workspace(failing_writes=23, longest_page=30), "--allow-writes", "--max-objects", "100")
    found = {(f["kind"], f["parameter"], f["value"]) for f in document["findings"] if f["status"] != "refuted"}
    assert found == {LONG_OPTION}
    limits = [each for each in document["promises"] if each["type"] in ("max_length", "maximum")]
    assert {each["value"] for each in limits if each["verdict"] == "held"} == {100, 200, 1000, 2000}
    assert all(each["source"].startswith("https://developers.notion.com/") for each in limits)
    assert all("2025-09-03" in each["source"] for each in limits)


def test_each_lie_is_caught(run, tmp_path):
    scope = [f"--exclude={glob}" for glob in ("/search", "/data_sources*", "PATCH *")]
    document = run(Workspace(*LIES), "--allow-writes", *scope)
    found = {(f["kind"], f["parameter"], f["value"]) for f in document["findings"] if f["status"] == "confirmed"}
    assert found == {
        ("value_truncated", "text", 1500),
        ("constraint_unenforced", "mailbox", None),
        ("bound_differs", "amount_below", None),
        ("batch_partial", "children", 50),
        ("parameter_ignored", "page_size", None),
        LONG_OPTION,
    }
    assert "`PATCH /v1/blocks/{row_id}/children`" in (tmp_path / "skeptic-out" / "TOOLS.md").read_text()
    command("verify")
    command("export")
    tools = (tmp_path / "skeptic-out" / "tools.json").read_text()
    assert "users" in tools and "paragraphs" not in tools


def test_it_only_reads_by_default_and_later_commands_remember_the_adapter(run):
    scope = ["--include", "/users", "--include", "/parents*"]
    document = run(Workspace("users_size_ignored"), *scope, then=["settle"])
    assert [(each["kind"], each["status"]) for each in document["findings"]] == [("parameter_ignored", "confirmed")]


def send(server, call, **params):
    async def once():
        async with contextlib.aclosing(NotionTarget(server.url, {"Authorization": TOKEN}, params)) as target:
            return await target.send(call)

    return asyncio.run(once())


def test_no_write_starts_outside_the_named_page():
    workspace = Workspace()
    source = {
        "database_id": "any",
        "source_id": next(id for id, o in workspace.objects.items() if "title" in o and "properties" in o),
    }
    with serve(workspace) as server:
        for call in (
            Call(CREATE_DATABASE, {"parent_page": workspace.elsewhere}, body={}),
            Call(CREATE_ROW, source, body={"title": "x"}),
            Call("POST /rows/{row_id}/paragraphs", {"row_id": workspace.elsewhere}, body={"text": "x"}),
            Call("POST /rows/{row_id}/paragraphs/batch", {"row_id": workspace.elsewhere}, body={"children": []}),
            Call(LIST_ROWS, source, {"sort": "amount"}),
            Call("PATCH /rows/{row_id}", {"row_id": "any"}, body={"parent": {"page_id": workspace.elsewhere}}),
        ):
            with pytest.raises(Withheld):
                send(server, call, parent_page=workspace.parent)
    assert not server.requests


def test_the_client_hides_neither_an_unknown_name_nor_a_refusal(capsys):
    throttled = {"object": "error", "status": 429, "code": "rate_limited", "message": "Slow down."}
    with serve(lambda request: Response(429, throttled, {"Retry-After": "1"})) as server:
        exchange = send(server, Call("POST /search", body={"page_sizq": 1}))
    assert [request.json for request in server.requests] == [{"page_sizq": 1}]
    assert (exchange.status, exchange.headers["retry-after"], exchange.body) == (429, "1", throttled)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("answer", [None, Response(200, b"<html>"), Response(200, {"data_sources": [7], "title": 7})])
def test_an_odd_answer_is_recorded_and_not_raised(answer):
    parent = "0" * 32
    with serve(lambda request: answer) as server:
        exchange = send(server, Call(CREATE_DATABASE, {"parent_page": parent}, body={}), parent_page=parent)
    assert (exchange.status, bool(exchange.error)) == ((200, False) if answer else (None, True))


def test_the_description_says_what_is_sent():
    operations = adapters.contract_of(ADAPTER).operations
    described = {key: each.sent_as for key, each in operations.items() if each.sent_as}
    assert described == {key: f"{route.method} /v1/{route.path}" for key, route in ROUTES.items()}


@pytest.mark.parametrize(
    ("headers", "params", "message"),
    [
        ({}, {}, "Set NOTION_TOKEN"),
        ({"Authorization": "Bearer two words"}, {}, "needs a token"),
        ({"Authorization": TOKEN, "Notion-Version": "2022-06-28"}, {}, "speaks version 2025-09-03"),
        ({"Authorization": TOKEN}, {"parent_page": "My page"}, "32 hex digits"),
    ],
)
def test_bad_input_is_refused_before_any_call(monkeypatch, headers, params, message):
    monkeypatch.delenv("NOTION_TOKEN", raising=False)
    with serve(Workspace()) as server, pytest.raises(InputError, match=message):
        NotionTarget(server.url, headers, params)
