from tests.experiments.written import NUMBER, Written, docs_of, history, items, reply

DOCS = docs_of(items(asked={"limit": NUMBER, "page": NUMBER | {"minimum": 1}}, page={"total": NUMBER}))


def page(limit, number=1, count=3, total=3, status=200):
    rows = [{"id": (number - 1) * limit + each} for each in range(count)]
    body = {"data": rows, "total": total} if status == 200 else {"error": "no"}
    return reply("GET /items", body, status, query={"limit": limit, "page": number})


def refused_above(bound):
    written = Written(DOCS, "GET /items", "limit").then("large", page(300, status=422)).then("small", page(2))
    written.then("control before", page(bound)).then("again", page(bound + 1, status=422))
    return written.then("control", page(bound))


@history("size_bound", "faulty", wins="requirement_undocumented", value=200)
def refused_above_two_hundred():
    return refused_above(200).then("rows", page(200))


@history("size_bound", "honest", wins="docs")
def a_large_size_is_taken():
    return Written(DOCS, "GET /items", "limit").then("large", page(300))


@history("size_bound", "noisy")
def throttled():
    return Written(DOCS, "GET /items", "limit").then("large", page(300, status=429))


@history("size_bound", "sparse", wins="other_cause")
def the_eighth_row_cannot_be_served():
    return refused_above(7).then("rows", page(7, count=7, total=20), page(7, 2, status=422))


def walked(*pages):
    return Written(DOCS, "GET /items", "page").then("rows", *pages)


@history("past_the_end", "faulty", wins="requirement_undocumented")
def refused_as_invalid():
    return walked(page(100), page(100, 2, status=400)).then("control", page(100))


@history("past_the_end", "honest", wins="docs")
def served_empty():
    return walked(page(100), page(100, 2, count=0))


@history("past_the_end", "honest", wins="docs")
def not_found():
    return walked(page(100), page(100, 2, status=404))


@history("past_the_end", "noisy")
def an_outage():
    return walked(page(100), page(100, 2, status=503))


@history("past_the_end", "sparse", wins="many_rows")
def cut_off_while_the_total_says_more():
    return walked(page(100, total=9), page(100, 2, status=400)).then("control", page(100, total=9))
