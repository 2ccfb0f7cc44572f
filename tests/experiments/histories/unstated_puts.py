from tests.experiments.histories.round_trip import READ, case
from tests.experiments.histories.updates import ONE, PUT, edited
from tests.experiments.written import FLAG, TEXT, docs_of, items, reply

OTHERS = ("note", "colour", "size", "shape")


def put(lost=(), *, name="new", held=OTHERS, patch=False, status=200):
    paths = items(dict.fromkeys(OTHERS, TEXT))
    paths[ONE]["put"] = paths[ONE]["patch"] if patch else paths[ONE].pop("patch")
    before = {"name": "old"} | dict.fromkeys(held, "held")
    after = before | {"name": name} | dict.fromkeys(lost)
    return edited(docs_of(paths), PUT, before, after, variant="first", status=status)


def beside_a_merge(written):
    notes = {"key": [2], "plain": {}, "changed": {"note": "new"}}
    written.notes["control"] = {"operation": PUT, "variant": "second", "notes": notes}
    written.then("sibling before", reply(READ, {"id": 2, "name": "held", "note": "old"}))
    written.then("sibling write", reply(PUT, {}, sent={"note": "new"}))
    return written.then("sibling after", reply(READ, {"id": 2, "name": "held", "note": "new"}))


def flag_moves():
    paths = items(dict.fromkeys(OTHERS, TEXT) | {"custom": FLAG})
    paths[ONE]["put"] = paths[ONE].pop("patch")
    before = {"name": "old", "custom": False} | dict.fromkeys(OTHERS, "usual")
    return edited(docs_of(paths), PUT, before, before | {"name": "new", "custom": True}, variant="plain")


case("unstated_put", "honest", "docs", put())
case("unstated_put", "honest", "docs", put(OTHERS, patch=True))
case("unstated_put", "faulty", "update_clobbers", put(["size"]), parameter="size")
case("unstated_put", "faulty", "update_clobbers", beside_a_merge(put(["note"], held=["note"])), parameter="note")
case("unstated_put", "faulty", "update_clobbers", beside_a_merge(flag_moves()), parameter="custom")
case("unstated_put", "sparse", "replaces", flag_moves())
case("unstated_put", "faulty", "replace_merges", put(OTHERS[1:], patch=True), parameter="note")
case("unstated_put", "sparse", "replaces", put(OTHERS))
case("unstated_put", "sparse", "replaces", put(OTHERS[1:]))
case("unstated_put", "sparse", "nothing_to_lose", put(held=()))
case("unstated_put", "noisy", "stale_read", put(["size"], name="old"))
case("unstated_put", "noisy", None, put(status=503))


def put_without_holder():
    paths = items({"rights": {"type": "object", "properties": {"read": TEXT}}})
    paths[ONE]["put"] = paths[ONE]["patch"]
    before = {"name": "old", "rights": {"read": "held"}}
    return edited(docs_of(paths), PUT, before, before | {"name": "new"}, variant="first")


WITH_HOLDER = "A PUT that leaves out the object that holds it keeps its old value, as a PATCH would."
case("unstated_put", "faulty", "replace_merges", put_without_holder(), observed=WITH_HOLDER)
