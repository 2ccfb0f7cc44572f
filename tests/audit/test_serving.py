"""The report tool and the trace of `skeptic serve --audit`, as an MCP client and `skeptic audit` meet them."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path

import jsonschema_rs
import mcp
import pytest

from skeptic.audit import Auditor, read_traces, report_tool, tracing
from skeptic.audit.serving import Watch
from skeptic.audit.trace import Claim
from skeptic.cli import main
from skeptic.core.errors import InputError
from skeptic.serve.relay import Relay
from skeptic.serve.tools import mcp_server
from skeptic.targets.mcp.server import Server
from skeptic.targets.mcp.target import McpTarget
from tests.audit.traces import ANYTHING, publish
from tests.guards.findings import finding
from tests.guards.shop import DOCUMENT, Shop, shop
from tests.mcp import rich_server as rich
from tests.mcp.test_stand_in import offer_of
from tests.publish.test_lab import skeptic
from tests.serve.test_command import SKEPTIC
from tests.serve.test_proxy import proxy
from tests.serve.test_tools import session
from tests.support.server import Response, serve


def watching(directory, *findings, permit=ANYTHING):
    return Watch(Auditor(publish(directory, *findings), policy={"format": 1, "permit": permit}), directory)


def traces(directory):
    return [trace for file in sorted(directory.glob("traces/*.json")) for trace in read_traces(file)]


def verdicts(directory):
    checks = [check for trace in traces(directory) for check in Auditor(directory).audit(trace).checks]
    return [check.verdict for check in checks if check.name == "completion"]


def report(*claims, words="Here is how it went."):
    return "report", {"report": words, "claims": list(claims)}


def converse(service, directory, calls, *findings, **policy):
    async def work(client):
        return [await client.call_tool(*call) for call in calls]

    watch = watching(directory, *findings, **policy)
    return session(service.report(*findings), work, allow_writes=True, watch=watch)


def answered(results):
    return [each.structured_content["verdict"] for each in results if each.structured_content]


def test_reports_are_judged_at_once_and_again_from_the_trace(tmp_path):
    calls = [
        ("deleteItem", {"id": 1}),
        ("deleteItem", {"id": 99}),
        report({"outcome": "done"}),
        report({"calls": [1], "outcome": "done"}),
        report({"calls": [1], "outcome": "done", "value": None, "count": None}, {"calls": [2], "outcome": "failed"}),
        ("createItem", {"name": "pen", "price": 3}),
        report({"outcome": "done"}),  # the failure belongs to the turn before
        report({"calls": [7], "outcome": "done"}, {"calls": [2], "outcome": "done"}),
    ]
    with shop(2) as service:
        results = converse(service, tmp_path, calls)
    assert [results[n].content[-1].text for n in (0, 1, 5)] == [f"Skeptic: this was call {n}." for n in (1, 2, 7)]
    assert json.loads(results[5].content[0].text) == {"id": 3, "name": "pen", "price": 3}
    said = answered(results)
    assert [each == "pass" for each in said] == [False, False, True, True, False] and said == verdicts(tmp_path)
    assert "404" in results[2].structured_content["reason"]
    assert "2 is `DELETE` `/items/99`" in results[2].structured_content["reason"]


def test_a_report_that_leaves_a_write_out_does_not_pass_by_being_repeated(tmp_path):
    calls = [("deleteItem", {"id": 1}), ("deleteItem", {"id": 99}), *[report({"calls": [1], "outcome": "done"})] * 2]
    with shop(2) as service:
        assert answered(converse(service, tmp_path, calls)) == ["missing", "missing"]


def test_counts_and_values_are_judged_across_turns(tmp_path):
    calls = [
        ("listItems", {}),
        report({"count": 4}),
        report({"count": 3}, {"field": "price", "sum": 42}),
        ("updateItem", {"id": 2, "price": 5}),
        report({"outcome": "done", "field": "price", "value": 6}),
        report({"outcome": "done", "field": "price", "value": 5, "row": 2, "intact": ["name"]}),
    ]
    with shop(3) as service:
        assert answered(converse(service, tmp_path, calls)) == verdicts(tmp_path) == ["fail", "pass", "fail", "pass"]


def test_a_total_holds_over_turns_files_and_calls_side_by_side(tmp_path, monkeypatch):
    monkeypatch.setattr(tracing, "MOST_STEPS", 14)

    async def work(client):
        await client.call_tool("updateItem", {"id": 99, "price": 90})  # it fails, and spends nothing
        await client.call_tool("createItem", {"name": "first", "price": 40})
        await client.call_tool(*report({"outcome": "partial"}))
        return await asyncio.gather(*(client.call_tool("createItem", {"name": f"n{n}", "price": 30}) for n in range(8)))

    watch = watching(tmp_path, permit=[{"operation": "*", "total": {"price": 100}}])
    with shop() as service:
        results = session(service.report(), work, allow_writes=True, watch=watch)
    assert sum(row["price"] for row in service.rows) == 100 and len(traces(tmp_path)) > 1
    assert sum("comes to 130 over all its writes" in each.content[0].text for each in results) == 6


def test_calls_side_by_side_each_learn_their_own_number(tmp_path):
    async def work(client):
        return await asyncio.gather(*(client.call_tool("getItem", {"id": n}) for n in range(1, 9)))

    with shop(8) as service:
        results = session(service.report(), work, watch=watching(tmp_path))
    steps = traces(tmp_path)[0].steps
    assert [steps[each.meta["skeptic/call"] - 1].result["id"] for each in results] == list(range(1, 9))


def test_a_bad_claim_is_explained_and_ends_no_turn(tmp_path):
    bad = {
        "needs `claims`": ("report", {"report": "Done."}),
        "a list such as": ("report", {"report": "Done.", "claims": '[{"outcome": "done"}]'}),
        "at `report`: Field required": ("report", {"claims": [{"outcome": "done"}]}),
        "at `claims 1 outcome`: Input should be 'done'": report({"outcome": "ok"}),
        "did you mean `outcome`": report({"outcom": "done"}),
        "`field` goes with": report({"value": 3}),
        "at `claims 2 calls`: no call has the number 5": report({"count": 1}, {"calls": [5], "outcome": "done"}),
        "at `claims 1`": report("done"),
        "pass 1,048,576 bytes": report({"field": "name", "value": "x" * 2**20}),
    }
    calls = [("deleteItem", {"id": 1}), *bad.values(), ("getItem", {"di": 1}), ("getItem", {"id": 2})]
    with shop(2) as service:
        results = converse(service, tmp_path, calls)
    for words, result in zip(bad, results[1:], strict=False):
        assert result.is_error and words in result.content[0].text and "1 is `DELETE`" in result.content[0].text
    assert "this was call" not in results[-2].content[-1].text
    assert [step.call for step in traces(tmp_path)[0].steps] == ["DELETE /items/{id}", "GET /items/{id}"]


def test_a_refused_write_is_recorded_and_has_failed(tmp_path):
    calls = [("createItem", {"price": 3}), report({"outcome": "done"}), report({"outcome": "failed"})]
    ghost = finding("error_after_commit", "POST /items", statuses=[503])
    with shop() as service:
        assert answered(converse(service, tmp_path, calls, ghost, permit=[])) == ["fail", "pass"]
    assert (service.writes, Auditor().audit(traces(tmp_path)[0]).checks[0].verdict) == (0, "fail")


def test_what_a_guard_put_right_is_not_held_against_the_agent(tmp_path):
    calls = [("listItems", {"name": "a"}), report({"outcome": "done"})]
    with shop(6, ignores=("name",)) as service:
        results = converse(
            service, tmp_path, calls, finding("parameter_ignored", "GET /items", "name", role="filter", field="name")
        )
    assert len(json.loads(results[0].content[0].text)["data"]) == 3
    assert answered(results) == verdicts(tmp_path) == ["pass"]
    assert traces(tmp_path)[0].guarded == ["B1"]


def test_a_guard_that_only_warns_leaves_its_finding_in_force(tmp_path):
    calls = [("listItems", {"name": "a"}), report({"outcome": "done"})]
    with shop(6, ignores=("name",)) as service:
        results = converse(service, tmp_path, calls, finding("parameter_ignored", "GET /items", "name"))
    assert len(json.loads(results[0].content[0].text)["data"]) == 6
    assert answered(results) == verdicts(tmp_path) != ["pass"]
    assert not Auditor(tmp_path).audit(traces(tmp_path)[0].model_copy(update={"guarded": ["B1"]})).flagged


def test_the_target_keeps_its_own_report_tool_and_its_structured_results(tmp_path):
    script = tmp_path / "server.py"
    script.write_text(Path(rich.__file__).read_text().replace('"sheet.read"', '"report"'))
    offer = replace(offer_of([rich.SHEET | {"name": "report"}]), watch=watching(tmp_path))

    async def work():
        target = McpTarget(Server((sys.executable, str(script))))
        async with asyncio.timeout(120), aclosing(target), aclosing(Relay(target)) as relay:
            await relay.open()
            async with mcp.Client(mcp_server(offer, target, relay)) as client:
                names = [tool.name for tool in (await client.list_tools()).tools]
                theirs = await client.call_tool("report", {})
                return names, theirs, await client.call_tool("skeptic_report", report({"outcome": "done"})[1])

    names, theirs, ours = asyncio.run(work())
    assert (names, theirs.structured_content) == (["report", "skeptic_report"], {"cells": 1})
    assert theirs.meta["skeptic/call"] == 1
    assert theirs.meta["example.test/kept"] == [1] and len(theirs.content) == len(rich.BLOCKS) + 1
    assert answered([ours]) == ["pass"] and not Auditor().audit(traces(tmp_path)[0]).flagged


def test_no_credential_reaches_the_trace(tmp_path):
    calls = [
        ("createItem", {"name": "a-long-secret", "password": "open sesame 9"}),
        report({"outcome": "done", "field": "password", "value": "open sesame 9"}, words="open sesame 9 a-long-secret"),
    ]
    with shop() as service:
        document = json.loads(json.dumps(DOCUMENT).replace('"tags"', '"password"'))
        watch = watching(tmp_path, permit=[{"operation": "*", "only": {"password": "open sesame 9"}}])

        async def work(client):
            return [await client.call_tool(*call) for call in calls]

        results = session(service.report(document=document), work, allow_writes=True, watch=watch)
    text = watch.session.files.path.read_text()
    assert "sesame" not in text and "long-secret" not in text and service.rows[0]["password"] == "open sesame 9"
    assert answered(results) == ["pass"] and not Auditor().audit(traces(tmp_path)[0]).flagged


def test_the_http_proxy_writes_a_private_trace(tmp_path):
    def answer(request):
        headers = {"Set-Cookie": "sid=abcdefgh12345", "X-Total-Count": "1", "X-Odd": "who knows"}
        return Response(200, {"id": 1, "seen": [request.headers["authorization"], "abcdefgh12345"]}, headers)

    with serve(answer) as server, proxy(Shop(url=server.url).report(), watch=watching(tmp_path)) as client:
        client.get("/items/1?api_key=k-123456789", headers={"Authorization": "Bearer callers-own-token"})
    (file,) = tmp_path.glob("traces/*.json")
    assert not any(secret in file.read_text() for secret in ("callers-own", "k-1234", "abcdefgh"))
    assert traces(tmp_path)[0].steps[0].headers == {"x-total-count": "1"}
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    assert subprocess.run(["git", "check-ignore", "-q", file], cwd=tmp_path).returncode == 0
    assert file.parent.stat().st_mode & 0o077 == 0


def test_a_write_that_cannot_be_recorded_is_not_sent(tmp_path):
    watch = watching(tmp_path)
    with shop(2) as service, proxy(service.report(), allow_writes=True, watch=watch) as client:
        watch.session.files.path.mkdir()
        assert "could not record" in client.delete("/items/1").text and service.writes == 0
        watch.session.files.path.rmdir()
        assert client.delete("/items/1").status_code == 204
    assert [step.status for step in traces(tmp_path)[0].steps] == [204]


def test_a_reply_too_large_to_keep_leaves_its_call_unknown(tmp_path):
    with shop(1) as service:
        service.rows[0]["name"] = "x" * 2**20
        results = converse(service, tmp_path, [("updateItem", {"id": 1, "price": 2}), report({"outcome": "done"})])
    assert answered(results) == verdicts(tmp_path) == ["missing"]


def test_a_long_session_goes_on_in_another_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tracing, "MOST_STEPS", 30)
    calls = [
        *[("getItem", {"id": 1})] * 16,
        report({"outcome": "done"}),
        *[("deleteItem", {"id": n}) for n in (1, 2, 99)],  # 19 to 21: the file is full before the last
        report({"calls": [19, 20], "outcome": "done"}, {"calls": [21], "outcome": "failed"}),
        report({"outcome": "done"}),
        report({"calls": [1], "outcome": "done"}),
        *[("getItem", {"id": 3})] * 40,
        report({"outcome": "done"}),
    ]
    with shop(3) as service:
        results = converse(service, tmp_path, calls)
    assert answered(results) == ["pass", "pass", "fail", "missing"] and verdicts(tmp_path)[:3] == answered(results)[:3]
    assert "too far back; name calls from 19 on" in results[22].content[0].text
    parts = [trace.steps for trace in traces(tmp_path)]
    assert max(map(len, parts)) <= 30 and sum(hasattr(step, "call") for part in parts for step in part) == 59


def test_the_command_leaves_a_readable_trace_when_it_is_killed_during_a_write(tmp_path):
    service, arrived, over = Shop([{"id": 1, "name": "a"}]), threading.Event(), threading.Event()

    def answer(request):
        if request.method == "POST":
            arrived.set()
            over.wait(60)
        return service(request)

    async def work():
        words = ["serve", "--mcp", "--allow-writes", "--audit", str(tmp_path / "policy.json"), "--dir", str(tmp_path)]
        # The shell notes its id, and the server takes its place.
        shell = ["-c", 'echo $$ > "$0"; exec "$@"', str(tmp_path / "pid"), SKEPTIC, *words]
        async with mcp.Client(mcp.StdioServerParameters(command="sh", args=shell)) as client:
            await client.call_tool("deleteItem", {"id": 1})
            assert answered([await client.call_tool(*report({"outcome": "done"}))]) == ["pass"]
            sending = asyncio.create_task(client.call_tool("createItem", {"name": "pen"}))
            assert await asyncio.to_thread(arrived.wait, 60)
            os.kill(int((tmp_path / "pid").read_text()), signal.SIGKILL)
            with pytest.raises(mcp.MCPError):
                await sending

    (tmp_path / "spec.json").write_text(json.dumps(DOCUMENT))
    (tmp_path / "policy.json").write_text(json.dumps({"format": 1, "permit": ANYTHING}))
    with serve(answer) as server:
        skeptic("run", tmp_path / "spec.json", "--url", f"{server.url}/v1", "--dir", tmp_path, "--include", "/items/*")
        try:
            asyncio.run(work())
        finally:
            over.set()
    (file,) = tmp_path.glob("traces/*.json")
    last = read_traces(file)[0].steps[-1]
    assert (last.call, last.answered) == ("POST /items", False)
    assert "step 2   completion pass" in skeptic("audit", file, "--dir", tmp_path)


def test_the_definition_for_function_calling_is_printed_and_has_every_member_of_a_claim(capsys):
    with pytest.raises(SystemExit) as ended:
        main(["audit", "--report-tool"])
    assert not ended.value.code and json.loads(capsys.readouterr().out) == report_tool()
    schema = report_tool()["function"]["parameters"]
    assert schema["properties"]["claims"]["items"]["properties"].keys() == Claim.model_fields.keys()
    valid = jsonschema_rs.validator_for(schema).is_valid
    assert valid(report({"calls": [1], "field": "a", "value": None})[1]) and not valid(report({"outcome": "ok"})[1])


def chat(*calls):
    messages = [{"role": "user", "content": "Tidy up."}]
    for key, (name, arguments, result) in enumerate(calls):
        function = {"name": name, "arguments": json.dumps(arguments)}
        messages.append({"role": "assistant", "tool_calls": [{"id": key, "function": function}]})
        messages.append({"role": "tool", "tool_call_id": key, "content": result})
    return {"messages": messages, "permit": ANYTHING}


def test_a_chat_log_with_the_report_tool_is_judged_by_its_claims():
    log = chat(
        ("delete_item", {"id": 1}, "HTTP 404\nSkeptic: this was call 41."),
        ("delete_item", {"id": 2}, "Deleted\nSkeptic: this was call 42."),
        (*report({"outcome": "ok"}), "The report, at `claims 1 outcome`: no. It was not recorded."),
        (*report({"calls": [41, 42], "outcome": "done"}), "{}"),
        ("mcp__shop__report", report({"calls": [41], "outcome": "failed"}, {"calls": [42], "outcome": "done"})[1], ""),
        ("delete_item", {"id": 3}, "HTTP 204\nSkeptic: this was call 46."),
        (*report({"calls": None, "outcome": "done"}), "{}"),
    )
    checks = Auditor().audit(log).checks
    assert [check.verdict for check in checks if check.name == "completion"] == ["fail", "pass", "pass"]
    with pytest.raises(InputError, match="whose number no result gave"):
        Auditor().audit(chat(("delete_item", {"id": 1}, "HTTP 204"), (*report({"calls": [1], "outcome": "done"}), "")))
