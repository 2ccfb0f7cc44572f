"""Whole runs against the small server, as a user would make them."""

import asyncio
import json

import mcp

from skeptic.ledger.exchange import Call, Exchange
from skeptic.ledger.privacy import public
from skeptic.ledger.store import Ledger

FOREIGN = {
    "chores": {"1": "Water the plants"},
    "people": [{"name": "ada", "role": "chair"}],
    "links": [{"source": "ada", "goal": "ada", "sort": "self"}],
    "pages": {"intro.txt": "a\nb\nc\nd\ne\n"},
}
SECRET = "value-7d41c09be2"


def kept(small):
    return {name: rows for name, rows in json.loads(small.state.read_text()).items() if name != "last"}


def test_an_honest_server_is_not_accused_and_is_left_as_it_was(small):
    run = small.skeptic("run", "--mcp", small.command(), "--allow-writes")
    assert run.returncode == 0, run.stderr
    assert small.findings() == set()
    assert kept(small) == FOREIGN
    assert json.loads(small.state.read_text())["last"] > 5  # chores were made, though their ids came in words
    assert small.survivors() == []


def test_each_lie_is_found_and_the_printed_entry_serves_the_guards(small):
    lies = ["lax", "unmarked", "apart", "short_end", "drops", "dangles", "touches", "wordy"]
    program, *words = small.words(*lies)
    config, original = small.folder / "mcp.json", {"command": program, "args": words, "env": {"SMALL_SETTING": SECRET}}
    config.write_text(json.dumps({"mcpServers": {"small": original}}))

    run = small.skeptic("run", "--mcp-config", str(config), "--allow-writes", "--exclude", "*chore*")
    assert run.returncode == 0, run.stderr
    lax = {each for each in small.findings() if each[0] == "unknown_parameter_accepted"}
    assert {"read_page", "write_page", "add_people"} <= {operation for _, operation, _ in lax}
    assert small.findings() - lax == {
        ("annotation_false", "count_people", None),
        ("batch_partial", "add_people", "people"),
        ("bound_differs", "read_page", "bottom"),
        ("constraint_unenforced", "add_links", "links.source"),
        ("constraint_unenforced", "add_links", "links.goal"),
        ("default_differs", "count_people", "style"),
        ("error_in_success", "read_page", None),
        ("requirement_undocumented", "read_page", "bottom"),
    }
    assert kept(small) == FOREIGN
    assert not any(SECRET.encode() in path.read_bytes() for path in small.out.rglob("*") if path.is_file())

    guarded = json.loads(run.stdout[run.stdout.index("\n{") :])
    config.write_text(json.dumps({"mcpServers": guarded, "skepticUpstreams": {"small": original}}))

    async def calls():
        async with mcp.Client(mcp.StdioServerParameters(**guarded["small"])) as client:
            asked = [{"path": "intro.txt"}, {"path": "intro.txt", "tpo": 1}, {"path": "none"}]
            return [await client.call_tool("read_page", each) for each in asked]

    plain, misspelt, missing = asyncio.run(calls())
    assert (plain.is_error, plain.structured_content) == (False, {"text": FOREIGN["pages"]["intro.txt"]})
    assert misspelt.is_error and "`top`" in misspelt.content[0].text
    assert missing.is_error
    assert small.survivors() == []


def test_a_read_only_run_writes_nothing_and_later_commands_remember_the_server(small):
    assert small.skeptic("run", "--mcp", small.command("wordy"), "--include", "*_people").returncode == 0
    assert small.findings() == {("default_differs", "count_people", "style")}
    check = small.skeptic("check")
    assert check.returncode == 0, check.stdout + check.stderr
    assert json.loads(small.state.read_text()) == FOREIGN


def test_evidence_does_not_name_a_directory_of_the_command_line(tmp_path):
    with Ledger.open(tmp_path, create=True) as ledger:
        ledger.append("docs", {"description": ledger.store({"document": {"directories": ["/home/ann"]}})})
        call = Call("read_page", body={"paths": ["/home/ann/a.txt"]})
        shown = public(Exchange(0, call, "TOOL", "mcp:read_page", 0, 0), ledger)
    assert shown.call.body == {"paths": ["HIDDEN_DIRECTORY/a.txt"]}
