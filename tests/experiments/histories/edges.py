from tests.experiments.histories.calls import CREATE, LIST, UPDATE, told
from tests.experiments.written import NUMBER, TEXT, Written, content, docs_of, items

KIND = "requirement_undocumented"


def edge(name="limit"):
    asked = {"limit": NUMBER | {"maximum": 50}, "offset": NUMBER | {"maximum": 900}}
    return Written(docs_of(items(asked=asked)), LIST, name, "maximum")


def refused(control=200, again=422):
    return ("edge", 422), ("control before", control), ("again", again), ("control", control)


told("edge_input", "honest", "docs", "accepted", edge, ("edge", 200))
told("edge_input", "faulty", KIND, "refused", edge, *refused(), observed="The value `50` is refused.")
told("edge_input", "faulty", "pagination_unstable", "a deep page", lambda: edge("offset"), *refused())
told("edge_input", "sparse", "other_cause", "any value is refused", edge, *refused(control=422))
told("edge_input", "sparse", "other_cause", "a row spoils its page", edge, *refused(), ("rows", 422))
told("edge_input", "noisy", None, "refused only once", edge, *refused(again=200))


def least():
    return Written(docs_of(items({"note": TEXT})), CREATE, notes={"extras": ["note"]})


def empty():
    return Written(docs_of(items()), UPDATE, None, "empty")


def chosen():
    paths = items()
    row = paths["/items/{id}"]
    row["parameters"][0]["schema"] = TEXT
    row["put"] = row.pop("patch") | {"summary": "Create or replace an item"}
    row["put"]["responses"]["201"] = content({"type": "object"})
    return Written(docs_of(paths), "PUT /items/{id}", "id")


for name, start, label, parameter in (
    ("least_body", least, "without", "note"),
    ("least_body", empty, "without", None),
    ("chosen_id", chosen, "dotted", "id"),
):
    of = start.__name__
    told(name, "honest", "docs", f"{of} accepted", start, (label, 200), ("control", 200))
    told(name, "faulty", KIND, f"{of} refused", start, (label, 422), ("control", 200), parameter=parameter)
    told(name, "sparse", "other_cause", f"{of} all refused", start, (label, 422), ("control", 422))
    told(name, "noisy", None, f"{of} throttled", start, (label, 429), ("control", 200))
