"""The id of what all rows belong to, such as a tenant, where the API offers no way to make or list one."""

from __future__ import annotations

from dataclasses import replace

from skeptic.contract import hazards
from skeptic.contract.model import paths
from skeptic.contract.model.forms import Field
from skeptic.contract.schema import Schema
from skeptic.core.dotted import ABSENT
from skeptic.english import naming
from skeptic.targets.custody.sightings import Sightings


def shared_id(sightings: Sightings, field: Field) -> str | None:
    """As with a catalogue, no operation may write what it names. Nor may it be a person, or differ between rows."""
    docs, words = sightings.docs, naming.words(field.name)
    if docs.tools or len(words) < 2 or words[-1] not in naming.ID_WORDS:
        return None
    thing = "_".join(words[:-1])
    if hazards.may_name_a_row(replace(field, path=thing, schema=Schema({}))):
        return None
    for key, operation in docs.contract.operations.items():
        if paths.noun(paths.shape(operation.path)).endswith(naming.noun(words[-2])) and not docs.is_read(key):
            return None
    rows = (row for known in sightings.strangers.values() for row in known.values())
    seen = [value for row in rows if (value := row.value(field.name)) is not ABSENT]
    is_shared = len(seen) > 1 and all(each == seen[0] for each in seen)
    return seen[0] if is_shared and isinstance(seen[0], str) and seen[0] else None
