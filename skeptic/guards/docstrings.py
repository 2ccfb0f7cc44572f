"""A docstring in the style of Google, NumPy or Sphinx, as what it says of the function and of each parameter."""

from __future__ import annotations

from typing import Any

_OF_PARAMETERS = ("parameters", "other parameters")


def split_docstring(text: str) -> tuple[str, dict[str, str]]:
    """Examples are left out, since their code is no promise."""
    from griffe import Docstring, parse_google, parse_numpy, parse_sphinx

    # After an empty first line, the rest keeps its indentation.
    docstring = Docstring(f"\n{text}")
    readings: list[Any] = [parse(docstring, warnings=False) for parse in (parse_google, parse_numpy, parse_sphinx)]
    sections = max(readings, key=lambda read: sum(each.kind.value not in ("text", "admonition") for each in read))
    prose: list[str] = []
    parameters: dict[str, str] = {}
    for section in sections:
        kind, value = section.kind.value, section.value
        if kind == "text":
            prose.append(value)
        elif kind in _OF_PARAMETERS:
            parameters |= {each.name: " ".join(each.description.split()) for each in value}
        elif kind == "admonition" and not value.kind.startswith("example"):
            prose.append(f"{section.title}: {value.description}")
        elif kind in ("returns", "yields"):
            prose.append("Returns: " + " ".join(each.description for each in value))
        elif kind == "raises":
            prose += [f"Raises {each.annotation}: {each.description}" for each in value]
        elif kind == "deprecated":
            prose.append(f"DEPRECATED. {value.description}")
    return "\n\n".join(filter(None, map(str.strip, prose))), parameters
