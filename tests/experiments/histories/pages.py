from tests.experiments.histories.paged import LIST, OFFSETS, THROTTLED, by_cursor, page
from tests.experiments.written import NUMBER, TEXT, Written, docs_of, history, items, reply

ROWS = [1, 2, 3, 4, 5]
SOUND, SKIPS = ([1, 2, 3], [4, 5]), ([1, 2, 3], [5])
REFUSED = reply(LIST, status=422)


def walks(first, second=None, *, after=ROWS, offset=NUMBER, overview=""):
    written = Written(docs_of(items(asked=OFFSETS | {"offset": offset}), overview), LIST, "offset")
    written.then("before", page(ROWS, {"limit": 100}))
    for label, control, pages in (("walk", "after", first), ("walk again", "last", second)):
        if pages:
            written.then(label, *(each if each is REFUSED else page(each, {"limit": 3}) for each in pages))
            written.then(control, page(after, {"limit": 100}))
    return written


def deep(first, second):
    written = Written(docs_of(items(asked={"offset": NUMBER})), LIST, "offset")
    return written.then("deep", *map(page, first)).then("deep again", *map(page, second))


@history("small_pages", "honest", wins="docs")
def each_row_once():
    return walks(SOUND)


@history("small_pages", "honest", wins="docs")
def a_far_page_is_refused_where_the_schema_bounds_the_offset():
    return walks(SOUND, offset=NUMBER | {"maximum": 3}).then("far", REFUSED)


@history("small_pages", "faulty", wins="pagination_unstable", detail={"fault": "skips", "largest": 5})
def a_row_is_lost_at_the_seam_twice():
    return walks(SKIPS, SKIPS)


@history(
    "small_pages", "faulty", wins="pagination_unstable", detail={"fault": "ends_early", "largest": 5, "reached": 3}
)
def the_second_page_is_refused_twice():
    return walks(([1, 2, 3], REFUSED), ([1, 2, 3], REFUSED))


@history("small_pages", "faulty", wins="pagination_unstable", observed="A deep page is refused although it has rows.")
def a_far_page_is_refused_whatever_numbers_the_overview_has():
    return walks(SOUND, overview="Our status page is kept for 30 days.").then("far", REFUSED)


@history("small_pages", "faulty", wins="pagination_unstable", detail={"fault": "repeats", "largest": None})
def pages_of_a_fixed_size_overlap():
    return deep(([1, 2, 3], [3, 4]), ([1, 2, 3], [3, 4]))


@history("small_pages", "faulty", wins="parameter_ignored", parameter="offset")
def the_offset_changes_nothing():
    return walks([[1, 2, 3]] * 2, [[1, 2, 3]] * 2)


@history("small_pages", "noisy", wins="changed_meanwhile")
def a_row_was_deleted_during_the_walk():
    return walks(SKIPS, SKIPS, after=[2, 3, 4, 5])


@history("small_pages", "noisy", wins="changed_meanwhile")
def a_row_came_and_went():
    return walks(([9, 1, 2], [2, 3]))


@history("small_pages", "noisy", wins="changed_meanwhile")
def the_second_walk_is_sound():
    return walks(SKIPS, SOUND)


@history("small_pages", "sparse", wins="one_page")
def all_rows_fit_one_page_of_a_fixed_size():
    return deep([[1, 2]], [[1, 2]])


def filtered(*pages, more=None):
    def rows(colours, start):
        return [{"id": start + place, "colour": colour} for place, colour in enumerate(colours.split())]

    written = by_cursor({"colour": TEXT}, field="colour", value="red")
    written.then("whole", page(rows("red red red", 1), next_cursor=more))
    return written.then("walk", *(page(rows(each, 1 + 2 * n), next_cursor="c") for n, each in enumerate(pages)))


@history("filtered_pages", "honest", wins="docs")
def later_pages_match():
    return filtered("red red", "red")


@history("filtered_pages", "faulty", wins="pagination_unstable", detail={"fault": "loses_filter"})
def the_second_page_has_other_rows():
    return filtered("red red", "blue red")


@history("filtered_pages", "noisy")
def the_second_page_is_throttled():
    return filtered("red red").then("walk", THROTTLED)


@history("filtered_pages", "sparse", wins="one_page")
def there_is_no_second_page():
    return filtered("red red")


@history("filtered_pages", "sparse", wins="never_filters")
def the_first_page_has_other_rows_too():
    return filtered("red blue", "blue red")


@history("filtered_pages", "sparse", wins="other_field")
def the_stray_row_lies_beyond_the_large_page():
    return filtered("red red", "red blue", more="c")


def reshuffled(after, last):
    written, overlapping = walks(None), [page(each, {"limit": 3}) for each in ([4, 1, 2], [1, 5])]
    written.then("walk", *overlapping).then("after", page(after, {"limit": 100}))
    return written.then("walk again", *overlapping).then("last", page(last, {"limit": 100}))


@history("small_pages", "faulty", wins="pagination_unstable")
def the_same_rows_come_in_another_order_each_time():
    return reshuffled([3, 1, 5, 2, 4], [2, 5, 4, 1, 3])


@history("small_pages", "noisy", wins="changed_meanwhile")
def an_edit_moves_its_row():
    return reshuffled([{"id": 3, "name": "new"}, 1, 2, 4, 5], [{"id": 5, "name": "new"}, 3, 1, 2, 4])
