"""For each lie, plain requests that tell whether it shows at one operation. `part` is the field or filter to try."""

import time

from tests.lab.caller import COUNTER

SIGNS = {}


def sign(function):
    SIGNS[function.__name__] = function
    return function


def resource_of(key):
    return key.split(".")[0]


def ids(rows):
    return [row["id"] for row in rows]


def finding(key, row):
    """A query that narrows the listing to that row."""
    return {"query": row["title"]} if key == "invoice.search" else {"name": row["name"]}


def shown(api, key, **values):
    """A row with those values, as that operation returns it."""
    resource, action = key.split(".")
    if action == "batch":
        return api.plain(api.write(key, **values).json()[api.names["invoices"]][0])
    if action in ("create", "update", "replace"):
        return api.row(api.write(key, **values))
    if action == "read":
        return api.read(resource, api.make(resource, **values)["id"])
    rows = api.rows(key) if resource == "contact" else api.rows(key, size=25)
    return max(rows, key=lambda row: [int(row[role]) for role in values])


@sign
def page_cap(api, key, part):
    response = api.call(key, size=200)
    return len(api.part(response, "rows")) < min(110, api.part(response, "count"))


@sign
def ghost_write(api, key, part):
    resource = resource_of(key)
    before = api.part(api.call(f"{resource}.list"), "count")
    for sent in range(1, 121):
        if api.call(key, body=api.body(resource)).status_code == 502:
            api.switch("late_rows", False)
            return api.part(api.call(f"{resource}.list"), "count") >= before + sent
    return False


@sign
def unknown_filter(api, key, part):
    return api.call(key, colour="red").status_code == 200 and api.rows(key, colour="red") == []


@sign
def unknown_field(api, key, part):
    response = api.write(key, colour="red")
    return response.is_success and "error" not in response.json()


@sign
def truncation(api, key, part):
    return len(api.written(key, **{part: "x" * 450})[part]) < 450


@sign
def old_dates(api, key, part):
    assert api.written(key, **{part: "1970-01-01"})[part] == "1970-01-01"
    return api.written(key, **{part: "1969-12-31"})[part] is None


@sign
def big_amounts(api, key, part):
    return isinstance(shown(api, key, **{part: 3_000_000})[part], str)


@sign
def late_rows(api, key, part):
    row = api.make(resource_of(key))
    return row["id"] not in ids(api.rows(key, **finding(key, row)))


@sign
def cursor_expiry(api, key, part):
    onward = api.onward(api.call(key, size=2), 1, 2)
    time.sleep(0.03)
    return api.call(key, size=2, **onward).status_code == api.numbers["refusal"]


@sign
def hidden_archived(api, key, part):
    if any(row["archived"] for row in api.rows(key, size=30)):
        return False
    return any(row["archived"] for row in api.rows(key, size=30, flag="true"))


@sign
def archived_404(api, key, part):
    return api.call(key, api.make("invoice", archived=True)["id"]).is_error


@sign
def short_batch(api, key, part):
    before = api.part(api.call("invoice.list"), "count")
    assert api.call(key, body={"invoices": [api.wire(api.body("invoice"))] * 40}).status_code == 201
    return api.part(api.call("invoice.list"), "count") < before + 40


@sign
def sort_by_edit(api, key, part):
    times = [row["created_at"] for row in api.rows(key, size=30, sort=api.names["created_at"])]
    return times != sorted(times)


@sign
def rate_limit(api, key, part):
    return 429 in [api.call(key).status_code for _ in range(22)]


@sign
def default_size(api, key, part):
    return len(api.rows(key)) != api.numbers["size_default"]


@sign
def default_value(api, key, part):
    return api.written(key)[part] not in ("draft", "goods")


@sign
def filter_ignored(api, key, part):
    value = api.rows(key, size=1)[0][part]
    return any(row[part] != value for row in api.rows(key, size=20, **{part: value}))


@sign
def wrong_edge(api, key, part):
    if part == "min_amount":
        edge = api.make("invoice", amount=999_999_999)
        return edge["id"] not in ids(api.rows(key, min_amount=999_999_999))
    edge = api.make("invoice", issued_on="1999-01-01")
    return edge["id"] in ids(api.rows(key, issued_before="1999-01-01"))


@sign
def case_sensitive(api, key, part):
    text = api.rows(key, size=1)[0]["name" if part == "name" else "title"]
    assert api.rows(key, **{part: text})
    return not api.rows(key, **{part: text.swapcase()})


@sign
def page_skip(api, key, part):
    return ids(api.walk(key, size=10))[:20] != ids(api.rows(key, size=20))


@sign
def wrong_count(api, key, part):
    return api.part(api.call(key), "count") != len(api.walk(key))


