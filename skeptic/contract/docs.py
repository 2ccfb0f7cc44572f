"""The documentation as experiments and judges consult it: operations, promises, prose and the resource model."""

from __future__ import annotations

import fnmatch
import re
from dataclasses import replace
from functools import cached_property

from skeptic.contract.effects import Effect, effect
from skeptic.contract.load.tools import TOOL, is_python
from skeptic.contract.model import actions, identity, paging, procedures, unmarked
from skeptic.contract.model.forms import Field, form_of, without_loose
from skeptic.contract.model.from_paths import infer, overridden
from skeptic.contract.model.from_tools import present
from skeptic.contract.model.resource import Model, Resource
from skeptic.contract.operations import Contract, Operation, Parameter, Promise
from skeptic.contract.pages import page_text
from skeptic.contract.promises import Promises
from skeptic.contract.schema import Schema
from skeptic.contract.settings.file import Settings
from skeptic.contract.settings.reads import allowing
from skeptic.core import dotted
from skeptic.core.dotted import Json
from skeptic.core.listing import Listing
from skeptic.english import naming
from skeptic.english.promises import prose

# "Unless a field's description says otherwise" is not about a field named description.
_OF_DOCS = re.compile(r"(?i)\b(field|parameter|operation|endpoint|property)(.s|s.)? (description|name|type|notes?)s?\b")
# A sentence that uses one of these need not mean the resource of that name.
_PLAIN_NOUNS = {
    *("record", "item", "row", "entry", "object", "page", "list", "field", "request", "response", "result", "order"),
    *("search", "user", "account", "key", "token", "error", "event", "change", "time", "date", "collection", "value"),
}
_OF_ALL = {"every", "everywhere", "everything", "all", "each", "any", "other", "like", "such"}
_PATH_WORDS = {"get", "post", "put", "patch", "delete", "id", "api", "v"}


