from tests.experiments.histories.round_trip import READ, UPDATE, case
from tests.experiments.written import FLAG, TEXT, Written, docs_of, items, reply

PUT, DELETE, MARK = "PUT /items/{id}", "DELETE /items/{id}", "skpabcdefghi"
ONE = "/items/{id}"


def edited(docs, operation, before, after, *, parameter=None, variant="", changed=None, status=200):
    changed = changed or {"name": "new"}
    written = Written(docs, operation, parameter, variant, {"key": [1], "plain": {}, "changed": changed})
    written.then("before", reply(READ, {"id": 1} | before))
    return written.then("write", reply(operation, {}, status, sent=changed)).then(
        "after", reply(READ, {"id": 1} | after)
    )


def patched(held, name, note, **more):
    docs = docs_of(items({"note": TEXT}))
    return edited(docs, UPDATE, {"name": "old", "note": held}, {"name": name, "note": note}, variant="first", **more)


def nested(held, name, note, **more):
    paths = items({"label": {"type": "object", "properties": {"name": TEXT, "note": TEXT}}})
    paths[ONE]["patch"]["description"] = "The body is a JSON merge patch."
    before, after = {"label": {"name": "old", "note": held}}, {"label": {"name": name, "note": note}}
    return edited(docs_of(paths), UPDATE, before, after, parameter="label", changed={"label.name": "new"}, **more)


def replaced(held, name, note, **more):
    paths = items({"note": TEXT})
    paths[ONE]["put"] = paths[ONE].pop("patch") | {"summary": "Replace an item"}
    return edited(docs_of(paths), PUT, {"name": "old", "note": held}, {"name": name, "note": note}, **more)


for name, write, kind, right, wrong, field in (
    ("one_change", patched, "update_clobbers", "kept", None, "note"),
    ("nested_change", nested, "update_clobbers", "kept", None, "label.note"),
    ("replacement", replaced, "replace_merges", None, "kept", "note"),
):
    case(name, "honest", "docs", write("kept", "new", right))
    case(name, "faulty", kind, write("kept", "new", wrong), parameter=field)
    case(name, "noisy", "stale_read", write("kept", "old", wrong))
    case(name, "noisy", None, write("kept", "old", wrong, status=503))
    case(name, "sparse", "nothing_to_lose", write(None, "new", None))


def versioned(status, name, tag="2"):
    paths = items()
    paths[ONE]["patch"]["parameters"] = [{"name": "If-Match", "in": "header", "schema": TEXT}]
    written = Written(docs_of(paths), UPDATE, "If-Match", notes={"key": [1], "changed": {"name": "third"}})
    written.then("old", reply(READ, {"id": 1}, headers={"etag": "1"}))
    written.then("new", reply(READ, {"id": 1}, headers={"etag": tag}))
    return written.then("stale", reply(UPDATE, {}, status)).then("after", reply(READ, {"id": 1, "name": name}))


case("stale_write", "honest", "docs", versioned(412, "second"))
case("stale_write", "faulty", "precondition_ignored", versioned(200, "third"))
case("stale_write", "faulty", "error_after_commit", versioned(412, "third"))
case("stale_write", "noisy", None, versioned(429, "second"))
case("stale_write", "noisy", "dropped", versioned(200, "second"))
case("stale_write", "sparse", "same_version", versioned(200, "third", tag="1"))


def spoiled(status, name):
    docs = docs_of(items({"size": TEXT | {"enum": ["small", "large"]}}))
    return edited(docs, UPDATE, {"name": "old"}, {"name": name}, variant="size", status=status)


case("refused_edit", "honest", "docs", spoiled(422, "old"))
case("refused_edit", "faulty", "error_after_commit", spoiled(422, "new"), basis="omission")
case("refused_edit", "noisy", None, spoiled(503, "new"))
case("refused_edit", "sparse", "not_refused", spoiled(200, "new"))


def rehearsed(*names, status=200):
    paths = items()
    flag = {"name": "dry_run", "in": "query", "schema": FLAG, "description": "When set, nothing is saved."}
    paths[ONE]["patch"]["parameters"] = [flag]
    written = Written(docs_of(paths), UPDATE, "dry_run", notes={"marks": [MARK]}).then(
        "write", reply(UPDATE, {}, status)
    )
    return written.then("look 1", *(reply(READ, {"id": 1, "name": name}) for name in names))


case("rehearsal", "honest", "docs", rehearsed("old"))
case("rehearsal", "faulty", "parameter_ignored", rehearsed("old", MARK), basis="contradiction")
case("rehearsal", "noisy", None, rehearsed("old", status=429))
case("rehearsal", "sparse", None, rehearsed())
