from tests.experiments.histories.calls import READ, ROW, UPDATE, told
from tests.experiments.written import NUMBER, Written, docs_of, items


def described(operation):
    return lambda: Written(docs_of(items()), operation)


def undescribed(operation):
    paths = items()
    paths["/items/{id}"][operation.split()[0].lower()]["responses"] = {"default": {"description": "Whatever."}}
    return lambda: Written(docs_of(paths), operation)


for name, operation in (("read_reply", READ), ("write_reply", UPDATE)):
    start = described(operation)
    told(name, "honest", "docs", "it fits", start, ("reply", 200, ROW))
    told(name, "faulty", "schema_differs", "a wrong type", start, ("reply", 200, ROW | {"name": 4}), parameter="name")
    told(name, "faulty", "status_differs", "another success", start, ("reply", 202, ROW), value=202)
    told(name, "faulty", "status_differs", "both", start, ("reply", 202, ROW | {"name": 4}), value=202)
    told(name, "sparse", "undescribed", "nothing is declared", undescribed(operation), ("reply", 200, ROW))
    told(name, "noisy", None, "an outage", start, ("reply", 503))


def timed():
    return Written(docs_of(items({"made": NUMBER | {"description": "Unix time in seconds."}})), READ, "made")


told("epoch_unit", "honest", "docs", "seconds", timed, ("reply", 200, ROW | {"made": 17 * 10**8}))
told("epoch_unit", "faulty", "unit_differs", "ms", timed, ("reply", 200, ROW | {"made": 17 * 10**11}), value=1000)
told("epoch_unit", "sparse", "no_recent_time", "never set", timed, ("reply", 200, ROW | {"made": 0}))
told("epoch_unit", "noisy", "no_recent_time", "an outage", timed, ("reply", 503))


def dated():
    return Written(docs_of(items({"made": {"type": "string", "format": "date-time"}})), READ)


for made, observed in (
    ("2030-01-02T03:04:05.678", "It can be a time with no offset from UTC."),
    ("2030-01-02", "It can have another format."),
):
    told("read_reply", "faulty", "schema_differs", made, dated, ("reply", 200, ROW | {"made": made}), observed=observed)
