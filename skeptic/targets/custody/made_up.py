"""Nothing made up may name something real: the objections to a value in a write."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Literal

from skeptic.contract import hazards
from skeptic.contract.docs import Docs
from skeptic.contract.model import identity
from skeptic.contract.model.forms import Field
from skeptic.contract.model.resource import Resource
from skeptic.contract.schema import Schema
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.english import naming
from skeptic.targets.custody.holdings import Holdings
from skeptic.targets.custody.replies import FAR, as_text, is_random, key_of, marks_in
from skeptic.targets.custody.sightings import Sighting, Sightings, in_common

# Where there may be rows that no listing has shown: in the place of the create, or only under other parents.
Unseen = Literal["here", "elsewhere"] | None

_DEEPEST = 6
_TIME = re.compile(r"\d{4}-\d\d|\d\d:\d\d")
_HANDLES = ("name", "login", "username", "slug", "code", "handle")
_KEY_WORDS = {*naming.ID_WORDS, "number", "no", "code", "key", "index"}


def members(docs: Docs, operation: str, body: Json) -> Iterator[tuple[Field, Json]]:
    """Each value of a body that is no object, with its field. One that the docs do not declare gets an open schema."""
    described, form = docs.operations[operation].body, docs.form(operation)

    def walk(schema: Schema | None, value: Json, path: str) -> Iterator[tuple[Field, Json]]:
        if isinstance(value, dict) and path not in form and path.count(".") < _DEEPEST:
            for name, item in value.items():
                yield from walk(schema and schema.at(name), item, f"{path}.{name}".lstrip("."))
        elif path:
            yield form.get(path) or Field(path, schema or Schema({}), required=False), value

    return walk(described.schema if described else None, body, "")


class MadeUp:
    def __init__(
        self,
        docs: Docs,
        holdings: Holdings,
        sightings: Sightings,
        is_catalogue: Callable[[str], bool],
        disposable: bool,
    ) -> None:
        self._disposable = disposable
        self.docs, self.holdings, self.sightings, self._is_catalogue = docs, holdings, sightings, is_catalogue
        self.overwriting: set[str] = set()  # resources whose create was seen to return a row that was there
        self._by_docs: dict[tuple[str, str, str], tuple[bool, bool]] = {}

    def is_given(self, resource: Resource, path: str, value: Json) -> bool:
        """The user chose it, and vouches for it."""
        return False in self._settings_of(resource, path, value)

    def _settings_of(self, resource: Resource, path: str, value: Json) -> list[bool]:
        """For each setting that gives this value, whether it is tentative."""
        settings, name = self.docs.settings, dotted.last(path)
        body = settings.resources.get(resource.name, {}).get("body", {})
        places = [("resources", resource.name, "body", path)] * (value == body.get(path, dotted.get(body, path)))
        others = [("params", name)] * (value == settings.params.get(name, ABSENT))
        return [settings.is_tentative(*place) for place in (*places, *others)]

    def _may_be_someones(self, resource: Resource, field: Field, value: Json) -> bool:
        """Skeptic knows that its own long ids are random. One in an answer may have been copied from a row."""
        if not (self.docs.settings.tentative and any(self._settings_of(resource, field.path, value))):
            return False
        if identity.own_name(field.path, resource) in resource.key:
            return True
        if field.reference:
            return not (self._disposable or self._is_catalogue(field.reference))
        return not self._disposable and is_random(re.findall(r"[\w-]+", str(value)))

    def objection(self, operation: str, field: Field, value: Json, *, in_list: bool = False) -> str | None:
        resource = self.docs.resource_of(operation)
        if resource is None or self.is_given(resource, field.path, value):
            return None
        if self._may_be_someones(resource, field, value):
            return f"the tentative value of `{field.path}` may name someone's row"
        if field.reference:
            return None
        if isinstance(value, list | dict):
            return next(filter(None, self._inside(operation, field, value)), None)
        if type(value) in (str, int) and (sort := hazards.reaches(field, str(value))):
            return f"`{field.path}` would hold {sort} that could reach someone"
        if _is_small(field, value) and hazards.shifts_others(field):
            return f"a place in `{field.path}` would move other people's rows"
        is_text = field.schema.type == "string"
        if _is_small(field, value) and (
            hazards.takes_digits_as_id(field) if is_text else hazards.may_be_id(field, in_list=in_list)
        ):
            return f"a small number in `{field.path}` may be the id of someone's row"
        if isinstance(value, str) and not field.schema.enum and self._names_a_row(field, value):
            return f"the value for `{field.path}` may name someone's row"
        return self._by_its_effect(operation, resource, field, value)

    def _inside(self, operation: str, field: Field, value: Json) -> Iterator[str | None]:
        if isinstance(value, list):
            inner = hazards.item_of(field)
            yield from (self.objection(operation, inner, each, in_list=True) for each in value[:20])
            return
        for name, each in value.items():
            inner = Field(f"{field.path}.{name}", field.schema.at(name) or Schema({}), required=False)
            yield self.objection(operation, inner, each)

    def _names_a_row(self, field: Field, text: str) -> bool:
        """A value from the docs in a field that speaks of rows; or the handle of a row seen."""
        if not text or marks_in(text):
            return False
        is_copied = text in field.schema.examples or (text in field.schema.description and text != field.schema.default)
        if hazards.may_name_a_row(field) and is_copied:
            return True
        resources = self.docs.model.resources
        others = (resources[name] for name in self.sightings.strangers if name in resources)
        return is_copied and any(
            text in (*(key_of(other, row.data) or ()), *(row.data.get(name) for name in _HANDLES if name != field.name))
            for other in others
            if not self._is_catalogue(other.name)
            for row in self.sightings.of(other)
        )

    def _by_its_effect(self, operation: str, resource: Resource, field: Field, value: Json) -> str | None:
        is_new_text = isinstance(value, str) and bool(marks_in(value))
        place = (operation, field.path, "any mark" if is_new_text else repr(value))
        if place not in self._by_docs:
            asked = (self.docs, operation, field, value)
            stays = is_new_text and not self._disposable and hazards.makes_what_stays(self.docs, operation, field)
            self._by_docs[place] = bool(stays or hazards.final_state(*asked)), hazards.is_exclusive(*asked)
        is_lasting, is_exclusive = self._by_docs[place]
        if is_lasting:
            return f"that `{field.path}` might leave a row that stays for good, going by the docs"
        objection = f"that `{field.path}` may be one that only one row can have"
        if is_exclusive or value is not True or hazards.is_retiring(field):
            # Two holders prove nothing against the docs: each may be the one of its customer or its project.
            return objection if is_exclusive else None
        name = identity.row_field(field.path, resource)
        theirs = [row for row in self.sightings.of(resource) if row.value(name) is True]
        holders = [*theirs, *(row for row in self._ours(resource) if row.value(name) is True)] if theirs else []
        places = Counter(repr(sorted(row.parents.items())) for row in holders)
        return objection if max(places.values(), default=0) == 1 else None

    def taken_by_default(self, resource: Resource) -> list[str]:
        """The flags that a new row takes from another unless the create turns them off."""
        operation = resource.create or ""
        flags = (each for each in self.docs.form(operation).values() if each.schema.default is True)
        return [each.path for each in flags if hazards.is_exclusive(self.docs, operation, each, True)]

    def _ours(self, resource: Resource) -> list[Sighting]:
        rows = self.holdings.live_of(resource.name)
        return [Sighting({k: v for k, v in row.scope.items() if k != resource.name}, row.data) for row in rows]

    def plain_values(self, resource: Resource, body: Json) -> dict[str, tuple[Field, Json]]:
        """Those in a create that another row could have too, by their own names."""
        return {
            identity.own_name(field.path, resource): (field, value)
            for field, value in members(self.docs, resource.create or "", body)
            if type(value) in (str, int, float) and value != "" and not (field.is_state or field.invented)
            if field.path in self.docs.form(resource.create or "")
            if not is_random([value]) or any(self._settings_of(resource, field.path, value))
            if not self.is_given(resource, field.path, value)
        }

    def clash(self, resource: Resource, body: Json, unseen: Unseen, *, is_repeat: bool) -> list[str]:
        """The fields by which a create could land on a row that is there."""
        plain = self.plain_values(resource, body)
        values = {name: value for name, (_, value) in plain.items()}

        def is_no_key(*names: str) -> bool:
            return self.sightings.is_no_key(resource, names, lambda: self._ours(resource))

        if not values or is_no_key(*values):
            return []
        rows = self.sightings.of(resource)
        # Landing on one of ours harms nobody, but spoils the experiment that is using it.
        for row in (*rows, *(self._ours(resource) if resource.name in self.overwriting and not is_repeat else ())):
            if (shared := in_common(values, row)) and not is_no_key(*shared):
                return [plain[name][0].path for name in [each for each in shared if not is_no_key(each)] or shared]
        return [
            field.path
            for name, (field, value) in plain.items()
            if (unseen == "here" and self._may_be_key(resource, field, value, name))
            or (unseen and value in field.schema.examples and not field.schema.enum and isinstance(value, str))
            if not is_no_key(name)
        ]

    def _may_be_key(self, resource: Resource, field: Field, value: Json, name: str) -> bool:
        """A listing shows the keys of its rows, and a value that we drew at random is nobody's."""
        sample = self.sightings.of(resource)
        if field.reference:
            return not self.holdings.holds(field.reference, {field.reference: as_text([value])})
        if sample and all(row.value(name) is ABSENT for row in sample):
            return False
        is_said = field.required and hazards.may_land_on_a_row(self.docs, resource.create or "", field)
        is_likely = is_said or (len(sample) > 20 and ":" not in str(value))  # a day may be a key, a moment hardly
        if isinstance(value, str):
            is_given = value in (*field.schema.examples, *(field.schema.enum or ()), field.schema.default)
            return len(value) < 7 or is_given or (is_likely and _TIME.match(value) is not None)
        return bool(value < FAR and (is_likely or _KEY_WORDS & set(naming.words(field.name)[-1:])))


def _is_small(field: Field, value: Json) -> bool:
    """A server may read digits, or `true`, as the number that it wanted."""
    if isinstance(value, str):
        return field.schema.type is not None and value.isdecimal() and 0 < int(value[:20]) < FAR
    return (type(value) in (int, float) or (value is True and field.schema.type == "integer")) and 1 <= value < FAR


def beyond_a_limit(docs: Docs, operation: str, values: Mapping[Field, Json]) -> str | None:
    """A value that this operation may let through, and that the row's other schemas cannot hold."""
    for field, value in values.items():
        keyword = {str: "maxLength", list: "maxItems", int: "maximum", float: "maximum"}.get(type(value))
        limit = hazards.limit_elsewhere(docs, operation, field, keyword) if keyword else None
        if limit is not None and (len(value) if isinstance(value, str | list) else value) > limit:
            return f"`{field.path}` would pass the limit of {limit} that another schema states, and might break the row"
    return None
