"""What all four clients share: their arguments, and the way from a request to a reply or error."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self
from uuid import UUID

from .. import config
from ..amqp.errors import FormatterError
from ..formatting.types import FormatRequest
from ..limits import MAX_TIMEOUT_SECONDS
from ..observe.tracing import MAX_HEADER_LENGTH, current_trace_context
from ..wire.correlation import new_correlation_id
from ..wire.reply import FormatReply
from .encoding import encode_request
from .errors import RequestRefusedError, read_reply

Request = Mapping[str, Any] | FormatRequest
RequestId = str | int | UUID

_DEFAULT_TIMEOUT = 10
_MAX_REQUEST_ID_BYTES = 200  # a correlation id has at most 255
_MAX_HEADERS_LENGTH = 3 * MAX_HEADER_LENGTH + 100


@dataclass(slots=True, repr=False)
class Call:
    body: bytes
    timeout: float
    correlation_id: str
    headers: dict[str, Any]

    def reply(self, answer: bytes) -> FormatReply:
        """Return the reply that `answer` holds, or raise the error that it holds."""
        try:
            reply = read_reply(answer)
            if reply.status == "error":
                error = reply.error
                raise RequestRefusedError(error.code, error.message, error.details, reply.metadata)
        except FormatterError as failure:
            failure.correlation_id = self.correlation_id
            raise
        reply._correlation_id = self.correlation_id
        return reply


class BaseClient:
    _handle_locally: Callable[[bytes], bytes] | None = None

    def __init__(
        self, url: str | None = None, *, queue: str | None = None, timeout: float = _DEFAULT_TIMEOUT
    ) -> None:
        given: dict[str, object] = {}
        if url:
            given = {"amqp_url": _checked_url(url), "amqp_url_file": None}
        given |= {"queue": queue} if queue else {}
        self._settings = config.load(config.BrokerSettings, **given)
        self._timeout = _checked_timeout(timeout)
        self._set_up()

    def _set_up(self) -> None:
        """For a subclass's own state, so that it need not repeat these arguments."""

    @classmethod
    def local(cls) -> Self:
        """A client that formats in this process, with the worker's settings and no broker."""
        from ..wire.handler import Handler  # other clients do not need the request parser

        handler = Handler.from_settings(config.load(config.FormatSettings))
        client = cls("amqp://unused", queue="unused")  # so that no broker setting is read
        client._handle_locally = lambda body: handler.handle(body).body
        return client

    def _call(
        self,
        request: Request,
        timeout: float | None,
        trace_context: Mapping[str, str] | None,
        request_id: RequestId | None,
    ) -> Call:
        return Call(
            encode_request(request),
            self._timeout if timeout is None else _checked_timeout(timeout),
            new_correlation_id(None if request_id is None else _checked_request_id(request_id)),
            _headers(current_trace_context() if trace_context is None else trace_context),
        )


def _checked_url(url: str) -> str:
    """Here, since an error from the settings would blame the environment variable."""
    try:
        if isinstance(url, str):  # a SecretStr works too
            config.parse_urls(url)
    except ValueError as error:
        raise config.SettingsError(f"the argument url: {error}") from None
    return url


def _checked_request_id(request_id: RequestId) -> str:
    if not isinstance(request_id, RequestId):
        raise TypeError("request_id must be a string, an integer or a UUID")
    if len(str(request_id).encode()) > _MAX_REQUEST_ID_BYTES:
        raise ValueError(f"request_id must be at most {_MAX_REQUEST_ID_BYTES} bytes")
    return str(request_id)


def _checked_timeout(timeout: float) -> float:
    if not isinstance(timeout, Real):
        raise TypeError("timeout must be a number of seconds")
    if not 0 < timeout <= MAX_TIMEOUT_SECONDS:
        raise ValueError(f"timeout must be above 0 and at most {MAX_TIMEOUT_SECONDS} seconds")
    return timeout


def _headers(trace_context: Mapping[str, str | None]) -> dict[str, str]:
    """The broker would close the connection over headers that do not fit one frame."""
    given = {name: value for name, value in trace_context.items() if value is not None}
    if not all(isinstance(text, str) for text in (*given, *given.values())):
        raise TypeError("trace_context must map strings to strings")
    # An oversized value may be an outsider's, and the worker would drop it too.
    headers = {name: value for name, value in given.items() if len(value) <= MAX_HEADER_LENGTH}
    if len("".join([*headers, *headers.values()]).encode()) > _MAX_HEADERS_LENGTH:
        raise ValueError(f"trace_context must be at most {_MAX_HEADERS_LENGTH:,} bytes in all")
    return headers
