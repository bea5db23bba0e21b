"""What the async and blocking clients share: their settings, and the checks on their arguments."""

from collections.abc import Mapping
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any, Self
from uuid import UUID

from .. import config
from ..formatting.types import FormatRequest
from ..limits import MAX_TIMEOUT_SECONDS
from ..observe.tracing import MAX_HEADER_LENGTH, current_trace_context
from ..wire.correlation import new_correlation_id
from ..wire.decoding import TOO_DEEP
from .encoded_request import EncodedRequest
from .errors import RequestRefusedError
from .rpc_request import RpcRequest

if TYPE_CHECKING:
    from ..handler import Handler

Request = Mapping[str, Any] | FormatRequest
RequestId = str | int | UUID

_DEFAULT_TIMEOUT = 10
_MAX_REQUEST_ID_BYTES = 200  # a correlation id has at most 255
_MAX_APP_ID_BYTES = 255
_MAX_HEADERS_LENGTH = 3 * MAX_HEADER_LENGTH + 100


class BaseClient:
    _local: "Handler | None" = None
    _timeout: float = _DEFAULT_TIMEOUT
    _app_id: str | None = None

    def __init__(
        self,
        url: str | None = None,
        *,
        queue: str | None = None,
        timeout: float = _DEFAULT_TIMEOUT,
        app_id: str | None = None,
    ) -> None:
        from .reconnecting_rpc import ReconnectingRpc  # a local client loads no AMQP code

        given: dict[str, object] = {}
        if url:
            given = {"amqp_url": _checked_url(url), "amqp_url_file": None}
        given |= {"queue": queue} if queue else {}
        self._new_rpc = partial(ReconnectingRpc, config.load(config.BrokerSettings, **given))
        self._timeout = _checked_timeout(timeout)
        self._app_id = None if app_id is None else _checked_app_id(app_id)
        self._set_up()

    def _set_up(self) -> None:
        """Subclasses set up their state here, so that they need not repeat `__init__`."""

    @classmethod
    def local(cls) -> Self:
        """A client that formats in this process, with the worker's settings and no broker."""
        from ..handler import Handler  # other clients do not need the request parser

        client = cls.__new__(cls)  # `__init__` would read the broker's settings
        client._set_up()
        client._local = Handler.from_settings(config.load(config.FormatSettings))
        return client

    def _prepare(
        self,
        request: Request,
        timeout: float | None,
        trace_context: Mapping[str, str] | None,
        request_id: RequestId | None,
    ) -> RpcRequest:
        correlation_id = new_correlation_id(
            None if request_id is None else _checked_request_id(request_id)
        )
        try:
            encoded = EncodedRequest(request)
        except RecursionError:
            refusal = RequestRefusedError("too_large", TOO_DEEP)
            refusal.correlation_id = correlation_id
            raise refusal from None
        return RpcRequest(
            encoded.body,
            self._timeout if timeout is None else _checked_timeout(timeout),
            correlation_id,
            _headers(current_trace_context() if trace_context is None else trace_context),
            encoded,
            self._app_id,
        )


def _checked_url(url: str) -> str:
    """Check it before the settings do, since their error would name the environment variable."""
    try:
        if isinstance(url, str):  # a SecretStr is accepted too, and the settings check it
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


def _checked_app_id(app_id: str) -> str:
    if not isinstance(app_id, str):
        raise TypeError("app_id must be a string")
    if len(app_id.encode()) > _MAX_APP_ID_BYTES:
        raise ValueError(f"app_id must be at most {_MAX_APP_ID_BYTES} bytes")
    return app_id


def _checked_timeout(timeout: float) -> float:
    if not isinstance(timeout, Real):
        raise TypeError("timeout must be a number of seconds")
    if not 0 < timeout <= MAX_TIMEOUT_SECONDS:
        raise ValueError(f"timeout must be above 0 and at most {MAX_TIMEOUT_SECONDS} seconds")
    return timeout


def _headers(trace_context: Mapping[str, str | None]) -> dict[str, str]:
    """Keep the headers small: the broker closes the connection if they do not fit one frame."""
    given = {name: value for name, value in trace_context.items() if value is not None}
    if not all(isinstance(text, str) for text in (*given, *given.values())):
        raise TypeError("trace_context must map strings to strings")
    # Drop an oversized value, as the worker would. It may come from outside, so it must not raise.
    headers = {name: value for name, value in given.items() if len(value) <= MAX_HEADER_LENGTH}
    if len("".join([*headers, *headers.values()]).encode()) > _MAX_HEADERS_LENGTH:
        raise ValueError(f"trace_context must be at most {_MAX_HEADERS_LENGTH:,} bytes in all")
    return headers
