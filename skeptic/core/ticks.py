"""A target's names and values inside Skeptic's own sentences."""

from __future__ import annotations

import json

from skeptic.core.dotted import Json

_LONGEST = 100


def ticked(value: Json) -> str:
    """Between backticks that it cannot close, since what stands outside them is published as our own words."""
    text = (value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)).replace("`", "'")
    return f"`{text if len(text) <= _LONGEST else text[: _LONGEST - 1] + '…'}`"
