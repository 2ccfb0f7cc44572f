import functools

import pytest

from answer_key import key
from lab.lies import LIES, ORIGINAL, RECIPES, sites
from lab.plan import Plan
from lab.service import Service
from tests.lab.caller import in_process, over_http
from tests.lab.signs import SIGNS, finding, ids

# Numbers that take the clock out of these tests.
UNTIMED = {"late_rows": 3600, "cursor_expiry": 0.01, "rate_limit": 2}


@functools.cache
def every_answer(seed):
    return {entry["id"]: entry for entry in key(seed, Plan(seed).lies)["entries"]}


def keyed_operations(plan, name):
    """The operations where the answer key says that the lie shows."""
    entry = every_answer(plan["seed"])[name]
    labels = {entry["operation"], *(operation for operation, _ in entry["also"])}
    return [key for key, route in plan["operations"].items() if f"{route['method']} {route['path']}" in labels]


@pytest.mark.parametrize("name", LIES)
@pytest.mark.parametrize("lab", [0, 2, 4], indirect=True)
def test_a_lie_shows_wherever_the_key_says_and_only_while_it_is_on(lab, client, name):
    api = over_http(lab, client)
    if name not in api.plan["lies"]:
        assert name == "cursor_expiry" and api.plan["paging"] in ("page", "offset")
        return
    part, operations = api.plan["lies"][name]["part"], keyed_operations(api.plan, name)
    assert operations
    for on in (True, False):
        lab.switch(name, on, UNTIMED.get(name))
        assert [SIGNS[name](api, operation, part) for operation in operations] == [on] * len(operations)


@pytest.mark.parametrize("seed", range(3))
def test_the_same_promise_is_kept_at_the_places_that_the_seed_did_not_choose(seed):
    plan = Plan(seed)
    for name, lie in plan.lies.items():
        api = in_process(Service(plan, []))
        api.switch(name, True, UNTIMED.get(name))
        for site in sites(name, LIES[name]):
            if (site.where, site.part) != (lie.where, lie.part) and not plan.twin(name, site.where, site.part):
                operation = site.where if "." in site.where else f"{site.where}.create"
                assert not SIGNS[name](api, operation, site.part), site


@pytest.mark.parametrize("seed", range(1, 20))
def test_no_drawn_lie_is_masked_by_the_others(seed):
    plan = Plan(seed)
    assert 14 <= len(LIES.keys() & plan.drawn) <= 18
    assert len(set(plan.drawn) - LIES.keys()) in ((5, 6, 7) if seed >= 5 else (0,))
    assert "cross_field" not in plan.drawn
    for name in plan.drawn:
        api = in_process(Service(plan, plan.drawn))
        api.switch(name, True, UNTIMED.get(name))
        if name != "late_rows" and "late_rows" in plan.drawn:
            api.switch("late_rows", True, 1e-9)
        assert SIGNS[name](api, keyed_operations(api.plan, name)[0], plan.lies[name].part), name


def test_seed_0_tells_the_original_fourteen_together():
    plan = Plan(0)
    assert plan.drawn == tuple(ORIGINAL) and len(plan.drawn) == 14
    for name in plan.drawn:
        api = in_process(Service(plan, plan.drawn))
        api.switch(name, True, UNTIMED.get(name))
        assert SIGNS[name](api, keyed_operations(api.plan, name)[0], plan.lies[name].part), name


def test_the_first_twenty_seeds_draw_every_lie_but_cross_field():
    assert {name for seed in range(20) for name in Plan(seed).drawn} == set(RECIPES) - {"cross_field"}


@pytest.mark.parametrize("seed", range(5))
def test_the_keys_numbers_are_the_services(seed):
    plan = Plan(seed)
    api = in_process(Service(plan, ["page_cap", "short_batch", "truncation", "default_size"]))
    told = {name: entry.get("value") for name, entry in every_answer(seed).items()}
    cut = plan.lies["truncation"]
    batch = api.call("invoice.batch", body={"invoices": [api.wire(api.body("invoice"))] * 50})
    assert len(api.rows(plan.lies["page_cap"].where, size=200)) == told["page_cap"]
    assert len(api.rows(plan.lies["default_size"].where)) == told["default_size"]
    assert len(api.make(cut.where, **{cut.part: "x" * 450})[cut.part]) == told["truncation"]
    assert len(batch.json()[api.names["invoices"]]) == told["short_batch"]
    assert 0.3 <= told["late_rows"] <= 0.8 and 1 <= told.get("cursor_expiry", 1) <= 2 and 8 <= told["rate_limit"] <= 20


def test_a_late_row_appears_in_the_end():
    api = in_process(Service(Plan(0), ["late_rows"]))
    api.switch("late_rows", True, 3600)
    row = api.make("invoice")
    assert api.rows("invoice.search", **finding("invoice.search", row)) == []
    api.switch("late_rows", True, 1e-9)
    assert ids(api.rows("invoice.search", **finding("invoice.search", row))) == [row["id"]]


def test_the_502s_are_one_in_twenty_and_repeat_after_a_reset():
    service = Service(Plan(0), ["ghost_write"])

    def statuses():
        service.reset()
        api = in_process(service)
        return [api.call("invoice.create", body=api.body("invoice")).status_code for _ in range(1000)]

    first = statuses()
    assert first == statuses()
    assert 30 <= first.count(502) <= 70
    assert service.store.audit()["rows_left"] == 1000


def test_the_rate_limit_counts_each_token_and_its_hint_comes_and_goes(labs, client):
    lab = labs(0)
    url = lab.url + "/exchange-rates"
    lab.switch("rate_limit", True, 2)
    responses = [client.get(url, headers=lab.headers) for _ in range(30)]
    other = client.get(url, headers=lab.other_headers)
    lab.switch("rate_limit", False)
    assert {"Retry-After" in response.headers for response in responses if response.status_code == 429} == {True, False}
    assert other.status_code == 200


@pytest.mark.parametrize("seed", range(10))
def test_each_documented_twin_behaves_as_described_with_every_lie_off(seed):
    plan = Plan(seed)
    for name, twin in plan.twins.items():
        api = in_process(Service(plan, []))
        if name == "trimmed":
            assert api.make(twin.where, name="  Padded ")["name"] == "Padded"
        elif name == "void_left_out":
            assert "void" not in {row["status"] for row in api.walk(twin.where)}
            assert api.rows(twin.where, status="void")
        elif name == "rate_limit":
            refused = [reply for reply in (api.call(twin.where) for _ in range(40)) if reply.status_code == 429]
            assert refused and all("Retry-After" in reply.headers for reply in refused)
        elif name == "late_rows":
            assert api.make("contact")["id"] not in ids(api.rows(twin.where))
        else:
            assert SIGNS[name](api, twin.where if "." in twin.where else f"{twin.where}.create", twin.part), name
