from tests.experiments.written import NUMBER, TEXT, Written, docs_of, history, items, reply

CREATE, UPDATE, READ = "POST /items", "PATCH /items/{id}", "GET /items/{id}"
AMOUNT, TAGS = {"type": "number"}, {"type": "array", "items": TEXT, "maxItems": 2}
REPLACED = TAGS | {"description": "Replaces the whole list."}
SIZES, FEW = TEXT | {"enum": ["small", "large", ""]}, NUMBER | {"minimum": 1, "maximum": 50}
LONG = "abcdefghij" * 4
# For each experiment: a field, the variant, and the value that it sends.
TRIPS = {
    "plain_value": (TEXT, "", "new words"),
    "clearing": (TEXT, "empty", ""),
    "unusual_value": (TEXT, "case", "MiXed words"),
    "long_value": (TEXT | {"maxLength": 40}, "", LONG),
    "edge_value": (FEW, "maximum", 50),
}


def begun(schema, variant, sent, before="old", operation=UPDATE, **notes):
    notes = {"sent": {"note": sent}, "before": {"note": before}, "key": [1], "witness": {"name": "second"}} | notes
    return Written(docs_of(items({"note": schema, "reason": TEXT})), operation, "note", variant, notes)


def trip(schema, variant, sent, stored, *, status=200, name="second", **more):
    """`...` is a field that the read does not show."""
    written = begun(schema, variant, sent, **more)
    row = {"id": 1, "name": name} | ({} if stored is ... else {"note": stored})
    write = reply(written.operation, {"id": 1, "note": sent}, status, sent={"note": sent})
    return written.then("write", write).then("read", reply(READ, row))


def refused(schema, variant, sent, error="Bad input.", **more):
    written = begun(schema, variant, sent, **more)
    write = reply(written.operation, {"message": error}, 422, sent={"note": sent})
    return written.then("write", write).then("control", reply(written.operation, {"id": 1}))


def case(experiment, sort, wins, written, **expected):
    def write():
        return written

    write.__name__ = f"{sort}_{wins}"
    history(experiment, sort, wins=wins, **expected)(write)


for name, usual in TRIPS.items():
    case(name, "honest", "docs", trip(*usual, usual[2]))
    case(name, "faulty", "value_coerced", trip(*usual, "something else"))
    case(name, "noisy", None, begun(*usual).then("write", reply(UPDATE, status=429)))
    case(name, "noisy", "stale_read", trip(*usual, "old", name="first"))
    case(name, "sparse", "queued", trip(*usual, "old", status=202))
    if name != "clearing":
        case(name, "sparse", "never_shown", trip(*usual, ...))
    if name in ("plain_value", "clearing", "unusual_value"):
        case(name, "sparse", "value_refused", refused(*usual))
    if name in ("plain_value", "unusual_value", "long_value"):
        case(name, "faulty", "value_truncated", trip(*usual, usual[2][:4]), value=4)
    if name in ("unusual_value", "long_value", "edge_value"):
        case(name, "faulty", "value_coerced", trip(*usual, "old"), detail={"field": "note", "change": "nulled"})

for name, variant, sent in (("plain_value", "", ["b"]), ("clearing", "empty", []), ("long_value", "", ["b", "c"])):
    case(name, "faulty", "replace_merges", trip(REPLACED, variant, sent, ["a", *sent], before=["a"]))
    case(name, "sparse", "may_add", trip(TAGS, variant, sent, ["a", *sent], before=["a"]))

for name, variant in (("plain_value", ""), ("edge_value", "choice-0")):
    case(name, "sparse", "read_respells", trip(SIZES, variant, "small", "SMALL"))

case("plain_value", "faulty", "write_ignored", trip(TEXT, "", "new words", "old"), basis="contradiction")
case("plain_value", "faulty", "unit_differs", trip(NUMBER, "", 7, 700), value=100)
case("clearing", "faulty", "write_ignored", trip(TEXT | {"nullable": True}, "null", None, "old"), basis="omission")
for born, wins in ((None, "write_ignored"), ("1", None)):
    written = trip(TEXT | {"nullable": True}, "null", None, "old")
    written.then("born null", reply(CREATE, {"id": 2, "note": born}, 201, sent={"note": None}))
    case("clearing", "faulty" if wins else "sparse", wins, written)

CENTS = AMOUNT | {"description": "Kept to 2 decimal places."}
case("unusual_value", "faulty", "unit_differs", trip(AMOUNT, "fraction", 1.25, 125), value=100)
case("unusual_value", "honest", "docs", trip(CENTS, "fraction", 1.123412, 1.12))
case(
    "unusual_value", "faulty", "value_coerced", trip(CENTS, "fraction", 1.123412, 1), claim="2 decimal places are kept."
)


def lengths(*tries):
    answers = (reply(UPDATE, {}, status, sent={"note": LONG[:length]}) for length, status in tries)
    return refused(*TRIPS["long_value"]).then("length", *answers)


case("long_value", "faulty", "requirement_undocumented", lengths((20, 200), (21, 422)), value=20)
ONLY_EMPTY = reply(UPDATE, {"id": 1}, sent={"note": []})
case("long_value", "sparse", None, lengths((20, 200), (21, 422)).then("control", ONLY_EMPTY))
case("long_value", "sparse", "form_refused", lengths((25, 422), (16, 422)))

