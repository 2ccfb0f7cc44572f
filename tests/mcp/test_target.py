"""Reaching a server, and what happens when it misbehaves."""

import asyncio
import contextlib
import socket

import pytest

from lab.mcp_face import running_face
from skeptic.core.dotted import ABSENT
from skeptic.core.errors import InputError, TargetError
from skeptic.ledger.exchange import Call, Exchange
from skeptic.targets.mcp.results import of_error, of_result
from skeptic.targets.mcp.server import Server
from skeptic.targets.mcp.target import McpTarget


def talk(server, *calls, deadline=30):
    async def main():
        async with contextlib.aclosing(McpTarget(server)) as target:
            if not calls:
                target._deadline = deadline
            contract = await target.describe()
            target._deadline = deadline  # a short one must not cut a slow start short
            return contract, [await target.send(call) for call in calls]

    return asyncio.run(main())


def test_every_page_of_tools_is_read_and_the_server_and_its_child_are_stopped(small):
    contract, (found, missing) = talk(
        Server(tuple(small.words("forks"))), Call("list_people"), Call("read_page", {"path": "none"})
    )
    assert len(contract.operations) == 14
    assert (found.status, found.body) == (200, {"people": [{"name": "ada", "role": "chair"}]})
    assert (missing.status, missing.body) == (404, "No such page")
    assert small.survivors() == []


def test_a_greeting_on_standard_output_is_a_warning(small):
    contract, _ = talk(Server(tuple(small.words("greets"))))
    assert '"Listening!" on standard output' in contract.warnings[0]


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("babbles", 'not MCP messages.*"debug: still here"'),
        ("floods", "a line of more than 8 MB"),
        ("dies", r"stopped: it exited with status 1.*out of cheese, with \[hidden\].*list_people"),
        ("hangs", "hangs: no answer came within 0.5 s.*list_people"),
    ],
)
def test_a_broken_server_gives_a_clear_error_and_leaves_no_process(small, fault, said):
    server = Server(tuple(small.words(fault, "forks")), env={"SMALL_TOKEN": "tok-81c2f7e0"})
    with pytest.raises(TargetError, match=said):
        talk(server, Call("list_people"), deadline=0.5 if fault == "hangs" else 30)
    assert small.survivors() == []


def test_a_server_that_never_speaks_is_given_up(small):
    with pytest.raises(TargetError, match="did not start: no answer came within 2 s"):
        talk(Server(tuple(small.words("mute"))), deadline=2)
    assert not small.state.with_suffix(".pids").exists() or small.survivors() == []


def test_a_command_that_does_not_exist_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="cannot be started"):
        talk(Server((str(tmp_path / "absent"),)))


def test_streamable_http_reaches_the_lab_and_names_a_wrong_path():
    with running_face(0, ["no_route"]) as url:
        contract, (page, gone) = talk(Server((url,)), Call("list_vendors", query={"page_size": 2}), Call("get_account"))
        with pytest.raises(TargetError, match="HTTP 404"):
            talk(Server((url + "/wrong",)))
    assert contract.title == "lab"
    assert [len(each) for each in page.body.values() if isinstance(each, list)] == [2]
    assert gone.status == 501


def test_a_port_that_refuses_is_unreachable():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        with pytest.raises(TargetError, match="cannot be reached"):
            talk(Server((f"http://127.0.0.1:{held.getsockname()[1]}/mcp",)))


def result(*texts, **more):
    return {"content": [{"type": "text", "text": text} for text in texts], **more}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (result('{"id": 1}'), (200, {"id": 1})),
        (result('Created:\n```json\n{"id": 1}\n```'), (200, {"id": 1})),
        (result('{"id": 1}', '{"id": 2}'), (200, [{"id": 1}, {"id": 2}])),
        (result("[FILE] a [x]"), (200, "[FILE] a [x]")),
        (result("x", structuredContent={"result": "[1]"}), (200, [1])),
        (result("x", structuredContent={"text": "a"}), (200, {"text": "a"})),
        (result(), (200, ABSENT)),
        (result("Note 4 not found", isError=True), (404, "Note 4 not found")),
        (result("Validation error: field not found", isError=True), (400, "Validation error: field not found")),
        (result("Rate limit exceeded", isError=True), (429, "Rate limit exceeded")),
        *(
            (result(text, isError=True), (status, text))
            for text, status in {
                "No task titled 'Unauthorized access report'": 404,
                "Can't rename \"Rate limit exceeded\", it's locked": 400,
                "Client error '404 Not Found' for url 'http://localhost/forbidden'": 404,
                "Failed with {'detail': 'Not found'}": 404,
                "MCP error -32602: timed out is no state": 400,
                "Tool 'x' not found": 501,
            }.items()
        ),
        (
            result('{"error": "Not found", "name": "Unauthorized"}', isError=True),
            (404, {"error": "Not found", "name": "Unauthorized"}),
        ),
        (result("Tool x not found", isError=True), (501, "Tool x not found")),
        (result("Error executing tool get: not found", isError=True), (404, "Error executing tool get: not found")),
    ],
)
def test_results_become_a_status_and_a_body(given, expected):
    assert of_result(given) == expected


def test_blocks_that_are_not_text_are_not_rows():
    _, body = of_result({"content": [{"type": "text", "text": "One link:"}, {"type": "resource_link", "uri": "a:b"}]})
    assert list(body["blocks"]) == ["0", "1"]


def test_protocol_errors_tell_a_missing_tool_from_bad_arguments():
    assert [of_error(-32602, text)[0] for text in ("Unknown tool: x", "Invalid params")] == [501, 400]
    assert [of_error(-32603, text)[0] for text in ("KeyError: 'not found'", "Boom", "No such note")] == [500, 500, 404]


@pytest.mark.parametrize(
    ("text", "fails"),
    [
        ("Error: no table", True),
        ("Database error: locked", True),
        ("Note 7 not found", True),
        ("No matches found", False),
        ("Error handling is the topic of this chapter", False),
        ("Errors this week: 4", False),
        ("line one\nthe key was not found", False),
    ],
)
def test_text_that_tells_of_a_failure(text, fails):
    assert Exchange(0, Call("t"), "TOOL", "", 0, 0, 200, {}, text).failure_inside is fails


def test_a_word_after_a_short_flag_does_not_spoil_the_tools_that_use_it(small):
    contract, (found,) = talk(Server((*small.words(), "-p", "people")), Call("list_people"))
    assert "list_people" in contract.operations and found.status == 200
