"""`skeptic.toml`: what the docs leave out, and corrections to what Skeptic guesses."""

from __future__ import annotations

import dataclasses
import json
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from skeptic.contract.load import sources
from skeptic.contract.operations import Contract, Promise
from skeptic.contract.promises import EVERY_OPERATION, OF_A_PARAMETER, inputs
from skeptic.contract.settings.format import FORMAT, check_table, nearest
from skeptic.core.dotted import Json
from skeptic.core.errors import InputError

FILE_NAME = "skeptic.toml"


@dataclass(frozen=True)
class Auth:
    """How to present credentials. It holds the names of environment variables, never their values."""

    type: Literal["header", "query", "basic", "oauth2"]
    name: str | None = None
    prefix: str = ""
    env: str | None = None
    user_env: str | None = None
    password_env: str | None = None
    token_url: str | None = None
    client_id_env: str | None = None
    client_secret_env: str | None = None
    scope: str | None = None
    resource: str | None = None
    audience: str | None = None


@dataclass(frozen=True)
class ModelSettings:
    url: str | None = None
    model: str | None = None
    key_env: str | None = None
    max_calls: int | None = None
    max_tokens: int | None = None
    context: int | None = None  # tokens
    timeout: float | None = None  # seconds
    trusted: list[str] | None = None  # ids of designs that a person has read


@dataclass(frozen=True)
class Known:
    """Findings that the user has dismissed."""

    kind: str
    operation: str  # a glob
    why: str
    parameter: str | None = None  # None: any


@dataclass(frozen=True)
class Settings:
    spec: str | None = None
    environment: str | None = None  # the file with the variables of a Postman collection
    url: str | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    docs: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()  # operations that may run though they would be withheld
    reads: tuple[str, ...] = ()  # operations to treat as reads
    bursts: bool | None = None  # None: on loopback only
    rate: float | None = None
    params: dict[str, Json] = field(default_factory=dict)
    auth: Auth | None = None
    promises: list[Promise] = field(default_factory=list)
    resources: dict[str, dict[str, Json]] = field(default_factory=dict)
    listings: dict[str, dict[str, Json]] = field(default_factory=dict)
    rulings: tuple[dict[str, str], ...] = ()  # whether a sentence describes a finding
    tentative: tuple[str, ...] = ()  # places of settings that nobody vouches for, such as "params.shop_id"
    known: tuple[Known, ...] = ()
    reflector: ModelSettings | None = None
    executor: ModelSettings | None = None
    adversary: ModelSettings | None = None

    def is_tentative(self, *place: str) -> bool:
        """Such a setting is tried like a guess of Skeptic's own, and lifts no rule of safety."""
        return any(f"{'.'.join(place)}.".startswith(f"{each}.") for each in self.tentative)

    def vouches(self, section: Literal["resources", "listings"], name: str, key: str) -> bool:
        return key in getattr(self, section).get(name, {}) and not self.is_tentative(section, name, key)

    def adopted_resources(self) -> dict[str, dict[str, Json]]:
        """Without tentative keys: a wrong one would address other people's rows, so a read must confirm it first."""
        return {
            name: {key: each for key, each in fields.items() if key != "key" or self.vouches("resources", name, key)}
            for name, fields in self.resources.items()
        }

    def ruling(self, kind: str, operation: str, parameter: str | None, sentence: str) -> dict[str, str] | None:
        """It holds for these very words, so it lapses when they change."""
        about = (kind, operation, parameter, sentence.split())
        for each in reversed(self.rulings):
            if (each["kind"], each["operation"], each.get("parameter"), each["sentence"].split()) == about:
                return each
        return None

    def to_json(self) -> dict[str, Json]:
        """In the shape of the file, without what is unset."""
        table = _present(dataclasses.asdict(self))
        for name in ("auth", *_MODELS):
            if name in table:
                table[name] = _present(table[name])
        table["promise"] = [
            _present({key: each[key] for key in ("operation", "parameter", "type", "value")})
            for each in table.pop("promises")
        ]
        table |= _present({"ruling": table.pop("rulings") or None, "tentative": table.pop("tentative") or None})
        table |= _present({"known": [_present(each) for each in table.pop("known")] or None})
        return {"format": FORMAT} | {key: list(v) if isinstance(v, tuple) else v for key, v in table.items()}

    @classmethod
    def from_json(cls, table: Json, name: str = FILE_NAME) -> Settings:
        check_table(table, name)
        values: dict[str, Json] = {key: tuple(each) if isinstance(each, list) else each for key, each in table.items()}
        values.pop("format", None)
        values["rulings"] = values.pop("ruling", ())
        values["promises"] = [
            Promise(each["operation"], each.get("parameter"), each["type"], each.get("value", True), FILE_NAME)
            for each in values.pop("promise", ())
        ]
        values["known"] = tuple(Known(**each) for each in values.get("known", ()))
        if "auth" in values:
            values["auth"] = Auth(**values["auth"])
        values.update({role: ModelSettings(**values[role]) for role in _MODELS if role in values})
        return cls(**values)


