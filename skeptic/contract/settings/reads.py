"""How a user says that an operation only reads."""

from __future__ import annotations

import json


def allowing(operation: str) -> str:
    return f"if it only reads, put `reads = [{json.dumps(operation, ensure_ascii=False)}]` in skeptic.toml"
