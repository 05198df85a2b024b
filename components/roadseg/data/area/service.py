"""Call a web service politely, and let through only replies that pass the caller's check."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import TypeVar
from urllib.parse import urlsplit

import httpx
import tenacity

from roadseg.data.area.cache import IMAGERY_DAYS, ReplyCache
from roadseg.data.area.keys import guard_http_logs, without_secrets
from roadseg.data.area.pacing import Pacer, retry_after_s
from roadseg.errors import InputError, RoadsegError, TransientError
from roadseg.settings.area import AreaSettings
from roadseg.storage import Uri, temporary_folder

MAX_REPLY_BYTES = 256 << 20
MAX_BACKOFF_S = 60
MAX_RETRY_AFTER_S = 900
_EXCERPT_CHARS = 300
_NOTICEABLE_WAIT_S = 10

Parsed = TypeVar("Parsed")
log = logging.getLogger(__name__)


class BadReplyError(Exception):
    """A reply that must not be used. Another try may give a better one."""


class NotFoundError(InputError):
    """The service has nothing at an address."""


@dataclass(frozen=True)
class Request:
    url: str
    """Without any key: this names the reply in the cache."""
    form: dict[str, str] | None = None
    """Makes the request a POST."""
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Session:
    """What the services of one fetch share."""

    area: AreaSettings
    client: httpx.Client
    cache: ReplyCache
    stop: threading.Event


def new_client(area: AreaSettings) -> httpx.Client:
    guard_http_logs()
    return httpx.Client(
        headers={"User-Agent": f"roadseg/{version('roadseg')}"},
        timeout=area.timeout_s,
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=None),
        follow_redirects=True,
    )


@contextmanager
def open_session(area: AreaSettings, cache: Uri | None) -> Iterator[tuple[Session, ExitStack]]:
    with ExitStack() as stack:
        # Even one fetch needs a cache, as neighbouring cells share tiles.
        folder = cache or stack.enter_context(temporary_folder())
        client = stack.enter_context(new_client(area))
        replies = ReplyCache(folder)
        yield Session(area, client, replies, threading.Event()), stack
    replies.log_reuse()


class Service:
    def __init__(
        self,
        session: Session,
        url: str,
        authorise: Callable[[str], str],
        advice: str,
        check_headers: Callable[[httpx.Response], None] = lambda _: None,
        *,
        cache_days: float = IMAGERY_DAYS,
        busy_pause_s: float = 0,
    ) -> None:
        """`authorise` adds the key to an address; `advice` says what to check when the service refuses.

        `busy_pause_s` is the least wait after a status 429 that names none.
        """
        # A missing key stops the fetch here, before any other service is called.
        authorise(url)
        # Messages name only the host, in case a key is part of the path.
        self.host = urlsplit(url).hostname
        self._session = session
        self._authorise = authorise
        self._advice = advice
        self._check_headers = check_headers
        self._cache_days = cache_days
        self._busy_pause_s = busy_pause_s
        self._pacer = Pacer(session.area.requests_per_second, session.stop)
        self._last_warning = ""

    def fetch(self, request: Request, parse: Callable[[bytes], Parsed]) -> Parsed:
        """The parsed body, from the cache if it is there. `parse` raises BadReplyError to refuse it."""
        cache, name = self._session.cache, repr((request.url, request.form, request.headers))
        with cache.lock(name):
            if (kept := cache.read(name, self._cache_days)) is not None:
                with suppress(BadReplyError):
                    return parse(kept)
            body, parsed = self.ask(request, lambda _, body: (body, parse(body)))
            cache.write(name, body)
            return parsed

    def ask(self, request: Request, parse: Callable[[httpx.Headers, bytes], Parsed]) -> Parsed:
        """Like `fetch`, but it neither reads nor fills the cache."""
        area = self._session.area
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type((BadReplyError, httpx.RequestError)),
            stop=tenacity.stop_after_attempt(area.retries + 1),
            wait=tenacity.wait_exponential(area.backoff_s, MAX_BACKOFF_S)
            + tenacity.wait_random(0, area.backoff_s),
            sleep=self._pacer.sleep,
            before_sleep=self._warn,
        )
        try:
            return retrying(lambda: parse(*self._send(request)))
        except tenacity.RetryError as error:
            if self._busy_pause_s:  # A pod or a script that starts again must not cut the pause short.
                self._pacer.wait_turn()
            raise TransientError(
                f"{self.host} gave no usable reply in {area.retries + 1} tries: "
                f"{_describe(error.last_attempt.exception())}. {self._advice} Then run the command again."
            ) from None
        except httpx.InvalidURL as error:
            raise InputError(f"{self.host}: {_describe(error)}. {self._advice}") from None

    def _send(self, request: Request) -> tuple[httpx.Headers, bytes]:
        self._pacer.wait_turn()
        method, url = "POST" if request.form else "GET", self._authorise(request.url)
        body = bytearray()
        with self._session.client.stream(method, url, data=request.form, headers=request.headers) as reply:
            if reply.is_success:
                self._check_headers(reply)
            for chunk in reply.iter_bytes():
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    raise InputError(f"{self.host} sent over {MAX_REPLY_BYTES >> 20} MiB. {self._advice}")
        if reply.status_code not in (200, 206):
            raise self._failure(reply, bytes(body))
        return reply.headers, bytes(body)

    def _failure(self, reply: httpx.Response, body: bytes) -> Exception:
        status = f"status {reply.status_code} ({excerpt(body) or reply.reason_phrase})"
        if reply.status_code in (408, 429) or reply.is_server_error:
            wait_s = retry_after_s(reply.headers.get("Retry-After", ""))
            if wait_s > MAX_RETRY_AFTER_S:
                return RoadsegError(f"{self.host} asks for a wait of {wait_s:.0f} s. Run again after that.")
            if not wait_s and reply.status_code == 429:
                wait_s = max(self._session.area.backoff_s, self._busy_pause_s)
            self._pacer.pause(wait_s)
            if wait_s >= _NOTICEABLE_WAIT_S:
                log.info("%s is busy. Waiting %.0f s.", self.host, wait_s)
            return BadReplyError(status)
        kind = NotFoundError if reply.status_code in (204, 404) else InputError
        return kind(f"{self.host} refused the request with {status}. {self._advice}")

    def _warn(self, state: tenacity.RetryCallState) -> None:
        warning = _describe(state.outcome.exception() if state.outcome else None)
        if warning != self._last_warning:
            self._last_warning = warning
            log.warning("%s: %s. Trying again.", self.host, warning)


def excerpt(body: bytes) -> str:
    """The start of an error's text, fit for a message. Empty for a picture."""
    text = "" if b"\0" in body else " ".join(without_secrets(body.decode(errors="replace")).split())
    return "".join(filter(str.isprintable, text[:_EXCERPT_CHARS]))


def _describe(error: BaseException | None) -> str:
    return without_secrets(str(error)).rstrip(".") or type(error).__name__
