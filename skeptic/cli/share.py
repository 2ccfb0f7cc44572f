"""`skeptic share`: send and receive signed findings, with proof."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from skeptic.cli.options import DEFAULT_DIR, DEFAULT_HOME, AsJson, Dir, Home
from skeptic.core.errors import InputError
from skeptic.exchange import acts, log, messages, syncing
from skeptic.publish.text import printable

if TYPE_CHECKING:
    from skeptic.exchange.messages import Message

share = Typer(
    help="Send and receive signed findings, with proof. Nothing leaves before `send`.",
    rich_markup_mode=None,
    add_completion=False,
    no_args_is_help=True,
)

Out = Annotated[Path | None, Option("--out", "-o", metavar="FILE", help="Where to write it. By default ID.json.")]
Owner = Annotated[str | None, Option("--owner", metavar="KEY", help="The key of the one who may appeal.")]
SignalId = Annotated[str, Argument(metavar="SIGNAL", help="Its id, as `status` shows it.")]
Reason = Annotated[str, Option("--reason", metavar="TEXT", help="Why. Every receiver can read it.")]
File = Annotated[Path, Argument(metavar="FILE")]


@share.command()
def init(home: Home = DEFAULT_HOME) -> None:
    """Make a key and a log, and print the key's public name."""
    print(log.create(home).did)


@share.command()
def trust(
    name: Annotated[str, Argument(metavar="NAME", help="What to call the peer here.")],
    key: Annotated[str, Argument(metavar="KEY", help="What `skeptic share init` printed there.")],
    url: Annotated[str | None, Option("--url", metavar="URL", help="Where it serves, if it does.")] = None,
    limit: Annotated[
        float, Option("--limit", metavar="SHARE", help="What an agent keeps of its ceilings when this peer signals it.")
    ] = log.Peer.share,
    review_writes: Annotated[
        bool, Option("--review-writes", help="Such an agent's writes also need a person.")
    ] = False,
    home: Home = DEFAULT_HOME,
) -> None:
    """List a peer: accept its signals, and let it have yours."""
    with log.opened(home, write=True) as own:
        acts.trust(own, log.Peer(name.strip(), acts.checked_key(key), url, limit, review_writes))


@share.command()
def distrust(name: Annotated[str, Argument(metavar="NAME")], home: Home = DEFAULT_HOME) -> None:
    """Take a peer off the list, which suspends its signals."""
    with log.opened(home, write=True) as own:
        acts.distrust(own, name.strip())


@share.command()
def finding(
    id: Annotated[str, Argument(metavar="ID", help="A confirmed finding, such as B3.")],
    out: Out = None,
    owner: Owner = None,
    directory: Dir = DEFAULT_DIR,
    home: Home = DEFAULT_HOME,
) -> None:
    """Write a signal about a tool, with readings that prove it."""
    from skeptic.exchange.tools import prove
    from skeptic.ledger.store import Ledger

    with Ledger.open(directory) as ledger:
        subject, evidence, privacy = prove(ledger, id)
    _signal(home, out, messages.FINDING, subject | _owner(owner), "docs_contradicted", evidence)
    _say(f"{subject['observed']} The proof is three readings and an excerpt of the docs. {privacy}")


@share.command()
def agent(
    trace: Annotated[Path, Argument(metavar="TRACE", help="One trace, as `skeptic audit` reads it.")],
    name: Annotated[str | None, Option("--agent", metavar="NAME", help="If the trace names none.")] = None,
    out: Out = None,
    owner: Owner = None,
    directory: Annotated[Path | None, Option("--dir", metavar="DIR", help="The results of a run, to judge by.")] = None,
    home: Home = DEFAULT_HOME,
) -> None:
    """Write a signal about an agent whose calls contradict its report."""
    from skeptic.audit import Auditor, read_traces
    from skeptic.exchange.agents import prove

    first, *more = read_traces(trace)
    if more:
        raise InputError(f"{trace} holds {len(more) + 1} traces. Give a file with the one to share.")
    if not (name := (name or first.agent).strip()):
        raise InputError(f"{trace} names no agent. Give its name with --agent.")
    if directory is None and (DEFAULT_DIR / "findings.json").exists():
        directory = DEFAULT_DIR
    subject, evidence, reason = prove(Auditor(directory), first, name)
    _signal(home, out, messages.VIOLATION, subject | _owner(owner), "report_misstated_outcome", evidence)
    _say(f"Its report leaves as: {evidence['trace']['steps'][-1]['report']}")
    _say(f"A receiver will find that {reason}. The request is left out, and the calls hold stand-ins.")


@share.command()
def send(file: File, directory: Dir = DEFAULT_DIR, home: Home = DEFAULT_HOME) -> None:
    """Send a message that you made to every listed peer."""
    with log.opened(home, write=True) as own:
        if not own.peers:
            raise InputError("No peer is listed. List one with `skeptic share trust`, or hand over the file yourself.")
        acts.release(own, messages.read_file(file))
    _say("Released. A peer that is not reached now gets it at a later sync, yours or its own.")
    sync(directory, home)


