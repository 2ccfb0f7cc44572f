"""`skeptic ui`: the page of report.html, following a directory as it changes."""

from __future__ import annotations

import gc
from typing import Annotated

from typer import Option

from skeptic.cli.options import DEFAULT_DIR, Dir
from skeptic.publish.text import printable


def ui(
    directory: Dir = DEFAULT_DIR,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="On 127.0.0.1; 0 takes any that is free.")] = 8765,
) -> None:
    """Show a directory's promises, probes and beliefs in the browser, before, during or after a run."""
    from skeptic.ui.server import listen, server
    from skeptic.ui.watch import Follower

    gc.set_threshold(100_000)  # a long ledger is many small objects that all stay
    with listen(port) as socket:
        address = f"http://127.0.0.1:{socket.getsockname()[1]}/"
        print(printable(f"Showing {directory} at {address} (Ctrl-C stops it)"), flush=True)
        server(directory, Follower()).run(sockets=[socket])
