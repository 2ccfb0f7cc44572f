"""Skeptic tests the promises in a tool's documentation by experiment."""

import importlib
from typing import TYPE_CHECKING

from skeptic.core.errors import InputError, SkepticError, TargetError

__version__ = "0.1.0"
__all__ = ["Finding", "InputError", "Promise", "Result", "SkepticError", "TargetError", "__version__", "run"]

_MODULES = {"run": "running", "Result": "result", "Finding": "result", "Promise": "result"}

if TYPE_CHECKING:
    from skeptic.library.result import Finding, Promise, Result
    from skeptic.library.running import run
else:

    def __getattr__(name):
        """Loaded on first use, so that the command starts fast and the guards need nothing but httpx."""
        if name not in _MODULES:
            raise AttributeError(f"module 'skeptic' has no attribute {name!r}")
        return getattr(importlib.import_module(f"skeptic.library.{_MODULES[name]}"), name)
