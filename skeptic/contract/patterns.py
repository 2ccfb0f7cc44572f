"""A schema's `pattern`: does a text match, and what would? Python's own engine never runs a stranger's pattern."""

from __future__ import annotations

import importlib
import random
import re
import string
import warnings
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jsonschema_rs import Validator

LONGEST_PATTERN = 5000
LONGEST_EXAMPLE = 10_000

_PLAIN = string.ascii_lowercase + string.digits
_PRINTABLE = string.ascii_letters + string.digits + string.punctuation + " "
_CATEGORIES = {"DIGIT": string.digits, "SPACE": " ", "WORD": string.ascii_letters + string.digits + "_"}
_PROPERTIES = {"Lu": "A-Z", "Up": "A-Z", "N": "0-9", "Di": "0-9", "P": "_.", "Z": " ", "S": "+", "M": "\u0301"}


def _plain_hyphens(pattern: str) -> str:
    """Browsers take the hyphen in `[\\w-.]` as itself; stricter engines refuse it."""
    return re.sub(
        r"\\[wds]-|\\.", lambda match: match[0].replace("-", "\\-") if len(match[0]) == 3 else match[0], pattern
    )


@lru_cache(maxsize=512)
def _validator(pattern: str) -> Validator | None:
    import jsonschema_rs as rs

    if len(pattern) <= LONGEST_PATTERN:
        # The first engine takes linear time; the second adds lookaround, and gives up when it backtracks too much.
        for engine in (rs.RegexOptions(), rs.FancyRegexOptions(backtrack_limit=100_000)):
            try:
                return rs.validator_for({"pattern": _plain_hyphens(pattern)}, pattern_options=engine, offline=True)
            except ValueError:
                continue
    return None


def matches(pattern: str, text: str) -> bool | None:
    """Whether the pattern is found in the text; None when that cannot be told."""
    validator = _validator(pattern)
    if validator is None:
        return None
    try:
        error = next(validator.iter_errors(text), None)
    except ValueError:
        return None
    if error is None:
        return True
    return False if type(error.kind).__name__.endswith("Pattern") else None


def example(pattern: str, rng: random.Random, min_length: int = 0, max_length: int | None = None) -> str | None:
    """A random text that matches, or None when none was found."""
    tree = _parse(pattern) if _validator(pattern) and min_length <= LONGEST_EXAMPLE else None
    if tree is None:
        return None
    longest = LONGEST_EXAMPLE if max_length is None else max_length
    # Long enough to be unique first, then ever shorter, then as long as the minimum asks.
    for stretch in (8, 8, 6, 4, 3, 2, 1, 0, min_length, min_length - 1, min_length // 2, min_length // 3, 16):
        for _ in range(6):
            try:
                text = _Writer(rng, max(stretch, 0)).write(tree)
            except (OverflowError, RecursionError):
                break
            padding = "".join(rng.choices(string.ascii_lowercase, k=max(min_length - len(text), 0)))
            for candidate in dict.fromkeys((text + padding, padding + text, text[:longest])):
                if min_length <= len(candidate) <= longest and matches(pattern, candidate):
                    return candidate
    return None


def counterexample(pattern: str, like: str, min_length: int = 0, max_length: int | None = None) -> str | None:
    """A plain ASCII text of an allowed length that does not match, as near to `like` as can be."""
    longest = LONGEST_EXAMPLE if max_length is None else min(max_length, LONGEST_EXAMPLE)
    shortest = max(min_length, 1)
    if shortest > longest:
        return None
    base = "".join(char for char in like if char in _PRINTABLE)[:longest].ljust(shortest, "x")
    allowed = (text for text in _spoilt(base) if shortest <= len(text) <= longest and text == text.strip())
    return next((text for text in allowed if matches(pattern, text) is False), None)


def _spoilt(text: str) -> Iterator[str]:
    # Case and spaces come last: a server may tidy those away before it checks.
    middle = len(text) // 2
    for char in "!~_x7":
        yield text[:middle] + char + text[middle + 1 :]
        yield char + text[1:]
        yield text[:-1] + char
        yield char * len(text)
    yield from (text + "!", text + "x", text[:-1], text[:middle] + " " + text[middle + 1 :], text.swapcase())


@lru_cache(maxsize=512)
def _parse(pattern: str) -> Any:
    """Python's parse tree of a pattern that is near enough, since every example is verified."""

    def translate(match: re.Match[str]) -> str:
        if match[0] in ("[", "]"):
            inside[0] = match[0] == "["
        if not match[1]:
            return match[0]
        members = _PROPERTIES.get(match[2][:2]) or _PROPERTIES.get(match[2][:1], "a-z")
        return members if inside[0] else f"[{'^' if match[1] == 'P' else ''}{members}]"

    inside = [False]
    near = re.sub(r"\\([pP])\{([^}]{1,40})\}|\\.|[\[\]]", translate, _plain_hyphens(pattern))
    near = re.sub(r"\(\?<(?=\w)", "(?P<", near).replace("\\z", "$")
    try:
        with warnings.catch_warnings(action="ignore"):
            return importlib.import_module("re._parser").parse(near)
    except (re.error, OverflowError, RecursionError):
        return None


class _Writer:
    def __init__(self, rng: random.Random, stretch: int) -> None:
        self.rng, self.stretch = rng, stretch
        self.groups: dict[int, str] = {}
        self.steps = 0

    def write(self, tree: Any) -> str:
        self.steps += 1
        if self.steps > 2 * LONGEST_EXAMPLE:
            raise OverflowError
        text = "".join(self._one(str(code), argument) for code, argument in tree)
        if len(text) > LONGEST_EXAMPLE:
            raise OverflowError
        return text

    def _one(self, code: str, argument: Any) -> str:
        if code == "LITERAL":
            return chr(argument)
        if code in ("ANY", "NOT_LITERAL"):
            return self.rng.choice(_PLAIN)
        if code == "IN":
            return self._member(argument)
        if code == "BRANCH":
            return self.write(self.rng.choice(argument[1]))
        if code == "SUBPATTERN":
            self.groups[argument[0]] = self.write(argument[3])
            return self.groups[argument[0]]
        if code == "GROUPREF":
            return self.groups.get(argument, "")
        if code.endswith("_REPEAT"):
            low, high, body = argument
            single = len(body) == 1 and str(body[0][0]) in ("IN", "ANY", "NOT_LITERAL", "LITERAL")
            wanted = self.stretch if single and high > 1 else self.rng.randint(0, (self.stretch + 3) // 4)
            return "".join(self.write(body) for _ in range(max(low, min(high, wanted))))
        return ""  # anchors and lookaround, which the verification judges

    def _member(self, members: Any) -> str:
        chars: set[str] = set()
        for code, argument in members:
            if str(code) == "LITERAL":
                chars.add(chr(argument))
            elif str(code) == "RANGE":
                chars.update(map(chr, range(argument[0], min(argument[1], argument[0] + 127) + 1)))
            elif str(code) == "CATEGORY":
                category = set(_CATEGORIES[str(argument).rpartition("_")[2]])
                chars |= set(_PRINTABLE) - category if "NOT" in str(argument) else category
        if str(members[0][0]) == "NEGATE":
            chars = set(_PRINTABLE) - chars
        plain = {char for char in chars if char.isascii() and char.isalnum()}
        return self.rng.choice(sorted(plain if plain and self.rng.random() < 0.98 else chars) or ["x"])
