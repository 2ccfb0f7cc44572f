"""Servers with no annotations, on a throwaway copy and elsewhere."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from skeptic.contract.docs import Docs
from skeptic.contract.load.tools import from_tools
from skeptic.contract.model.resource import Resource
from skeptic.contract.settings.file import Settings
from skeptic.ledger.exchange import Call
from skeptic.ledger.store import Ledger
from skeptic.rig.apprentice import key_guesses
from skeptic.targets.custody.policy import Custody
from skeptic.targets.gate import Withheld


def tool(name="list_pages", description="List the pages.", **hints):
    return {"name": name, "description": description, "inputSchema": {"type": "object"}, "annotations": hints}


def docs_of(*tools, **settings):
    return Docs(from_tools({"tools": list(tools)}), Settings(**settings), presumes=True)


@pytest.mark.parametrize(
    ("faults", "expected"), [((), set()), (("lying",), {("value_coerced", "edit_page", "new_text")})]
)
def test_pages_are_named_edited_and_removed_with_no_settings(small, faults, expected):
    server = [sys.executable, str(Path(__file__).with_name("pages_server.py")), str(small.state), *faults]
    done = small.skeptic("run", "--mcp", shlex.join(server), "--allow-writes", "--disposable")
    assert done.returncode == 0, done.stderr
    assert small.findings() == expected
    calls = ["delete_page", "edit_page", "read_page", "save_page"]
    assert json.loads(small.state.read_text()) == {"pages": ["home.page"], "calls": calls}
    assert 'reads = ["read_page", "get_ticket"]' in " ".join(done.stdout.split())


@pytest.mark.parametrize(
    "tools",
    [
        [tool(description="")],
        [tool("pages")],
        [tool(description="List the pages and mark them as read.")],
        [tool("search_pages", "Search the web.")],
        [tool(readOnlyHint=False)],
        [tool(destructiveHint=True)],
        [tool(openWorldHint=True)],
        [tool(), tool("get_page", readOnlyHint=True)],
    ],
)
def test_any_doubt_keeps_a_tool_from_being_presumed_to_read(tools):
    assert docs_of(*tools).presumed == []


def test_a_list_of_reads_is_the_last_word():
    assert docs_of(tool(), tool("get_page"), reads=("get_page",)).presumed == []


def test_a_later_sitting_calls_a_presumed_read_only_if_it_too_is_on_a_throwaway_copy(tmp_path):
    with Ledger.open(tmp_path, create=True) as ledger:
        Custody(docs_of(tool()), ledger, allow_writes=True, disposable=True, max_objects=1).check(Call("list_pages"))
        later = Custody(docs_of(tool()), ledger, allow_writes=True, disposable=False, max_objects=1)
        with pytest.raises(Withheld, match="--disposable"):
            later.check(Call("list_pages"))


@pytest.mark.parametrize("reply", [{"id": "Made page 7\nTitle: a", "n": None}, {"id": "Page 7 was made."}])
def test_a_reply_in_words_is_no_key(reply):
    assert key_guesses(docs_of(tool()), Resource("page"), {"id": "7"}) == [("id",)]
    assert key_guesses(docs_of(tool()), Resource("page"), reply) == []
