"""From what the user points at to its docs and a target, and back again from what a ledger remembers."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from skeptic import __version__
from skeptic.contract.described import completed, describe, in_scope
from skeptic.contract.docs import Docs, model_from_json
from skeptic.contract.load import sources
from skeptic.contract.load.document import from_document
from skeptic.contract.load.tools import from_tools, is_tool_list
from skeptic.contract.operations import Promise
from skeptic.contract.settings.file import Settings
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError
from skeptic.core.secrets import is_secret_name
from skeptic.ledger.store import Ledger, Record
from skeptic.rig.traffic.guide import Guide
from skeptic.targets import adapters
from skeptic.targets.http.auth import Credentials
from skeptic.targets.http.target import HttpTarget, parse_base
from skeptic.targets.masking import Mask
from skeptic.targets.mcp import server as mcp_server
from skeptic.targets.target import Target

# Raised when a judge would give another verdict on the same exchanges.
JUDGE_VERSION = 8


@dataclass(frozen=True)
class Source:
    """Where the docs and the target are. It is stored, so it holds no credential."""

    type: str  # "http", "mcp", "python" or "adapter"
    options: dict[str, Json] = field(default_factory=dict)


DEMO = Source("http", {"demo": True})
APP = Source("http", {"app": True})  # in the process that ran it, so nothing answers at its address


@dataclass
class Opened:
    source: Source
    docs: Docs
    target: Target
    traffic: Guide = field(default_factory=Guide, repr=False)


async def connect(source: Source, settings: Settings, headers: Mapping[str, str], known: Docs | None = None) -> Opened:
    """Read the docs afresh, unless `known` ones are to be used, and open the target. The caller closes it."""
    # Other types of source branch off here.
    if source.type == "mcp":
        opened = await connect_mcp(mcp_server.from_json(source.options), settings, headers, known)
        return dataclasses.replace(opened, source=source)  # so that it goes on asking for the same variables
    if source.type == "python":
        return await connect_tools(_reference(source), settings, headers, known)
    adapter = adapters.find(source.options["name"]) if source.type == "adapter" else None
    if adapter and not known:
        settings = adapters.settings_of(adapter, settings)
        known = in_scope(completed(adapters.contract_of(adapter), settings), settings)
    contract = known.contract if known else describe(settings, headers)
    docs = known or in_scope(contract, settings)
    url = settings.url or contract.server
    if not url:
        raise InputError("The description does not say where the API is. Give its base with --url.")
    if adapter and adapter.connect:
        sent = Credentials(parse_base(url), headers, settings.auth).headers
        return Opened(source, docs, adapter.connect(url, sent, settings.params))
    return Opened(source, docs, HttpTarget(contract, url, headers=headers, auth=settings.auth))


async def connect_mcp(
    server: mcp_server.Server, settings: Settings, headers: Mapping[str, str], known: Docs | None = None
) -> Opened:
    from skeptic.targets.mcp.target import McpTarget

    target = McpTarget(server, known.contract if known else None, headers=headers, auth=settings.auth)
    try:
        docs = known or in_scope(completed(await target.describe(), settings), settings)
    except BaseException:
        await target.aclose()
        raise
    return Opened(Source("mcp", server.to_json()), docs, target)


async def connect_tools(
    tools: str | Sequence[object], settings: Settings, headers: Mapping[str, str] = {}, known: Docs | None = None
) -> Opened:
    """`tools` is `module:NAME`, or the tools themselves."""
    from skeptic.targets.functions.target import FunctionTarget

    if headers:
        raise InputError("Python tools take no headers. Give them their credentials as you do for your agent.")
    target = await FunctionTarget.open(tools, known.contract if known else None)
    source = Source("python", {"tools": tools, "cwd": str(Path.cwd())} if isinstance(tools, str) else {})
    return Opened(source, known or in_scope(completed(target.contract, settings), settings), target)


def _reference(source: Source) -> str:
    """From another working directory, the same name could import other code, and the same code open other files."""
    if not source.options:
        raise InputError(
            "These tools were handed to skeptic.run as objects, so no command can import them. Call it again, or "
            'give it tools="module:NAME" and a new directory.'
        )
    reference, home = source.options["tools"], source.options["cwd"]
    if Path(home) != Path.cwd():
        raise InputError(
            f"{reference} was imported in {home}. Run this there, or `skeptic run --tools {reference}` if it has moved."
        )
    return str(reference)


def as_throwaway(opened: Opened) -> Opened:
    """On a throwaway copy, a tool needs no annotation to be called as a read."""
    docs = opened.docs
    if docs.presumed or not docs.tools:
        return opened
    wider = Docs(docs.contract, docs.settings, presumes=True)
    return dataclasses.replace(opened, docs=wider) if wider.presumed else opened


def remember(ledger: Ledger, opened: Opened) -> None:
    """Record the docs, unless they are as last recorded."""
    docs, name, last = opened.docs, opened.target.name, ledger.last("docs")
    if last and not is_same_target(last, opened):
        known = last_docs(ledger).data["target"]
        other = f"{name} with other arguments or another path" if known == name else name
        raise InputError(f"{ledger.directory} holds what is known of {known}, not of {other}. Pass another --dir.")
    mask = Mask(ledger.directory)
    mask.learn(opened.target.secrets())
    promises = [dataclasses.asdict(each) for each in docs.contract.extra_promises]
    parts = {"document": docs.contract.document, "pages": docs.contract.pages, "promises": promises}
    data = {
        "target": name,
        "source": dataclasses.asdict(opened.source),
        "settings": _storable(docs.settings, None if opened.source.type in ("mcp", "python") else name).to_json(),
        "description": ledger.store(_masked(parts, mask)),
        "judge": JUDGE_VERSION,
        "skeptic": __version__,
    }
    data |= {"presumes": True} if docs.presumed else {}
    if last is None or last.data != json.loads(json.dumps(data)):
        ledger.append("docs", data)


def is_same_target(record: Record, opened: Opened) -> bool:
    source = source_of(record)
    if source.type == opened.source.type == "mcp":
        return mcp_server.is_same(source.options, opened.source.options)
    return bool(record.data["target"] == opened.target.name) and (source == APP) == (opened.source == APP)


def _masked(value: Json, mask: Mask, member: str = "") -> Json:
    """Only texts are masked: in a description, a member named `password` holds a schema."""
    if isinstance(value, dict):
        return {name: _masked(item, mask, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, mask) for item in value]
    return mask.text(value, is_prose=member in ("description", "summary")) if isinstance(value, str) else value


def _storable(settings: Settings, url: str | None) -> Settings:
    spec = settings.spec and (
        sources.shown(settings.spec) if sources.is_url(settings.spec) else str(Path(settings.spec).resolve())
    )
    params = {name: value for name, value in settings.params.items() if not is_secret_name(name)}
    pages = tuple(str(Path(page).resolve()) for page in settings.docs)
    environment = settings.environment and str(Path(settings.environment).resolve())
    return dataclasses.replace(
        settings, spec=spec, environment=environment, url=url, params=params, docs=pages, known=()
    )


def last_docs(ledger: Ledger) -> Record:
    record = ledger.last("docs")
    if record is None:
        raise InputError(f"Nothing has been run in {ledger.directory} yet. Start with `skeptic run`.")
    if (source := source_of(record)).type == "mcp":  # the recorded name may be a whole command
        return dataclasses.replace(record, data=record.data | {"target": mcp_server.name_of(source.options)})
    return record


def source_of(record: Record) -> Source:
    return Source(**record.data["source"])


def living_source(ledger: Ledger) -> Source:
    """The source of a directory whose target is about to be called."""
    source = source_of(last_docs(ledger))
    if source == APP:
        raise InputError(
            f"{ledger.directory} holds the results of an application that ran inside Python. To go on, or to clean "
            f"up, call skeptic.run with app= and dir={str(ledger.directory)!r}."
        )
    if source == DEMO:
        raise InputError(
            f"{ledger.directory} holds the results of `skeptic demo`, whose API stopped when it ended. "
            "For one that stays, start `python -m lab`, and give `skeptic run` the spec and the header that it prints."
        )
    return source


def recall(ledger: Ledger, record: Record | None = None) -> Docs:
    """The docs of a record, offline. Without one, the latest, with the model as last corrected."""
    model = None if record else ledger.last("model")
    record = record or last_docs(ledger)
    parts = ledger.fetch(record.data["description"])
    contract = (from_tools if is_tool_list(parts["document"]) else from_document)(parts["document"])
    contract.pages, contract.extra_promises = parts["pages"], [Promise(**each) for each in parts["promises"]]
    corrected = model_from_json(ledger.fetch(model.data["model"])) if model and model.seq > record.seq else None
    return Docs(contract, Settings.from_json(record.data["settings"]), corrected, presumes="presumes" in record.data)
