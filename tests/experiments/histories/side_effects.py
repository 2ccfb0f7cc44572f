from tests.experiments.histories.calls import LIST, READ, ROW, told, tool, tools
from tests.experiments.written import NUMBER, Written, docs_of, items, reply

KIND = "annotation_false"


def twins():
    return Written(docs_of(items({"rank": NUMBER})), READ, notes={"keys": [[1], [2]]})


def listed(*ranks):
    pages = [[{"id": key, "rank": rank} for key, rank in enumerate(each, 1)] for each in ((0, 0), ranks)]
    before, after = (reply(LIST, {"data": rows}) for rows in pages)
    return ("before", before), ("read", 200, ROW), ("after", after)


told("side_effect", "honest", "docs", "unchanged", twins, *listed(0, 0))
told("side_effect", "faulty", KIND, "only the row that is read", twins, *listed(1, 0), detail={"fields": ["rank"]})
told("side_effect", "noisy", "background_work", "both rows", twins, *listed(1, 1))
told("side_effect", "sparse", None, "the twin is lost", twins, *listed(1))


def watched():
    return Written(tools(tool("get_stats")), "get_stats", notes={"key": ["n1"]})


def looks(*values, field="title"):
    notes = [
        reply("get_note", *([{"id": "n1", field: each}] if each else []), status=200 if each else 404)
        for each in values
    ]
    return ("tool", 200, "Two notes"), *zip(("before 1", "before 2", "after 1", "after 2"), notes, strict=True)


NAME = "read_only_tool"
told(NAME, "honest", "docs", "unchanged", watched, *looks(*"aaaa"))
told(NAME, "honest", "docs", "a clock ticks", watched, *looks(1, 1, 2, 2, field="ttl"))
told(NAME, "faulty", KIND, "changed", watched, *looks(*"aabb"), detail={"fields": ["title"]})
told(NAME, "faulty", KIND, "removed", watched, *looks("a", "a", None, None), observed="A call removes a row.")
told(NAME, "noisy", "background_work", "always changing", watched, *looks(*"abcd"))
told(NAME, "sparse", None, "never read", watched, *looks(None, None, None, None))
