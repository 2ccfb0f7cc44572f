"""The `skeptic` command. A command's module is imported only when it runs, so that starting is quick."""

from __future__ import annotations

import difflib
import importlib
import io
import os
import sys

from skeptic import __version__
from skeptic.cli.commands import COMMANDS, overview
from skeptic.core.errors import InputError, SkepticError

_INTERRUPTED = 130


def main(argv: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name from the docs may not fit the terminal's encoding
    try:
        _dispatch(sys.argv[1:] if argv is None else argv)
    except SkepticError as error:
        _fail(str(error), error.exit_code)
    except BrokenPipeError:
        # The reader left, as `head` does. Python would complain again when it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        _fail(f"{error.strerror or error}" + (f": {error.filename}" if error.filename else ""), InputError.exit_code)
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)


def _dispatch(argv: list[str]) -> None:
    name = argv[0] if argv else "--help"
    if name in ("--help", "-h", "help"):
        print(overview())
    elif name == "--version":
        print(f"skeptic {__version__}")
    elif name in COMMANDS:
        _run(name, argv[1:])
    else:
        nearest = difflib.get_close_matches(name, COMMANDS, n=1)
        hint = f"Did you mean `{nearest[0]}`?" if nearest else "`skeptic --help` lists them."
        raise InputError(f"There is no command {name!r}. {hint}")


def _run(name: str, arguments: list[str]) -> None:
    import typer

    entry = getattr(importlib.import_module(f"{__name__}.{COMMANDS[name].module}"), name)
    app = entry
    if not isinstance(entry, typer.Typer):
        app = typer.Typer(add_completion=False, rich_markup_mode=None)
        app.command()(entry)
    command = typer.main.get_command(app)
    command.main(_spread(arguments), prog_name=f"skeptic {name}", help_option_names=["-h", "--help"])


def _spread(arguments: list[str]) -> list[str]:
    """`--docs a b` or `--learn-from a b`, as a shell makes of a glob, becomes the option once for each."""
    words: list[str] = []
    for word in arguments:
        is_page = word.lower().endswith((".md", ".markdown", ".mdx", ".txt", ".rst"))
        if (words[-2:-1] == ["--learn-from"] and os.path.isdir(word)) or (words[-2:-1] == ["--docs"] and is_page):
            words.append(words[-2])
        words.append(word)
    return words


def _fail(message: str, code: int) -> None:
    from skeptic.publish.text import printable

    print("skeptic:", "\n".join(printable(line) for line in message.split("\n")), file=sys.stderr)
    sys.exit(code)
