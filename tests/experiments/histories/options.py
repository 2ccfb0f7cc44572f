from tests.experiments.written import FLAG, NUMBER, TEXT, Written, content, docs_of, history, items, reply

READ = "GET /items/{id}"
LINES = [{"sku": "nut", "unit": "kg"}, {"sku": "bolt", "unit": "box"}]
WHOLE = {"id": 1, "name": "a", "size": 2, "lines": LINES}
OPTIONS = {
    "lines": (FLAG, "Whether to include the lines."),
    "line_sku": (TEXT, "Limit the output to lines of this SKU."),
    "line_unit": (TEXT, "Limit the output to this unit. Can only be used together with line_sku."),
    "fields": (TEXT, "Return only these fields."),
}


def read(parameter, variant="", notes=None, **answers):
    line = {"type": "object", "properties": {"sku": TEXT, "unit": TEXT}}
    paths = items({"size": NUMBER, "lines": {"type": "array", "items": line}})
    paths["/items/{id}"]["get"]["parameters"] = [
        {"name": name, "in": "query", "schema": schema, "description": words}
        for name, (schema, words) in OPTIONS.items()
        if name == parameter or name == "line_sku"
    ]
    written = Written(docs_of(paths), READ, parameter, variant, notes or {})
    for label, answer in answers.items():
        written.then(label, reply(READ, {"error": "no"}, answer) if isinstance(answer, int) else reply(READ, answer))
    return written


@history("needs_another", "faulty", wins="constraint_unenforced")
def dropped_without_a_word():
    return read("line_unit", without=WHOLE, alone=WHOLE)


@history("needs_another", "honest", wins="docs")
def refused_alone():
    return read("line_unit", without=WHOLE, alone=422, pair=WHOLE)


@history("needs_another", "noisy", wins="works_alone")
def heeded_alone():
    return read("line_unit", without=WHOLE, alone=WHOLE | {"lines": LINES[:1]})


@history("needs_another", "sparse", wins="wrong_value")
def refused_for_its_value():
    return read("line_unit", without=WHOLE, alone=422, pair=422)


@history("row_option", "faulty", wins="parameter_ignored", observed="`lines` comes back the same for true and false.")
def a_flag_is_ignored():
    return read("lines", "flag", one=WHOLE, other=WHOLE)


@history("row_option", "faulty", wins="parameter_ignored")
def a_filter_is_ignored():
    return read("line_sku", "filter", {"value": "bolt"}, one=WHOLE, other=WHOLE)


@history("row_option", "faulty", wins="parameter_ignored")
def a_choice_of_fields_is_ignored():
    return read("fields", "fields", {"value": "lines"}, one=WHOLE, other=WHOLE)


@history("row_option", "honest", wins="docs")
def a_flag_chooses_between_ids_and_objects():
    return read("lines", "flag", one=WHOLE, other=WHOLE | {"lines": ["nut", "bolt"]})


@history("row_option", "honest", wins="docs")
def a_filter_is_heeded():
    return read("line_sku", "filter", {"value": "bolt"}, one=WHOLE, other=WHOLE | {"lines": LINES[1:]})


@history("row_option", "noisy")
def throttled():
    return read("lines", "flag", one=WHOLE, other=429)


@history("row_option", "sparse", wins="nothing_to_drop")
def a_row_with_no_lines():
    return read("lines", "flag", one=WHOLE | {"lines": []}, other=WHOLE | {"lines": []})


def answered_with(schema, body):
    docs = docs_of({"/state": {"get": {"summary": "Get the state", "responses": {"200": content(schema)}}}})
    return Written(docs, "GET /state").then(
        "reply", reply("GET /state", body, headers={"content-type": "application/json"})
    )


@history("read_reply", "faulty", wins="schema_differs", parameter=None, observed="It can be of type array.")
def a_list_where_only_members_are_described():
    return answered_with({"properties": {"name": TEXT}}, [{"name": "a"}])


@history("read_reply", "faulty", wins="schema_differs", parameter=None, observed="It can be of type boolean.")
def true_in_place_of_an_object():
    return answered_with({"type": "object", "properties": {"name": TEXT}}, True)


@history("read_reply", "honest", wins="docs")
def a_union_allows_a_list():
    return answered_with({"anyOf": [{"properties": {"name": TEXT}}, {"type": "array", "items": TEXT}]}, ["a"])
