from tests.experiments.written import Written, content, docs_of, history, items, reply

BATCH = "POST /items/batch"


def answered(status):
    paths = items()
    rows = {"type": "array", "items": paths["/items"]["post"]["requestBody"]["content"]["application/json"]["schema"]}
    post = {
        "requestBody": content({"type": "object", "properties": {"items": rows}}),
        "responses": {"200": content({})},
    }
    return Written(docs_of(paths | {"/items/batch": {"post": post}}), BATCH).then("batch", reply(BATCH, {}, status))


@history("batch_status", "faulty", wins="status_differs", value=201)
def created_is_not_declared():
    return answered(201)


@history("batch_status", "honest", wins="docs")
def as_declared():
    return answered(200)


@history("batch_status", "noisy")
def an_outage():
    return answered(503)


@history("batch_status", "sparse")
def refused():
    return answered(422)
