"""A description together with its settings and further pages."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from skeptic.contract.docs import Docs
from skeptic.contract.load import graphql, sources
from skeptic.contract.load.document import load
from skeptic.contract.operations import Contract
from skeptic.contract.pages import add_pages
from skeptic.contract.settings.file import Settings, check_against
from skeptic.core.errors import InputError


def describe(settings: Settings, headers: Mapping[str, str]) -> Contract:
    """The description that the settings name, with their further pages and promises. It makes no other call."""
    if not settings.spec and graphql.is_address(url := sources.shown(settings.url or "")):
        raise graphql.unsupported(f"{url} names a GraphQL API")
    if not settings.spec:
        raise InputError("No description was given. Name a file or URL, or set `spec` in skeptic.toml.")
    contract = load(settings.spec, headers=headers, origin=settings.url, environment=settings.environment)
    return completed(contract, settings)


def completed(contract: Contract, settings: Settings) -> Contract:
    check_against(settings, contract)
    contract.extra_promises += settings.promises
    add_pages(contract, [Path(page) for page in settings.docs])
    return contract


def in_scope(contract: Contract, settings: Settings) -> Docs:
    docs = Docs(contract, settings)
    if not docs.operations:
        example = next(iter(contract.operations.values())).path
        raise InputError(f"--include and --exclude leave no operation. A glob matches a path such as {example}.")
    return docs
