from dataclasses import replace

from tests.experiments.histories.paged import LIST, OFFSETS, THROTTLED
from tests.experiments.histories.queries import priced, told
from tests.experiments.written import NUMBER, TEXT, Written, docs_of, history, items, reply


def counted(variant="", place="total", **pages):
    """Each page is given as its number of rows and its total."""
    written = Written(docs_of(items(asked=OFFSETS | {"q": TEXT}, page={place: NUMBER})), LIST, place, variant)
    for label, (count, total) in pages.items():
        written.then(label.replace("_", " "), reply(LIST, {"data": [{"id": 1}] * count, place: total}))
    return written


def lost_past_the_end(place="total", **pages):
    usual = {"first": (1, 3), "beyond": (0, 0), "last": (1, 3), "beyond_again": (0, 0), "first_again": (1, 3)}
    return counted("", place, **usual | pages)


@history("total_past_the_end", "faulty", wins="count_differs", observed="On a page past the last, the total is 0.")
def the_total_is_lost():
    return lost_past_the_end()


@history("total_past_the_end", "honest", wins="docs")
def the_total_stays():
    return counted(first=(1, 3), beyond=(0, 3))


@history("total_past_the_end", "noisy", wins="changed_meanwhile")
def a_row_was_added():
    return lost_past_the_end(beyond=(0, 4), beyond_again=(0, 4), first_again=(1, 4))


@history("total_past_the_end", "sparse", wins="counts_a_part")
def a_count_of_the_page():
    return lost_past_the_end("count", first=(1, 1), last=(1, 1), first_again=(1, 1))


@history("total_past_the_end", "sparse", wins="counts_a_part")
def only_the_first_page_counts():
    return lost_past_the_end(last=(1, 0))


@history("total_past_the_end", "sparse", wins="not_reported")
def no_total_there():
    return counted(first=(1, 3), beyond=(0, None))


@history("total_of_nothing", "faulty", wins="count_differs", observed="The total disregards `q`.")
def the_search_is_not_counted():
    return counted("q", nothing=(0, 1), unfiltered=(1, 1), nothing_again=(0, 1))


@history("total_of_nothing", "faulty", wins="count_differs", parameter="x-total-count")
def a_header_that_only_the_prose_has():
    docs = docs_of(items(asked=OFFSETS | {"q": TEXT}), "X-Total-Count gives the total number of matching rows.")
    docs.model.listings[LIST] = replace(docs.model.listings[LIST], total="header:x-total-count")
    empty, full = (reply(LIST, {"data": rows}, headers={"x-total-count": "1"}) for rows in ([], [{"id": 1}]))
    return (
        Written(docs, LIST, "x-total-count", "q")
        .then("nothing", empty)
        .then("unfiltered", full)
        .then("nothing again", empty)
    )


@history("total_of_nothing", "honest", wins="docs")
def nothing_counts_as_zero():
    return counted("q", nothing=(0, 0))


@history("total_of_nothing", "noisy", wins="changed_meanwhile")
def the_total_wavers():
    return counted("q", nothing=(0, 1), unfiltered=(1, 1), nothing_again=(0, 0))


@history("total_of_nothing", "sparse", wins="not_reported")
def the_search_is_ignored():
    return counted("q", nothing=(1, 1))


def by_price(**listings):
    return told(
        {"price": NUMBER}, {"sort": TEXT}, "sort", "", {"field": "price", "values": ["price", "-price"]}, **listings
    )


@history("number_order", "faulty", wins="order_differs")
def ten_before_two():
    return by_price(up=priced(1, 10, 2), down=priced(2, 10, 1))


@history("number_order", "honest", wins="docs")
def two_before_ten():
    return by_price(up=priced(1, 2, 10))


@history("number_order", "noisy")
def the_way_down_is_throttled():
    return by_price(up=priced(1, 10, 2), down=THROTTLED)


@history("number_order", "sparse", wins="wrong_guess")
def the_rows_only_happen_to_lie_so():
    return by_price(up=priced(1, 10, 2), down=priced(1, 10, 2))


@history("filter", "sparse")
def a_switch_that_leaves_its_field_out():
    whole, bare = [{"id": 1, "signed": False}, {"id": 2, "signed": False}], [{"id": 1}, {"id": 2}]
    notes, flag = {"field": "signed", "values": [False, True]}, {"signed": {"type": "boolean"}}
    return told(flag, flag, "signed", "", notes, before=whole, filtered_0=bare, filtered_1=whole, after=whole)
