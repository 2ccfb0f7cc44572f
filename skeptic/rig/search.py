"""The search for a body that is accepted: after each refusal, one change to the recipe."""

from __future__ import annotations

import contextlib
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace

from skeptic.contract import hazards
from skeptic.contract.model import forms, identity
from skeptic.contract.model.forms import Field
from skeptic.contract.model.resource import Resource
from skeptic.contract.schema import Schema
from skeptic.core import dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.english import naming
from skeptic.ledger.exchange import Exchange
from skeptic.rig import bodies, leads, surroundings
from skeptic.rig.rows import Rows
from skeptic.rig.session import Inconclusive
from skeptic.rig.traffic import writable
from skeptic.rig.values import Values, text_shape
from skeptic.targets.custody.replies import is_random, marks_in
from skeptic.targets.gate import Withheld

_NOT_FOUND = re.compile(r"(?i)not (be )?found|not exist|no such|unknown|foreign key|unable to (get|find)")
_NO_SUCH_FIELD = re.compile(
    r"(?i)\b(un(known|expected|recogni[sz]ed|permitted)|extra|additional) (field|param|propert|argument|input|attrib)"
)
_REFERENTS = 4  # resources tried for a field whose name suggests none
_UNLISTED = 4
_PATIENCE = 12  # refusals that name no field, before the example is sent whole