_MODELS = ("reflector", "executor", "adversary")


def _present(table: dict[str, Json]) -> dict[str, Json]:
    return {key: value for key, value in table.items() if value is not None}


def load_settings(path: Path | None) -> Settings:
    """Without a path, `./skeptic.toml` if there is one. Relative paths start at the file."""
    if path is None:
        path = Path(FILE_NAME)
        if not path.exists():
            return Settings()
    try:
        table = tomllib.loads(sources.read_file(path))
        table = json.loads(json.dumps(table, default=lambda moment: moment.isoformat(), allow_nan=False))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Text needs straight quotes around it.") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path} holds inf, nan, or a value that is too long or too deep. Use plain values.") from None
    settings = Settings.from_json(table, str(path))
    spec = settings.spec if not settings.spec or sources.is_url(settings.spec) else str(path.parent / settings.spec)
    environment = settings.environment and str(path.parent / settings.environment)
    return dataclasses.replace(
        settings, spec=spec, environment=environment, docs=tuple(str(path.parent / page) for page in settings.docs)
    )


def check_against(settings: Settings, contract: Contract) -> None:
    """Refuse a setting that names an operation or a parameter that the description does not have."""

    def check(key: str, place: str, *names: str | None) -> None:
        if key not in contract.operations:
            raise InputError(f"{FILE_NAME}, {place}: no operation {key!r}.{nearest(key, contract.operations)}")
        operation = contract.operations[key]
        for name in filter(None, names):
            if not operation.parameter(name) and not (operation.body and operation.body.schema.at(name)):
                raise InputError(f"{FILE_NAME}, {place}: {key} takes no {name!r}.{nearest(name, inputs(operation))}")

    for place, keys in (("allow", settings.allow), ("reads", settings.reads)):
        for key in keys:
            check(key, place)
    for promise in settings.promises:
        if promise.type in OF_A_PARAMETER - {"max_length"} and not promise.parameter:
            raise InputError(f"{FILE_NAME}, [[promise]]: a promise of type {promise.type!r} needs a 'parameter'.")
        if promise.operation != EVERY_OPERATION:
            check(promise.operation, "[[promise]]", promise.parameter)
    for name, resource in settings.resources.items():
        single = [resource.get(role) for role in ("create", "read", "delete")]
        for key in filter(
            None, [*single, *(k for role in ("updates", "lists", "batches") for k in resource.get(role, ()))]
        ):
            check(key, f"[resources.{name}]")
    for key, listing in settings.listings.items():
        # A listing may page by a parameter that the description forgot, so only a near miss is refused.
        check(key, "[listings]")
        known = inputs(contract.operations[key])
        check(
            key,
            "[listings]",
            *(n for n in (listing.get("size"), listing.get("position")) if n and nearest(n, known, 0.8)),
        )
    if settings.params:
        everywhere = {
            parameter.name for operation in contract.operations.values() for parameter in operation.parameters
        }
        for name in settings.params.keys() - everywhere:
            bodies = (operation.body.schema for operation in contract.operations.values() if operation.body)
            if not any(body.at(name) for body in bodies):
                raise InputError(f"{FILE_NAME}, [params]: no operation takes {name!r}.{nearest(name, everywhere)}")