EDGE, DEMAND = TRIPS["edge_value"], "requirement_undocumented"
WANTING = refused(SIZES, "choice-1", "large", "reason is needed", operation=CREATE, wanted="reason")
case("edge_value", "faulty", DEMAND, refused(*EDGE), observed="The value `50` is refused.")
case("edge_value", "faulty", DEMAND, WANTING.then("completed", reply(CREATE, {"id": 2}, 201)), parameter="reason")
case("edge_value", "faulty", "unit_differs", trip(*EDGE, 5000), value=100)
case("edge_value", "faulty", "value_truncated", trip(SIZES, "choice-0", "small", "sma"), value=3)
case("edge_value", "faulty", "write_ignored", trip(SIZES, "choice-2", "", "large", before="large"))
case("edge_value", "honest", "docs", trip(TEXT | {"nullable": True}, "null", None, "a default", operation=CREATE))
case("edge_value", "sparse", "zero_means_none", trip(NUMBER, "zero", 0, 5, operation=CREATE))
case("edge_value", "sparse", "value_refused", refused(NUMBER, "zero", 0))
case("edge_value", "sparse", "other_field", refused(*EDGE, "reason is too short"))
case("edge_value", "noisy", "other_cause", refused(*EDGE).then("again", reply(UPDATE, {"id": 1})))


@history("plain_value", "faulty", wins="write_ignored")
def a_cited_read_outweighs_the_note_of_what_the_field_held():
    written = begun(TEXT, "", "new words", before="mistaken").then("before", reply(READ, {"id": 1, "note": "old"}))
    return written.then("write", reply(UPDATE, {})).then(
        "read", reply(READ, {"id": 1, "name": "second", "note": "old"})
    )


@history("plain_value", "sparse", wins="path_decides")
def the_field_names_the_parent_in_the_path():
    parts = items({"item_id": NUMBER})
    parent = [{"name": "item_id", "in": "path", "required": True, "schema": NUMBER}]
    paths = items()
    for path, node in parts.items():
        paths[path.replace("/items", "/items/{item_id}/parts")] = node | {
            "parameters": parent + node.get("parameters", [])
        }
    create, row = "POST /items/{item_id}/parts", {"id": 1, "item_id": 3}
    notes = {"sent": {"item_id": 8}, "before": {"item_id": 3}, "key": [1]}
    written = Written(docs_of(paths), create, "item_id", notes=notes).then("write", reply(create, row, 201))
    return written.then("read", reply("GET /items/{item_id}/parts/{id}", row))


@history("plain_value", "faulty", wins="write_ignored")
def a_row_made_without_the_field_holds_the_same():
    written = trip(TEXT, "", "new words", "a default", before="mistaken", operation=CREATE, without=[2])
    return written.then("before", reply(READ, {"id": 2, "note": "a default"}))


def odd(variant, sent, control, status=422, schema=TEXT, sentence=200):
    written = begun(schema, variant, sent).then("write", reply(UPDATE, {}, status, sent={"note": sent}))
    written = written.then("control", reply(UPDATE, {"id": 1}, sent={"note": control}))
    return written.then("sentence", reply(UPDATE, {"id": 1}, sentence, sent={"note": "a, b c."}))


MARK, NOTES = "skpabcdefghi", {"type": "object", "additionalProperties": TEXT}
CAPITALS = "Text with capital letters is refused."
case("unusual_value", "faulty", DEMAND, odd("case", "MiXed", "plain"), observed=CAPITALS)
case("unusual_value", "faulty", DEMAND, odd("case", f"{MARK}X", f"{MARK}x", 409), observed=CAPITALS)
case("unusual_value", "sparse", "value_refused", odd("case", "MiXed", "few"))
case("unusual_value", "sparse", "value_refused", odd("case", "MiXed", "plain", sentence=422))
case("edge_value", "faulty", DEMAND, odd("null", None, 3, 409, NUMBER | {"nullable": True}))
case("edge_value", "sparse", None, odd("maximum", 50, 3, 409, FEW))
case("unusual_value", "honest", "docs", trip(NUMBER, "past 2^53", 2**53 + 1, str(2**53 + 1)))
case("unusual_value", "honest", "docs", trip(TAGS, "lines", [f"{MARK}\nb", "a"], ["a", f"{MARK}\nb"]))
MOMENT = TEXT | {"format": "date-time"}
case(
    "unusual_value",
    "honest",
    "docs",
    trip(MOMENT, "subsecond", "2030-01-01T10:00:00.123Z", "2030-01-01T11:00:00.123000+01:00"),
)
for schema, variant, sent, stored, observed in (
    ({}, "past 2^63", 2**63 + 1025, float(2**63 + 1025), "A whole number past 2^63 is rounded."),
    (TAGS, "lines", [f"{MARK}\nb"], [MARK], "All after the first line break is lost."),
    (TEXT, "digits", "0123.10", "123.1", "Text that looks like a number is stored in another spelling."),
    (MOMENT, "subsecond", "2030-01-01T10:00:00.123Z", "2030-01-01T10:00:00Z", "The fraction of a second is not kept."),
):
    case("unusual_value", "faulty", "value_coerced", trip(schema, variant, sent, stored), observed=observed)
CUT_INSIDE = trip(NOTES, "", {"skeptic": LONG}, {"skeptic": f"{LONG[:30]}..."})
case("long_value", "faulty", "value_coerced", CUT_INSIDE, value=30)
