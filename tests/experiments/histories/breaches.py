from tests.experiments.histories.calls import CREATE, FAILURE, LIST, ROW, UPDATE, told
from tests.experiments.written import NUMBER, TEXT, Written, docs_of, items, reply

BOUNDED, DESCRIBED = NUMBER | {"maximum": 9}, NUMBER | {"description": "Up to 9."}


def field(schema=BOUNDED):
    return Written(docs_of(items({"size": schema})), CREATE, "size", "maximum")


def query(schema=BOUNDED):
    return Written(docs_of(items(asked={"size": schema})), LIST, "size", "maximum")


def around(control, *answer):
    return ("breach", *answer), ("control before", control), ("again", *answer), ("control", control)


for name, start in (("broken_field", field), ("broken_input", query)):
    told(name, "honest", "docs", "refused", start, ("breach", 422))
    told(name, "faulty", "constraint_unenforced", "accepted", start, ("breach", 200), parameter="size")
    told(name, "faulty", "status_differs", "a crash", start, *around(200, 500), value=500)
    told(name, "faulty", "error_in_success", "an error inside", start, *around(200, 200, FAILURE))
    told(name, "noisy", None, "throttled", start, ("breach", 429))
    told(name, "sparse", "other_cause", "the control is refused too", start, *around(400, 400))
    told(name, "sparse", "other_refusal", "forbidden", start, ("breach", 403))
    told(name, "sparse", None, "no control was made", start, ("breach", 400))

told("broken_input", "noisy", None, "a crash that does not repeat", query, *around(200, 500), ("again", 422))
told("broken_input", "sparse", "no_refusal_promised", "a loose bound", lambda: query(DESCRIBED), ("breach", 200))
KEPT_WITHIN = ("breach", reply(CREATE, ROW | {"size": 9}, 201, sent={"size": 10}))
told("broken_field", "sparse", "no_refusal_promised", "a loose bound is kept", lambda: field(DESCRIBED), KEPT_WITHIN)


def patch_with_the_list_of_the_create():
    paths = items({"size": NUMBER}, required=("name", "size"))
    paths["/items/{id}"]["patch"]["requestBody"] = paths["/items"]["post"]["requestBody"]
    return Written(docs_of(paths), UPDATE, "size", "required")


told("broken_field", "sparse", "borrowed_rule", "a partial update", patch_with_the_list_of_the_create, ("breach", 200))


def unique(keys=((1,),)):
    paths = items({"code": TEXT})
    paths["/items"]["post"]["responses"]["409"] = {"description": "The code is already in use."}
    return Written(docs_of(paths), CREATE, "code", notes={"keys": keys})


FIRST = ("first", 201, ROW)
told("duplicate", "honest", "docs", "a conflict", unique, FIRST, ("second", 409))
told("duplicate", "faulty", "status_differs", "called invalid", unique, FIRST, ("second", 422), value=422)
told("duplicate", "faulty", "constraint_unenforced", "two rows", lambda: unique([[1], [2]]), FIRST, ("second", 201))
told("duplicate", "noisy", None, "an outage", unique, FIRST, ("second", 503))
told("duplicate", "sparse", None, "no first row", unique, ("first", 422), ("second", 422))
