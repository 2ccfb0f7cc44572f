"""The rows that experiments create, share, change and remove."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import re
import uuid
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import partial

from skeptic.contract.model import identity
from skeptic.contract.model.forms import Field
from skeptic.contract.model.resource import Resource
from skeptic.core import compare, dotted
from skeptic.core.dotted import ABSENT, Json
from skeptic.english import naming
from skeptic.ledger.exchange import Call, Exchange
from skeptic.rig import answers, bodies
from skeptic.rig.aftercare import Aftercare
from skeptic.rig.bodies import Recipe
from skeptic.rig.choices import Choices
from skeptic.rig.claiming import Made, identify
from skeptic.rig.finder import Finder
from skeptic.rig.headers import required_headers
from skeptic.rig.lookout import Lookout
from skeptic.rig.session import Caller, Disturbed, Inconclusive, Janitor, Session, answered
from skeptic.rig.values import Values
from skeptic.rig.vouching import read_proof, vouch
from skeptic.targets.custody.holdings import Intent, Row
from skeptic.targets.custody.replies import Scope, marks_in, row_seen_in
from skeptic.targets.gate import Withheld

# Where nested rows go. Listings are read on the shelf, so that what happens on the bench cannot spoil them.
# Any other name gives parents of their own.
Place = str

_ATTEMPTS = 5
_TURNS = 10  # after which ordinary values come round again


class NoSafeValue(Inconclusive):
    """Whatever could be made up for a field might name something real."""


class Rows:
    def __init__(self, session: Session) -> None:
        self.session, self.docs, self.custody = session, session.docs, session.custody
        self.finder = Finder(session)
        self.choices = Choices(self.docs)
        self.lookout = Lookout(self.finder)
        self.aftercare = Aftercare(self.lookout, self._undo)
        self.recipes: dict[str, Recipe] = defaultdict(Recipe)
        self.unmakeable: dict[str, str] = {}  # by resource, why
        self.withheld_answers: dict[str, str] = {}  # by resource, the first objection
        self.handles: dict[tuple[str, str | None], int] = {}  # which name of a row a reference takes, if not its id
        self.specimens: dict[str, list[Row]] = defaultdict(list)
        self.in_states: dict[str, list[Row]] = defaultdict(list)  # the specimens that are there for their state
        self.fillers: dict[str, list[Row]] = defaultdict(list)  # rows that only make a listing long
        self._choosing: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._id_sources: set[tuple[str, str]] = set()  # by resource, the fields whose mark an id was seen to hold
        self._restored = len(self.custody.overwritten)
        self._turns = itertools.count(session.random.randrange(100))
        self._idle: dict[str, list[Row]] = defaultdict(list)
        self._spare: dict[str, list[Made]] = defaultdict(list)
        for name in self.docs.settings.resources:
            self.recipes[name].fixed, _ = answers.given(self.docs, name)

    def take_answers(self, resource: Resource) -> None:
        recipe = self.recipes[resource.name]
        recipe.answers = answers.by_field(self.docs, resource, answers.given(self.docs, resource.name)[1])
        for path in list(recipe.answers):
            while path in recipe.answers and (why := self.objection_to(resource, path, recipe.answers[path])):
                self.give_up_answer(resource, path, why, is_withheld=True)

    def objection_to(self, resource: Resource, path: str, answer: Json) -> str | None:
        field, value = answers.field_at(self.docs, resource, path), answers.filled(answer, self.custody.new_mark())
        why = answers.obstacle(self.docs, resource, path, answer, disposable=self.custody.disposable)
        return why or (self.custody.made_up.objection(resource.create, field, value) if resource.create else None)

    def give_up_answer(self, resource: Resource, path: str, why: str, *, is_withheld: bool = False) -> None:
        recipe = self.recipes[resource.name]
        other = answers.in_its_place(recipe.answers.pop(path))
        if is_withheld and other and not answers.field_at(self.docs, resource, path).schema.enum:
            recipe.answers[path] = other
        if is_withheld:
            self.withheld_answers.setdefault(resource.name, why)
        answers.keep_unused(self.session.ledger, resource, path, why)

    def cannot_make(self, resource: Resource) -> str | None:
        return self.custody.cannot_create(resource) or self.unmakeable.get(resource.name)

    async def anchor(self, name: str, place: Place, number: int = 0) -> Row:
        """A lasting row to hang others on: ours if we may make one, else one that the user named or a listing shows."""
        resource = self.docs.model.resources[name]

        async def provide() -> Row:
            caller = Caller(self.session)
            scope = await self.home(resource, place)
            if key := self.custody.granted_key(name, only_to_read=bool(self.cannot_make(resource))):
                return Row(name, scope | {name: key})
            if self.cannot_make(resource):
                on_shelf = partial(self.scope_for, place="shelf", but=name)
                return await self.finder.existing(caller, resource, on_shelf, number)
            # References in one body must often agree: the second model is one of the second project.
            links = [each for each in self.docs.form(resource.create or "").values() if each.reference]
            given = self.recipes[name].fixed | self.recipes[name].answers
            links = [each for each in links if each.required and each.path not in given]
            is_apart = number and place == "shelf"
            values = {each.path: await self.reference(each, place, number) for each in links if is_apart}
            return await self._lasting(caller, resource, place, values)

        return await self.session.once(("anchor", name, place, number), provide)

    def forget(self, names: set[str]) -> None:
        """The rows of these resources have been removed, so whatever holds or shows one must be made again."""

        def is_stale(key: Hashable) -> bool:
            match key:
                case ("anchor", name, *_):
                    return name in names
                case ("census" | "paging" | "plain", *_):
                    return False
            return True

        self.session.forget(is_stale)
        for name in names:
            for kept in (self.specimens, self.in_states, self.fillers, self._idle, self._spare):
                kept.pop(name, None)
            # What a failed write did can no longer be looked up, so none of those writes may be counted.
            for operation in self.docs.model.resources[name].operations:
                self.session.trials_used[operation] = len(self.session.writes.get(operation, ()))

    async def _lasting(self, caller: Caller, resource: Resource, place: Place, values: Mapping[str, Json]) -> Row:
        """Much rests on such a row, so one server error is not the last word."""
        made = await self.create(caller, resource, place, values=values)
        if made.exchange.status == 500 or (values and not made.exchange.ok):
            made = await self.create(caller, resource, place)
        return made.needed

    async def home(self, resource: Resource, place: Place) -> Scope:
        return await self.scope_for(resource.create, place, but=resource.name) if resource.create else {}

    async def scope_for(self, operation: str, place: Place, *, but: str = "") -> Scope:
        """Rows for each resource that the path names. The innermost brings its ancestors with it."""
        scope: Scope = {}
        if operation in self.session.recorded_paths:
            return scope  # its ids come from the traffic. They stay out of every scope, and so out of every write.
        for name, _ in reversed(self.docs.model.bindings.get(operation, {}).values()):
            if name != but and name not in scope:
                scope = (await self.anchor(name, place)).scope | scope
        return scope

    async def reference(self, field: Field, place: Place, number: int = 0) -> Json:
        name, style = field.reference or "", self.handles.get((field.path, field.reference), 0)
        row = await self.anchor(name, place, number)
        if not (row.own or self.custody.is_granted(name) or self.custody.is_catalogue(name)):
            if field.required and field.schema.type == "array" and not field.schema.get("minItems"):
                return []  # it must be sent, and need not point at anything
            raise Inconclusive(f"`{field.path}` would have to point at a row that Skeptic did not create")
        wanted = (naming.words(field.name) or ("id",))[-1]
        own = {key.lower(): item for key, item in row.data.items()}
        value = own.get(naming.singular(wanted)) or own.get("id") or row.key[-1]
        if (field.schema.items or field.schema).type == "integer" and not str(value).isdecimal():
            value = own.get("id") or row.key[-1]  # a tag's own `tag` is its text
        if re.search(r"(?i)\bslug", field.schema.description) and wanted != "id":
            value = own.get("slug") or value
        if style and row.own:  # it was not taken by its id, so by another of its names
            names = [row.key[-1], *(item for item in row.data.values() if isinstance(item, str) and marks_in(item))]
            value = [*dict.fromkeys([value, *names])][: style + 1][-1]
        if not row.own:
            self.session.borrowed.add(str(value))
        return [value] if field.schema.type == "array" else value

    def turn(self) -> int:
        return next(self._turns)

    async def ordinary(self, operation: str, field: Field, place: Place, turn: int, mark: str) -> Json:
        recipe = self.recipe_for(operation)
        if field.path in recipe.fixed:
            return recipe.fixed[field.path]
        if field.path in recipe.answers:
            return answers.filled(recipe.answers[field.path], mark)
        if field.reference:
            return await self.reference(field, place)
        values, objection = Values(self.docs, operation), None
        for step in range(_TURNS):
            options = values.options(recipe.as_taught(field), turn + step, mark)
            value = options[min(recipe.style.get(field.path, 0), len(options) - 1)]
            if not (objection := self.custody.made_up.objection(operation, field, value)):
                owner = self.docs.resource_of(operation)
                return f"{value}{owner.ending}" if owner and owner.ending and field.path in owner.key else value
        raise NoSafeValue(f"{objection}; a value under [resources.NAME.body] in skeptic.toml would be used")

    async def fresh(self, operation: str, field: Field) -> Json:
        return await self.ordinary(operation, field, "bench", self.turn(), self.custody.new_mark())

    async def another(self, operation: str, field: Field, avoided: list[Json]) -> Json:
        """An ordinary value that is none of the avoided ones."""
        recipe = self.recipe_for(operation)
        if field.path in recipe.answers:
            value = await self.fresh(operation, field)
            if not any(compare.same(value, each) for each in avoided):
                return value
            if not Values(self.docs, operation).choices(field):
                raise Inconclusive("no second valid value is known for it")
        for number in range(3) if field.reference else ():
            value = await self.reference(field, "bench", number)
            if not any(compare.same(value, each) for each in avoided):
                return value
        values, style = Values(self.docs, operation), recipe.style.get(field.path, 0)
        taught = recipe.as_taught(field)
        value = values.other_than(taught, avoided, self.turn(), self.custody.new_mark(), style)
        if value is not ABSENT and (objection := self.custody.made_up.objection(operation, field, value)):
            value = values.other_than(taught, [*avoided, value], self.turn(), self.custody.new_mark(), style)
            if value is ABSENT and field.path not in recipe.fixed:
                raise Inconclusive(objection)
        value = recipe.fixed.get(field.path, value)
        if value is ABSENT or field.reference or value in avoided:
            raise Inconclusive("no second valid value is known for it")
        return value

    async def plain(self, resource: Resource) -> dict[str, Json]:
        """What a row holds when it is given nothing optional. Raises if none can be made."""
        if reason := self.cannot_make(resource):
            raise Inconclusive(reason)

        async def make() -> dict[str, Json]:
            caller = Caller(self.session)
            row = await self._lasting(caller, resource, "bench", {})
            with contextlib.suppress(Inconclusive):
                await self.finder.read_back(caller, row, "read")
            return row.data

        return await self.session.once(("plain", resource.name), make)

    @staticmethod
    def field_of(data: Json, resource: Resource, path: str) -> Json:
        return dotted.get(data, identity.row_field(path, resource))

    def shows(self, resource: Resource, values: Mapping[str, Json]) -> Callable[[Json], bool]:
        """A test of whether a row holds these written values. A read that has no fields is not waited for."""
        return lambda data: (
            not data or all(compare.same(v, self.field_of(data, resource, p)) for p, v in values.items())
        )

    def at(self, resource: Resource, scope: Scope) -> Row:
        return self.custody.row_at(resource.name, scope) or Row(resource.name, scope)

    def recipe_for(self, operation: str) -> Recipe:
        resource = self.docs.resource_of(operation)
        return self.recipes[resource.name if resource else ""]

    def optional(self, operation: str) -> list[str]:
        """The fields that fill a row without changing its state."""
        unusable = self.recipe_for(operation).unusable
        return [path for path, each in self.docs.form(operation).items() if path not in unusable and not each.is_state]

    async def body(
        self,
        resource: Resource,
        place: Place,
        mark: str,
        values: Mapping[str, Json],
        also: Iterable[str] = (),
        turn: int | None = None,
    ) -> Json:
        """The least that makes a marked row, with ordinary values for `also` and then `values` on top."""
        operation, turn = resource.create or "", self.turn() if turn is None else turn
        form, recipe = self.docs.form(operation), self.recipes[resource.name]
        carrier = [each.path for each in bodies.carriers(self.docs, operation, recipe) if each.path not in values][:1]
        required = [path for path, each in form.items() if each.required]
        filled = dict.fromkeys(self.custody.made_up.taken_by_default(resource), False) | recipe.fixed
        for path in dict.fromkeys([*required, *recipe.needed, *carrier, *also]):
            if path not in values:
                with contextlib.suppress(*() if form[path].required or path in recipe.needed else (NoSafeValue,)):
                    filled[path] = await self.ordinary(operation, form[path], place, turn, mark)
        for path, each in recipe.unlisted.items():
            filled[path] = await self.ordinary(operation, each, place, turn, mark)
        filled |= {path: value for path, value in self.choices.steady[operation].items() if path in filled}
        return bodies.assemble(self.docs, operation, filled | dict(values), turn, mark)

    async def create(
        self,
        caller: Caller,
        resource: Resource,
        place: Place = "bench",
        *,
        values: Mapping[str, Json] | None = None,
        also: Iterable[str] = (),
        label: str = "create",
        attempts: int = _ATTEMPTS,
        is_repeat: bool = False,
    ) -> Made:
        """Create a row. After noise it tries again with another mark, and leaves the first for the clean-up to find."""
        if reason := self.cannot_make(resource):
            raise Inconclusive(reason)
        scope, also = await self.home(resource, place), list(also)
        await self.lookout.before(resource, scope)
        refused = self.choices.turn_refused(caller, resource.create or "") if label == "control" else None
        for attempt in range(attempts):
            mark, turn = self.custody.new_mark(), self.turn() if refused is None else refused
            body = await self.body(resource, place, mark, values or {}, also, turn)
            # Where a create can land on a row, two at once could choose the same free value.
            is_keyed = resource.name in self.custody.made_up.overwriting
            async with self._choosing[resource.name] if is_keyed else contextlib.nullcontext():
                body = await self._clear_of_others(resource, scope, body, kept=values or {})
                call = await self.create_call(caller, resource, scope, body, mark)
                made = await self.send_create(caller, resource, scope, call, mark, label, is_repeat=is_repeat)
            if not made.exchange.noise or attempt == attempts - 1:
                break
            caller.seen = [(name, each) for name, each in caller.seen if each is not made.exchange]
        self.choices.saw(made.exchange, turn)
        is_ordinary = label == "control" or (label == "create" and not values)
        if not (is_ordinary and (others := self.choices.instead(made.exchange, {*(values or {})}))):
            return made
        aside = caller.aside()
        again = await self.create(aside, resource, place, values={**(values or {}), **others}, also=also)
        self.choices.tried(again.exchange, others)
        if not again.exchange.ok:
            return made
        if label == "control":
            await self.discard(again.row)
            raise Disturbed("a value that Skeptic chose for another field was refused")
        caller.seen = [(name, each) for name, each in caller.seen if each is not made.exchange] + aside.seen
        return again

    async def _clear_of_others(self, resource: Resource, scope: Scope, body: Json, kept: Mapping[str, Json]) -> Json:
        """Choose again where a value could make the create land on a row that is there. The gate has the last word."""
        operation, recipe = resource.create or "", self.recipes[resource.name]
        form, tried = self.docs.form(operation), defaultdict[str, list[Json]](list)
        for _ in range((_TURNS + 1) * len(form)):
            clash = self.custody.clash(resource, scope, body)
            path = next((each for each in clash if each in form and each not in (*kept, *recipe.fixed)), None)
            if path is None:
                break
            tried[path].append(dotted.get(body, path))
            is_needed, value = form[path].required or path in recipe.needed, ABSENT
            with contextlib.suppress(Inconclusive):
                if is_needed or len(tried[path]) < _TURNS:  # after which an optional field is left out
                    value = await self.another(operation, form[path], tried[path])
            if value is ABSENT and is_needed:
                kept = {**kept, path: ABSENT}
            else:
                body = dotted.put(body, path, value)
        return body

    async def create_call(
        self, caller: Caller, resource: Resource, scope: Scope, body: Json, chosen: Json, operation: str = ""
    ) -> Call:
        operation = operation or resource.create or ""
        own = [
            name for name, (owner, _) in self.docs.model.bindings.get(operation, {}).items() if owner == resource.name
        ]
        if own:
            parameter = self.docs.operations[operation].parameter(own[-1])
            if parameter and (
                parameter.schema.type == "integer" or parameter.schema.pattern or parameter.schema.format
            ):
                chosen = Values(self.docs, operation).options(Field("id", parameter.schema, True), 0, chosen)[0]
            chosen = f"{chosen}{resource.ending}" if resource.ending else chosen
            scope = scope | {resource.name: (chosen,) * len(resource.key)}
            if resource.read:
                await caller.call("vacancy", self.call(resource.read, scope))
        return self.call(operation, scope, body)

    def call(self, operation: str, scope: Scope, body: Json = ABSENT) -> Call:
        described = self.docs.operations[operation]
        headers = required_headers(self.docs, operation)
        keys = [each.name for each in described.located("header") if each.required and is_idempotency_key(each.name)]
        headers |= {name: str(uuid.uuid4()) for name in keys}
        query = self.finder.required_inputs(operation) if described.located("query") else {}
        return Call(operation, self.session.path(operation, scope), query, headers, body)

    async def send_create(
        self,
        caller: Caller,
        resource: Resource,
        scope: Scope,
        call: Call,
        mark: str,
        label: str,
        *,
        is_repeat: bool = False,
    ) -> Made:
        """`is_repeat`: it is meant to meet an earlier row of ours."""
        custody = self.custody
        await self.prepare(caller, resource, scope, call)
        async with self.aftercare.around(resource, scope, call) as outcome:
            custody.repeats |= {id(call)} if is_repeat else set()
            try:
                exchange = outcome.answer = await caller.call(label, call)
            finally:
                custody.repeats.discard(id(call))
            made = Made(exchange, None, mark, intent=custody.answered(call, exchange, scope))
            if made.intent and exchange.ok:
                await identify(self.finder, caller, resource, made.intent, made, is_repeat=is_repeat)
                await self.restore()
            elif again := custody.holds(resource.name, scope | custody.scope_of(call)):
                made.again = again
            if made.intent and not (made.row or made.intent.refused):
                made.intent.ways = self.finder.ways_to(made.intent, resource)
            outcome.row = made.row
        return made

    async def prepare(self, caller: Caller, resource: Resource, scope: Scope, call: Call) -> None:
        """What must be known before a create: that its parents are still ours, and what rows are there."""
        for name in scope:
            if parent := self.custody.holds(name, scope):
                await vouch(self.finder, caller, parent)
        await self.lookout.before(resource, scope)
        is_marked = self.custody.marks_of(resource, self.custody.scope_of(call), call.body)
        if not is_marked or resource.name in self.custody.made_up.overwriting:
            await self.lookout.count(resource, scope)

    async def restore(self) -> None:
        """Give a row that a create of ours wrote over the values that it had, and write no more to its resource."""
        custody, janitor = self.custody, Janitor(self.session)
        for intent, scope, before in custody.overwritten[self._restored :]:
            self._restored += 1
            resource, row = self.docs.model.resources[intent.resource], Row(intent.resource, scope)
            what = f"{resource.create} wrote Skeptic's values over {row.name}, which was there before"
            damage = custody.damaged(resource.name, what, intent.record)
            paths = [path for path, _ in dotted.leaves(intent.body)]
            old = {path: self.field_of(before, resource, path) for path in paths}
            if await self._shows_another(janitor, row, intent):
                continue
            for operation in resource.updates if ABSENT not in old.values() else ():
                with contextlib.suppress(Inconclusive, Withheld):
                    body = bodies.assemble(self.docs, operation, old, 0, "")
                    if (await self._exempt(janitor, self.call(operation, scope, body))).ok:
                        custody.mended(damage)
                        break

    async def _shows_another(self, caller: Caller, row: Row, intent: Intent) -> bool:
        """With a wrong key, the address is that of a row which the create never touched."""
        resource = self.docs.model.resources[row.resource]
        with contextlib.suppress(Inconclusive, Withheld):
            if resource.read and (read := await caller.call("read", self.call(resource.read, row.scope))).ok:
                data = row_seen_in(read.body, resource)
                marked = (path for path, value in dotted.leaves(intent.body) if marks_in(value))
                return not marks_in(data) and any(self.field_of(data, resource, path) for path in marked)
        return False

    async def _undo(self, row: Row, paths: list[str]) -> None:
        """Remove a row that an odd value has broken; failing that, give it ordinary values again."""
        resource, janitor = self.docs.model.resources[row.resource], Janitor(self.session)
        if resource.delete:
            await self.delete(janitor, row)
        for operation in resource.updates if not row.gone else ():
            form = self.docs.form(operation)
            values = {path: await self.fresh(operation, form[path]) for path in paths if path in form}
            if (await self._exempt(janitor, await self.update_call(janitor, operation, row, values))).ok:
                return

    async def _exempt(self, caller: Caller, call: Call) -> Exchange:
        self.custody.exempt.add(id(call))
        try:
            return await caller.call("undo", call)
        finally:
            self.custody.exempt.discard(id(call))

    def release(self, *made: Made) -> None:
        """Their maker is done with these plain rows on the bench, and has not changed them."""
        for each in made:
            if each.row:
                self._spare[each.row.resource].append(each)

    def take_spare(self, resource: Resource) -> Made | None:
        """A released row, to change or delete. It saves a create, and the clean-up a delete."""
        spare = self._spare[resource.name]
        spare[:] = [each for each in spare if not (each.needed.gone or each.needed.doubted)]
        return spare.pop(0) if spare else None

    @contextlib.asynccontextmanager
    async def borrowed(self, resource: Resource, *, spoils: bool = False) -> AsyncIterator[Row]:
        """A row on the bench to change, lent to one experiment at a time."""
        idle = self._idle[resource.name] = [row for row in self._idle[resource.name] if not row.gone]
        if idle:
            row = idle.pop()
        else:
            caller = Caller(self.session)
            row = (await self.create(caller, resource)).needed
            await self.finder.read_back(caller, row, "read")
        was_marked = row.marked
        yield row
        if not (spoils or row.gone or (was_marked and not row.marked)):
            self._idle[resource.name].append(row)
        elif was_marked and not row.marked:
            await self.discard(row)  # after a crash, nothing would show that it is ours

    async def update_call(self, caller: Caller, operation: str, row: Row, values: Mapping[str, Json]) -> Call:
        """A change of these fields alone, with whatever else the operation insists on as it now stands."""
        resource, described = self.docs.model.resources[row.resource], self.docs.operations[operation]
        for path, value in values.items():
            if set(marks_in(row.key)) & set(marks_in(self.field_of(row.data, resource, path))):
                self._id_sources.add((resource.name, path))
            is_unmarked = value is None or (isinstance(value, str) and not marks_in(value))
            if is_unmarked and (resource.name, path) in self._id_sources:
                raise Inconclusive(f"the row's id may be made from `{path}`, and without it the row could not be found")
        await vouch(self.finder, caller, row)
        turn, mark = self.turn(), self.custody.new_mark()
        whole = described.method == "PUT" and not self.docs.promise(operation, None, "partial_update")
        filled = {}
        for path, each in self.docs.form(operation).items():
            current = dotted.get(row.data, identity.row_field(path, resource))
            if isinstance(current, str) and each.schema.type in ("integer", "number"):
                # Served in another type than it must be sent in.
                number = compare.number(current)
                current = int(number) if number is not None and number == int(number) else number
            takes_objects = "object" in (each.schema.type, each.schema.items and each.schema.items.type)
            is_moved = identity.own_name(path, resource) in resource.places and not takes_objects
            usable = current not in (ABSENT, None) and not ((each.reference or is_moved) and _is_expanded(current))
            is_demanded = each.required or path in self.recipes[resource.name].repeated
            if usable and (is_demanded or (whole and not each.is_version)):
                filled[path] = current
            elif each.required and path not in values:
                filled[path] = await self.ordinary(operation, each, "bench", turn, mark)
        call = self.call(operation, row.scope, bodies.assemble(self.docs, operation, filled | dict(values), turn, mark))
        return await self._with_precondition(caller, call, row)

    async def _with_precondition(self, caller: Caller, call: Call, row: Row) -> Call:
        described, read = self.docs.operations[call.operation], self.docs.model.resources[row.resource].read
        header = next((each for each in described.located("header") if each.name.lower() == "if-match"), None)
        if not (header and read and (header.required or "428" in described.responses)):
            return call
        tag = (await caller.call("version", self.call(read, row.scope))).headers.get("etag", "*")
        return replace(call, headers={**call.headers, header.name: tag})

    async def update(
        self, caller: Caller, operation: str, row: Row, values: Mapping[str, Json], label: str = "write"
    ) -> Exchange:
        """Setting the same values again is harmless, so noise is retried."""
        resource = self.docs.model.resources[row.resource]
        for _ in range(_ATTEMPTS):
            call = await self.update_call(caller, operation, row, values)
            async with self.aftercare.around(resource, row.scope, call) as outcome:
                exchange = outcome.answer = await caller.call(label, call)
                outcome.row = row
            if not exchange.noise:
                break
        if exchange.ok:
            for path, value in values.items():
                if value is not ABSENT and self.field_of(row.data, resource, path) is not ABSENT:
                    row.data = dotted.put(row.data, identity.row_field(path, resource), value)
            if exchange.status != 202:  # a receipt's id and status are its task's
                row.data = row.data | row_seen_in(exchange.body, resource)
        return answered(exchange)

    async def delete(self, caller: Caller, row: Row, label: str = "delete") -> Exchange:
        operation = self.docs.model.resources[row.resource].delete
        if operation is None:
            raise Inconclusive(f"no operation deletes {row.resource}")
        await vouch(self.finder, caller, row)
        call = await self._with_precondition(caller, self.call(operation, row.scope), row)
        self.custody.check(call)
        was_tried = row.tried
        self.custody.removing(row)
        for _ in range(_ATTEMPTS + 3):
            exchange = await caller.call(label, call)
            if not (exchange.noise or exchange.status == 500):
                break
            # It may have gone through, and then its id is anyone's.
            was_tried = row.doubted = True
            if not self.custody.needs_no_proof(row):
                await read_proof(self.finder, caller.aside(), row)
                if row.gone or row.doubted:
                    break
        row.deleted, row.deleted_at = exchange.ok, exchange.ended if exchange.ok else 0
        if exchange.ok or exchange.status == 410 or (exchange.status == 404 and was_tried):
            self.custody.removed(row)
        elif not (exchange.noise or was_tried):
            row.tried = False
        return exchange

    async def discard(self, row: Row | None) -> None:
        """Remove a row at once, because it is odd enough to mislead other experiments."""
        if row and not row.gone and self.docs.model.resources[row.resource].delete:
            with contextlib.suppress(Inconclusive, Withheld):
                await self.delete(Caller(self.session), row)


def is_idempotency_key(name: str) -> bool:
    return "idempoten" in naming.joined(name)


def _is_expanded(value: Json) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(isinstance(item, dict) for item in value))
