"""A row of ours that holds a text of our choice, for tools that search, edit or excerpt it."""

from __future__ import annotations

from skeptic.contract.docs import Docs
from skeptic.contract.model.forms import Field
from skeptic.contract.model.resource import Resource
from skeptic.core.dotted import Json
from skeptic.experiments.checks import Probe
from skeptic.rig.session import Inconclusive
from skeptic.targets.custody.holdings import Row
from skeptic.targets.custody.replies import words_of


def text_field(docs: Docs, resource: Resource) -> Field | None:
    """The last free text that a tool needs to make a row, since a name tends to come before the content."""
    form = docs.form(resource.create).values() if resource.create and resource.create in docs.tools else ()
    texts = [each for each in form if each.is_text and not each.invented and each.name not in resource.key]
    return next(reversed([each for each in texts if each.required] or texts[:1]), None)


async def row_with(probe: Probe, resource: Resource, text: str, more: dict[str, Json] | None = None) -> Row:
    field = text_field(probe.docs, resource)
    if field is None:
        raise Inconclusive("its rows hold no free text")
    return (await probe.rows.create(probe, resource, values={field.path: text} | (more or {}))).needed


def texts_in(body: Json) -> list[str]:
    if isinstance(body, dict | list):
        return [text for each in (body.values() if isinstance(body, dict) else body) for text in texts_in(each)]
    return [words_of(body)]
