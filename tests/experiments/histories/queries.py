from tests.experiments.histories.paged import LIST, OFFSETS, THROTTLED, page
from tests.experiments.written import NUMBER, TEXT, Written, docs_of, history, items, reply

REFUSED = reply(LIST, {"error": "no"}, status=422)


def told(fields, asked, parameter, variant, notes, **listings):
    """A label has a space where its keyword has an underscore."""
    written = Written(docs_of(items(fields, asked)), LIST, parameter, variant, notes)
    for label, rows in listings.items():
        written.then(label.replace("_", " "), page(rows) if isinstance(rows, list) else rows)
    return written


def priced(*prices):
    return [{"id": price, "price": price, "size": price % 2} for price in prices]


def topped(**listings):
    trial = {"value": "price", "field": "price", "inputs": {"sort": "price"}, "descending": None}
    return told(
        {"price": NUMBER}, OFFSETS | {"sort": TEXT | {"enum": ["price"]}}, "sort", "", {"trial": trial}, **listings
    )


@history("sorted_pages", "honest", wins="docs")
def a_small_page_is_the_top():
    return topped(large=priced(1, 2, 3), small=priced(1, 2))


@history("sorted_pages", "honest", wins="docs")
def ties_come_in_another_order():
    return topped(large=[{"id": 9, "price": 1}, *priced(1, 2)], small=[*priced(1), {"id": 9, "price": 1}])


@history("sorted_pages", "faulty", wins="order_differs")
def each_page_is_sorted_alone():
    return topped(large=priced(1, 2, 3), small=priced(2, 3), large_again=priced(1, 2, 3), small_again=priced(2, 3))


@history("sorted_pages", "noisy", wins="changed_meanwhile")
def the_first_row_was_deleted():
    return topped(large=priced(1, 2, 3), small=priced(2, 3), large_again=priced(2, 3), small_again=priced(2, 3))


@history("sorted_pages", "sparse")
def the_large_page_is_not_sorted():
    return topped(large=priced(2, 1, 3), small=priced(3, 1))


def by_any_field(**listings):
    plain, asked = priced(2, 1, 3), {"o": TEXT | {"description": "The field to use for sorting."}}
    usual = {"before": plain, "down_0": priced(3, 2, 1), "up_0": priced(1, 2, 3), "down_1": plain, "up_1": plain}
    notes = {"control": "price", "fields": ["size"]}
    return told({"price": NUMBER}, asked, "o", "", notes, **usual | {"after": plain} | listings)


@history("sort_by_any_field", "honest", wins="docs")
def another_field_is_refused():
    return by_any_field(down_1=REFUSED)


@history("sort_by_any_field", "faulty", wins="order_differs")
def another_field_is_ignored():
    return by_any_field()


@history("sort_by_any_field", "noisy")
def the_last_look_is_throttled():
    return by_any_field(after=THROTTLED)


@history("sort_by_any_field", "sparse", wins="wrong_guess")
def no_field_is_turned():
    return by_any_field(down_0=priced(1, 2, 3))


def respelt(**listings):
    time = TEXT | {"format": "date-time"}
    return told({"created": time}, {"created_after": time}, "created_after", "offset", {"row": "1"}, **listings)


@history("bound_spelling", "honest", wins="docs")
def the_offset_is_heeded():
    return respelt(meant=[1], misread=[], odd=[1])


@history("bound_spelling", "faulty", wins="bound_differs")
def the_offset_is_dropped():
    return respelt(meant=[1], misread=[], odd=[], meant_again=[1])


@history("bound_spelling", "noisy", wins="no_bounding")
def the_row_was_deleted():
    return respelt(meant=[1], misread=[], odd=[], meant_again=[])


@history("bound_spelling", "sparse", wins="no_bounding")
def it_bounds_another_field():
    return respelt(meant=[1], misread=[1])


KINDS = [{"id": 1, "kind": "oak"}, {"id": 2, "kind": "ash"}, {"id": 3, "kind": None}]


def without_oak(filtered):
    notes = {"field": "kind", "value": "oak"}
    return told({"kind": TEXT}, {"kind_not": TEXT}, "kind_not", "", notes, before=KINDS, filtered=filtered, after=KINDS)


@history("null_fields", "honest", wins="docs")
def a_null_row_stays():
    return without_oak(KINDS[1:])


@history("null_fields", "faulty", wins="match_differs")
def a_null_row_goes():
    return without_oak(KINDS[1:2])


@history("null_fields", "noisy")
def the_exclusion_is_throttled():
    return without_oak(THROTTLED)


@history("null_fields", "sparse", wins="other_field")
def every_row_goes():
    return without_oak([])


def wild(**listings):
    return told(
        {},
        {"q": TEXT},
        "q",
        "literal",
        {"row": "1", "signs": ["%"]},
        **{f"{k} %".replace("own %", "own"): v for k, v in listings.items()},
    )


@history("wildcards", "honest", wins="docs")
def the_sign_means_itself():
    return wild(own=[1], pattern=[])


@history("wildcards", "faulty", wins="match_differs", observed="It takes `%` for a wildcard.")
def the_sign_is_a_wildcard():
    return wild(own=[1], pattern=[1], twin=[], typo=[])


@history("wildcards", "noisy", wins="loose_match")
def the_search_splits_words():
    return wild(own=[1], pattern=[1], twin=[1], typo=[])


@history("wildcards", "sparse", wins="no_filtering")
def the_row_is_never_found():
    return wild(own=[])


def accented(**listings):
    return told({}, {"q": TEXT}, "q", "", {"key": [1]}, **listings)


@history("accents", "honest", wins="docs")
def the_row_was_only_late():
    return accented(first=[], plain=[1], accented=[1])


@history("accents", "faulty", wins="match_differs")
def only_ascii_is_found():
    return accented(first=[], plain=[1], accented=[], plain_again=[1])


@history("accents", "noisy")
def the_search_is_throttled():
    return accented(first=THROTTLED)


@history("accents", "sparse", wins="no_filtering")
def another_field_is_searched():
    return accented(first=[], plain=[])


def conditioned(first, second=KINDS, *, stated=True):
    notes = {"stated": stated, "trials": [{"field": "kind", "value": each} for each in ("oak", "ash")]}
    listings = {"before": KINDS, "condition_0": first, "condition_1": second, "after": KINDS}
    return told({"kind": TEXT}, {"$filter": TEXT}, "$filter", "", notes, **listings)


@history("structured_filter", "honest", wins="docs")
def a_condition_narrows():
    return conditioned(KINDS[:1], KINDS[1:2])


@history("structured_filter", "faulty", wins="parameter_ignored")
def conditions_change_nothing():
    return conditioned(KINDS)


@history("structured_filter", "noisy")
def a_condition_is_throttled():
    return conditioned(THROTTLED)


@history("structured_filter", "sparse", wins="wrong_guess")
def the_wording_was_our_guess():
    return conditioned(KINDS, stated=False)
