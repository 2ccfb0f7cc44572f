"""Path templates, compared by shape."""

from __future__ import annotations

import functools
import re

from skeptic.english import naming

Shape = tuple[str, ...]
HOLE = "{}"

_PARAMETER = re.compile(r"\{([^{}]+)\}")
_SUFFIX = re.compile(r"\.json$")


@functools.lru_cache(maxsize=20_000)
def segments(path: str) -> Shape:
    return tuple(part for part in _SUFFIX.sub("", path).split("/") if part)


def shape(path: str) -> Shape:
    return tuple(HOLE if _PARAMETER.fullmatch(part) else part for part in segments(path))


def parameters(path: str) -> list[str]:
    return _PARAMETER.findall(path)


def last_word(form: Shape) -> str:
    return next((part for part in reversed(form) if part != HOLE), "")


def noun(form: Shape) -> str:
    return naming.noun(last_word(form))
