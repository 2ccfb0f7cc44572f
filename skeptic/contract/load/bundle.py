"""A description in several files becomes one value: each part that a `$ref` reaches is copied under `x-bundled`."""

from __future__ import annotations

import posixpath
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import quote, unquote, urljoin, urlsplit

from skeptic.contract import pointers
from skeptic.contract.load import sources
from skeptic.contract.load.parsing import MOST_VALUES, check_size, parse
from skeptic.core.dotted import ABSENT, Json
from skeptic.core.errors import InputError, SkepticError

MOST_FILES = 5000
MOST_SECONDS = 120
_SECTION = "x-bundled"


def references(value: Json) -> Iterator[str]:
    waiting = [value]
    while waiting:
        each = waiting.pop()
        if isinstance(each, dict):
            if "$ref" in each and (reference := pointers.reference_of(each)) is not None:
                yield reference
            waiting += each.values()
        elif isinstance(each, list):
            waiting += each


def bundle(document: dict[str, Json], location: str, fetch: Callable[[str], str]) -> tuple[Json, list[str]]:
    """The self-contained description, and why any file was left out. `location` is a URL, or a file's path."""
    if all(reference.startswith("#") for reference in references(document)):
        return document, []
    bundler = _Bundler(location if sources.is_url(location) else Path(location).resolve().as_uri(), fetch)
    return bundler.run(document), bundler.warnings


class _Bundler:
    def __init__(self, root: str, fetch: Callable[[str], str]) -> None:
        self.root, self.fetch = root, fetch
        self.warnings: list[str] = []
        self.files: dict[str, Json] = {}
        self.parts: dict[str, dict[str, Json]] = {}
        self.moved: dict[tuple[str, str], str] = {}
        self.waiting: deque[tuple[str, str, Json, str]] = deque()
        self.characters = self.values = 0
        self.deadline = time.monotonic() + MOST_SECONDS

    def run(self, document: dict[str, Json]) -> Json:
        earlier = document.get(_SECTION)
        self.taken = set(earlier) if isinstance(earlier, dict) else set()
        result = self._copy(document, self.root)
        while self.waiting:
            label, name, value, url = self.waiting.popleft()
            self.parts[label][name] = self._copy(value, url)
        if self.parts:
            result[_SECTION] = (result[_SECTION] if self.taken else {}) | self.parts
        check_size(result, "The description")
        return result

    def _copy(self, value: Json, url: str) -> Json:
        self.values += 1
        if self.values > MOST_VALUES:
            raise InputError(f"The description's files hold more than the limit of {MOST_VALUES:,} values. Split it.")
        if isinstance(value, list):
            return [self._copy(each, url) for each in value]
        if not isinstance(value, dict):
            return value
        copy = {name: self._copy(each, url) for name, each in value.items()}
        if (reference := pointers.reference_of(value)) is not None:
            copy["$ref"] = self._move(reference, url)
        return copy

    def _move(self, reference: str, base: str) -> str:
        file, _, fragment = reference.partition("#")
        try:
            url = urljoin(base, file) if file else base
        except ValueError:
            return reference
        if url == self.root:
            return "#" + fragment
        pointer = pointers.of_reference(reference)
        if (url, pointer) not in self.moved:
            path = unquote(urlsplit(url).path) or "/"
            label = posixpath.relpath(path, posixpath.dirname(unquote(urlsplit(self.root).path)) or "/")
            value = pointers.resolve(self._file(url, file), pointer)
            if value is ABSENT:
                return reference if file else label + reference
            while label in self.taken:
                label += "_"
            name = pointers.split(pointer)[-1] if pointer else posixpath.basename(path).partition(".")[0]
            while name in self.parts.setdefault(label, {}):
                name += "_"
            self.parts[label][name] = None
            self.waiting.append((label, name, value, url))
            self.moved[url, pointer] = "#" + quote(pointers.join("", _SECTION, label, name))
        return self.moved[url, pointer]

    def _file(self, url: str, spelt: str) -> Json:
        if url not in self.files:
            if (
                len(self.files) >= MOST_FILES
                or self.characters > sources.MOST_BYTES
                or time.monotonic() > self.deadline
            ):
                raise InputError(
                    f"The description's $refs go past the limit of {MOST_FILES} files, {sources.MOST_BYTES // 2**20} "
                    "MB "
                    f"or {MOST_SECONDS} s. Bundle it into one file."
                )
            try:
                text = self._read(url, spelt)
                self.characters += len(text)
                self.files[url] = parse(text, sources.shown(spelt))
            except SkepticError as error:
                self.files[url] = ABSENT
                self.warnings.append(f"The $ref to {sources.shown(spelt)} is not followed. {error}")
        return self.files[url]

    def _read(self, url: str, spelt: str) -> str:
        if sources.is_url(self.root):
            if sources.origin_of(url) != sources.origin_of(self.root):
                raise InputError("A fetched description may refer only to its own host.")
            return self.fetch(url)
        from urllib.request import url2pathname

        if urlsplit(spelt).scheme or unquote(spelt).startswith(("/", "\\")):
            raise InputError("A description on disk may refer only to files, by relative paths.")
        path = Path(url2pathname(urlsplit(url).path))
        if not {".json", ".yaml", ".yml"} & {suffix.lower() for suffix in path.suffixes}:
            raise InputError("Only .json, .yaml and .yml files are read.")
        return sources.read_file(path)
