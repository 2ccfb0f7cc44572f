from tests.experiments.written import FLAG, TEXT, Written, docs_of, history, items, reply

COLOUR = TEXT | {"enum": ["red", "blue", "green"]}
RED, BLUE, GREEN = ({"id": number, "colour": colour} for number, colour in enumerate(COLOUR["enum"]))
ALL = [RED, BLUE, GREEN]
DONE, OPEN = {"id": 1, "done": True}, {"id": 2, "done": False}


def listed(written, **pages):
    """One page under each label, with `_` for a space. A number is a status."""
    for label, rows in pages.items():
        page = reply("GET /items", status=rows) if isinstance(rows, int) else reply("GET /items", {"data": rows})
        written.then(label.replace("_", " "), page)
    return written


def by(name, schema, variant="", **notes):
    return Written(docs_of(items({name: schema}, {name: schema})), "GET /items", name, variant, notes)


def colours(before, red, blue):
    written = by("colour", COLOUR, field="colour", values=["red", "blue"])
    return listed(written, before=before, filtered_0=red, filtered_1=blue, after=before)


@history("filter", "faulty", wins="parameter_ignored", basis="contradiction")
def both_colours_list_every_row():
    return colours(ALL, ALL, ALL)


@history("filter", "faulty", wins="match_differs", detail={"field": "colour", "match": "exact"})
def red_lists_green_too():
    return colours(ALL, [RED, GREEN], [BLUE])


@history("filter", "honest", wins="docs")
def each_colour_lists_its_row():
    return colours(ALL, [RED], [BLUE])


@history("filter", "noisy")
def a_filtered_page_is_throttled():
    return colours(ALL, ALL, 429)


@history("filter", "sparse", wins="nothing_to_drop")
def every_row_has_both_colours_elsewhere():
    rows = [row | {"trim": "red and blue"} for row in ALL]
    return colours(rows, rows, rows)


@history("filter", "sparse", wins="nothing_to_drop")
def a_flag_may_only_add_rows():
    written = by("done", FLAG, field="done", values=[False, True])
    return listed(written, before=[OPEN], filtered_0=[OPEN], filtered_1=[OPEN], after=[OPEN])


@history("filter", "sparse", wins="other_field")
def it_drops_the_row_that_it_should_keep():
    return colours(ALL, [GREEN], [BLUE])


def undone(nothing, other):
    written = by("done", FLAG | {"description": "Rows with this value."}, field="done")
    return listed(written, nothing=nothing, before=[DONE, OPEN], other=other, after=[DONE, OPEN])


@history("false_or_zero", "faulty", wins="parameter_ignored")
def false_lists_all_and_true_narrows():
    return undone([DONE, OPEN], [DONE])


@history("false_or_zero", "honest", wins="docs")
def false_narrows():
    return undone([OPEN], [DONE])


@history("false_or_zero", "noisy")
def the_control_is_unavailable():
    return undone([DONE, OPEN], 503)


@history("false_or_zero", "sparse", wins="other_field")
def true_narrows_nothing_either():
    return undone([DONE, OPEN], [DONE, OPEN])
