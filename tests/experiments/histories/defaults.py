from skeptic.contract.docs import Docs
from skeptic.contract.load.tools import from_tools
from skeptic.contract.settings.file import Settings
from tests.experiments.histories.paged import LIST, OFFSETS, THROTTLED, page
from tests.experiments.written import FLAG, NUMBER, TEXT, Written, docs_of, history, items, reply


def sized(**counts):
    written = Written(docs_of(items(asked=OFFSETS | {"limit": NUMBER | {"default": 20}})), LIST, "limit")
    for label, count in counts.items():
        written.then(label, page(range(count)))
    return written


@history("default_size", "honest", wins="docs")
def a_page_of_the_default_size():
    return sized(large=30, omitted=20)


@history("default_size", "faulty", wins="default_differs", value=10)
def a_smaller_page():
    return sized(large=30, omitted=10, explicit=20)


@history("default_size", "faulty", wins="default_differs", value=None)
def every_row_comes_so_the_real_default_is_unknown():
    return sized(large=30, omitted=30, explicit=20)


@history("default_size", "noisy")
def the_control_is_throttled():
    return sized(large=30, omitted=10).then("explicit", THROTTLED)


@history("default_size", "sparse", wins="few_rows")
def fewer_rows_than_the_default():
    return sized(large=7, omitted=7, explicit=7)


def listed(name, omitted, explicit, *, again=None, other=None):
    asked = {"archived": FLAG | {"default": False}, "sort": TEXT | {"enum": ["price", "name"], "default": "price"}}
    written = Written(docs_of(items({"price": NUMBER, "archived": FLAG}, asked)), LIST, name)
    calls = {"omitted": omitted, "explicit": explicit, "omitted again": again or omitted, "other 0": other or omitted}
    for label, ids in calls.items():
        written.then(label, page([{"id": each, "price": each // 10} for each in ids]))
    return written


@history("default_input", "honest", wins="docs")
def only_another_value_changes_the_rows():
    return listed("archived", [1, 2], [1, 2], other=[3])


@history("default_input", "honest", wins="docs")
def a_filter_promises_no_order():
    return listed("archived", [1, 2], [2, 1])


@history("default_input", "faulty", wins="default_differs", observed="Without it other rows are listed.")
def archived_rows_come_unasked():
    return listed("archived", [1, 2, 3], [1, 2])


@history("default_input", "faulty", wins="default_differs", observed="Without it the rows come in another order.")
def the_default_sort_is_not_applied():
    return listed("sort", [20, 10], [10, 20])


@history("default_input", "noisy", wins="changed_meanwhile")
def a_row_went_meanwhile():
    return listed("archived", [1, 2, 3], [1, 2], again=[1, 2])


@history("default_input", "sparse", wins="rows_alike")
def no_value_changes_the_rows():
    return listed("archived", [1, 2], [1, 2])


@history("default_input", "sparse", wins="ties")
def rows_of_one_price_swap():
    return listed("sort", [11, 10], [10, 11])


def made(status=200, **row):
    docs = docs_of(items({"state": TEXT | {"default": "draft"}}))
    read = reply("GET /items/{id}", {"id": 1, **row}, status, path={"id": 1})
    created = reply("POST /items", {"id": 1}, 201, sent={"name": "skpabcdefghi"})
    return Written(docs, "POST /items", "state", notes={"key": ["1"]}).then("create", created).then("read", read)


@history("default_field", "honest", wins="docs")
def the_default_is_stored():
    return made(state="draft")


@history("default_field", "faulty", wins="default_differs", value="live")
def another_value_is_stored():
    return made(state="live")


@history("default_field", "faulty", wins="default_differs", observed="Without it the value is taken from `name`.")
def another_field_is_copied():
    return made(state="skpabcdefghi")


@history("default_field", "noisy")
def the_read_is_throttled():
    return made(429)


@history("default_field", "sparse", wins="not_shown")
def the_row_lacks_the_field():
    return made()


@history("default_field", "sparse", wins="other_case")
def the_default_comes_in_capitals():
    return made(state="DRAFT")


def answers(omitted, explicit, *, again=None, other=None):
    schema = {"type": "object", "properties": {"unit": TEXT | {"enum": ["km", "mi"], "default": "km"}}}
    tool = {"name": "get_distance", "inputSchema": schema, "annotations": {"readOnlyHint": True}}
    written = Written(Docs(from_tools({"tools": [tool]}), Settings()), "get_distance", "unit")
    calls = {"omitted": omitted, "explicit": explicit, "omitted again": again or omitted, "explicit again": explicit}
    for label, text in (calls | {"other": other or omitted}).items():
        written.then(label, reply("get_distance", text))
    return written


@history("default_argument", "honest", wins="docs")
def only_another_value_changes_the_reply():
    return answers("16", "16", other="10")


@history("default_argument", "faulty", wins="default_differs")
def it_answers_in_miles_unasked():
    return answers("10", "16")


@history("default_argument", "noisy", wins="changed_meanwhile")
def the_reply_varies():
    return answers("15", "16", again="17")


@history("default_argument", "sparse", wins="echo")
def the_reply_names_what_was_sent():
    return answers("16 (None)", "16 (km)")


@history("default_argument", "sparse", wins="replies_alike")
def no_value_changes_the_reply():
    return answers("0", "0")
