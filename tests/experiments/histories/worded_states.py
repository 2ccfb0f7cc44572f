from skeptic.contract.docs import Docs
from skeptic.contract.load.tools import from_tools
from skeptic.contract.settings.file import Settings
from tests.experiments.written import TEXT, Written, history, reply

FIRST, DRAFT, LAST = "skpaaaaaaaaa", "skpaaaaaabbb", "skpaaaaaaccc"


def listed(body, status=200):
    fields = {"title": TEXT, "status": {"type": "string", "enum": ["draft", "open"]}}
    tools = [
        {"name": "memo_add", "inputSchema": {"properties": fields, "required": ["title"]}},
        {"name": "memo_remove", "inputSchema": {"properties": {"id": TEXT}, "required": ["id"]}},
        {"name": "memo_list", "inputSchema": {"properties": {"status": TEXT}}},
    ]
    docs = Docs(from_tools({"tools": tools}), Settings(reads=("memo_list",)))
    notes = {"marks": {"draft": DRAFT}, "around": [FIRST, LAST], "state": "draft"}
    written = Written(docs, "memo_list", "status", notes=notes).then("filtered", reply("memo_list", f"2 {DRAFT}"))
    return written.then("plain", reply("memo_list", body, status))


@history("worded_states", "faulty", wins="rows_hidden", parameter="status")
def drafts_are_left_out():
    return listed(f"1 {FIRST}\n3 {LAST}")


@history("worded_states", "honest", wins="docs")
def all_are_named():
    return listed(f"1 {FIRST}\n2 {DRAFT}\n3 {LAST}")


@history("worded_states", "sparse", wins="out_of_reach")
def it_ends_before_our_last_row():
    return listed(f"1 {FIRST}")


@history("worded_states", "sparse", wins="not_in_words")
def it_holds_rows():
    return listed([{"id": 1}])


@history("worded_states", "noisy")
def throttled():
    return listed("Slow down", 429)
