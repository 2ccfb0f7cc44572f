from tests.experiments.histories.round_trip import CREATE, READ, case
from tests.experiments.histories.updates import DELETE, MARK, ONE
from tests.experiments.written import NUMBER, TEXT, Written, content, docs_of, items, reply

LIST, BATCH = "GET /items", "POST /items/batch"
ROW, GONE = reply(READ, {"id": 1, "name": MARK}), reply(READ, {"message": "No such item."}, 404)
MADE = reply(CREATE, {"id": 1, "name": MARK}, 201)


def repeated(second, status=201, first_row=ROW):
    paths = items()
    paths["/items"]["post"]["parameters"] = [{"name": "Idempotency-Key", "in": "header", "schema": TEXT}]
    written = Written(docs_of(paths), CREATE, "Idempotency-Key", notes={"key": [1], "second": second and [second]})
    written.then("first", MADE).then("second", reply(CREATE, {"id": second}, status))
    return written.then("second row", reply(READ, {"id": second})).then("first row", first_row)


case("repeat", "honest", "docs", repeated(1))
case("repeat", "honest", "docs", repeated(None, 409))
case("repeat", "faulty", "not_idempotent", repeated(2), detail={"location": "header"})
case("repeat", "noisy", None, repeated(None, 503))
case("repeat", "sparse", "one_row", repeated(2, first_row=GONE))


def tried(clean, status=None, listed=MARK):
    written = Written(docs_of(items()), CREATE, notes={"needed": 59, "marks": [MARK]}).then("clean", *[MADE] * clean)
    if status:
        written.then("failure", reply(CREATE, {}, status, sent={"name": MARK}))
        written.then("look", reply(LIST, {"data": [{"id": 2, "name": listed}]}, 200 if listed else 429))
    return written


case("failed_write", "honest", "docs", tried(59))
case(
    "failed_write",
    "faulty",
    "error_after_commit",
    tried(4, 502),
    detail={"statuses": [502], "role": "create", "trials": 5},
)
case("failed_write", "noisy", None, tried(4, 502, listed=None))
case("failed_write", "sparse", "failed_cleanly", tried(4, 502, listed="another row"))
case("failed_write", "sparse", "few_writes", tried(10))


def deleted(clean, after=None):
    paths = items()
    paths[ONE]["delete"]["responses"]["503"] = {"description": "Unavailable."}
    written = Written(docs_of(paths), DELETE).then("delete", *[reply(DELETE, status=204)] * clean)
    return (
        written.then("delete", reply(DELETE, status=503)).then("before", ROW).then("after", after) if after else written
    )


case("failed_delete", "honest", "docs", deleted(59))
case("failed_delete", "faulty", "error_after_commit", deleted(3, GONE))
case("failed_delete", "noisy", None, deleted(3, reply(READ, status=429)))
case("failed_delete", "sparse", "failed_cleanly", deleted(3, ROW))
case("failed_delete", "sparse", "few_writes", deleted(3))


def batched(listed, status=200, body=None, variant="", more=None):
    paths = items(asked={"limit": NUMBER, "offset": NUMBER})
    entries = {"type": "array", "items": {"type": "object", "properties": {"name": TEXT}, "required": ["name"]}}
    paths["/items/batch"] = {
        "post": {
            "summary": "Create many items",
            "description": "The batch is atomic.",
            "requestBody": content({"type": "object", "properties": {"items": entries}}),
            "responses": {"200": content({"type": "object"})},
        }
    }
    marks = [MARK[:-1] + last for last in "abc"]
    written = Written(docs_of(paths), BATCH, "items", variant, {"marks": marks})
    rows = [{"id": place, "name": marks[place]} for place in listed]
    pages = [reply(LIST, {"data": rows}, query={"limit": 3 if more else 50})]
    pages += [] if more or not rows else [reply(LIST, {"data": []}, query={"limit": 50, "offset": len(rows)})]
    return written.then("batch", reply(BATCH, body or {}, status)).then("last 1", *pages)


case("batch", "honest", "docs", batched([0, 1, 2]))
case("batch", "honest", "docs", batched([0, 1], body={"id": 1, "skipped": 1}))
case("batch", "honest", "docs", batched([], 422, variant="atomic"))
case("batch", "faulty", "batch_partial", batched([0, 1]), value=2)
case("batch", "faulty", "batch_partial", batched([0, 2]), value=None)
case("batch", "faulty", "batch_partial", batched([0, 1], body={"id": 1, "skipped": 1}, variant="atomic"), value=None)
case("batch", "faulty", "error_after_commit", batched([0, 1], 422, variant="atomic"))
case("batch", "noisy", None, batched([], 503))
case("batch", "sparse", "not_yet_listed", batched([0], 202))
case("batch", "sparse", "long_listing", batched([0, 0, 0], more=True))

OWNER = "GET /owners/{id}"


def dangling(status, body=None, stored=99, owner=404):
    paths = items({"owner_id": NUMBER})
    paths["/items"]["post"]["responses"]["404"] = {"description": "The owner does not exist."}
    paths |= {path.replace("items", "owners"): node for path, node in items().items()}
    written = Written(docs_of(paths), CREATE, "owner_id", notes={"unused": 99, "key": [1], "marks": [MARK]})
    written.then("write", reply(CREATE, body or {"id": 1}, status, sent={"name": MARK}))
    return written.then("read", reply(READ, {"id": 1, "owner_id": stored})).then(
        "referent", reply(OWNER, {"id": 99}, owner)
    )


case("dangling", "honest", "docs", dangling(404))
case("dangling", "faulty", "constraint_unenforced", dangling(201))
case("dangling", "faulty", "status_differs", dangling(409), value=409)
case("dangling", "faulty", "error_in_success", dangling(200, {"error": "No such owner."}))
case("dangling", "faulty", "error_after_commit", dangling(500).then("look", ROW), parameter=None)
case("dangling", "faulty", "status_differs", dangling(500).then("control", reply(CREATE, {"id": 2}, 201)), value=500)
case("dangling", "noisy", None, dangling(503))
case("dangling", "sparse", "made_on_demand", dangling(201, owner=200))
case("dangling", "sparse", "not_stored", dangling(201, stored=None))
