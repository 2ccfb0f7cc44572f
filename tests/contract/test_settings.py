import dataclasses
import json
import re
from pathlib import Path

import pytest

from skeptic.contract.load.document import from_document
from skeptic.contract.model.resource import LEARNT, Model, Resource
from skeptic.contract.settings import format as settings_format
from skeptic.contract.settings.file import Auth, Settings, check_against, load_settings
from skeptic.contract.settings.starter import starter_settings
from skeptic.core.errors import InputError
from skeptic.core.listing import Listing

MANUAL = Path(__file__).parents[2] / "docs/settings.md"
CONTRACT = from_document({"paths": {"/items": {"get": {"parameters": [{"name": "page_size", "in": "query"}]}}}})


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "skeptic.toml").write_bytes(text.encode(encoding))
        return load_settings(tmp_path / "skeptic.toml")

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_example_in_the_manual_loads_and_survives_json(read, tmp_path, encoding):
    example = re.search(r"```toml\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.S)[1]
    settings = read(example.replace("\n", "\r\n"), encoding)
    assert settings.spec == str(tmp_path / "openapi.yaml")
    assert settings.auth == Auth("header", "Authorization", "Bearer ", "SHOP_TOKEN")
    assert (settings.promises[0].value, settings.params["since"]) == (100, "2024-01-01")
    assert Settings.from_json(json.loads(json.dumps(settings.to_json()))) == settings


def test_without_a_path_the_working_directory_is_tried(read, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load_settings(None) == Settings()
    read("rate = 3")
    assert load_settings(None).rate == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("exlude = []", "Did you mean 'exclude'"),
        ("[[promises]]", "Did you mean 'promise'"),
        ("[promise]", "two brackets"),
        ("[reflector]\nrate = 2", "top of the file"),
        ("[resources.a]\ncraete = 'x'", "Did you mean 'create'"),
        ("[listings.a]\npaging = 'pages'", "Did you mean 'page'"),
        ("include = '/a*'", "must be a list"),
        ("rate = true", "number above 0"),
        ("rate = nan", "plain values"),
        ("format = 2", "later Skeptic"),
        ("url = 'localhost:80'", "starts with http"),
        ("url = http://x", "not valid TOML.*line 1"),
        ("[auth]\ntype = 'query'\nenv = 'KEY'", "'name' is missing"),
        ("[[promise]]\noperation = 'a'\ntype = 'maximum'\nvalue = '5'", "must be a number"),
        ("[[promise]]\noperation = 'a'\ntype = 'maximum'", "'value' is missing"),
        ("allow = ['GET /itmes']", "Did you mean 'GET /items'"),
        ("[params]\npagesize = 1", "Did you mean 'page_size'"),
        ("[resources.a]\nlists = ['get /items']", "Did you mean 'GET /items'"),
        ("[listings.'GET /items']\nsize = 'pageSize'", "Did you mean 'page_size'"),
        ("[[promise]]\noperation = 'GET /items'\nparameter = 'size'\ntype = 'unique'", "Did you mean 'page_size'"),
    ],
)
def test_a_mistake_names_its_fix(read, text, message):
    with pytest.raises(InputError, match=message):
        check_against(read(text), CONTRACT)


def test_a_secret_in_place_of_a_name_is_refused_and_not_repeated(read):
    with pytest.raises(InputError, match="not its value") as caught:
        read("[auth]\ntype = 'header'\nenv = 'sk-abc123'")
    assert "abc123" not in str(caught.value)


def test_every_guess_can_be_overridden():
    assert settings_format._RESOURCE.keys() == {each.name for each in dataclasses.fields(Resource)} - {
        "name",
        *LEARNT,
    } | {"body"}
    assert settings_format._LISTING.keys() == {each.name for each in dataclasses.fields(Listing)} - {"operation"}


@pytest.mark.parametrize("name", ["items", 'a"]\nallow = ["x"] #\\\x7f\u2028é'])
def test_the_starter_changes_nothing_until_it_is_uncommented(read, name):
    contract = from_document({"info": {"title": name}, "paths": {f"/{name}": {"get": {}, "delete": {}}}})
    key = f"GET /{name}"
    model = Model({name: Resource(name, lists=[key], references={name: name})}, {key: Listing(key, rows=name, first=0)})
    text = starter_settings("http://127.0.0.1/api?key=s3", contract, model)
    assert read(text) == Settings(spec="http://127.0.0.1/api")
    settings = read(re.sub(r"(?m)^# ", "", text))
    check_against(settings, contract)
    assert settings.allow == ()
    assert settings.resources[name]["references"] == {name: name}
    assert Listing(key, **settings.listings[key]) == model.listings[key]
