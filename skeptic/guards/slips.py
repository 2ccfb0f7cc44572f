"""Telling a slip of the fingers from another name that a server may well take."""

from __future__ import annotations

import re

_OPERATOR = 3  # letters: created_at, created_by and created_gt are three names


def meant(name: str, known: list[str]) -> str | None:
    """The known name of which this one is a near miss."""
    return next((each for each in known if _is_slip(name[:100], each)), None)


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+", name)]


def _is_slip(name: str, known: str) -> bool:
    ours, theirs = _words(name), _words(known)
    if "".join(ours) == "".join(theirs):  # only the case or the separators differ
        return bool(ours) and re.sub(r"[\w.-]", "", name) == re.sub(r"[\w.-]", "", known)
    odd = [(a, b) for a, b in zip(ours, theirs, strict=False) if a != b]
    if len(ours) != len(theirs) or len(odd) != 1:
        return False
    [(sent, word)] = odd
    may_be_operator = max(len(sent), len(word)) <= _OPERATOR and sorted(sent) != sorted(word)
    if may_be_operator or sent[0] != word[0] or sent.isdigit():
        return False
    return _distance(sent, word) <= (2 if len(word) > 4 and sent[:4] == word[:4] else 1)


def _distance(first: str, second: str) -> int:
    """In letters added, dropped, changed or swapped with a neighbour."""
    rows = [list(range(len(second) + 1))]
    for i, a in enumerate(first, 1):
        row = [i]
        for j, b in enumerate(second, 1):
            row.append(min(rows[-1][j] + 1, row[-1] + 1, rows[-1][j - 1] + (a != b)))
            if i > 1 and j > 1 and (a, first[i - 2]) == (second[j - 2], b):
                row[-1] = min(row[-1], rows[-2][j - 2] + 1)
        rows.append(row)
    return rows[-1][-1]
