from tests.experiments.histories.paged import LIST, page
from tests.experiments.written import NUMBER, TEXT, Written, content, docs_of, history, items, reply

ROWS = page([{"id": 1}])


def failed(status, operation=LIST):
    return reply(operation, {"error": "no"}, status)


def below_zero(*answers):
    written = Written(docs_of(items(asked={"limit": NUMBER, "offset": NUMBER})), LIST, "offset")
    written.notes = {"name": "offset"} if len(answers) > 1 else {}
    for label, answer in zip(("odd", "control before", "again", "control"), answers, strict=False):
        written.then(label, answer)
    return written


@history("crashing_input", "faulty", wins="status_differs", parameter="offset", observed="The value `-1` gets 500.")
def an_offset_below_zero():
    return below_zero(failed(500), ROWS, failed(500), ROWS)


@history("crashing_input", "faulty", wins="status_differs", parameter="tag", observed="The value `null` gets 500.")
def one_null_among_several():
    asked = {"type": "object", "properties": {name: TEXT | {"nullable": True} for name in ("q", "tag")}}
    search = {"summary": "Search items", "requestBody": content(asked), "responses": {"200": content({})}}
    key = "POST /items/search"
    written = Written(docs_of({"/items/search": {"post": search}}), key, None, "null", {"name": "tag"})
    found = reply(key, [])
    written.then("odd", failed(500, key)).then("alone", found, failed(500, key)).then("control before", found)
    return written.then("again", failed(500, key)).then("control", found)


@history("crashing_input", "honest", wins="docs")
def a_refusal_is_no_fault():
    return below_zero(failed(400))


@history("crashing_input", "noisy")
def the_error_does_not_repeat():
    return below_zero(failed(500), ROWS, ROWS, ROWS)


@history("crashing_input", "sparse", wins="other_cause")
def every_call_fails():
    return below_zero(*[failed(500)] * 4)


@history("edge_input", "faulty", wins="status_differs", observed="The value `0` gets 500.")
def a_stated_minimum_gets_a_server_error():
    written = Written(docs_of(items(asked={"limit": NUMBER | {"minimum": 0}})), LIST, "limit", "minimum")
    return (
        written.then("edge", failed(500)).then("control before", ROWS).then("again", failed(500)).then("control", ROWS)
    )


@history("least_body", "faulty", wins="requirement_undocumented", observed="A body with no field gets 500.")
def an_empty_change_gets_a_server_error():
    key = "PATCH /items/{id}"
    return (
        Written(docs_of(items()), key, None, "empty").then("without", failed(500, key)).then("control", reply(key, {}))
    )


def hollow(*statuses):
    docs = docs_of(items({"extra": {"type": "object"}, "tags": {"type": "array", "items": TEXT}}))
    written = Written(docs, "POST /items", None, "empty", {"name": "extra"} if len(statuses) > 1 else {})
    for label, status in zip(("odd", "alone", "control", "again"), statuses, strict=False):
        written.then(label, reply("POST /items", {"id": 1}, status))
    return written


@history("crashing_field", "faulty", wins="status_differs", parameter="extra", observed="The value `{}` gets 500.")
def an_empty_object():
    return hollow(500, 500, 201, 500)


@history("crashing_field", "honest", wins="docs")
def hollow_values_are_taken():
    return hollow(201)


@history("crashing_field", "noisy")
def a_create_fails_now_and_then():
    return hollow(500, 500, 201, 201)


@history("crashing_field", "sparse", wins="other_cause")
def every_create_fails():
    return hollow(500, 500, 500, 500)


@history("crashing_field", "sparse")
def one_of_the_values_is_refused():
    return hollow(422)


def a_word(answer, control=ROWS):
    written = Written(docs_of(items(asked={"limit": NUMBER})), LIST).then("breach", answer)
    return written.then("control before", control).then("again", answer).then("control", control)


@history("wrong_type", "faulty", wins="status_differs", observed="Invalid input gets 400.")
def refused_with_a_status_that_is_not_listed():
    return a_word(failed(400))


@history("wrong_type", "faulty", wins="error_in_success")
def refused_inside_a_success():
    return a_word(failed(200))


@history("wrong_type", "honest", wins="docs")
def refused_as_documented():
    return a_word(failed(422))


@history("wrong_type", "noisy", wins="other_refusal")
def forbidden():
    return a_word(failed(403))


@history("wrong_type", "sparse", wins="lenient")
def passed_over():
    return a_word(ROWS)


@history("wrong_type", "sparse", wins="other_cause")
def refused_without_it_too():
    return a_word(failed(400), failed(400))
