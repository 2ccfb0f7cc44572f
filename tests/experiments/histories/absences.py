from tests.experiments.histories.paged import LIST, THROTTLED, page
from tests.experiments.written import NUMBER, Written, docs_of, history, items, reply


def sized(without, with_it):
    paths = items()
    paths["/items"]["get"]["description"] = "Pass `limit` to get fewer."
    written = Written(docs_of(paths), LIST, "limit").then("without", page(without))
    return written.then("with", with_it).then("control", page(without))


@history("told_size", "faulty", wins="parameter_ignored")
def as_many_rows_as_ever():
    return sized([1, 2, 3], page([1, 2, 3], {"limit": 2}))


@history("told_size", "faulty", wins="requirement_undocumented")
def refused_as_unknown():
    return sized([1, 2, 3], reply(LIST, status=422, query={"limit": 2}))


@history("told_size", "honest", wins="docs")
def it_works_though_the_schema_lacks_it():
    return sized([1, 2, 3], page([1, 2], {"limit": 2}))


@history("told_size", "noisy")
def throttled():
    return sized([1, 2, 3], THROTTLED)


@history("told_size", "sparse", wins="few_rows")
def two_rows_in_all():
    return sized([1, 2], page([1, 2], {"limit": 2}))


def scoped(plain, again):
    paths = items({"owner_id": NUMBER}, {"owner_id": NUMBER})
    paths |= {path.replace("items", "owners"): node for path, node in items().items()}
    written = Written(docs_of(paths), LIST, "owner_id", notes={"keys": [[7]]}).then("plain", plain)
    return written.then("named", page([7], {"owner_id": 3})).then("plain again", again)


@history("scoped_rows", "faulty", wins="rows_hidden", parameter="owner_id")
def listed_only_under_its_owner():
    return scoped(page([1]), page([1]))


@history("scoped_rows", "honest", wins="docs")
def listed_with_the_rest():
    return scoped(page([1, 7]), page([1, 7]))


@history("scoped_rows", "noisy")
def the_second_walk_is_throttled():
    return scoped(page([1]), THROTTLED)


@history("scoped_rows", "sparse", wins="out_of_reach")
def it_was_only_late():
    return scoped(page([1]), page([1, 7]))
