"""Finding arguments that each reading tool accepts, since a tool's schema seldom says what they must name."""

from __future__ import annotations

import contextlib
import itertools
import json
import re

from skeptic.contract.model import roles
from skeptic.contract.model.forms import Field
from skeptic.contract.model.tool_names import handle_in
from skeptic.contract.operations import Parameter
from skeptic.core.dotted import ABSENT, Json
from skeptic.english import naming
from skeptic.rig import leads, walks
from skeptic.rig.rows import Rows
from skeptic.rig.session import Caller, Inconclusive
from skeptic.rig.values import Values
from skeptic.targets.gate import Withheld

_TRIES = 8
_PLACES = {"path", "file", "filename", "filepath", "dir", "directory", "folder", "root", "repo", "repository", "cwd"}
# The server would go there, so only the user may say where.
_ELSEWHERE = {"url", "uri", "link", "href", "host", "hostname", "domain", "endpoint", "address", "ip", "server"}
_REVISIONS = {"revision", "rev", "ref", "commit", "sha", "target", "branch"}
_TEXT_FILE = re.compile(r"(?<![\w./:-])[\w/][\w./-]{0,200}\.(?:txt|md|csv)\b")
_QUOTED = re.compile(r"""(?<!\w)['"`]([^'"`\n]{1,60})['"`](?!\w)""")
_FORMS = {"HH:MM:SS": "10:30:00", "HH:MM": "10:30", "YYYY-MM-DD": "2024-01-15"}


async def learn_arguments(rows: Rows) -> None:
    """Twice over, since one tool's reply may name a file that another reads."""
    docs, seeker = rows.docs, _Seeker(rows)
    tools = sorted(
        (key for key in docs.tools if docs.is_read(key)), key=lambda key: len(docs.operations[key].parameters)
    )
    for key in 2 * tools:
        with contextlib.suppress(Inconclusive, Withheld):
            if key not in rows.finder.accepted:
                await seeker.seek(key)


class _Seeker:
    def __init__(self, rows: Rows) -> None:
        self.rows, self.docs, self.caller = rows, rows.docs, Caller(rows.session)
        self.files: list[str] = []
        self.tried: set[str] = set()

    async def seek(self, key: str) -> None:
        rows, resource = self.rows, self.docs.resource_of(key)
        wanted = [each for each in self.docs.inputs(key) if each.required]
        own = self.docs.operations[key].located("path")
        # A row that can be neither made nor listed may still be named by some other reply.
        is_lost = (
            resource and key == resource.read and len(own) == 1 and not resource.lists and rows.cannot_make(resource)
        )
        if resource and is_lost and not rows.custody.is_granted(resource.name):
            paths = [{own[0].name: each} for each in self.files] if _is_place(own[0]) else []
        else:
            is_lost, paths = False, [rows.session.path(key, await rows.scope_for(key, "shelf"))]
        choices = [await self._candidates(key, each) for each in wanted]
        for path, *values in itertools.islice(itertools.product(paths, *choices), _TRIES):
            inputs = {each.name: value for each, value in zip(wanted, values, strict=True)}
            call = walks.read_call(self.docs, key, path, inputs)
            if repr(call) in self.tried:
                continue
            self.tried.add(repr(call))
            reply = await self.caller.call("arguments", call)
            if reply.ok or reply.status == 501:  # a tool that is missing accepts nothing, which is itself a finding
                rows.finder.accepted[key] = inputs
                if resource and is_lost:
                    rows.finder.named[resource.name] = tuple(path.values())
                self._gather(reply.body)
                return
        known = {name for inputs in rows.finder.accepted.values() for name in inputs}
        if suspects := sorted(wanted, key=lambda each: (each.name in known, bool(each.schema.enum))):
            rows.finder.unknown[key] = suspects[0].name

    def _gather(self, body: Json) -> None:
        text = json.dumps(body, default=str)[:20_000].replace("\\n", " ")
        self.files = list(dict.fromkeys([*self.files, *_TEXT_FILE.findall(text)]))[:3]
        self.rows.session.borrowed.update(self.files)

    async def _candidates(self, key: str, parameter: Parameter) -> list[Json]:
        if parameter.name in self.docs.settings.params:
            given = self.docs.settings.params[parameter.name]
            is_text = parameter.schema.type == "string"
            return [[given] if parameter.schema.type == "array" else str(given) if is_text else given]
        if leads_elsewhere(parameter):
            return []
        schema = parameter.schema.items or parameter.schema
        schema = next(iter(schema.alternatives), schema)
        found = [schema.default, *schema.examples, *self.docs.choices(key, parameter.name, schema)[:2]]
        found += await self._keys(key, parameter)
        if _is_place(parameter):
            found += [*reversed(self.docs.contract.document.get("directories", [])), ".", *self.files]
        elif roles.role_of(parameter, None) == "search":
            found.append(self.rows.custody.run_mark if self.rows.custody.allow_writes else "a")
        elif schema.type == "string" and not schema.enum:
            found += [value for form, value in _FORMS.items() if form in parameter.description.upper()][:1]
            found += [each for each in _QUOTED.findall(parameter.description) if "://" not in each][:2]
            found += [each for each in leads.examples_in(parameter.description) if each.isidentifier()][:1]
            found += ["HEAD"] * bool(_REVISIONS & set(naming.words(parameter.name)))
        if not _is_place(parameter):
            found += Values(self.docs, key).options(Field(parameter.name, schema, True), 2, "skeptic")[:1]
        usable = {repr(each): each for each in found if each is not None and each is not ABSENT}.values()
        return [[each] if parameter.schema.type == "array" else each for each in usable]

    async def _keys(self, key: str, parameter: Parameter) -> list[Json]:
        """Of each resource that the argument could name; first that which the tool is named after."""
        keys = []
        resources = sorted(self.docs.model.resources.values(), key=lambda each: each.name not in naming.noun(key))
        for resource in (each for each in resources if len(each.key) == 1):
            handle = handle_in(parameter.name, resource.name)
            if handle and handle in ("id", handle_in(resource.key[0], resource.name)):
                with contextlib.suppress(Inconclusive, Withheld):
                    keys.append((await self.rows.anchor(resource.name, "shelf")).key[0])
        return keys[:3]


def leads_elsewhere(parameter: Parameter) -> bool:
    schema = parameter.schema.items or parameter.schema
    return bool(_ELSEWHERE & set(map(naming.singular, naming.words(parameter.name)))) or schema.format in ("uri", "url")


def _is_place(parameter: Parameter) -> bool:
    return naming.singular((naming.words(parameter.name) or ("",))[-1]) in _PLACES
