"""The fourth resource: its shapes are as described, and each of its lies shows at its own place alone."""

import json
from datetime import datetime

import pytest
from openapi_spec_validator import validate

from answer_key import key
from lab.description import describe
from lab.lies import ASSET_LIES, sites
from lab.mcp_tools import Tools, tool_name
from lab.plan import Plan
from lab.service import Service
from tests.lab.caller import in_process
from tests.lab.signs import SIGNS, ids
from tests.lab.test_honest import Described
from tests.lab.test_lies import keyed_operations

# Between them: each way to filter, a search by POST and by GET, and a location that is nested and one that is not.
SHAPED = (6, 7, 8)


def test_these_seeds_have_every_shape_and_the_first_five_have_no_assets():
    plans = [Plan(seed) for seed in SHAPED]
    assert {plan.operations["asset.list"].filtering for plan in plans} == {"flat", "deep_object", "json"}
    assert {plan.operations["asset.search"].method for plan in plans} == {"GET", "POST"}
    assert {plan.style.nests_location for plan in plans} == {True, False}
    assert not any("asset" in json.dumps([describe(Plan(seed)), key(seed)]) for seed in range(5))
    validate(describe(Plan(8)))


@pytest.mark.parametrize("name", ASSET_LIES)
@pytest.mark.parametrize("seed", [7, 8])
def test_a_lie_shows_where_the_key_says_while_it_is_on_and_not_at_its_sibling(seed, name):
    plan = Plan(seed)
    api, lie = in_process(Service(plan, [])), plan.lies[name]
    for on in (False, True):
        api.switch(name, on)
        assert {SIGNS[name](api, operation, lie.part) for operation in keyed_operations(api.plan, name)} == {on}
    for site in sites(name, ASSET_LIES[name]):
        if (site.where, site.part) != (lie.where, lie.part):
            shows = SIGNS[name](api, site.where if "." in site.where else "asset.create", site.part)
            assert shows == bool(plan.twin(name, site.where))
    assert not SIGNS["dangling"](api, "invoice.create", "vendor_id")


@pytest.mark.parametrize("lab", SHAPED, indirect=True)
def test_each_shape_is_true_to_its_description(lab, client):
    api, assets = Described(lab, client).api, lab.state()["assets"]
    since, refusal = "2024-05-01T12:00:00.5+05:30", api.numbers["refusal"]
    wanted = [
        row
        for row in sorted(assets, key=lambda row: -row["amount"])
        if "Boiler" in row["title"]
        and row["checked_at"]
        and datetime.fromisoformat(row["checked_at"]) >= datetime.fromisoformat(since)
    ]
    assert len(wanted) > 5
    for listing in ("asset.list", "asset.search"):
        sort = api.plan["directions"][1].format(api.names["amount"])
        assert api.walk(listing, size=4, query="BOIL", checked_from=since, sort=sort) == wanted
        assert api.rows(listing, size=5000) == assets
        assert api.call(listing, colour="red").status_code == refusal
        assert api.call(listing, checked_from="2024-05-01").status_code == refusal
    assert lab.audit()["writes"] == 0

    values = {"location": " Graz é\n", "cycles": 2**63 - 1, "checked_at": since}
    assert api.written("asset.update", **values).items() >= values.items()
    assert api.write("asset.create", cycles=2**63).status_code == refusal


@pytest.mark.parametrize("seed", SHAPED)
def test_the_mcp_face_takes_the_filters_as_its_schemas_say(seed):
    plan = Plan(seed)
    tools, names = Tools(plan, []), plan.names
    boilers = ids(row for row in tools.service.store.state()["assets"] if "Boiler" in row["title"])
    for listing in ("asset.list", "asset.search"):
        name, asked = tool_name(plan, plan.operations[listing]), {names["query"]: "boiler"}
        takes = next(tool for tool in tools.listed() if tool["name"] == name)["inputSchema"]["properties"]
        _, page = tools.call(
            name, {names["size"]: 200} | ({names["filter"]: asked} if names["filter"] in takes else asked)
        )
        assert ids(page.get("results") or page[names["rows"]]) == boilers
