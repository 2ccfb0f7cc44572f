from tests.experiments.histories.round_trip import CREATE, READ, case
from tests.experiments.histories.updates import DELETE, MARK, ONE
from tests.experiments.written import TEXT, Written, docs_of, items, reply

LIST, ROW = "GET /items", {"id": 1, "name": MARK}
LAGS = "A change can take up to 2 seconds to appear."


def shop(said="", fields=None):
    paths = items(fields)
    paths[ONE]["get"]["description"] = said
    return docs_of(paths)


def looked(written, looks):
    """Each look is its time, and the row that it got or a status."""
    for number, (at, got) in enumerate(looks.items(), 1):
        written.then(
            f"look {number}", reply(READ, got, at=at) if isinstance(got, dict) else reply(READ, {}, got, at=at)
        )
    return written


def created(looks, said="", read=READ, status=201):
    written = Written(shop(said), read, None, "create", {"key": [1], "changed": {}})
    return looked(written.then("write", reply(CREATE, ROW, status, at=0)), looks)


case("freshness", "honest", "docs", created({0.02: ROW}))
case("freshness", "honest", "docs", created({0.02: 404, 1: 404, 1.4: ROW}, LAGS))
case("freshness", "honest", "docs", created({0.02: 404, 1: ROW}, status=202))
case("freshness", "faulty", "read_lags", created({0.02: 404, 1: 404, 1.4: ROW}), value=1.2, basis="omission")
case("freshness", "faulty", "read_lags", created({0.02: 404, 4: 404, 5: ROW}, LAGS), claim="A write shows within 2 s.")
case("freshness", "noisy", None, created({0.02: 429, 1: ROW}))
case("freshness", "noisy", "late_look", created({0.9: ROW}))
case("freshness", "sparse", "never_shown", created({0.02: 404, 3: 404}))
PAGES = [reply(LIST, {"data": [{"id": number}]}) for number in (3, 2, 1)]
case("freshness", "noisy", "between_pages", created({}, read=LIST).then("look 1", *PAGES[:2]).then("look 2", PAGES[2]))


def deleted(looks, marks=(MARK,), fields=None):
    written = Written(shop(fields=fields), READ, notes={"key": [1], "marks": list(marks)})
    written.then("before", reply(READ, ROW if marks else {"id": 1}))
    return looked(written.then("delete", reply(DELETE, status=204, at=0)), looks)


case("after_delete", "honest", "docs", deleted({0.02: 404}))
case("after_delete", "honest", "docs", deleted({3: ROW | {"deleted_at": "2027-01-01"}}, fields={"deleted_at": TEXT}))
case("after_delete", "faulty", "delete_incomplete", deleted({0.02: ROW, 3: ROW}))
case("after_delete", "faulty", "read_lags", deleted({0.02: ROW, 1: ROW, 1.4: 404}), value=1.2)
case("after_delete", "honest", "docs", deleted({0.02: ROW | {"name": "Theirs, at the id that came free"}}))
case("after_delete", "noisy", None, deleted({0.02: ROW, 3: 503}))
case("after_delete", "sparse", "id_reused", deleted({0.02: {"id": 1}, 3: {"id": 1}}, marks=()))
