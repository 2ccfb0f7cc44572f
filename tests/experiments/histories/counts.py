from tests.experiments.histories.paged import LIST, OFFSETS, page
from tests.experiments.written import FLAG, NUMBER, Written, docs_of, history, items

ROWS, LARGE, SMALL = [1, 2, 3, 4, 5], {"limit": 100}, {"limit": 2}


def totals(large, small=None, *, name="total", words="", again=ROWS, small_again=None):
    written = Written(docs_of(items(asked=OFFSETS, page={name: NUMBER | {"description": words}})), LIST, name)
    written.then("rows", page(ROWS, LARGE, **{name: large})).then("rows again", page(again, LARGE, **{name: large}))
    for label, said in (("small", small or (large, large)), ("small again", small_again or ())):
        written.then(label, *(page(ROWS[2 * n : 2 * n + 2], SMALL, **{name: each}) for n, each in enumerate(said)))
    return written


@history("total", "honest", wins="docs")
def the_total_is_the_rows():
    return totals(5)


@history("total", "honest", wins="docs")
def a_bare_count_is_that_of_the_page():
    return totals(5, (2, 2), name="count")


@history("total", "faulty", wins="count_differs", observed="The total counts one page.", basis="omission")
def a_total_with_no_words_counts_one_page():
    return totals(5, (2, 2))


@history("total", "faulty", wins="count_differs", basis="contradiction")
def a_described_total_is_too_high():
    return totals(7, words="The number of items.")


@history("total", "faulty", wins="count_differs", observed="The total changes from page to page.")
def the_total_falls_alike_on_two_walks():
    return totals(5, (5, 3), small_again=(5, 3))


@history("total", "noisy", wins="changed_meanwhile")
def the_total_fell_on_one_walk_only():
    return totals(5, (5, 4), small_again=(5, 5))


@history("total", "noisy", wins="changed_meanwhile")
def a_row_came_meanwhile():
    return totals(6, again=[*ROWS, 6])


@history("total", "sparse", wins="not_reported")
def the_total_is_null():
    return totals(None)


@history("total", "sparse", wins="many_rows")
def the_walk_does_not_reach_the_end():
    written = Written(docs_of(items(asked=OFFSETS, page={"total": NUMBER})), LIST, "total")
    full = page(range(100), LARGE, total=900)
    return written.then("rows", full).then("rows again", full)


def flags(exact=None, short=None, again=ROWS):
    written = Written(docs_of(items(asked=OFFSETS, page={"has_more": FLAG})), LIST, "has_more")
    written.then("rows", page(ROWS, LARGE, has_more=False))
    if exact is not None:
        written.then("exact", page(ROWS, {"limit": 5}, has_more=exact))
        written.then("short", page(ROWS[:4], {"limit": 4}, has_more=short))
    return written.then("rows again", page(again, LARGE, has_more=False))


@history("has_more", "honest", wins="docs")
def the_flag_turns_at_the_last_row():
    return flags(exact=False, short=True)


@history("has_more", "faulty", wins="count_differs", observed="It is true on the last page.")
def any_full_page_has_more():
    return flags(exact=True, short=True)


@history("has_more", "faulty", wins="count_differs", observed="It is false although more rows follow.")
def no_page_has_more():
    return flags(exact=False, short=False)


@history("has_more", "noisy", wins="changed_meanwhile")
def a_new_row_made_the_flag_true():
    return flags(exact=True, short=True, again=[*ROWS, 6])


@history("has_more", "sparse", wins="one_page")
def no_page_had_rows_after_it():
    return flags()


def page_count(said, *, total=5, rows=ROWS, again=None):
    docs = docs_of(items(asked={"per_page": NUMBER, "page": NUMBER}, page={"total": NUMBER, "total_pages": NUMBER}))
    written = Written(docs, LIST, "total_pages").then("rows", page(rows, {"per_page": 100}, total=total))
    written.then("page 0", page(rows[:4], {"per_page": 4}, total_pages=said))
    return written.then("rows again", page(again or rows, {"per_page": 100}, total=total))


@history("page_count", "honest", wins="docs")
def the_short_last_page_counts():
    return page_count(2)


@history("page_count", "faulty", wins="count_differs", observed="It is less than the pages that can be listed.")
def the_count_is_rounded_down():
    return page_count(1)


@history("page_count", "noisy", wins="changed_meanwhile")
def a_row_went_meanwhile():
    return page_count(1, again=ROWS[:4])


@history("page_count", "sparse", wins="many_rows")
def the_pages_go_on():
    return page_count(225, total=900, rows=range(100))


@history("page_count", "sparse", wins="not_reported")
def the_count_is_null():
    return page_count(None)


@history("page_count", "sparse", wins="wrong_total")
def the_count_follows_a_wrong_total():
    return page_count(3, total=9)


@history("has_more", "noisy", wins="changed_meanwhile")
def a_row_came_and_went_between_the_walks():
    return flags(exact=True, short=True).then("exact 1", page(ROWS, {"limit": 5}, has_more=False))
