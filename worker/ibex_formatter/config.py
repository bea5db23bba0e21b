"""Settings from the environment. An error names the setting and never its value.

They come in groups, so that a command is not stopped by a bad setting that it does not use.
"""

import json
import os
import re
import ssl
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Final, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from yarl import URL

from . import limits
from .formatting.control_tokens import check_tokens
from .formatting.markup import DEFAULT_NOTICE, check_notice
from .formatting.nonce import DEFAULT_NONCE_BYTES, MAX_NONCE_BYTES

PREFIX: Final = "IBEX_CONTEXT_FORMATTER_"

# A comma separates two URLs only where a scheme follows, since a password may hold one.
_URL_SEPARATOR = re.compile(r"\s*,\s*(?=\w+://)")
_URL_FORM = re.compile(r"amqps?://(?:[^/?#]*@)?[^/?#@\s]+(?:/[^?#@]*)?(?:\?[^#@]*)?")
_URL_RULE = (
    "must look like amqp://user:password@host:5672/vhost,"
    " with any / ? # or @ in the password or vhost percent-encoded"
)
_QUEUE_NAME = re.compile(r"(?!amq\.)[\w.:@#,/+ -]{1,250}", re.ASCII)


class SettingsError(ValueError):
    pass


def parse_urls(text: str) -> tuple[URL, ...]:
    return tuple(map(_parse_url, _URL_SEPARATOR.split(text.strip())))


def _parse_url(text: str) -> URL:
    try:
        url = URL(text) if _URL_FORM.fullmatch(text) else URL()
    except ValueError:  # whose message would quote the password
        url = URL()
    if not url.host:
        raise ValueError(_URL_RULE)
    if url.query.get("no_verify_ssl", "0") != "0":
        raise ValueError("cannot turn verification off; name your CA with ?cafile=")
    if files := [name for name in ("cafile", "certfile", "keyfile") if name in url.query]:
        if url.scheme != "amqps":
            raise ValueError(f"has a {files[0]}, so it must start with amqps://")
        _check_tls_files(url)
    return url


def _check_tls_files(url: URL) -> None:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        loading = "cafile"
        if "cafile" in url.query:
            context.load_verify_locations(url.query["cafile"])
        loading = "certfile or keyfile"
        if "certfile" in url.query:
            context.load_cert_chain(url.query["certfile"], url.query.get("keyfile"), password="")
    except OSError as error:
        raise ValueError(f"has a {loading} that cannot be loaded ({error.strerror})") from None


def _check_queue_name(name: str) -> str:
    if not _QUEUE_NAME.fullmatch(name):
        raise ValueError(
            "must be up to 250 letters, digits or - _ . : @ # , / + and not start with amq."
        )
    return name


def _check_host(host: str) -> str:
    if not re.fullmatch(r"[\w:%-]{1,63}(\.[\w:%-]{1,63})*", host, re.ASCII):
        raise ValueError("must be a host name or an IP address")
    return host


def _read_tokens(given: object) -> list[str]:
    with suppress(ValueError):
        given = json.loads(given) if isinstance(given, str) else given
    if not isinstance(given, list):
        raise ValueError('must be a JSON list of strings, such as ["</s>"]')
    return check_tokens(given)


_QueueName = Annotated[str, AfterValidator(_check_queue_name)]
_LowerCase = BeforeValidator(str.lower)


class _Environment(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, hide_input_in_errors=True
    )


class FormatSettings(_Environment):
    max_request_bytes: int = Field(limits.MAX_REQUEST_BYTES, ge=1)
    max_reply_bytes: int = Field(limits.MAX_REPLY_BYTES, ge=1024)
    nonce_bytes: int = Field(DEFAULT_NONCE_BYTES, ge=1, le=MAX_NONCE_BYTES)
    notice: Annotated[str, AfterValidator(check_notice)] = DEFAULT_NOTICE
    harden: bool = False
    wrap_tool_results: bool = False
    compact: bool = False
    control_tokens: Annotated[list[str], NoDecode, BeforeValidator(_read_tokens)] = []


class HttpSettings(_Environment):
    http_port: int | None = Field(None, ge=1, le=65_535)
    http_host: Annotated[str, AfterValidator(_check_host)] = "127.0.0.1"


class QueueNames(_Environment):
    queue: _QueueName = "ibex.context.format"
    reply_queue: _QueueName = "ibex.context.formatted"


class BrokerSettings(_Environment):
    """Where requests go, which callers and workers must agree on."""

    amqp_url: SecretStr = SecretStr("amqp://guest:guest@127.0.0.1:5672/")
    amqp_url_file: Path | None = None
    queue: _QueueName = QueueNames.model_fields["queue"].default
    max_request_bytes: int = Field(limits.MAX_REQUEST_BYTES, ge=1)

    @property
    def urls(self) -> tuple[URL, ...]:
        """Read afresh each time, since the password in a file may have been rotated."""
        name, text = f"{PREFIX}AMQP_URL", self.amqp_url.get_secret_value()
        if self.amqp_url_file is not None:
            name += "_FILE"
            try:
                text = self.amqp_url_file.read_text("utf-8-sig")
            except (OSError, UnicodeError) as error:
                cause = error.strerror if isinstance(error, OSError) else "not UTF-8"
                raise SettingsError(f"{name}: cannot be read ({cause})") from None
        try:
            return parse_urls(text)
        except ValueError as error:
            raise SettingsError(f"{name}: {error}") from None

    @property
    def dead_queue(self) -> str:
        return f"{self.queue}.dead"

    @model_validator(mode="after")
    def _has_one_good_url(self) -> Self:
        if self.amqp_url_file is not None and "amqp_url" in self.model_fields_set:
            raise ValueError(f"{PREFIX}AMQP_URL and {PREFIX}AMQP_URL_FILE are both set; keep one")
        _ = self.urls
        return self


class Settings(BrokerSettings, QueueNames, FormatSettings, HttpSettings):
    """All that a worker reads."""

    queue_type: Annotated[Literal["quorum", "classic"], _LowerCase] = "quorum"
    declare: bool = True
    reply_to_pattern: re.Pattern[str] | None = None
    prefetch: int = Field(64, ge=1, le=65_535)
    shutdown_timeout: float = Field(8, gt=0, allow_inf_nan=False)
    log_level: Annotated[Literal["debug", "info", "warning", "error", "critical"], _LowerCase] = (
        "info"
    )

    @model_validator(mode="after")
    def _replies_go_elsewhere(self) -> Self:
        if self.reply_queue in (self.queue, self.dead_queue):
            raise ValueError(f"{PREFIX}REPLY_QUEUE: must differ from QUEUE and QUEUE.dead")
        return self


def misspelt_settings() -> dict[str, str]:
    """Variables whose names are close to a setting's, each with that setting.

    Other variables with our prefix are ignored: Kubernetes sets some for a service of our name.
    """
    known = [name.upper() for name in Settings.model_fields]
    given = [name.removeprefix(PREFIX) for name in os.environ if name.startswith(PREFIX)]
    return {
        PREFIX + name: PREFIX + nearest[0]
        for name in given
        if name not in known and (nearest := get_close_matches(name, known, n=1, cutoff=0.7))
    }


_S = TypeVar("_S", bound=_Environment)


def load(kind: type[_S], **overrides: object) -> _S:
    try:
        return kind(**overrides)  # type: ignore[arg-type]
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
    name = f"{PREFIX}{str(first['loc'][0]).upper()}: " if first["loc"] else ""
    raise SettingsError(name + first["msg"].removeprefix("Value error, ").removeprefix("Input "))
