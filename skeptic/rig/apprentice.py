"""Learning to make, identify and remove a row of one resource."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterable

from skeptic.contract import hazards
from skeptic.contract.docs import Docs
from skeptic.contract.model import identity, paging, paths
from skeptic.contract.model.forms import Field
from skeptic.contract.model.resource import Resource
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.english import naming
from skeptic.ledger.exchange import Exchange
from skeptic.rig import answers, bodies
from skeptic.rig.claiming import Made
from skeptic.rig.pairing import confirm_pair
from skeptic.rig.rows import NoSafeValue, Rows
from skeptic.rig.search import Search
from skeptic.rig.session import Caller, Disturbed, Inconclusive, answered
from skeptic.rig.sifting import sift
from skeptic.targets.custody.holdings import Intent, Row
from skeptic.targets.custody.replies import Key, as_text, has_key, is_random, marks_in, row_seen, shown_of, words_of
from skeptic.targets.gate import Withheld

_REPAIRS = 24
_BRANCHES = 4
_KEY_GUESSES = 6
_TWINS = 3


def _possible_keys(data: dict[str, Json]) -> list[str]:
    """A text of several lines names no row, and neither does a reply that is one sentence."""
    if len(words_of(data).split()) > 2:
        return []
    leaves = dotted.leaves(data, depth=2)
    return [path for path, item in leaves if type(item) in (str, int) and len(str(item).splitlines()) == 1]


def key_guesses(
    docs: Docs, resource: Resource, data: dict[str, Json], read: str | None = None
) -> list[tuple[str, ...]]:
    noun = naming.noun(resource.name)
    fields = _possible_keys(data)
    operation = resource.read or resource.delete or next(iter(resource.updates), read)
    if operation is None:
        return [(name,)] if (name := paging.id_field(fields, noun)) else []
    described = docs.operations[operation]
    own = [described.parameter(name) for name in paths.parameters(described.path)[-len(resource.key) :]]
    candidates = [identity.key_candidates(each, fields, noun) for each in own if each]
    return list(itertools.islice(itertools.product(*candidates), _KEY_GUESSES))


def tentative_keys(docs: Docs, resource: Resource, data: dict[str, Json]) -> list[tuple[str, ...]]:
    """The one that a review gave, if the row has its fields. Only a read that answers to it makes it the key."""
    given = tuple(docs.settings.resources.get(resource.name, {}).get("key", ()))
    return [given] * (len(given) == len(resource.key) and dotted.ABSENT not in (dotted.get(data, it) for it in given))


def _holds(data: dict[str, Json], fields: tuple[str, ...], key: Key) -> bool:
    return as_text([dotted.get(data, name) for name in fields]) == as_text(key)


class Apprentice:
    def __init__(self, rows: Rows, resource: Resource) -> None:
        self.rows, self.docs, self.resource = rows, rows.docs, resource
        self.operation = resource.create or ""
        self.recipe = rows.recipes[resource.name]
        self.caller = Caller(rows.session)
        self.place = "bench"
        self.fullest: Made | None = None  # the accepted create with the most fields
        self.search = Search(rows, resource, self.operation, self._study)
        self._sends_answers = False  # also those that no refusal asked for
        self._has_failed = False  # twice running, with a server error

    @property
    def form(self) -> dict[str, Field]:
        return self.docs.form(self.operation)

    async def learn(self) -> None:
        resource = self.resource
        if self.recipe.studied:
            return
        self.recipe.studied = True
        if resource.surprises:  # of an earlier run; the server may have been mended since
            resource.surprises.clear()
            self.docs.use(self.docs.model)
        self._check_way_back()
        self.rows.take_answers(resource)
        has_delete = resource.delete and not self.docs.withheld(resource.delete)
        if has_delete or self.rows.custody.disposable:
            await self._watch_deletion(await self._identified(first := await self._with_answers()), {first.mark})
        else:
            self.place = f"trial of {resource.name}"
            await self._watch_departure(await self._identified(first := await self._with_answers()))
            self.place = "bench"
        if reason := self.rows.cannot_make(self.resource):
            raise Inconclusive(reason)
        await self._trim(self.search.padding)
        await self._trim_answers()
        await self._confirm_links()
        for path, each in self.form.items():
            try:
                if each.reference and not each.required and path not in self.recipe.answers:
                    await self.rows.reference(each, "bench")
            except (Inconclusive, Withheld):
                self.recipe.unusable.add(path)
        spare = [path for path in self.rows.optional(self.operation) if not self.form[path].required]
        # What the least row has is settled, and a refusal of something else must not undo it.
        spare = [path for path in spare if dotted.get(first.exchange.call.body, path) is dotted.ABSENT]
        await sift(self.search, self._create_with, spare)
        await self._loosen_answers()
        if surprises := self.search.surprises():
            resource.surprises |= surprises
            self.rows.session.record_model()
        if self.fullest is None and self.rows.custody.made_up.plain_values(resource, first.exchange.call.body):
            self.fullest = await self._try([])
        if self.fullest:
            await self._twin(self.fullest)
        for operation in resource.updates[:1]:
            with contextlib.suppress(Inconclusive, Withheld):
                await self._learn_repeats(operation)
            with contextlib.suppress(Inconclusive, Withheld):
                await self._learn_update(operation)

    def _check_way_back(self) -> None:
        """A delete that is kept for administrators may fail or only hide a row, which then pins what it refers to."""
        docs, custody, delete = self.docs, self.rows.custody, self.resource.delete
        if custody.disposable or not delete or delete in docs.settings.allow:
            return
        needed = [each.reference for each in self.form.values() if each.reference and each.required]
        ours = [name for name in needed if not (custody.is_granted(name) or custody.is_catalogue(name))]
        if ours and hazards.is_reserved(docs, delete) and not hazards.is_reserved(docs, self.operation):
            custody.deletable[self.resource.name] = False
            raise Inconclusive(
                f"the docs keep {delete} for administrators, so a row of {ours[0]} might be left for good; "
                "--disposable would test it on a throwaway copy"
            )

    async def _twin(self, first: Made) -> None:
        """Send a row's plain values again. A second row shows that none of them is a key, so any may be used."""
        custody, resource, call = self.rows.custody, self.resource, first.exchange.call
        if not (first.row and first.intent and custody.made_up.plain_values(resource, call.body)):
            return
        for _ in range(_TWINS):
            mark, scope = custody.new_mark(), await self.rows.home(resource, self.place)
            body = custody.remarked(call.body, first.intent.marks)
            for path, value in dotted.leaves(body):
                if path in self.form and is_random([value]) and not (marks_in(value) or self.form[path].reference):
                    body = dotted.put(body, path, await self.rows.fresh(self.operation, self.form[path]))
            with contextlib.suppress(Withheld):
                again = await self.rows.create_call(self.caller, resource, scope, body, mark)
                second = await self.rows.send_create(self.caller, resource, scope, again, mark, "twin")
                if second.exchange.noise:
                    continue
                if second.intent:
                    custody.twinned(first.intent, second.intent)
                if second.row:
                    await self._share_choices(first.row, second.row)
            return

    async def _share_choices(self, first: Row, second: Row) -> None:
        """Where each choice of a field is some row's, an update can show that two rows may have the same."""
        rows, resource = self.rows, self.resource
        update = next((each for each in resource.updates if not self.docs.withheld(each)), None)
        shared: dict[str, Json] = {}
        for path, field in self.docs.form(update).items() if update else ():
            for choice in (field.schema.enum or [])[:1] if path in self.form else ():
                body = dotted.put({}, path, choice)
                is_barred = rows.custody.made_up.objection(update or "", field, choice)
                shared |= {path: choice} if rows.custody.clash(resource, first.scope, body) and not is_barred else {}
        for row in (first, second) if update and shared else ():
            await rows.update(self.caller, update or "", row, shared)

    async def _study(self, other: Resource) -> None:
        """Learn a resource before its turn, because this one may refer to it."""
        rows = self.rows
        if not (rows.recipes[other.name].studied or rows.cannot_make(other) or rows.custody.is_granted(other.name)):
            try:
                await confirm_pair(rows, other)
                await Apprentice(rows, other).learn()
            except (Inconclusive, Withheld) as error:
                rows.unmakeable[other.name] = f"no row of {other.name} could be made: {error}"

    async def _try(self, also: list[str], without: Iterable[str] = ()) -> Made:
        values = dict.fromkeys(without, dotted.ABSENT)
        made = await self.rows.create(self.caller, self.resource, self.place, values=values, also=also)
        if made.exchange.status == 500 and not self._has_failed:  # it may have been chance
            made = await self.rows.create(self.caller, self.resource, self.place, values=values, also=also)
            self._has_failed = made.exchange.status == 500
        answered(made.exchange)
        return made

    async def _with_answers(self) -> Made:
        """First with the answers that are asked for, then with all, then with ever fewer: so none can lose a row."""
        resource, recipe = self.resource, self.recipe
        fixed, references, branch = dict(recipe.fixed), dict(resource.references), resource.branch
        while True:
            sent, calls = list(self.recipe.answers), len(self.caller.seen)
            try:
                return await self._first_row()
            except Disturbed:
                raise
            except (Inconclusive, Withheld) as error:
                if not sent and self.caller.seen and (why := self.rows.withheld_answers.get(resource.name)):
                    place = f"[resources.{resource.name}.body]"
                    remedy = f"a value under {place} in skeptic.toml would be used"
                    if "may be the key" in why:  # another value will do, so no rule need be lifted
                        remedy = f"give one that no row has under {place} in skeptic.toml"
                    raise Inconclusive(f"{why}; {remedy}") from None
                if not sent:
                    raise
                refusals = [each for _, each in self.caller.seen[calls:] if each.call.operation == self.operation]
                is_withheld = isinstance(error, Withheld)
                named = [path for path in sent if f"`{path}`" in str(error)]
                if (is_withheld and named) or self._sends_answers:
                    fields = [answers.field_at(self.docs, resource, path) for path in sent]
                    blamed: list[Field] = next(filter(None, (bodies.blamed(each, fields) for each in refusals)), [])
                    named = named or [each.path for each in blamed]
                    if not (named or is_withheld) and sent[1:]:
                        resource.references, resource.branch = dict(references), branch
                        self._start_again(fixed)
                        if made := await self._without_one_answer():
                            return made
                    for path in named or sent:
                        why = str(error).partition(";")[0]
                        self.rows.give_up_answer(resource, path, why, is_withheld=is_withheld and f"`{path}`" in why)
                else:
                    self._sends_answers = True
            resource.references, resource.branch = dict(references), branch
            self._start_again(fixed)

    async def _without_one_answer(self) -> Made | None:
        """Where no refusal says which is wrong."""
        for path in list(self.recipe.answers):
            with contextlib.suppress(NoSafeValue, Withheld):
                if (made := await self._try([], without=[path])).exchange.ok:
                    self.rows.give_up_answer(self.resource, path, f"{self.operation} succeeded only without it")
                    self.search.drop([path])
                    return made
        return None

    def _start_again(self, fixed: dict[str, Json]) -> None:
        self.resource.surprises.clear()
        self.docs.use(self.docs.model)
        self.rows.session.record_model()
        recipe = bodies.Recipe(fixed=dict(fixed), answers=self.recipe.answers, studied=True)
        self.recipe = self.rows.recipes[self.resource.name] = recipe
        self.search = Search(self.rows, self.resource, self.operation, self._study)
        updated = {path for each in self.resource.updates for path in self.docs.form(each)}
        for path in recipe.answers if self._sends_answers else ():
            if path in self.form:
                recipe.needed.append(path)
            elif path not in updated:
                recipe.unlisted[path] = answers.field_at(self.docs, self.resource, path)

    async def _trim_answers(self) -> None:
        """An answered field that is not demanded is as optional as any other."""
        for path in list(self.recipe.answers) if self._sends_answers else ():
            is_optional = path in self.recipe.unlisted or (path in self.recipe.needed and not self.form[path].required)
            if is_optional and await self._accepts({path: dotted.ABSENT}):
                self.search.drop([path])

    async def _loosen_answers(self) -> None:
        """One exact value tests little. Skeptic's own, or a form of the answer, is better where it is accepted."""
        known = self.recipe.answers
        for path, answer in list(known.items()):
            field = self.form.get(path)
            # A choice stays, since other answers may depend on it, and the other choices are still tried.
            if field is None or field.reference or field.schema.enum or type(answer) is bool or answers.is_form(answer):
                continue
            del known[path]
            if await self._accepts({}, also=[path]):
                continue
            for known[path] in answers.forms_like(answer):
                is_safe = not self.rows.objection_to(self.resource, path, known[path])
                if is_safe and await self._accepts({}, also=[path]):
                    break
            else:
                known[path] = answer

    async def _accepts(self, values: dict[str, Json], also: Iterable[str] = ()) -> bool:
        with contextlib.suppress(NoSafeValue, Withheld):
            made = await self.rows.create(self.caller, self.resource, self.place, values=values, also=also)
            await self.rows.discard(made.row)
            body = made.exchange.call.body
            return made.exchange.ok and all(dotted.get(body, path) is not dotted.ABSENT for path in also)
        return False

    async def _first_row(self) -> Made:
        """By the first of the alternative bodies that can be made to work."""
        body, before = self.docs.operations[self.operation].body, dict(self.recipe.fixed)
        for _ in body.schema.alternatives[1:_BRANCHES] if body else ():
            try:
                return await self._least_row()
            except Disturbed:
                raise
            except (Inconclusive, Withheld):
                self.resource.branch += 1
            self._start_again(before)
            self._check_way_back()
        return await self._least_row()

    async def _least_row(self) -> Made:
        """The least body that is accepted. Each refusal suggests one repair."""
        for _ in range(_REPAIRS):
            made = await self._try([])
            if made.exchange.ok and made.key and not made.row and made.intent and not made.intent.unproved:
                continue  # it answered with a row that was there; other values may make a new one
            if made.exchange.ok:
                return made
            if made.exchange.status in (401, 403, 405, 501) or not await self.search.repair(made.exchange):
                break
        raise Inconclusive(
            f"{self.operation} answered {made.exchange.status}; "
            f"give valid values under [resources.{self.resource.name}.body] in skeptic.toml"
        )

    async def _trim(self, padding: list[str]) -> None:
        """Keep only those of the fields that were sent on the off chance which are demanded, found by halving."""
        if len(self.search.padding) < 2 or not padding:
            return
        if padding != self.search.padding and (await self._try([], without=padding)).exchange.ok:
            self.search.drop(padding)
        elif half := len(padding) // 2:
            await self._trim(padding[:half])
            await self._trim(padding[half:])

    async def _confirm_links(self) -> None:
        """A field is a reference only if a made-up value is refused where the id of our row was accepted."""
        for each in self.search.linked:
            self.search.refer(each, None)
            is_plain = False
            try:
                with contextlib.suppress(NoSafeValue, Withheld):
                    is_plain = (await self._try([])).exchange.ok
            finally:
                self.search.refer(each, None if is_plain else each.reference)

    async def _create_with(self, paths: list[str]) -> Exchange:
        made = await self._try(paths)
        self.fullest = made if made.exchange.ok else self.fullest
        return made.exchange

    async def _learn_repeats(self, operation: str) -> None:
        """An answered field that a create demands, its update may demand too."""
        rows, recipe, form = self.rows, self.recipe, self.docs.form(operation)
        paths = [path for path in recipe.needed if path in recipe.answers and path in form]
        texts = [each for each in bodies.editable(self.docs, operation, recipe) if each.path not in paths]
        if not (paths and texts) or self.docs.withheld(operation):
            return
        async with rows.borrowed(self.resource) as row:
            values = {texts[0].path: await rows.fresh(operation, texts[0])}
            if (await rows.update(self.caller, operation, row, values)).rejected:
                recipe.repeated = paths
                recipe.repeated = paths if (await rows.update(self.caller, operation, row, values)).ok else []

    async def _learn_update(self, operation: str) -> None:
        """The fields that only an update takes, of those whose values have to be made up."""
        rows, form = self.rows, self.docs.form(operation)
        own = [form[path] for path in rows.optional(operation) if path not in self.form]
        own = [each for each in own if not (each.reference or each.is_version or each.invented or each.schema.enum)]
        paths = [each.path for each in own if each.schema.type != "boolean"]
        paths = [path for path in paths if not bodies.is_key(path, self.resource)]
        if not paths or self.docs.withheld(operation):
            return
        async with rows.borrowed(self.resource, spoils=True) as row:

            async def send(paths: list[str]) -> Exchange:
                values = {path: await rows.fresh(operation, self.docs.form(operation)[path]) for path in paths}
                return await rows.update(self.caller, operation, row, values)

            await sift(Search(rows, self.resource, operation, self._study), send, paths)

    async def _identified(self, made: Made) -> Row:
        """The row, under the key that is seen to read it back."""
        resource, custody = self.resource, self.rows.custody
        resource.envelope = identity.envelope_of(made.exchange.body, resource)
        data = identity.row_in(made.exchange.body, resource)
        is_chosen = resource.name in custody.scope_of(made.exchange.call)
        if made.intent and not (is_chosen or self.docs.settings.vouches("resources", resource.name, "key")):
            await self._find_key(made, made.intent, data)
        if made.intent and made.intent.unproved and made.intent.marks:
            # With no 201, no time and no whole listing, only a second id shows that a create makes rows.
            second = await self._try([])
            made.row = next(iter(made.intent.rows), None) or second.row
        return made.needed

    async def _find_key(self, made: Made, intent: Intent, data: dict[str, Json]) -> None:
        resource = self.resource
        guesses = key_guesses(self.docs, resource, data)
        others: list[tuple[str, ...]] = [(path,) for path in _possible_keys(data)]
        others = [each for each in others if each not in guesses and len(resource.key) == 1][: 2 * _KEY_GUESSES]
        others = tentative_keys(self.docs, resource, data) + others
        for wait, tries in ((0, guesses), (self.rows.session.patience(resource.read or ""), guesses + others)):
            await self.caller.sleep_until(made.exchange.settled + wait * bool(resource.read and tries))
            for fields in tries if resource.read else ():
                key = tuple(dotted.get(data, name) for name in fields)
                read = await self._read(intent, key)
                seen = row_seen(self.docs, read, key) if read else None
                if read and seen and made.exchange.status == 202 and made.mark in marks_in(seen):
                    # A receipt is not the row, and listings will have the key under the row's own name for it.
                    own = (each for each in key_guesses(self.docs, resource, seen) if _holds(seen, each, key))
                    resource.receipt = list(fields)
                    self._rekey(made, intent, next(own, fields), key, read)
                    return
                is_found = made.exchange.status == 202 and made.row and made.row.marked and made.row.key != key
                if read and seen and not is_found and self._is_that_row(made, data, seen, fields):
                    self._rekey(made, intent, fields, key, read if marks_in(seen) else made.exchange)
                    return
        if guesses and not made.row:
            self._rekey(made, intent, guesses[0], tuple(dotted.get(data, name) for name in guesses[0]), made.exchange)

    async def _read(self, intent: Intent, key: Key) -> Exchange | None:
        with contextlib.suppress(Inconclusive, ValueError):
            call = self.rows.call(self.resource.read or "", intent.scope | {self.resource.name: key})
            return await self.caller.call("read", call)
        return None

    def _is_that_row(self, made: Made, data: dict[str, Json], seen: dict[str, Json], fields: tuple[str, ...]) -> bool:
        """By its mark. If the read shows none, its key and ids must be those of the reply, and that field is mute."""
        if made.mark in marks_in(seen):
            return True
        if any(dotted.get(seen, name) not in (dotted.get(data, name), dotted.ABSENT) for name in (*fields, "id")):
            return False
        marked = [path for path, value in dotted.leaves(made.exchange.call.body) if made.mark in marks_in(value)]
        held = [self.rows.field_of(seen, self.resource, path) for path in marked]
        if made.mark in marks_in(data) and any(held):
            return False
        self.recipe.mute.update(marked)
        if made.row:
            made.row.marked = False
        return True

    def _rekey(self, made: Made, intent: Intent, fields: tuple[str, ...], key: Key, shown: Exchange) -> None:
        custody = self.rows.custody
        self.resource.key = list(fields)
        self.rows.session.record_model()
        if made.row and made.row.key != key:
            custody.removed(made.row)  # that key was a wrong guess, so it is not ours to delete
            intent.rows.clear()
        ruling = custody.claim(intent, key, shown)
        made.key, made.row = key, ruling if isinstance(ruling, Row) else None
        if made.row:
            custody.witness(shown)
            custody.account(intent)

    async def _watch_departure(self, row: Row) -> None:
        """A row with no delete of its own must be seen to leave with a spare parent, before more are made."""
        custody = self.rows.custody
        name = next((each for each in reversed(self.resource.parents) if custody.deletable.get(each)), None)
        parent = custody.row_at(name, row.scope) if name else None
        if parent is None:
            return
        custody.clinging.add(self.resource.name)
        deletion = await self.rows.delete(self.caller, parent)
        read = self.resource.read
        async for _ in self.caller.looks(deletion.settled, self.rows.session.patience(read or "") * parent.gone):
            if parent.gone and not (read and await self.rows.finder.read(self.caller, row, "read")):
                custody.clinging.remove(self.resource.name)
                for each in custody.under(parent):
                    custody.removed(each)
                return

    async def _watch_deletion(self, row: Row, marks: set[str]) -> None:
        """It worked if a read is refused, the row leaves its listing, or a second delete is refused."""
        resource, finder = self.resource, self.rows.finder
        if not resource.delete or self.docs.withheld(resource.delete):
            return
        views = finder.views(resource, row.scope)[:1]
        self.rows.custody.deletable[resource.name] = False
        deletion = await self.rows.delete(self.caller, row)
        async for _ in self.caller.looks(deletion.settled, self.rows.session.patience(resource.delete) * row.gone):
            is_gone = bool(resource.read) and await finder.read(self.caller, row, "read") is None
            for view in views if not is_gone else ():
                listed = await finder.listed(self.caller, view, row, "listed")
                is_gone = bool(listed.pages) and not any(has_key(resource, data, row.key) for data in listed.rows)
                if self.docs.tools and not listed.pages and listed.exchanges[0].ok:  # it answers in words
                    is_gone = not marks & set(marks_in(listed.exchanges[0].body))
            if not (resource.read or views):
                is_gone = not (await self.caller.call("again", self.rows.call(resource.delete, row.scope))).ok
            if is_gone and row.gone:
                self.rows.custody.deletable[resource.name] = True
                self.rows.custody.keyed.add(resource.name)
                return
        if row.gone and row.deleted:
            self._outlived(row, deletion, is_listed=bool(views))

    def _outlived(self, row: Row, deletion: Exchange, *, is_listed: bool) -> None:
        """Its deletion was accepted, and nothing came of it."""
        custody, resource, last = self.rows.custody, self.resource, self.caller.seen[-1][1]
        if field := custody.namesake(resource, row):
            what = f"{resource.delete} was accepted for {row.name}, which stayed"
            what += f", so it may have removed the row whose `{field}` is {row.key[-1]}"
            custody.damaged(resource.name, what, deletion.seq)
        if is_listed:
            row.deleted = False  # so the clean-up will find it and say so
        elif resource.read and custody.our_marks(resource.name, shown_of(self.docs, last, resource, row.key)):
            custody.reclaim(row, last)