@sign
def case_folded(api, key, part):
    return api.written(key, **{part: "MiXed"})[part] == "mixed"


@sign
def write_dropped(api, key, part):
    return api.written(key, **{part: "kept"})[part] is None


@sign
def patch_clobbers(api, key, part):
    row = api.make("invoice", **{part: "2020-02-02"})
    api.call(key, row["id"], {"amount": 6})
    return api.read("invoice", row["id"])[part] is None


@sign
def put_merges(api, key, part):
    row = api.make("vendor", **{part: "2020-02-02"})
    api.call(key, row["id"], {"name": "Renamed"})
    return api.read("vendor", row["id"])[part] is not None


@sign
def stale_write(api, key, part):
    resource = resource_of(key)
    id = api.make(resource)["id"]
    condition = {"If-Match": api.call(f"{resource}.read", id).headers["ETag"]}
    body = {"name": "Renamed"} if resource == "vendor" else {"amount": 6}
    assert api.call(key, id, body, condition).status_code == 200
    return api.call(key, id, body, condition).status_code != 412


@sign
def key_ignored(api, key, part):
    body, headers = api.body(resource_of(key)), {api.plan["key_header"]: f"key-{next(COUNTER)}"}
    first, second = (api.row(api.call(key, body=body, headers=headers)) for _ in range(2))
    return first["id"] != second["id"]


@sign
def deleted_served(api, key, part):
    resource = resource_of(key)
    row = api.make(resource)
    assert api.call(f"{resource}.delete", row["id"]).status_code == 204
    return bool(api.rows(key, **finding(key, row))) if key.endswith("search") else api.call(key, row["id"]).is_success


@sign
def missing_status(api, key, part):
    return api.call(key, "987654321").status_code != 404


@sign
def error_as_200(api, key, part):
    response = api.write(key, **{"title" if key == "invoice.update" else "name": 7})
    assert "error" in response.json()
    return response.status_code == 200


@sign
def milliseconds(api, key, part):
    return shown(api, key)[part] > 10**11


@sign
def no_route(api, key, part):
    return api.call(key).status_code == 404


@sign
def loose_length(api, key, part):
    return api.write(key, **{part: "x" * 1300}).is_success


@sign
def tight_length(api, key, part):
    return api.write(key, **{part: "x" * 450}).is_error


@sign
def read_marks(api, key, part):
    id = api.make("contact")["id"]
    return api.read("contact", id) != api.read("contact", id)


@sign
def cross_field(api, key, part):
    row = shown(api, key, tax=7)
    return row["total"] != int(row["amount"]) + row["tax"]


@sign
def wildcards(api, key, part):
    assert api.rows(key, query="boiler")
    return bool(api.rows(key, query="b_iler") and api.rows(key, query="b%ler"))


@sign
def ascii_case(api, key, part):
    api.make("asset", title="Kühler")
    assert api.rows(key, query="KüHLER")
    return not api.rows(key, query="KÜHLER")


@sign
def offset_dropped(api, key, part):
    row = api.make("asset", checked_at="2040-01-01T12:00:00Z")
    assert row["id"] in ids(api.rows(key, size=50, checked_from="2040-01-01T12:00:00Z"))
    return row["id"] not in ids(api.rows(key, size=50, checked_from="2040-01-01T14:00:00+02:00"))


@sign
def count_unfiltered(api, key, part):
    return api.part(api.call(key, query="boiler"), "count") != len(api.walk(key, query="boiler"))


@sign
def unstated_cap(api, key, part):
    return len(api.rows(key, size=110)) == 100


@sign
def past_end(api, key, part):
    return api.call(key, **{api.plan["paging"]: 500}).is_error


@sign
def one_direction(api, key, part):
    up, down = (api.rows(key, sort=form.format(api.names["amount"])) for form in api.plan["directions"])
    return up == down


@sign
def spaces_trimmed(api, key, part):
    return api.written(key, **{part: " a b "})[part] == "a b"


@sign
def ascii_only(api, key, part):
    return api.written(key, **{part: "Kühl"})[part] == "K?hl"


@sign
def lines_joined(api, key, part):
    return api.written(key, **{part: "a\nb"})[part] == "a b"


@sign
def doubles(api, key, part):
    assert api.written(key, **{part: 2**53 - 1})[part] == 2**53 - 1
    return api.written(key, **{part: 2**53 + 1})[part] == 2**53


@sign
def zone_dropped(api, key, part):
    return api.written(key, **{part: "2024-01-01T12:00:00+02:00"})[part] == "2024-01-01T12:00:00Z"


@sign
def dangling(api, key, part):
    return api.write(key, **{part: 987654321 if isinstance(api.vendor, int) else "ven_none"}).is_success