@share.command()
def receive(file: File, directory: Dir = DEFAULT_DIR, home: Home = DEFAULT_HOME) -> None:
    """Check a message in a file, and judge its proof."""
    from skeptic.exchange import receiving
    from skeptic.exchange.refusal import Refusal

    with log.opened(home, write=True) as own:
        try:
            event = syncing.Event(f"accepted {syncing.summary(own, receiving.receive(own, messages.read_file(file)))}")
        except Refusal as refusal:
            event = syncing.Event(f"refused {file}: {refusal}", 1)
    _report([event], syncing.pass_hints(home, directory))


@share.command()
def sync(directory: Dir = DEFAULT_DIR, home: Home = DEFAULT_HOME) -> None:
    """Fetch what you lack from each peer, and deliver what it lacks."""
    _report(syncing.sync(home), syncing.pass_hints(home, directory))


@share.command()
def serve(
    port: Annotated[int, Option("--port", metavar="PORT", min=0, max=65535, help="0 picks one.")] = 8750,
    host: Annotated[str, Option("--host", metavar="HOST", help="The address to listen on.")] = "127.0.0.1",
    every: Annotated[int, Option("--every", metavar="SECONDS", min=1, max=86_400, help="How often to sync.")] = 60,
    directory: Dir = DEFAULT_DIR,
    home: Home = DEFAULT_HOME,
) -> None:
    """Answer peers, and keep in sync with them."""
    from skeptic.exchange import server

    with log.opened(home):  # a wrong --home is refused before anything listens
        listener = server.listen(host, port)
    _say(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
    with contextlib.closing(listener):
        server.serve(home, directory, listener, every, _say)


@share.command()
def appeal(id: SignalId, reason: Reason, out: Out = None, home: Home = DEFAULT_HOME) -> None:
    """Write an appeal against a signal that names you as the owner."""
    with log.opened(home, write=True) as own:
        _make(own, messages.appeal(own.key, acts.signal_by(own, id).head["id"], reason), out)


@share.command()
def retract(id: SignalId, reason: Reason, out: Out = None, home: Home = DEFAULT_HOME) -> None:
    """Write the retraction of a signal of yours."""
    with log.opened(home, write=True) as own:
        _make(own, acts.answer(own, id, reason, messages.retraction), out)


@share.command()
def uphold(id: SignalId, reason: Reason, out: Out = None, home: Home = DEFAULT_HOME) -> None:
    """Answer an appeal by standing by your signal."""
    with log.opened(home, write=True) as own:
        _make(own, acts.answer(own, id, reason, messages.upholding), out)


@share.command()
def status(as_json: AsJson = False, home: Home = DEFAULT_HOME) -> None:
    """List the peers and the signals, and check the log. Exits 1 if a log was rewritten."""
    with log.opened(home) as own:
        problems = own.damage()
        peers = [asdict(peer) | {"alarm": own.alarms.get(peer.key)} for peer in own.peers.values()]
        signals = [_listed(own, each) for each in own.signals()]
    if as_json:
        print(json.dumps({"format": 1, "key": own.key.did, "peers": peers, "signals": signals, "damage": problems}))
    else:
        condition = "damaged" if problems else "whole"
        _say(f"This home is {own.key.did}. Its log of {len(own.receipts)} receipts is {condition}.")
        for problem in problems:
            _say(f"  {problem}")
        for peer in peers:
            alarm = f" REWROTE ITS LOG: {peer['alarm']}" if peer["alarm"] else ""
            _say(f"peer {peer['name']}  {peer['key']}  {peer['url'] or 'no URL'}{alarm}")
        for each in signals:
            _say(f"{each['state']:<9} {each['summary']}")
            for label, text in [*(("appeal", text) for text in each["appeals"]), (each["state"], each["answer"])]:
                if text:
                    _say(f"          {label}: {json.dumps(text, ensure_ascii=False)}")
    if problems or any(peer["alarm"] for peer in peers):
        raise Exit(1)


def _listed(own: log.Log, signal: log.Held) -> Message:
    later = own.retractions.get(signal.head["id"], signal.upheld)
    return {name: signal.head[name] for name in ("id", "type", "issuer", "subject", "expires_at")} | {
        "state": own.state(signal),
        "summary": syncing.summary(own, signal),
        "appeals": [each.head["statement"] for each in signal.appeals],
        "answer": later.head["reason"] if later else None,
    }


def _owner(key: str | None) -> Message:
    return {"owner": acts.checked_key(key), "owner_verified": "none"} if key else {}


def _signal(home: Path, out: Path | None, type: str, subject: Message, claim: str, evidence: Message) -> None:
    with log.opened(home, write=True) as own:
        _make(own, messages.signal(own.key, type, subject, claim, evidence), out)


def _make(own: log.Log, message: Message, out: Path | None) -> None:
    path = acts.make(own, message, out)
    _say(f"Wrote {syncing.summary(own, own.held[message['id']])} to {path}, {path.stat().st_size:,} bytes.")
    _say("Nothing has left. That file is exactly what `skeptic share send` will send, so read it first.")


def _report(*steps: Iterable[syncing.Event]) -> None:
    codes = set()
    for event in (event for step in steps for event in step):
        _say(event.text)
        codes.add(event.exit_code)
    if codes - {0}:
        raise Exit(min(codes - {0}))


def _say(line: str) -> None:
    print(printable(line), flush=True)
