from tests.experiments.histories.tool_arguments import docs_with, tool
from tests.experiments.written import TEXT, Written, history, reply

FIELDS = {"name": TEXT, "body": TEXT}


def twice(answer="Done.", status=200, *, before="one", after="one", batch=False, words="", **hints):
    entries = {"type": "array", "items": {"type": "object", "properties": FIELDS, "required": list(FIELDS)}}
    name, takes, prefix = ("create_notes", {"notes": entries}, "notes.") if batch else ("create_note", FIELDS, "")
    read = tool("get_note", {"name": TEXT}, ["name"], readOnlyHint=True)
    docs = docs_with(tool(name, takes, list(takes), **hints) | {"description": words}, read)
    notes = {"key": ["n"], "field": f"{prefix}body", "texts": ["one", "two"]}
    written = Written(docs, name, f"{prefix}name", notes=notes).then("first", reply(name, "Done."))
    written.then("before", reply("get_note", {"name": "n", "body": before}, query={"name": "n"}))
    written.then("second", reply(name, answer, status))
    return written.then("after", reply("get_note", {"name": "n", "body": after}, query={"name": "n"}))


@history("same_name", "faulty", wins="write_ignored")
def a_success_that_stores_nothing():
    return twice()


@history("same_name", "faulty", wins="batch_partial", parameter="notes")
def an_entry_is_dropped():
    return twice(batch=True)


@history("same_name", "faulty", wins="annotation_false", basis="contradiction")
def a_harmless_tool_replaces_the_row():
    return twice(after="two", destructiveHint=False)


@history("same_name", "faulty", wins="error_in_success")
def the_refusal_is_not_marked():
    return twice({"ok": False})


@history("same_name", "honest", wins="docs")
def the_name_is_refused():
    return twice("Taken.", 400)


@history("same_name", "honest", wins="docs")
def the_reply_says_that_it_was_skipped():
    return twice("Skipped 1.")


@history("same_name", "honest", wins="docs")
def the_second_row_is_stored():
    return twice(after="two")


@history("same_name", "noisy")
def the_second_create_is_throttled():
    return twice("", 429)


@history("same_name", "sparse", wins="not_read_back")
def the_first_row_has_another_text():
    return twice(before="other")
