from tests.experiments.histories.calls import FAILURE, READ, ROW, told
from tests.experiments.written import TEXT, Written, content, docs_of, items

KIND, REAL = "status_differs", ("control", 200, ROW)


def missing(**replies):
    paths = items()
    paths["/items/{id}"]["get"]["responses"] |= replies
    return Written(docs_of(paths), READ, "id")


def declares_410():
    return missing(**{"410": {"description": "The item does not exist."}})


told("missing_row", "honest", "docs", "not found", missing, ("missing", 404))
told("missing_row", "honest", "docs", "a status declared for it", declares_410, ("missing", 410), REAL)
told("missing_row", "faulty", KIND, "forbidden", missing, ("missing", 403), REAL, value=403)
told("missing_row", "faulty", "error_in_success", "an error inside", missing, ("missing", 200, FAILURE), REAL)
told("missing_row", "sparse", "malformed_id", "invalid", missing, ("missing", 422), REAL)
told("missing_row", "sparse", "id_in_use", "a row comes", missing, ("missing", 200, ROW), REAL)
told("missing_row", "sparse", "other_cause", "all forbidden", missing, ("missing", 403), ("control", 403))
told("missing_row", "noisy", None, "throttled", missing, ("missing", 429))


def existing(state="archived"):
    docs = docs_of(items({"status": TEXT | {"enum": ["open", "archived", "deleted"]}}))
    return Written(docs, READ, "id", notes={"states": [[["status", state]]]})


told("existing_row", "honest", "docs", "served", existing, REAL, ("state", 200, ROW))
told("existing_row", "honest", "docs", "a deleted row is gone", lambda: existing("deleted"), REAL, ("state", 404))
told("existing_row", "faulty", KIND, "not found", existing, REAL, ("state", 404), value=404, basis="omission")
told("existing_row", "sparse", None, "no row is served", existing, ("control", 404), ("state", 404))
told("existing_row", "noisy", None, "throttled", existing, REAL, ("state", 429))


def upsert():
    paths = items()
    row, create = paths["/items/{id}"], paths["/items"].pop("post")
    row["parameters"][0]["schema"] = TEXT
    row["put"] = create | {"summary": "Create or replace an item"}
    row["put"]["responses"]["200"] = content({"type": "object"}, "Replaced.")
    return Written(docs_of(paths), "PUT /items/{id}")


told("upsert", "honest", "docs", "created and replaced", upsert, ("new", 201), ("again", 200))
told("upsert", "faulty", KIND, "created twice", upsert, ("new", 201), ("again", 201), value=201)
told("upsert", "sparse", None, "refused", upsert, ("new", 201), ("again", 409))
told("upsert", "noisy", None, "an outage", upsert, ("new", 201), ("again", 503))
