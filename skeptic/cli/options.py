"""Options that several commands share, each named and explained once."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Option

DEFAULT_DIR = Path("skeptic-out")
DEFAULT_HOME = Path("skeptic-share")

Dir = Annotated[Path, Option("--dir", metavar="DIR", help="The directory of the ledger and the results.")]
Environment = Annotated[
    str | None, Option("--environment", metavar="FILE", help="The variables of a Postman collection.")
]
Headers = Annotated[
    list[str] | None,
    Option("--header", "-H", metavar="'NAME: VALUE'", help="Sent with every call, and never stored. Repeatable."),
]
AllowWrites = Annotated[
    bool, Option("--allow-writes", help="Create rows, and change and remove only those that Skeptic created.")
]
Disposable = Annotated[
    bool,
    Option(
        "--disposable",
        help="The target is a throwaway copy: also create what cannot be deleted, and call unannotated reads.",
    ),
]
Include = Annotated[
    list[str] | None, Option("--include", metavar="GLOB", help="Only these paths or tools. Repeatable.")
]
Exclude = Annotated[list[str] | None, Option("--exclude", metavar="GLOB", help="Not these paths or tools. Repeatable.")]
Rate = Annotated[float | None, Option("--rate", metavar="N", help="Calls a second. Off loopback the default is 2.")]
MaxCalls = Annotated[
    int | None, Option("--max-calls", metavar="N", min=1, help="Stop after this many. Off loopback the default is 500.")
]
MaxSeconds = Annotated[float | None, Option("--max-seconds", metavar="N", min=0, help="Stop after this long.")]
MaxObjects = Annotated[
    int | None,
    Option("--max-objects", metavar="N", min=0, help="Create at most this many: 1,000 on loopback, else 100."),
]
Mcp = Annotated[str | None, Option("--mcp", metavar="COMMAND|URL", help="An MCP server, instead of a description.")]
McpConfig = Annotated[Path | None, Option("--mcp-config", metavar="FILE", help="A server in this `mcpServers` file.")]
ServerName = Annotated[str | None, Option("--server", metavar="NAME", help="Which server of that file.")]
Tools = Annotated[
    str | None, Option("--tools", metavar="MODULE:NAME", help="A list of Python tools, instead of a description.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Home = Annotated[Path, Option("--home", metavar="DIR", help="The folder of your key and of the signals.")]
