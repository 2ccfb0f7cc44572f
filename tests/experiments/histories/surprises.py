from tests.experiments.histories.calls import CREATE, told
from tests.experiments.written import TEXT, Written, docs_of, items

KIND = "requirement_undocumented"
GONE, SHUT = {"note": "row 7 does not exist"}, {"note": "row 7 is closed"}


def start(sort):
    def written():
        docs = docs_of(items({"note": TEXT}))
        docs.resource_of(CREATE).surprises["note"] = sort
        return Written(docs, CREATE, "note", sort)

    return written


def twice(status, *body, control=201):
    return ("documented", status, *body), ("control", control), ("documented", status, *body)


UNUSED = ("unused", 400, {"note": "row 912345678 does not exist"})

told("surprise", "honest", "docs", "accepted", start("value"), ("documented", 201))
told("surprise", "faulty", KIND, "a value is refused", start("value"), *twice(422), parameter="note")
told("surprise", "faulty", KIND, "a field is demanded", start("missing"), *twice(500), parameter="note")
told("surprise", "faulty", KIND, "no id is found", start("reference"), *twice(400, GONE), UNUSED)
told("surprise", "sparse", "unfit_row", "the row is closed", start("reference"), *twice(400, SHUT), UNUSED)
told("surprise", "sparse", "other_cause", "all are refused", start("value"), *twice(422, control=422))
told("surprise", "noisy", None, "throttled", start("value"), *twice(429))
