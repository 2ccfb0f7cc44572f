from tests.experiments.histories.paged import LIST, THROTTLED, page
from tests.experiments.written import NUMBER, TEXT, Written, docs_of, history, items

UP, DOWN, MIXED = (1, 2, 3), (3, 2, 1), (2, 3, 1)
SORT = {"sort": TEXT | {"enum": ["price", "-price"]}}


def priced(prices, field="price"):
    return page([{"id": price, field: price} for price in prices])


def asked(trials, orders, field="price"):
    written = Written(docs_of(items({field: NUMBER}, SORT)), LIST, "sort", notes={"trials": trials})
    for place, prices in enumerate(orders):
        written.then(f"sorted {place}", priced(prices, field))
    return written


def signed(*orders, field="price", guessed=False):
    ways = {"price": False, "-price": True}
    trials = [
        {"value": value, "inputs": {"sort": value}, "field": field, "descending": descending, "guessed": guessed}
        for value, descending in ways.items()
    ]
    return asked(trials, orders, field)


def turned(*orders):
    trial = {"value": "price", "field": "price", "turner": "order"}
    trials = [trial | {"inputs": {"order": way}, "descending": way == "desc"} for way in ("asc", "desc")]
    written = asked(trials, orders)
    written.docs = docs_of(items({"price": NUMBER}, SORT | {"order": TEXT | {"enum": ["asc", "desc"]}}))
    return written


@history("requested_order", "honest", wins="docs")
def both_ways_are_right():
    return signed(UP, DOWN)


@history("requested_order", "faulty", wins="order_differs", observed="With `price` the rows are the other way round.")
def the_sign_is_reversed():
    return signed(DOWN, UP)


@history("requested_order", "faulty", wins="order_differs", parameter="order")
def the_direction_is_reversed():
    return turned(DOWN, UP)


@history("requested_order", "faulty", wins="parameter_ignored", parameter="sort")
def the_sort_changes_nothing():
    return signed(MIXED, MIXED).then("unsorted", priced(MIXED))


@history("requested_order", "faulty", wins="parameter_ignored", parameter="order")
def the_direction_changes_nothing():
    return turned(UP, UP).then("unsorted", priced(MIXED))


@history("requested_order", "noisy")
def one_sort_is_throttled():
    return signed(DOWN).then("sorted 1", THROTTLED)


@history("requested_order", "sparse", wins="rows_alike")
def one_row_has_no_order():
    return signed([1], [1])


@history("requested_order", "sparse", wins="wrong_guess")
def the_values_were_our_guess():
    return signed(MIXED, MIXED, guessed=True)


@history("requested_order", "sparse", wins="other_field")
def the_field_only_begins_like_the_value():
    return signed(MIXED, MIXED[::-1], field="price_band")


def plain(listed):
    paths = items({"price": NUMBER})
    paths["/items"]["get"]["description"] = "Items are sorted by `price`, ascending."
    return Written(docs_of(paths), LIST, notes={"fields": ["price"]}).then("plain", listed)


@history("stated_order", "honest", wins="docs")
def the_cheapest_comes_first():
    return plain(priced(UP))


@history("stated_order", "faulty", wins="order_differs", observed="The rows come the other way round.")
def the_dearest_comes_first():
    return plain(priced(DOWN))


@history("stated_order", "noisy")
def the_listing_is_throttled():
    return plain(THROTTLED)


@history("stated_order", "sparse", wins="other_field")
def the_rows_do_not_show_the_field():
    return plain(page(DOWN))
