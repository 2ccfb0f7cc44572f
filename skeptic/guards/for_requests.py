"""Guards for requests."""

from __future__ import annotations

import io
import threading
import time
from collections.abc import Iterable
from http.client import responses
from typing import Any

from requests import PreparedRequest, Response
from requests.adapters import HTTPAdapter
from requests.structures import CaseInsensitiveDict
from urllib3 import HTTPResponse, Retry

from skeptic.guards import wire
from skeptic.guards.file import Source
from skeptic.guards.messages import Reply, Request
from skeptic.guards.runtime import Guards, drive


class GuardedAdapter(HTTPAdapter):
    """For `session.mount(base_url, ...)`.

    It takes the options of GuardedTransport and those of HTTPAdapter. `max_retries` is honoured, except where a retry
    could make a write happen twice.
    """

    def __init__(
        self,
        guards: Source,
        *,
        without: Iterable[str] = (),
        merge: bool = False,
        max_pages: int = 100,
        base_url: str | None = None,
        **options: Any,
    ) -> None:
        self._router = wire.Router(Guards(guards, without=without, merge=merge, max_pages=max_pages), base_url)
        self._thread = threading.local()
        super().__init__(**options)

    # urllib3 retries beneath the adapter, where no guard would see the failure that it must look into.
    @property
    def max_retries(self) -> Retry:
        retry = self._retry
        if not getattr(self._thread, "once", False):
            return retry
        statuses = [status for status in retry.status_forcelist or () if status == 429]
        return retry.new(read=False, other=0, status_forcelist=statuses, respect_retry_after_header=False)

    @max_retries.setter
    def max_retries(self, retry: Retry | int) -> None:
        self._retry = Retry.from_int(retry)

    def send(self, request: PreparedRequest, *args: Any, **options: Any) -> Response:
        found = self._router.match(request.method or "", request.url or "")
        if found is None:
            return super().send(request, *args, **options)
        body = request.body.encode() if isinstance(request.body, str) else request.body or b""
        headers = [(name, v.decode("latin-1") if isinstance(v, bytes) else v) for name, v in request.headers.items()]
        certificate = repr(args[3] if len(args) > 3 else options.get("cert"))
        translator = wire.Translator(
            self._router, found, request.url or "", headers, body if isinstance(body, bytes) else None, certificate
        )
        guards = self._router.guards
        opened: list[Response] = []

        def send(step: Request) -> Reply:
            self._thread.once = guards.sends_once(guards.file.routes[step.operation])
            try:
                response = HTTPAdapter.send(self, _build(request, translator.outgoing(step)), *args, **options)
            finally:
                self._thread.once = False
            opened.append(response)
            content = response.content if wire.worth_reading(response.status_code, response.headers) else None
            return wire.incoming(response, response.status_code, response.headers.items(), content)

        final = None
        try:
            reply = drive(guards.apply(translator.request), send, time.sleep)
            final = wire.untouched(reply)
            if final is None:
                made, content = wire.rebuilt(reply)
                raw = HTTPResponse(
                    io.BytesIO(content), made, reply.status, reason=responses.get(reply.status), preload_content=False
                )
                if reply.source:  # a session takes its cookies from there
                    raw._original_response = reply.source.response.raw._original_response
                final = self.build_response(request, raw)
            response: Response = final
            response.headers.update(wire.report(reply))
            return response
        finally:
            for other in opened:
                if other is not final:
                    other.close()


def _build(original: PreparedRequest, outgoing: wire.Outgoing | None) -> PreparedRequest:
    if outgoing is None:
        return original
    request = original.copy()
    request.method, request.url, request.headers = outgoing.method, outgoing.url, CaseInsensitiveDict(outgoing.headers)
    if outgoing.content is not None:
        request.body = outgoing.content or None
        request.prepare_content_length(request.body)
    return request
