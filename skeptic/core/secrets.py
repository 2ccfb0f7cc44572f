"""Which names and headers hold credentials."""

import re
from functools import lru_cache

_SECRET_NAME = re.compile(
    r"(pass_?(word|phrase|code)|passwd|(^|_)(pwd|pass|jwt)|secret|token|authorization|cookie|credential"
    r"|(api|access|private|secret|signing|encryption|auth|license|subscription|master|session)_?key"
    r"|recovery_code)s?(_?(\d|hash|digest|value|confirm|confirmation))?$"
)
_CURSOR_NAME = re.compile(
    r"^_token$|(next|prev|previous|page|paging|pagination|continuation|continue|sync|delta|skip|cursor|scroll"
    r"|start|starting|resume|resumption|after|before|forward|backward|idempotency)_?token$"
)
_CREDENTIAL_HEADER = re.compile(r"auth(?!or($|_))|token|key|secret|cookie|session|passw|signature|credential|jwt")
_SCHEME = re.compile(r"(?i)(bearer|basic|token|digest|apikey) +\S")
_RANDOM_LOOKING = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)[\w.+=-]{20,}")
# As a whole credential these give nothing away, and masking them would wreck ordinary text.
COMMON = frozenset(
    {"admin", "default", "demo", "false", "guest", "none", "null", "pass", "password", "root", "secret", "test"}
    | {"token", "true", "user"}
)


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    words = _snake(name)
    return _SECRET_NAME.search(words) is not None and _CURSOR_NAME.search(words) is None


def is_credential(name: str, value: str) -> bool:
    """Whether a request header that the user gave looks like a credential."""
    words = _snake(name)
    if re.search("(idempotency|partition|routing|cache|shard)_?(key|token)", words):
        return False
    if _CREDENTIAL_HEADER.search(words) or _SCHEME.match(value):
        return True
    return not words.endswith("id") and _RANDOM_LOOKING.fullmatch(value) is not None


def _snake(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name[-80:]).lower()).rstrip("_")
