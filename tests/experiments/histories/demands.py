from tests.experiments.written import TEXT, Written, docs_of, history, items, reply

PAGE = {"data": [{"id": 1}]}


def bare(status, **notes):
    written = Written(docs_of(items(asked={"shelf": TEXT})), "GET /items", notes=notes)
    return written.then("bare", reply("GET /items", PAGE if status == 200 else {"error": "no"}, status))


def around(written, control):
    given = reply("GET /items", PAGE, control, query={"shelf": "a"})
    return written.then("control before", given).then("again", reply("GET /items", {}, 400)).then("control", given)


@history("demanded_input", "faulty", wins="requirement_undocumented", parameter="shelf")
def refused_until_it_is_given():
    return around(bare(400, name="shelf"), 200)


@history("demanded_input", "honest", wins="docs")
def served_bare():
    return bare(200)


@history("demanded_input", "noisy")
def throttled():
    return bare(429)


@history("demanded_input", "sparse", wins="other_cause")
def refused_either_way():
    return around(bare(400, name="shelf"), 400)
