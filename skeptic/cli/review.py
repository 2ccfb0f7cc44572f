"""`skeptic review`: list the open questions, ask them, or take one answer."""

from __future__ import annotations

import asyncio
import json
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from skeptic.cli import options as shared
from skeptic.contract.settings.file import FILE_NAME, load_settings
from skeptic.core.errors import InputError
from skeptic.ledger.store import Ledger
from skeptic.loop.results.next_steps import counted
from skeptic.loop.review import answers, record
from skeptic.loop.review.questions import Question
from skeptic.loop.review.reflecting import reflect
from skeptic.loop.review.review import Review
from skeptic.models.desk import Desk
from skeptic.publish.text import plain, printable
from skeptic.targets.masking import Mask


def review(
    id: Annotated[str | None, Argument(metavar="[ID]", help="A question, such as body-3fa2c1.")] = None,
    answer: Annotated[str | None, Argument(metavar="[ANSWER]", help="Its answer. Without one, it is shown.")] = None,
    withdraw: Annotated[bool, Option("--withdraw", help="Take back the answer to ID.")] = False,
    as_json: shared.AsJson = False,
    config: Annotated[
        Path | None, Option(metavar="FILE", help="Where answers go; the run's settings, else ./skeptic.toml.")
    ] = None,
    directory: shared.Dir = shared.DEFAULT_DIR,
) -> None:
    """List the open questions, those that unlock most first. At a terminal it asks them. It never calls the target."""
    at_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    if withdraw and (id is None or answer is not None):
        raise InputError("--withdraw takes a question and no answer: `skeptic review ID --withdraw`.")
    only_shows = answer is None and not withdraw and (as_json or id is not None)
    with Ledger.open(directory, write=not only_shows) as ledger:
        held = Review(ledger, config or record.settings_file(ledger) or Path(FILE_NAME))
        if id is not None and withdraw:
            held.withdraw(id)
            said = f"Took the answer out of {held.file}. The next run tests everything again."
            print(json.dumps({"file": str(held.file), "withdrawn": id}, indent=2) if as_json else said)
            return
        if id is not None and answer is not None:
            taken = held.answer(held.find(id), answer, at_terminal=at_terminal)
            if as_json:
                print(json.dumps({"file": str(held.file), **taken._asdict()}, indent=2))
                return
            _wrote(held, *taken)
        elif only_shows:
            asked = held.open if id is None else [held.find(id)]
            if as_json:
                print(json.dumps({"questions": list(map(held.shown, asked))}, indent=2))
            else:
                _show(held, asked[0])
            return
        else:
            asyncio.run(_reflect(held))
            for question in held.open:
                _show(held, question)
                if at_terminal and not _ask(held, question):
                    break
        print(f"{counted(len(held.open), 'open question')}.")
        if untried := {each.data["id"] for each in record.untried(ledger)}:
            there = "" if directory == shared.DEFAULT_DIR else f" --dir {shlex.quote(str(directory))}"
            again = f"`skeptic run{there}`, with the same credentials and permissions,"
            print(f"{again} tests what {counted(len(untried), 'answer')} unlocked.")


async def _reflect(held: Review) -> None:
    def warn(message: str) -> None:
        print(f"skeptic: {plain(message)}", file=sys.stderr)

    settings = load_settings(held.file) if held.file.exists() else held.docs.settings
    desk = Desk(held.ledger, settings, warn, Mask(held.ledger.directory).text)
    if "reflector" in desk.models:
        async for question, written in reflect(held, desk):
            print(f"The reflector answered {question.id}: {question.text}")
            _wrote(held, written)


def _show(held: Review, question: Question) -> None:
    shown = held.shown(question)
    lines = [question.text, *(f"Untested since: {each}" for each in shown.get("reasons", ())[:1])]
    lines += [f"The docs: “{shown['words']}”"] if shown.get("words") else []
    for each in shown.get("refusals", ()):
        sent = ", ".join(f"{path}={value}" for path, value in each["sent"].items())
        lines.append(f"Sent {sent or 'no field'}, and got {each['status']}: {each['said']}")
    lines += [f"The answer for `{path}` was not used: {why}" for path, why in shown.get("unused", {}).items()]
    print(f"{question.id}  unlocks up to {counted(question.unlocks, 'promise')}")
    first, second, *toml = shown["answer"].split("\n")
    print(
        *(f"  {printable(each)}".rstrip() for each in [*lines, first, second, *(f"  {t}" for t in toml)]), "", sep="\n"
    )


def _ask(held: Review, question: Question) -> bool:
    """Whether to go on to the next."""
    form = answers.FORMS[question.topic.type].strip("'")
    while True:
        try:
            text = input(f"Answer ({form}; Enter skips, Ctrl-D ends): ")
            if text.strip() and not (form == "yes" and text.strip().lower() in ("no", "n")):
                _wrote(held, *held.answer(question, text, at_terminal=True))
        except EOFError:
            print()
            return False
        except InputError as error:
            print(plain(error))
        else:
            return True


def _wrote(held: Review, written: str, warnings: Sequence[str] = ()) -> None:
    print(f"Wrote to {held.file}:", *(f"  {printable(each)}".rstrip() for each in written.split("\n")), "", sep="\n")
    for each in warnings:
        print(printable(each))
