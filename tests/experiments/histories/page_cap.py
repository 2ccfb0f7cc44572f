from tests.experiments.written import NUMBER, Written, docs_of, history, items, reply


def listing(believed=None):
    docs = docs_of(items(asked={"limit": NUMBER | {"maximum": 40}, "offset": NUMBER}))
    return Written(docs, "GET /items", "limit", notes={"believed": believed})


def page(start, count, limit=40):
    rows = [{"id": number} for number in range(start, start + count)]
    return reply("GET /items", {"data": rows}, query={"limit": limit, "offset": start})


@history("page_cap", "faulty", wins="limit_capped", value=25)
def a_short_page_with_more_behind_it():
    return listing().then("large", page(0, 25), page(25, 9)).then("smaller", page(0, 24, limit=24))


@history("page_cap", "honest", wins="docs")
def a_full_page():
    return listing().then("large", page(0, 40))


@history("page_cap", "honest", wins="docs")
def a_page_beyond_the_cap_that_was_believed():
    return listing(believed=25).then("large", page(0, 30), page(30, 0))


@history("page_cap", "noisy")
def the_second_page_is_throttled():
    return listing().then("large", page(0, 25), reply("GET /items", status=429))


@history("page_cap", "sparse", wins="few_rows")
def a_short_page_that_is_all_there_is():
    return listing().then("large", page(0, 30), page(30, 0))


@history("page_cap", "sparse", wins="size_ignored")
def a_smaller_size_gives_the_same_page():
    return listing().then("large", page(0, 25), page(25, 9)).then("smaller", page(0, 25, limit=24))


def looks_whole():
    return listing().then("large", page(0, 30), page(30, 0)).then("smaller", page(0, 29, 29), page(29, 9, 29))


@history("page_cap", "faulty", wins="limit_capped", value=30)
def a_capped_page_that_seems_to_be_the_last():
    return looks_whole().then("large again", page(0, 30))


@history("page_cap", "noisy")
def rows_were_added_after_the_large_page():
    return looks_whole().then("large again", page(0, 38))
