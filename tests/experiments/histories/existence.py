from tests.experiments.histories.calls import LIST, READ, ROW, UPDATE, told
from tests.experiments.written import Written, content, docs_of, items, reply

KIND = "operation_missing"
READ_BACK, LISTED = ("control", reply(READ, ROW)), ("control", reply(LIST, {"data": [ROW]}))


def part(summary="Get the summary of an item", name="summary", **more):
    paths = items()
    replies = {"200": content({"type": "object"}), "404": {"description": "No such item."}}
    get = {"summary": summary, "responses": replies, **more}
    paths[f"/items/{{id}}/{name}"] = {"parameters": paths["/items/{id}"]["parameters"], "get": get}
    return Written(docs_of(paths), f"GET /items/{{id}}/{name}")


def update(**more):
    paths = items()
    paths["/items/{id}"]["patch"] |= more
    return Written(docs_of(paths), UPDATE)


for name, start in (("read_exists", part), ("write_exists", update)):
    told(name, "honest", "docs", "it answers", start, ("reply", 200))
    told(name, "faulty", KIND, "not found", start, ("reply", 404), READ_BACK, value=404)
    told(name, "faulty", KIND, "not allowed", start, ("reply", 405), LISTED, value=405)
    told(name, "sparse", "wrong_address", "no row", start, ("reply", 404), ("control", reply(READ, status=404)))
    told(name, "sparse", "wrong_input", "the id is a guess", start, ("reply", 404), LISTED)
    told(name, "sparse", "wrong_input", "refused", start, ("reply", 422))
    told(name, "sparse", "provided_for", "deprecated", lambda of=start: of(deprecated=True), ("reply", 404), READ_BACK)
    told(name, "noisy", None, "throttled", start, ("reply", 429))

NAME, DOWN = "read_exists", ("control", reply(READ, status=503))
told(NAME, "sparse", "provided_for", "optional", lambda: part("Get its photo", "photo"), ("reply", 404), READ_BACK)
told(NAME, "faulty", "status_differs", "it fails", part, ("reply", 500), READ_BACK, ("again", 500), value=500)
told(NAME, "honest", "docs", "it recovers", part, ("reply", 503), READ_BACK, ("again", 200))
told(NAME, "noisy", "passing_trouble", "an outage", part, ("reply", 503), DOWN, ("again", 503))

NAME = "write_exists"
told(NAME, "faulty", "status_differs", "it fails", update, ("reply", 500), READ_BACK, ("again", 500), value=500)
told(NAME, "noisy", "passing_trouble", "an outage", update, ("reply", 500), DOWN, ("again", 500))
GUESSED = ("again", reply(UPDATE, status=500, sent={"zone": "Mars"}))
told(NAME, "sparse", "wrong_input", "a made-up value", update, ("reply", 500), READ_BACK, GUESSED)
