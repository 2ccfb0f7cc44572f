from tests.experiments.histories.round_trip import case
from tests.experiments.written import TEXT, Written, docs_of, items, reply

LIST, WORD = "GET /items", "skpabcdef"
ROWS = [{"id": n, "name": f"{WORD}a{chr(97 + n // 26)}{chr(97 + n % 26)}"} for n in range(60)]


def searched(count, *found, status=200, **beside):
    broad = reply(LIST, {"data": ROWS[:count], **beside}, status)
    written = Written(docs_of(items(asked={"q": TEXT})), LIST, notes={"word": WORD}).then("broad", broad)
    return written.then("narrow", reply(LIST, {"data": list(found)})).then("broad again", broad) if found else written


case("unsized_search", "faulty", "limit_capped", searched(20, ROWS[30]), value=20)
case("unsized_search", "honest", "docs", searched(60))
case("unsized_search", "honest", "docs", searched(20, ROWS[30], cut_short=True))
case("unsized_search", "noisy", None, searched(0, status=429))
case("unsized_search", "sparse", "few_rows", searched(7))
case("unsized_search", "sparse", None, searched(20, {"id": 99, "note": ROWS[30]["name"]}))
