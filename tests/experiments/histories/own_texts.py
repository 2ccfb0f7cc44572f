from skeptic.contract.docs import Docs
from skeptic.contract.load.tools import from_tools
from skeptic.contract.settings.file import Settings
from tests.experiments.written import NUMBER, TEXT, Written, history, reply

A, B, C, NAME, UNUSED = (f"skpaaaaaa{letter * 3}" for letter in "abcnu")
WORDS = {"type": "array", "items": TEXT}


def tool(name, description, optional=None, **required):
    takes = {"type": "object", "properties": required | (optional or {}), "required": list(required)}
    return {"name": name, "description": description, "inputSchema": takes}


def pages():
    tools = [
        tool("save_page", "Save a page.", {"aliases": WORDS}, path=TEXT, body=TEXT),
        tool("read_page", "Read a page.", path=TEXT),
        tool("edit_page", "Replace a passage.", path=TEXT, old_text=TEXT, new_text=TEXT),
        tool("add_labels", "Add labels to a page.", path=TEXT, labels=WORDS),
        tool("search_pages", "Search the pages.", query=TEXT),
        tool("get_sizes", "Get the sizes of pages.", paths=WORDS),
        tool("read_lines", "Read some lines.", path=TEXT, from_line=NUMBER, to_line=NUMBER),
    ]
    return Docs(from_tools({"tools": tools}), Settings(), presumes=True)


def written(operation, parameter, variant="", **notes):
    return Written(pages(), operation, parameter, variant=variant, notes=notes)


def edited(after, status=200, control=f"{A} {C}"):
    calls = written("edit_page", "old_text", "blank", plain=f"{A} {C}", asked=f"{A}-{C}")
    calls.then("control", reply("edit_page", "Done")).then("after control", reply("read_page", control))
    return calls.then("edit", reply("edit_page", "", status)).then("after edit", reply("read_page", {"body": after}))


def excerpt(past, within=B, status=200):
    calls = written("read_lines", "from_line", lines=[A, B, C])
    return calls.then("within", reply("read_lines", within)).then("past", reply("read_lines", past, status))


def beside(stored, alone=A, status=200):
    calls = written("save_page", "body", "aliases", texts=[A, B], keys=[[NAME], [UNUSED]])
    calls.then("alone", reply("read_page", {"body": alone})).then("create", reply("save_page", "Done"))
    return calls.then("beside", reply("read_page", {"body": stored}, status))


def searched(narrower, own=f"1. {NAME}", unused=f"Nothing for {UNUSED}", status=200):
    calls = written("search_pages", "query", "two words", own=[NAME, A, B], unused=UNUSED)
    calls.then("own", reply("search_pages", own, query={"query": A}))
    calls.then("unused", reply("search_pages", unused, query={"query": UNUSED}))
    return calls.then("narrower", reply("search_pages", narrower, status, query={"query": f"{A} {UNUSED}"}))


def fetched(both, alone=f"{NAME}: 12", status=200):
    calls = written("get_sizes", "paths").then("alone", reply("get_sizes", alone, query={"paths": [NAME]}))
    return calls.then("with unused", reply("get_sizes", both, status))


def omitted(status):
    calls = written("add_labels", "labels").then("without", reply("add_labels", "Said", status))
    return calls.then("control", reply("add_labels", "Done"))


@history("passage", "faulty", wins="requirement_undocumented")
def a_space_is_refused():
    return edited(f"{A} {C}", 400)


@history("passage", "faulty", wins="value_coerced")
def another_text_is_left():
    return edited(f"-{A} {C}")


@history("passage", "honest", wins="docs")
def it_is_replaced():
    return edited(f"{A}-{C}")


@history("passage", "sparse", wins="not_read_back")
def no_edit_shows():
    return edited("", control=f"{A} {B}")


@history("passage", "noisy")
def the_edit_is_throttled():
    return edited("", 429)


@history("line_range", "faulty", wins="bound_differs")
def the_last_line_comes():
    return excerpt(C)


@history("line_range", "honest", wins="docs")
def only_the_name_is_repeated():
    return excerpt(f"{NAME} has no such lines")


@history("line_range", "sparse", wins="no_excerpt")
def no_line_ever_comes():
    return excerpt("", within="")


@history("line_range", "noisy")
def the_range_is_throttled():
    return excerpt("", status=429)


@history("companion", "faulty", wins="value_coerced")
def a_line_break_is_added():
    return beside(f"{B}\n")


@history("companion", "honest", wins="docs")
def the_text_stays():
    return beside(B)


@history("companion", "sparse", wins="merged")
def the_field_is_a_header_of_the_text():
    return beside(f"aliases: {C}\n{B}")


@history("companion", "sparse", wins="not_read_back")
def it_is_changed_alone_too():
    return beside(f"{B}\n", alone=f"{A}\n")


@history("companion", "noisy")
def the_read_is_throttled():
    return beside(B, status=429)


@history("worded_search", "faulty", wins="match_differs")
def one_word_of_two_is_enough():
    return searched(f"1. {NAME}")


@history("worded_search", "honest", wins="docs")
def the_query_is_only_repeated():
    return searched(f"Nothing for {A} {UNUSED}")


@history("worded_search", "sparse", wins="loose_search")
def any_word_finds_it():
    return searched(f"1. {NAME}", unused=f"1. {NAME}")


@history("worded_search", "sparse", wins="not_found")
def it_is_never_found():
    return searched("Nothing", own=f"Nothing for {A}")


@history("worded_search", "noisy")
def the_search_is_throttled():
    return searched("", status=429)


@history("missing_entry", "faulty", wins="batch_partial")
def it_is_dropped():
    return fetched(f"{NAME}: 12")


@history("missing_entry", "honest", wins="docs")
def it_is_told_of():
    return fetched(f"{NAME}: 12\n{UNUSED}: none")


@history("missing_entry", "sparse", wins="other_rows")
def ours_is_not_shown():
    return fetched("", alone="")


@history("missing_entry", "noisy")
def the_batch_is_throttled():
    return fetched("", status=429)


@history("missing_argument", "faulty", wins="constraint_unenforced")
def nothing_is_added_with_a_success():
    return omitted(200)


@history("missing_argument", "honest", wins="docs")
def it_is_demanded():
    return omitted(400)


@history("missing_argument", "sparse")
def the_control_fails_too():
    return omitted(400).then("control", reply("add_labels", "No", 400))


@history("missing_argument", "noisy")
def the_call_is_throttled():
    return omitted(429)