class Docs:
    def __init__(
        self, contract: Contract, settings: Settings, model: Model | None = None, *, presumes: bool = False
    ) -> None:
        """`presumes`: the target is a throwaway copy. A user who lists any reads has said which they are."""
        self.contract = contract
        self.settings = settings
        self.operations = {key: each for key, each in contract.operations.items() if _in_scope(each, settings)}
        self._effects: dict[str, Effect] = {}
        self._forms: dict[str, dict[str, Field]] = {}
        self._general: dict[str, str] = {}
        tools = {key: each for key, each in self.operations.items() if each.method == TOOL}
        self.is_python = is_python(contract.document)
        self.tools = actions.split(tools, settings.reads)
        self.presumed = unmarked.presumed_reads(self.tools.values()) if presumes and not settings.reads else []
        guessed = None
        if self.tools:
            self.operations, guessed = present(self.tools, self.is_read)
            contract = replace(contract, operations=contract.operations | self.operations)
        described = contract.operations
        shaped = {} if self.tools else procedures.present(described, self.is_read)
        self.presented = {key: each for key, each in shaped.items() if key in self.operations}
        if self.presented:
            self.operations |= self.presented
            contract = replace(contract, operations=described | self.presented)
        self.demands: dict[str, dict[str, Json]] = {}  # by listing, optional inputs that it was seen to insist on
        self.promises = Promises(contract)
        if model is None:
            guessed = guessed or procedures.settled(infer(self.operations, self.is_read), self.presented, described)
            model = overridden(guessed, settings.adopted_resources(), settings.listings, self.operations)
        self.model = model

    def use(self, model: Model) -> None:
        """Adopt a corrected model, and forget what was derived from the last."""
        self.model = model
        self._forms.clear()
        self._general.clear()
        self.__dict__.pop("_owners", None)

    def effect(self, key: str) -> Effect:
        if key not in self._effects:
            described = self.contract.operations[actions.tool_of(key)]
            self._effects[key] = effect(described) if described.key == key else actions.effect_of(key, described)
        return self._effects[key]

    def is_read(self, key: str) -> bool:
        return key in self.settings.reads or key in self.presumed or self.effect(key).kind == "read"

    def doubt(self, key: str) -> str | None:
        """For what looks like a read and is not called as one: the words against it, and the line that allows it."""
        doubt = None if self.is_read(key) else self.effect(key).doubt
        return doubt and f"{doubt}; {allowing(key)}"

    def withheld(self, key: str) -> str | None:
        """Why an operation is never called, even with permission to write."""
        if self.is_read(key) or actions.tool_of(key) in self.settings.allow:
            return None
        if doubt := self.doubt(key):
            return doubt
        if self.effect(key).kind == "dangerous":
            return self.effect(key).reason
        is_whole_tool = key in self.tools and not actions.chosen_by(key)
        if is_whole_tool and "readOnlyHint" not in self.tools[key].annotations and key not in self._owners:
            return f"it has {self.no_mark}; {allowing(key)}"
        return None if key in self._owners else "it is not a create, update or delete of a row"

    @property
    def no_mark(self) -> str:
        """What a tool lacks to be taken for a read."""
        return "no get_, list_ or search_ prefix" if self.is_python else "no readOnlyHint"

    @cached_property
    def _owners(self) -> dict[str, Resource]:
        return {key: each for each in reversed(self.model.resources.values()) for key in each.operations}

    def resource_of(self, key: str) -> Resource | None:
        return self._owners.get(key)

    def form(self, key: str) -> dict[str, Field]:
        if key not in self._forms:
            owner = self._owners[key]
            form, create = form_of(self.operations[key], owner), self.operations.get(owner.create or "")
            self._forms[key] = without_loose(form, create) if create and key in owner.updates else form
        return self._forms[key]

    def inputs(self, key: str) -> list[Parameter]:
        """Without those that a listing insists on: they are part of its address, and not varied as a filter is."""
        return [each for each in self._asked(key) if each.name not in self.demands.get(key, ())]

    def _asked(self, key: str) -> list[Parameter]:
        operation = self.operations[key]
        return paging.inputs(operation) if self.is_read(key) else operation.located("query")

    def input(self, key: str, name: str | None) -> Parameter | None:
        return next((each for each in self._asked(key) if each.name == name), None)

    def promise(self, key: str, parameter: str | None, type: str) -> Promise | None:
        return self.promises.find(key, parameter, type)

    def promised(self, key: str, parameter: str | None, type: str) -> Json:
        promise = self.promise(key, parameter, type)
        return promise.value if promise else None

    def choices(self, key: str, parameter: str, schema: Schema) -> list[Json]:
        """The legal values, from the schema or from prose."""
        listed = schema.enum or (schema.items.enum if schema.items else None)
        return list(listed or self.promised(key, parameter, "values") or [])

    def row_schema(self, key: str) -> Schema | None:
        """The schema of one row in an operation's reply."""
        result = self.operations[key].result
        if result is None:
            return None
        if listing := self.model.listings.get(key):
            rows = result.at(listing.rows) if listing.rows else result
            return rows.items if rows else None
        resource = self.resource_of(key)
        return (result.at(resource.envelope) if resource and resource.envelope else None) or result

    def general_text(self, key: str) -> str:
        """What the docs say of the whole API and of this operation's resource, and what further pages say of it."""
        if key not in self._general:
            overview = [
                each for each in prose.sentences(self.contract.description) if not self._is_of_others(each, key)
            ]
            self._general[key] = "\n\n".join((*overview, self.context(key), page_text(self.contract, key)))
        return self._general[key]

    def _is_of_others(self, sentence: str, key: str) -> bool:
        """Whether it names some kinds of row, and neither this operation's nor all of them."""
        resource, words = self.resource_of(key), set(map(naming.singular, naming.words(sentence)))
        if resource is None or words & _OF_ALL:
            return False
        own = {naming.singular(word) for name in (resource.name, key) for word in naming.words(name)}
        nouns = {naming.singular(word) for name in self.model.resources for word in naming.words(name)[-1:]}
        return bool(words & nouns - _PLAIN_NOUNS) and not words & own - _PATH_WORDS

    def context(self, key: str) -> str:
        """What is said of an operation's section of the docs, and of its rows as a whole."""
        operation, resource = self.operations.get(key), self.resource_of(key)
        if operation is None:
            return ""
        schemas = [
            self.row_schema(each) for each in (resource.operations if resource else [key]) if each in self.operations
        ]
        schemas += [operation.result, operation.body.schema if operation.body else None]
        return "\n\n".join(dict.fromkeys([operation.section, *(each.description for each in schemas if each)]))

    def text(self, key: str) -> str:
        """What the docs say of one operation."""
        operation = self.operations[key]
        successes = [reply.description for status, reply in operation.responses.items() if status[0] == "2"]
        return "\n\n".join([operation.text, operation.body.description if operation.body else "", *successes])

    def refusals(self, key: str) -> str:
        replies = self.operations[key].responses
        return "\n\n".join(reply.description for status, reply in replies.items() if status in ("400", "422", "4XX"))

    def about(self, key: str, name: str) -> str:
        """All that is said of a parameter or field: where it is declared, elsewhere in its row, and in prose."""
        said = []
        if parameter := self.input(key, name) or self.operations[key].parameter(name):
            said += [parameter.description, parameter.schema.description]
        elif resource := self.resource_of(key):
            for other in resource.operations:
                body, row = self.operations[other].body, self.row_schema(other)
                places = (body and body.schema.at(name), row and row.at(identity.row_field(name, resource)))
                said += [each.description for schema in places if schema for each in (schema, schema.items) if each]
        prose_about = "\n\n".join((self.text(key), self.refusals(key), self.general_text(key)))
        said += [
            each for each in prose.sentences(prose_about) if naming.named_in(dotted.last(name), _OF_DOCS.sub("", each))
        ]
        return "\n\n".join(dict.fromkeys(filter(None, said)))

    def known(self, key: str) -> list[Json]:
        """Discrepancies that a corrected description already owns up to."""
        operation = self.contract.operations.get(key)
        document = self.contract.document
        if operation is None or not isinstance(document, dict):
            return []
        node = document.get("paths", {}).get(operation.path, {}).get(operation.method.lower(), {})
        known = node.get("x-skeptic-known") if isinstance(node, dict) else None
        return [each for each in known if isinstance(each, dict)] if isinstance(known, list) else []


def _in_scope(operation: Operation, settings: Settings) -> bool:
    def matches(globs: tuple[str, ...] | list[str]) -> bool:
        return any(fnmatch.fnmatchcase(name, glob) for glob in globs for name in (operation.path, operation.key))

    return (not settings.include or matches(settings.include)) and not matches(settings.exclude)


def model_to_json(model: Model) -> dict[str, Json]:
    """It shares its lists with the model: it is made after each correction, and a deep copy of a large one is slow."""
    return {
        "resources": {name: dict(vars(each)) for name, each in model.resources.items()},
        "listings": {key: dict(vars(each)) for key, each in model.listings.items()},
        "bindings": model.bindings,
    }


def model_from_json(data: dict[str, Json]) -> Model:
    return Model(
        {name: Resource(**each) for name, each in data["resources"].items()},
        {key: Listing(**each) for key, each in data["listings"].items()},
        {key: {name: (to[0], to[1]) for name, to in bound.items()} for key, bound in data["bindings"].items()},
    )
