"""Which tools become the operations of a resource, and which calls of them custody lets through."""

import pytest

from lab.mcp_tools import Tools
from lab.plan import Plan
from skeptic.contract.docs import Docs
from skeptic.contract.load.tools import from_tools
from skeptic.contract.model.from_tools import arguments
from skeptic.contract.settings.file import Settings
from skeptic.core.errors import InputError
from skeptic.ledger.exchange import Call
from skeptic.ledger.store import Ledger
from skeptic.targets.custody.policy import Custody
from skeptic.targets.gate import Withheld

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def record(**members):
    return {"type": "object", "properties": members, "required": list(members)}


def tool(tool_name, /, **members):
    hints = {"readOnlyHint": tool_name.lower().startswith(("get", "list")) or tool_name.endswith("_get")}
    return {"name": tool_name, "inputSchema": record(**members), "annotations": hints}


def docs_of(*tools, **settings):
    return Docs(from_tools({"tools": list(tools)}), Settings(**settings))


@pytest.mark.parametrize("seed", range(6))
def test_the_lab_has_the_same_resources_as_over_http(seed):
    plan = Plan(seed)
    resources = docs_of(*Tools(plan, []).listed()).model.resources
    vendor, invoice, contact = (resources[plan.names[role]] for role in ("vendor", "invoice", "contact"))
    assert all(each.create and each.read and each.delete and each.lists for each in (vendor, invoice, contact))
    assert contact.parents == [vendor.name]
    assert invoice.references == {plan.names["vendor_id"]: vendor.name}
    assert (len(invoice.lists), len(invoice.batches), len(invoice.updates)) == (2, 1, 1)


@pytest.mark.parametrize(
    "names", [("createNote", "getNoteById", "deleteNote"), ("app_notes_add", "app_notes_get", "app_notes_remove")]
)
def test_names_may_have_any_case_and_word_order(names):
    note = docs_of(tool(names[0], text=TEXT), tool(names[1], id=TEXT), tool(names[2], id=TEXT)).model.resources["note"]
    assert (note.create, note.read, note.delete) == names


def test_a_listing_with_a_qualifier_is_not_expected_to_show_every_row():
    docs = docs_of(tool("add_task", t=TEXT), tool("delete_task", id=TEXT), tool("list_tasks"), tool("list_late_tasks"))
    assert docs.model.resources["task"].lists == ["list_tasks"]


def test_an_id_of_something_unknown_is_never_made_up():
    docs = docs_of(
        tool("add_remark", issue_number=NUMBER, text=TEXT), tool("delete_remark", id=TEXT), tool("get_remark", id=TEXT)
    )
    assert list(docs.form("add_remark")) == ["text"]
    assert [each.name for each in docs.operations["add_remark"].located("path")] == ["issue_number"]


def test_a_row_that_could_not_be_found_again_is_not_created():
    assert docs_of(tool("add_note", text=TEXT), tool("delete_note", id=TEXT)).withheld("add_note")


def test_a_tool_with_no_annotation_is_withheld_until_it_is_named_as_a_read():
    bare = {"name": "list_things", "description": "List the things", "inputSchema": record()}
    assert 'reads = ["list_things"]' in docs_of(bare).withheld("list_things")
    assert docs_of(bare, reads=("list_things",)).withheld("list_things") is None


def test_a_server_with_no_tools_is_bad_input():
    with pytest.raises(InputError, match="no tools"):
        docs_of()


BATCHED = (
    tool("add_tags", tags={"type": "array", "items": record(name=TEXT, hue=TEXT)}),
    tool("delete_tags", tagNames={"type": "array", "items": TEXT}),
    tool("list_tags"),
)


def test_a_call_about_one_row_is_sent_as_a_batch_of_one():
    tools = docs_of(*BATCHED).tools
    assert arguments(tools["add_tags"], {}, {}, {"tags": {"name": "a"}}) == {"tags": [{"name": "a"}]}
    assert arguments(tools["delete_tags"], {"tagNames": "a"}, {}, None) == {"tagNames": ["a"]}


def test_custody_lets_tools_touch_only_rows_with_our_mark(tmp_path):
    with Ledger.open(tmp_path, create=True) as ledger:
        custody = Custody(docs_of(*BATCHED), ledger, allow_writes=True, disposable=False, max_objects=9)
        custody.check(Call("add_tags", body={"tags": {"name": custody.new_mark(), "hue": custody.new_mark()}}))
        with pytest.raises(Withheld, match="surely unused"):
            custody.check(Call("add_tags", body={"tags": {"name": "urgent", "hue": custody.new_mark()}}))
        with pytest.raises(Withheld, match="did not create"):
            custody.check(Call("delete_tags", {"tagNames": "urgent"}))


def test_a_path_names_the_file_that_must_be_made_before_the_rows_in_it():
    card = {"file_path": TEXT, "card_name": TEXT}
    resources = docs_of(
        tool("create_deck", file_path=TEXT),
        tool("get_deck_metadata", file_path=TEXT),
        tool("add_remark", file_path=TEXT, text=TEXT),
        tool("create_flashcard", **card, text=TEXT),
        tool("get_flashcard", **card),
        tool("delete_flashcard", **card),
    ).model.resources
    deck, flashcard = resources.values()
    assert (deck.key, deck.read, deck.edits) == (["file_path"], "get_deck_metadata", ["add_remark"])
    assert (flashcard.key, flashcard.parents) == (["card_name"], ["deck"])


def test_files_and_directories_each_have_paths_of_their_own():
    tools = (
        tool("write_file", path=TEXT, content=TEXT),
        tool("get_file", path=TEXT),
        tool("create_directory", path=TEXT),
    )
    resources = docs_of(*tools).model.resources
    assert {name: (each.key, each.parents, each.references) for name, each in resources.items()} == {
        "file": (["path"], [], {}),
        "directory": (["path"], [], {}),
    }
