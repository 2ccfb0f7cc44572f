from tests.experiments.histories.round_trip import READ, case
from tests.experiments.histories.tool_arguments import docs_with, tool
from tests.experiments.written import TEXT, Written, docs_of, items, reply

A, B, C, D, E = (f"skpabcdefgh{letter}" for letter in "abcde")
FIELDS = {"title": TEXT, "body": TEXT}


def notes_server():
    docs = docs_with(
        tool("create_note", FIELDS, ["title"]),
        tool("get_note", {"id": TEXT}, ["id"], readOnlyHint=True),
        tool("update_note", {"id": TEXT, **FIELDS}, ["id"]),
    )
    docs.resource_of("create_note").in_words = list(FIELDS)
    return docs


def told(*marks):
    return reply("get_note", f"Note 1: {', '.join(marks)}")


def lines(shown, control=(), status=200):
    notes = {"write": f"{A} one\n{B} two", "control": f"{C} and {D}", "witness": {"title": E}}
    written = Written(notes_server(), "update_note", "body", "lines", notes)
    written.then("write", reply("update_note", "Done.", status)).then("read", told(*shown))
    return written.then("control", reply("update_note", "Done.")).then("control read", told(*control))


case("words_kept", "honest", "docs", lines([A, B]))
case("words_kept", "faulty", "value_coerced", lines([A], [C, D]), parameter="body")
case("words_kept", "faulty", "write_ignored", lines([E], [E]), parameter="body")
case("words_kept", "sparse", "shown_in_part", lines([A], [C]))
case("words_kept", "sparse", "value_refused", lines([], status=400))
case("words_kept", "noisy", None, lines([], status=503))
case("words_kept", "noisy", None, lines([], []))


def retitled(before, after):
    notes = {"held": {"title": A, "body": B}, "changed": {"title": C}}
    written = Written(notes_server(), "update_note", None, "title", notes).then("before", told(*before))
    return written.then("write", reply("update_note", "Done.", sent={"title": C})).then("after", told(*after))


case("words_change", "honest", "docs", retitled([A, B], [C, B]))
case("words_change", "faulty", "update_clobbers", retitled([A, B], [C]), parameter="body")
case("words_change", "noisy", "stale_read", retitled([A, B], [A]))
case("words_change", "sparse", "nothing_to_lose", retitled([A], [C]))


def noted(shown, *, options=(), status=201):
    paths = items({"note": TEXT})
    paths["/items/{id}"]["get"]["parameters"] = [{"name": name, "in": "query", "schema": TEXT} for name in options]
    docs = docs_of(paths)
    docs.resource_of(READ).unshown = ["note"]
    written = Written(docs, "POST /items", "note", notes={"key": [1]})
    written.then("write", reply("POST /items", {"id": 1}, status, sent={"name": A, "note": B}))
    return written.then("read", reply(READ, {"id": 1, "name": A} | shown))


case("unshown", "honest", "docs", noted({"note": B}))
case("unshown", "faulty", "write_ignored", noted({}), parameter="note")
case("unshown", "sparse", "elsewhere", noted({"summary": f"About {B}"}))
case("unshown", "sparse", "on_request", noted({}, options=["expand"]))
case("unshown", "noisy", None, noted({}, status=503))
