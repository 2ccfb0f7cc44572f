from tests.experiments.written import NUMBER, Written, docs_of, history, items, reply


def pages(alone, beside, status=200):
    docs = docs_of(items(asked={"limit": NUMBER, "offset": NUMBER, "page": NUMBER}))
    written = Written(docs, "GET /items", "limit", "page")
    for label, count in (("alone", alone), ("beside", beside)):
        written.then(label, reply("GET /items", {"data": [{"id": each} for each in range(count)]}, status))
    return written


@history("rival_paging", "faulty", wins="parameter_ignored")
def a_page_number_brings_the_default_size():
    return pages(2, 20)


@history("rival_paging", "honest", wins="docs")
def the_size_holds():
    return pages(2, 2)


@history("rival_paging", "noisy")
def throttled():
    return pages(0, 0, 429)


@history("rival_paging", "sparse", wins="few_rows")
def one_row():
    return pages(1, 1)
