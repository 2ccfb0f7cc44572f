from tests.experiments.histories.filters import ALL, RED, listed
from tests.experiments.written import FLAG, NUMBER, TEXT, Written, docs_of, history, items, reply

ARCHIVED, PLAIN = {"id": 1, "archived": True}, {"id": 2, "archived": False}


def asking(name, schema, variant="", **notes):
    return Written(docs_of(items({"archived": FLAG}, {name: schema})), "GET /items", name, variant, notes)


@history("page_size", "faulty", wins="parameter_ignored", detail={"role": "size"})
def three_rows_for_two():
    return listed(asking("limit", NUMBER), small=ALL)


@history("page_size", "faulty", wins="parameter_ignored", detail={"role": "size", "partial": True})
def rows_for_zero():
    return listed(asking("limit", NUMBER | {"minimum": 0}, "zero"), small=ALL)


@history("page_size", "honest", wins="docs")
def two_rows_for_two():
    return listed(asking("limit", NUMBER), small=ALL[:2])


@history("page_size", "noisy")
def the_page_is_throttled():
    return listed(asking("limit", NUMBER), small=429)


@history("page_size", "sparse")
def the_page_is_refused():
    return listed(asking("limit", NUMBER), small=422)


def flagged(true, false):
    return listed(asking("include_archived", FLAG, key=[1], other=[2]), true=true, false=false)


@history("flag", "faulty", wins="parameter_ignored", detail={"role": "flag"})
def the_row_is_listed_for_both():
    return flagged([ARCHIVED, PLAIN], [ARCHIVED, PLAIN])


@history("flag", "faulty", wins="parameter_ignored")
def the_row_is_listed_for_neither():
    return flagged([PLAIN], [PLAIN])


@history("flag", "honest", wins="docs")
def true_brings_the_row_in():
    return flagged([ARCHIVED, PLAIN], [PLAIN])


@history("flag", "noisy")
def false_is_throttled():
    return flagged([PLAIN], 429)


@history("flag", "sparse", wins="out_of_reach")
def the_plain_row_is_not_listed_either():
    return flagged([], [])


@history("flag", "sparse", wins="out_of_reach")
def the_walk_was_cut_short():
    return flagged([PLAIN], [PLAIN]).then("false", reply("GET /items", status=422))


def picked(rows, words="Only these fields come back."):
    return listed(asking("fields", TEXT | {"description": words}), whole=[RED], picked=rows)


@history("selection", "faulty", wins="parameter_ignored", detail={"role": "fields"})
def every_field_comes_back():
    return picked([RED])


@history("selection", "honest", wins="docs")
def one_field_comes_back():
    return picked([{"colour": "red"}])


@history("selection", "noisy")
def the_picked_page_is_unavailable():
    return picked(503)


@history("selection", "sparse", wins="only_adds")
def nothing_is_said_to_be_left_out():
    return picked([RED], "Names of fields.")
