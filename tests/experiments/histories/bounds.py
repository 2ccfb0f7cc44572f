from tests.experiments.histories.filters import ALL, RED, listed
from tests.experiments.written import NUMBER, Written, docs_of, history, items


def bounded(**notes):
    docs = docs_of(items({"made": NUMBER}, {"made_gte": NUMBER}))
    row = docs.model.listings["GET /items"].identity(RED)
    return Written(docs, "GET /items", "made_gte", notes={"field": "made", "side": "lower", "row": row, **notes})


def effect(tight, **more):
    return listed(bounded(unit="seconds", factor=1000), before=ALL, tight=tight, loose=ALL, **more, after=ALL)


@history("bound_effect", "faulty", wins="parameter_ignored")
def no_bound_drops_a_row():
    return effect(ALL, beyond_0=ALL)


@history("bound_effect", "faulty", wins="bound_differs", observed="It counts milliseconds.")
def only_a_scaled_bound_drops_rows():
    return effect(ALL, tight_scaled=[], loose_scaled=ALL)


@history("bound_effect", "honest", wins="docs")
def a_tight_bound_drops_rows():
    return effect([])


@history("bound_effect", "noisy")
def the_tight_bound_is_throttled():
    return effect(429)


@history("bound_effect", "sparse", wins="other_field")
def only_a_far_bound_drops_rows():
    return effect(ALL, beyond_0=ALL, beyond_1=[])


def on_edge(edge, narrow=(), fraction=False, **more):
    return listed(bounded(fraction=fraction), wide=[RED], narrow=list(narrow), edge=edge, **more)


@history("bound_edge", "faulty", wins="bound_differs", observed="A row exactly on the bound is left out.")
def the_row_on_the_bound_is_dropped():
    return on_edge([])


@history("bound_edge", "faulty", wins="bound_differs")
def a_finer_bound_is_refused():
    return on_edge([], fraction=True, just_after=422, almost_next=422)


@history("bound_edge", "honest", wins="docs")
def the_row_on_the_bound_is_listed():
    return on_edge([RED])


@history("bound_edge", "noisy")
def the_edge_is_unavailable():
    return on_edge(503)


@history("bound_edge", "sparse", wins="hidden_fraction")
def finer_bounds_disagree():
    return on_edge([], fraction=True, just_after=[RED], almost_next=[])


@history("bound_edge", "sparse", wins="hidden_fraction")
def no_finer_bound_can_be_sent():
    return on_edge([], fraction=True)


@history("bound_edge", "sparse", wins="other_field")
def a_bound_between_two_fields_changes_nothing():
    return on_edge([], between=[])


@history("bound_edge", "sparse", wins="no_bounding")
def a_bound_past_the_row_keeps_it():
    return on_edge([RED], narrow=[RED])
