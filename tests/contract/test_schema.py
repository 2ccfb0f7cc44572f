import random

import jsonschema_rs
import pytest

from skeptic.contract.patterns import counterexample, example, matches
from skeptic.contract.schema import Schema, Violation
from skeptic.core.dotted import ABSENT


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


SCHEMAS = {
    "State": {"type": "string", "enum": ["on", "off"], "description": "A state.", "maxLength": 3},
    "Node": {
        "type": "object",
        "required": ["id", "secret"],
        "properties": {
            "id": {"type": "integer", "readOnly": True},
            "secret": {"type": "string", "writeOnly": True},
            "at": {"type": "string", "format": "date-time"},
            "parent": {"allOf": [ref("Node")], "nullable": True},
            "states": {"type": "array", "items": ref("State")},
            "$ref": {"type": "string"},
        },
    },
    "Loop": ref("Loop"),
    "Pet": {"properties": {"kind": {"type": "string"}}, "oneOf": [ref("Cat"), ref("Dog")]},
    "Cat": {"allOf": [ref("Pet"), {"properties": {"lives": {"type": "integer"}}}]},
    "Dog": {"properties": {"breed": {"type": "string"}}},
}


def view(node):
    return Schema(node, {"components": {"schemas": SCHEMAS}})


@pytest.mark.parametrize(
    "node",
    [
        {**ref("State"), "nullable": True},
        {"allOf": [ref("State")], "x-nullable": True},
        {"anyOf": [ref("State"), {"type": "null"}]},
        {"oneOf": [{"enum": [None]}, ref("State")]},
        {"type": ["string", "null"], "enum": ["on", "off"]},
        {"oneOf": [{"const": "on"}, {"const": "off"}, {"type": "null"}]},
    ],
)
def test_every_spelling_of_nullable_reads_alike(node):
    schema = view(node)
    assert (schema.type, schema.nullable, schema.enum, schema.alternatives) == ("string", True, ["on", "off"], [])
    assert schema.violations(None) == []
    assert schema.violations("dim") == [Violation((), "enum", ["on", "off"], "dim")]
    validator = jsonschema_rs.validator_for(schema.standalone(), offline=True)
    assert [validator.is_valid(value) for value in (None, "on", "dim")] == [True, True, False]


def test_siblings_of_a_reference_win_and_all_of_keeps_the_tighter_bound():
    schema = view({**ref("State"), "maxLength": 9, "description": "Ours."})
    assert (schema.name, schema.get("maxLength"), schema.description) == ("State", 9, "Ours.\n\nA state.")
    merged = view({"allOf": [{"maxLength": 9}, ref("State")]})
    assert (merged.get("maxLength"), merged.source("maxLength")) == (3, "/components/schemas/State/maxLength")


@pytest.mark.parametrize(
    ("node", "edges"),
    [
        ({"type": "integer", "minimum": 0, "exclusiveMinimum": True, "exclusiveMaximum": 10}, (1, 9)),
        ({"type": "integer", "minimum": 0, "exclusiveMinimum": False, "maximum": 7.5}, (0, 7)),
        ({"type": "number", "exclusiveMinimum": 0, "maximum": 2.5}, (None, 2.5)),
        ({"type": "integer", "minimum": "1", "maximum": "many"}, (1, None)),
    ],
)
def test_bounds_are_the_inclusive_edge(node, edges):
    assert (Schema(node).minimum, Schema(node).maximum) == edges


@pytest.mark.parametrize("node", [{}, True, None, ref("Loop"), ref("Missing"), {"type": "wat", "required": True}])
def test_an_unusable_schema_allows_anything(node):
    schema = view(node)
    assert (schema.type, schema.default, schema.fields(), schema.violations({"a": 1})) == (None, ABSENT, {}, [])


def test_fields_end_on_a_cycle():
    fields = view(ref("Node")).fields(depth=2)
    assert list(fields)[:5] == ["id", "secret", "at", "parent.id", "parent.secret"]
    assert {"parent.parent", "states", "$ref"} <= fields.keys()
    assert view(ref("Node")).at("parent.parent.parent.id").type == "integer"


def test_a_union_has_branches_with_its_own_members_and_accuses_nobody():
    pet = view(ref("Pet"))
    assert [(each.name, sorted(each.properties)) for each in pet.alternatives] == [
        ("Cat", ["kind", "lives"]),
        ("Dog", ["breed", "kind"]),
    ]
    assert pet.type == "object"
    assert pet.violations({"lives": "nine", "breed": 1}) == []
    assert Schema({"type": ["string", "integer"]}).type is None


def test_violations_name_the_place():
    value = {"id": 1.0, "at": "noon", "states": ["on", 3], "parent": {"parent": None}}
    assert view(ref("Node")).violations(value) == [
        Violation(("at",), "format", "date-time", "noon"),
        Violation(("states", 1), "type", "string", 3),
        Violation(("parent", "id"), "required", "id", None),
    ]
    assert [each.path for each in view(ref("Node")).violations({}, reply=False)] == [("secret",)]


def test_other_keywords_are_never_violations():
    assert Schema({"type": "string", "pattern": "^a$", "maxLength": 1, "format": "email"}).violations("bbb") == []


def test_a_standalone_schema_holds_only_what_it_needs():
    alone = view(ref("Node")).standalone()
    assert (alone["type"], sorted(alone["$defs"])) == ("object", ["Node", "State"])
    validator = jsonschema_rs.validator_for(alone, offline=True)
    assert validator.is_valid({"id": 1, "secret": "", "parent": None})
    assert not validator.is_valid({"id": 1, "secret": "", "parent": {}})
    assert Schema(alone).at("states").items.enum == ["on", "off"]


@pytest.mark.parametrize(
    "pattern",
    [r"^\p{L}+$", r"^[\p{Lu}\d]{3}-\d{4}$", r"^(?=.*\d)[\w-.]{4,}$", r"^(?<a>[a-f]+)@x\.(com|org)$", r"^[^\s!]+$"],
)
def test_examples_match_and_vary_and_counterexamples_do_not(pattern):
    rng = random.Random(1)
    examples = {example(pattern, rng, 4, 20) for _ in range(20)}
    assert len(examples) >= 18
    assert all(matches(pattern, each) and 4 <= len(each) <= 20 for each in examples)
    wrong = counterexample(pattern, min(examples), 4, 20)
    assert wrong.isascii() and 4 <= len(wrong) <= 20 and matches(pattern, wrong) is False


def test_patterns_that_cannot_be_used_end_without_an_answer():
    rng = random.Random(1)
    assert matches("^(a+)+$", "a" * 5000 + "!") is False
    assert matches(r"^(?!x)(a|aa)+\1$", "a" * 80 + "!") is None
    assert matches("(", "x") is None
    assert example("((a{999}){999}){999}", rng) is None
    assert example(r"^\d{3}$", rng, min_length=5) is None
    assert counterexample(".*", "abc") is None
