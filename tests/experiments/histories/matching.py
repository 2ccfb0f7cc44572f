from tests.experiments.histories.filters import BLUE, RED, by, listed
from tests.experiments.written import TEXT, Written, docs_of, history, items

LAMP = {"id": 1, "name": "lamp"}


def named(start, nonsense=(), row=LAMP):
    written = by("name", TEXT | {"description": "Exact match on the name."}, "exact", field="name", value="lamp")
    written.notes["row"] = written.docs.model.listings["GET /items"].identity(row)
    return listed(written, exact=[row], start=start, nonsense=list(nonsense))


@history("text_match", "faulty", wins="match_differs", observed="The start of a value matches too.")
def the_start_finds_the_row():
    return named([LAMP])


@history("text_match", "honest", wins="docs")
def the_start_finds_nothing():
    return named([])


@history("text_match", "noisy")
def the_altered_value_is_throttled():
    return named(429)


@history("text_match", "sparse", wins="no_filtering")
def nonsense_finds_the_row_too():
    return named([LAMP], [LAMP])


@history("text_match", "sparse", wins="other_field")
def the_start_is_the_whole_of_another_field():
    row = LAMP | {"code": "lam"}
    return named([row], row=row)


def paired(both, red=(RED,)):
    docs = docs_of(items({"colour": TEXT}, {"colour": {"type": "array", "items": TEXT}}))
    rows = [docs.model.listings["GET /items"].identity(row) for row in (RED, BLUE)]
    written = Written(docs, "GET /items", "colour", notes={"field": "colour", "rows": rows})
    return listed(written, alone_0=list(red), both_0=both, alone_1=[BLUE], both_1=both)


@history("several_values", "faulty", wins="match_differs", observed="Only one of the values is used.", basis="omission")
def the_last_value_wins():
    return paired([BLUE])


@history("several_values", "honest", wins="docs")
def either_value_is_enough():
    return paired([RED, BLUE])


@history("several_values", "noisy")
def the_pair_is_throttled():
    return paired(429)


@history("several_values", "sparse", wins="no_filtering")
def one_value_lists_both_rows():
    return paired([RED, BLUE], red=(RED, BLUE))