class Search:
    def __init__(
        self, rows: Rows, resource: Resource, operation: str, study: Callable[[Resource], Awaitable[None]]
    ) -> None:
        """`study` learns to make rows of another resource."""
        self.rows, self.docs, self.resource, self.operation, self._study = rows, rows.docs, resource, operation, study
        self.recipe = rows.recipes[resource.name]
        self.padding: list[str] = []  # sent on the chance that one of them is demanded
        self._guessed = dict(resource.references)
        self._tried: dict[str, list[object]] = defaultdict(list)  # by field
        self._unfound: list[str] = []  # references that do not find our own row
        self._vague = 0  # refusals that named no field
        self._paddings = [self._optional_fields, self._fields_of_a_row]

    @property
    def fields(self) -> dict[str, Field]:
        return self.docs.form(self.operation) | self.recipe.unlisted

    async def repair(self, refusal: Exchange) -> bool:
        """Whether there is something else to try."""
        recipe, fields = self.recipe, list(self.fields.values())
        present = [each for each in fields if dotted.get(refusal.call.body, each.path) is not ABSENT]
        if refusal.status == 404:  # either the path is wrong, or the body names a row that is not there
            return await self._link_any(present, refusal)
        named = bodies.quoted(refusal, present) or bodies.blamed(refusal, fields)
        if absent := [each.path for each in named if each not in present and each.path not in recipe.unusable]:
            recipe.needed.append(absent[0])
            return True
        if self._add_missing(refusal):
            return True
        named = [each for each in named if each in present]
        self._vague += not named
        if self._vague == 1 and not named and self._like_recorded():
            return True
        if self._vague == _PATIENCE and self._from_example():
            return True
        if any(each.required and self._leave_out(each, refusal) for each in named):
            return True
        if not named:
            present = [each for each in present if each.path not in self.padding]
            self.drop(self.padding)
            if await self._link_any(present, refusal) or self._pad():
                return True
        for each in named or reversed(present):
            if await self.vary(each, refusal):
                return True
            is_demanded = each.required or (each.path in recipe.needed and each.path not in self.padding)
            if not is_demanded and each.path not in recipe.unusable:
                self.drop([each.path])
                recipe.unusable.add(each.path)
                return True
        return await self._link_any(present, refusal) or self._from_example()

    async def vary(self, field: Field, refusal: Exchange) -> bool:
        """Move on to the next value that the field may take. When there is none it is left as the docs have it."""
        if field.path in self.recipe.fixed or field.path in self.recipe.answers:
            return False
        is_blamed = bool(bodies.blamed(refusal, [field])) or field in bodies.quoted(refusal, [*self.fields.values()])
        if is_blamed and self._is_new(field, "blamed"):  # what was tried before may have failed for another field
            self._tried[field.path] = ["blamed"]
        if is_blamed and self._from_traffic(field, is_blamed=True):
            return True
        if field.reference:
            found = await self._another_handle(field) or await self._link(field, refusal, by_name=field.required)
        elif is_blamed and _is_not_found(refusal, field) and _is_bare(field, refusal):
            found = await self._link(field, refusal)  # no other made-up value would be found either
            found = found or self._take_shared_id(field) or (field.required and self._restyle(field))
        else:
            told = leads.from_refusal(field, dotted.get(refusal.call.body, field.path), refusal.body)
            found = (
                await self._link(field, refusal, by_form=False)
                or (is_blamed and self._teach(field, map(Schema, told)))
                or self._teach(field, self._marked_leads(field))
                or self._restyle(field)
                or self._teach(field, self._other_leads(field))
                or await self._link(field, refusal)
                or self._take_shared_id(field)
            )
        if not found:
            self.give_up(field)
            if is_blamed and _is_not_found(refusal, field) and self._is_plainly_of(field):
                self._unfound.append(field.path)
        return found

    def surprises(self) -> dict[str, str]:
        """Where what was found goes against the docs. An experiment has the last word."""
        form, recipe = self.docs.form(self.operation), self.recipe
        told = [path for path, schema in recipe.taught.items() if path in form and _narrows(form[path], schema)]
        return (
            dict.fromkeys(self._unfound, "reference")
            | dict.fromkeys(told, "value")
            | dict.fromkeys(recipe.unlisted, "missing")
        )

    def _is_plainly_of(self, field: Field) -> bool:
        """An optional number that has the very name of one resource, whose rows live beside these."""
        named = self._named_like(field)
        is_number = (field.schema.items or field.schema).type == "integer"
        if field.required or not is_number or [each.name for each in named] != [field.reference]:
            return False
        is_same = naming.noun(field.name) in (naming.noun(named[0].name), naming.noun(named[0].name) + "id")
        return is_same and named[0].parents == self.resource.parents and named[0].key == ["id"]

    @property
    def linked(self) -> list[Field]:
        """The fields that the search itself has taken for references."""
        return [each for each in self.fields.values() if each.reference and each.path not in self._guessed]

    def give_up(self, field: Field) -> None:
        self._forget(field)
        self.refer(field, self._guessed.get(field.path))

    def drop(self, paths: list[str]) -> None:
        self.recipe.needed[:] = [each for each in self.recipe.needed if each not in paths]
        self.recipe.unlisted = {path: each for path, each in self.recipe.unlisted.items() if path not in paths}
        self.padding = [each for each in self.padding if each not in paths]

    def _forget(self, field: Field) -> None:
        self.recipe.style.pop(field.path, None)
        self.recipe.taught.pop(field.path, None)
        self.rows.handles.pop((field.path, field.reference), None)

    def _is_new(self, field: Field, attempt: object) -> bool:
        is_new = attempt not in self._tried[field.path]
        self._tried[field.path] += [attempt] * is_new
        return is_new

    # Other values

    def _restyle(self, field: Field) -> bool:
        count = len(Values(self.docs, self.operation).options(field, 0, "mark"))
        style = next((each for each in range(1, count) if self._is_new(field, each)), None)
        if style:
            self._forget(field)
            self.recipe.style[field.path] = style
        return bool(style)

    def _marked_leads(self, field: Field) -> Iterator[Schema]:
        """A spelling that has room for our mark comes before any value that has none."""
        if field.is_text:
            yield from map(
                Schema, leads.with_room([*self._examples(field), *leads.examples_in(field.schema.description)][:1])
            )

    def _other_leads(self, field: Field) -> Iterator[Schema]:
        yield from field.schema.alternatives[1:6]
        yield from map(Schema, leads.from_examples(field, self._examples(field)))
        name = identity.row_field(field.path, self.resource)
        seen = [dotted.get(row.data, name) for row in self.rows.custody.sightings.of(self.resource)]
        for lead in leads.from_rows(seen):
            self.rows.session.borrowed.update(leads.words_in(lead))
            yield Schema(lead)
        yield from map(Schema, leads.from_description(field))

    def _take_shared_id(self, field: Field) -> bool:
        """Send the id that all rows have, of something that the API cannot change."""
        value = surroundings.shared_id(self.rows.custody.sightings, field)
        is_demanded = field.required or (field.path in self.recipe.needed and field.path not in self.padding)
        if value is None or not (is_demanded and self._is_new(field, "shared")):
            return False
        if self.rows.custody.made_up.objection(self.operation, field, value):
            return False
        self.rows.session.borrowed.add(value)
        self.recipe.fixed[field.path] = value
        return True

    def _from_traffic(self, field: Field, *, is_blamed: bool) -> bool:
        session = self.rows.session
        for lead in writable.leads_for(session.traffic, self.operation, field, is_blamed=is_blamed):
            if self._teach(field, iter([Schema(lead)])):
                session.lend(*lead.get("enum", ()))
                return True
        return False

    def _like_recorded(self) -> bool:
        """Where a refusal names no field: those of a call that worked, with what may be taken of their values."""
        recorded = self.rows.session.traffic.worked.get(self.operation, [])[:1]
        recipe, more, is_taught = self.recipe, [], False
        sent = [path for each in recorded for path, _ in dotted.leaves(each.body)]
        carrier = bodies.carriers(self.docs, self.operation, recipe)[:1]
        for path, field in self.fields.items():
            is_sent = any(dotted.get(each.body, path) is not ABSENT for each in recorded)
            if is_sent and not (field.reference or field.is_state or path in recipe.fixed):
                is_taught |= self._from_traffic(field, is_blamed=False)
                is_new = not (field.required or field in carrier or path in (*recipe.needed, *recipe.unusable))
                if is_new and self._is_harmless(field, Schema({"type": field.schema.type or "string"})):
                    recipe.needed.append(path)
                    more.append(path)
        body = self.docs.operations[self.operation].body
        for path in sent if body else ():
            field = Field(path, Schema({"type": "string"}), required=True)
            is_unlisted = body and not body.schema.at(path) and path.rpartition(".")[0] == self.resource.wrapper
            is_open = is_unlisted and writable.is_member_name(path) and len(recipe.unlisted) < _UNLISTED
            if is_open and not field.is_state and self._from_traffic(field, is_blamed=False):
                recipe.unlisted[path] = field
                more.append(path)
        self.padding += more
        return is_taught or bool(more)

    def _examples(self, field: Field) -> list[Json]:
        return forms.examples_at(self.docs.operations[self.operation], field.path)

    def _teach(self, field: Field, schemas: Iterator[Schema]) -> bool:
        for schema in schemas:
            if field.schema.type == "array" and schema.type != "array":
                schema = Schema({"type": "array", "items": schema.standalone(), "maxItems": 1})
            if self._is_new(field, schema) and self._is_harmless(field, schema):
                self._forget(field)
                self.recipe.taught[field.path] = schema
                return True
        return False

    def _is_harmless(self, field: Field, schema: Schema) -> bool:
        """A value that was copied from somewhere must not name a row, of this resource or of another."""
        made_up, taught = self.rows.custody.made_up, replace(field, schema=schema)
        value = Values(self.docs, self.operation).options(taught, 0, self.rows.custody.run_mark + "try")[0]
        if made_up.objection(self.operation, field, value):
            return False
        copied = (schema.items or schema).enum
        is_drawn = not copied and not (schema.items or schema).pattern
        if copied == [False] or (isinstance(value, str) and marks_in(value)):
            return True
        if (is_drawn and not leads.words_in(schema.standalone())) or schema in field.schema.alternatives:
            return True
        if hazards.may_name_a_row(field) or self._named_like(field):
            return False
        is_common = copied and writable.is_common_code(self.rows.session.traffic, self.operation, field, copied[0])
        is_handle = _last_word(field) in leads.HANDLES and not is_common
        if copied and (bodies.is_key(field.path, self.resource) or is_handle):
            return False
        texts = [item for _, item in dotted.leaves({"": copied[0]}) if isinstance(item, str)] if copied else []
        texts += leads.words_in(schema.standalone())
        as_copied = replace(field, schema=Schema({"type": "string", "examples": texts}))
        return not any(made_up.objection(self.operation, as_copied, each) for each in texts)

    def _from_example(self) -> bool:
        """Fall back on the description's example, except where a row must be our own."""
        body, form = self.docs.operations[self.operation].body, self.docs.form(self.operation)
        marked = [each.path for each in bodies.carriers(self.docs, self.operation, bodies.Recipe())[:1]]
        whole = next(filter(None, (body.example, *body.schema.examples)), None) if body else None
        example = {
            path: value
            for path, value in dotted.leaves(whole)
            if path in form
            and path not in (*self.recipe.fixed, *self.recipe.answers, *marked, *self.resource.references)
            if not bodies.is_key(path, self.resource)
            if not self.rows.custody.made_up.objection(self.operation, form[path], value)
        }
        self.recipe.fixed |= example
        if example:
            self.recipe.style.clear()
        return bool(example)

    # More fields

    def _add_missing(self, refusal: Exchange) -> bool:
        """A field that the refusal asks for, and that the form does not have."""
        body, row = self.docs.operations[self.operation].body, self.docs.row_schema(self.operation)
        known = {naming.joined(part) for path in (*self.fields, *self.resource.surprises) for part in path.split(".")}
        for name in leads.missing_names(refusal.body) if body and not self.docs.tools else ():
            path = f"{self.resource.wrapper}.{name}".lstrip(".")
            schema = (body and body.schema.at(path)) or (row and row.at(name)) or Schema({"type": "string"})
            field = Field(path, Schema({"enum": [False]}) if schema.type == "boolean" else schema, required=True)
            is_open = naming.joined(name) not in known and len(self.recipe.unlisted) < _UNLISTED
            if (
                is_open
                and self._is_new(field, "added")
                and self._is_harmless(field, Schema({"type": schema.type or "string"}))
            ):
                self.recipe.unlisted[path] = field
                return True
        return False

    def _leave_out(self, field: Field, refusal: Exchange) -> bool:
        """A field that the docs require, and that the server does not know."""
        said = [text for text in leads.said_of(field, refusal.body) if _NO_SUCH_FIELD.search(text)]
        if not said or field.path in self.recipe.unlisted or len(bodies.blamed(refusal, [*self.fields.values()])) > 1:
            return False
        self.resource.surprises[field.path] = "unknown"
        self.docs.use(self.docs.model)
        return True

    def _pad(self) -> bool:
        while self._paddings and not self.padding:
            self.padding = self._paddings.pop(0)()
        return bool(self.padding)

    def _optional_fields(self) -> list[str]:
        form, made_up = self.docs.form(self.operation), self.rows.custody.made_up
        values, mark = Values(self.docs, self.operation), self.rows.custody.run_mark + "try"
        carrier = bodies.carriers(self.docs, self.operation, self.recipe)[:1]
        more = [
            each.path
            for each in map(form.__getitem__, self.rows.optional(self.operation))
            if not (each.required or each.reference or each in carrier or each.path in self.recipe.needed)
            if not made_up.objection(self.operation, each, values.options(each, 0, mark)[0])
        ]
        self.recipe.needed += more
        return more

    def _fields_of_a_row(self) -> list[str]:
        """The server may know a field only by the name that its replies use."""
        row = None if self.docs.tools else self.docs.row_schema(self.operation)
        shown = [
            Field(f"{self.resource.wrapper}.{name}".lstrip("."), schema, required=True)
            for name, schema in (row.properties.items() if row else ())
            if not schema.read_only and not forms.is_state(name)
        ]
        texts = [each for each in shown if each.is_text and not (text_shape(each) or each.path in self.fields)]
        more = {each.path: each for each in texts[:_UNLISTED] if _last_word(each) not in naming.ID_WORDS}
        self.recipe.unlisted |= more
        return list(more)

    # References

    async def _link_any(self, fields: list[Field], refusal: Exchange) -> bool:
        fields = [each for each in fields if each.path not in (*self.recipe.fixed, *self.recipe.answers)]
        for each in fields:
            if not each.reference and await self._link(each, refusal, by_form=False):
                return True
        for each in fields:
            if each.reference and _is_not_found(refusal, each) and await self._another_handle(each):
                return True
            if each.path not in self._guessed and await self._link(each, refusal):
                return True
        return False

    async def _link(self, field: Field, refusal: Exchange, *, by_name: bool = True, by_form: bool = True) -> bool:
        """Try the id of a row of ours. Where no name speaks for it, only a random id: a small one may be anyone's."""
        item = replace(field, schema=field.schema.items or field.schema)
        if not by_name or item.schema.enum or item.schema.type not in ("string", "integer", None):
            return False
        named, said = self._named_like(field), " ".join(leads.said_of(field, refusal.body))
        is_id = text_shape(item) == "uuid" or _last_word(field) in naming.ID_WORDS
        is_sought = _is_not_found(refusal, field) and bool(bodies.blamed(refusal, [field]))
        others = list(self.docs.model.resources.values()) if by_form and (is_id or is_sought) else []
        others = [each for each in others if item.schema.type != "integer" and self._may_refer_to(each)]
        others.sort(key=lambda each: not naming.named_in(naming.noun(each.name), said))
        for other in (*named, *others[:_REFERENTS]):
            if other.name == field.reference or not (self._may_refer_to(other) and self._is_new(field, other.name)):
                continue
            await self._study(other)
            with contextlib.suppress(Inconclusive, Withheld):
                if self.rows.cannot_make(other) and other not in named:
                    continue
                value = await self.rows.reference(replace(item, reference=other.name), "bench")
                if other in named or is_random([value]):
                    self._forget(field)
                    self.refer(field, other.name)
                    return True
        return False

    async def _another_handle(self, field: Field) -> bool:
        """A row may be asked for by its key or its name, and not by its id."""
        place, before = (field.path, field.reference), await self.rows.reference(field, "bench")
        self.rows.handles[place] = self.rows.handles.get(place, 0) + 1
        is_text = (field.schema.items or field.schema).type != "integer"
        if is_text and self.rows.handles[place] < 3 and await self.rows.reference(field, "bench") != before:
            return self._is_new(field, (place, self.rows.handles[place]))
        del self.rows.handles[place]
        return False

    def _named_like(self, field: Field) -> list[Resource]:
        words = naming.words(field.name)
        stems = [words, words[:-1]] if _last_word(field) in leads.HANDLES else [words]
        nouns = [naming.noun("_".join(stem[start:])) for stem in stems for start in range(len(stem))]
        resources = self.docs.model.resources.values()
        if (field.schema.items or field.schema).type == "integer" and not hazards.may_be_id(field):
            return []
        return [each for noun in nouns for each in resources if naming.noun(each.name.rpartition(".")[2]) == noun]

    def _may_refer_to(self, other: Resource, depth: int = 0) -> bool:
        """Not if its rows need one of this resource first."""
        resources = self.docs.model.resources
        needs = [resources[name] for name in (*other.parents, *other.references.values()) if name in resources]
        return other is not self.resource and depth < 8 and all(self._may_refer_to(each, depth + 1) for each in needs)

    def refer(self, field: Field, name: str | None) -> None:
        references = self.resource.references
        if references.get(field.path) == name:
            return
        references.pop(field.path, None)
        references |= {field.path: name} if name else {}
        if field.path in self.recipe.unlisted:
            self.recipe.unlisted[field.path] = replace(field, reference=name)
        self.docs.use(self.docs.model)
        self.rows.session.record_model()


def _narrows(field: Field, taught: Schema) -> bool:
    """Whether a field takes less than its docs allow. Any word of a form, or an example, may be how they say so."""
    schema = field.schema
    if schema.examples or schema.alternatives or schema.format or schema.pattern or schema.type != taught.type:
        return False
    is_bound = any(taught.get(each) is not None for each in ("minimum", "maximum", "minLength", "maxLength"))
    return is_bound or bool((taught.enum or taught.pattern) and not schema.description)


def _is_bare(field: Field, refusal: Exchange) -> bool:
    """Neither the docs nor the refusal offer another value."""
    told = leads.from_refusal(field, dotted.get(refusal.call.body, field.path), refusal.body)
    is_shown = field.schema.examples or field.schema.enum or field.schema.default or field.schema.alternatives
    return not (is_shown or any("enum" in each for each in told) or (field.is_text and field.schema.description))


def _last_word(field: Field) -> str:
    return naming.singular((naming.words(field.name) or ("",))[-1])


def _is_not_found(refusal: Exchange, field: Field) -> bool:
    return refusal.status == 404 or any(map(_NOT_FOUND.search, leads.said_of(field, refusal.body)))
