from tests.experiments.histories.filters import listed
from tests.experiments.written import FLAG, TEXT, Written, docs_of, history, items, reply

STATE = TEXT | {"enum": ["open", "closed"]}
OPEN, CLOSED = {"id": 1, "state": "open"}, {"id": 2, "state": "closed"}


def states(plain, again=(OPEN,), *, shown_by=None, asked=None, summary="List items"):
    paths = items({"state": STATE}, asked)
    paths["/items"]["get"]["summary"] = summary
    notes = {"states": [[[row["id"]], {"state": row["state"]}] for row in (OPEN, CLOSED)]}
    written = listed(Written(docs_of(paths), "GET /items", notes=notes), plain=plain)
    written.then("try0 0", reply("GET /items", status=422, query={"all": True}))
    if shown_by:
        written.then("try0 1", reply("GET /items", {"data": [CLOSED]}, query=shown_by))
    return listed(written, plain_again=again if isinstance(again, int) else list(again))


@history("hidden_state", "faulty", wins="rows_hidden", detail={"flag": None, "field": "state", "state": "closed"})
def nothing_lists_the_closed_row():
    return states([OPEN])


@history("hidden_state", "faulty", wins="rows_hidden", parameter="show_closed")
def an_undocumented_flag_lists_it():
    return states([OPEN], shown_by={"show_closed": True})


@history("hidden_state", "faulty", wins="rows_hidden", parameter=None)
def every_row_is_promised_and_only_a_filter_lists_it():
    return states([OPEN], shown_by={"state": "closed"}, asked={"state": STATE}, summary="List all items")


@history("hidden_state", "honest", wins="docs")
def both_states_are_listed():
    return states([OPEN, CLOSED])


@history("hidden_state", "honest", wins="docs")
def a_documented_flag_lists_it():
    return states([OPEN], shown_by={"include_closed": True}, asked={"include_closed": FLAG})


@history("hidden_state", "honest", wins="docs")
def a_filter_with_a_default_lists_it():
    asked = {"state": STATE | {"default": "open"}}
    return states([OPEN], shown_by={"state": "closed"}, asked=asked, summary="List all items")


@history("hidden_state", "noisy", wins="lagging")
def the_second_walk_has_it():
    return states([OPEN], [OPEN, CLOSED])


@history("hidden_state", "noisy")
def the_second_walk_is_throttled():
    return states([OPEN], 429)


@history("hidden_state", "sparse", wins="out_of_reach")
def no_row_of_ours_is_listed():
    return states([], [])
