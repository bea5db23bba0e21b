"""Turn what the probes find into one line each, with the remedy for every failure."""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator, Iterator
from typing import Literal, NamedTuple

from yarl import URL

from ..amqp.connection import BrokerConnection, address
from ..amqp.dry_run import DryRun
from ..amqp.errors import ALARM, translated_errors
from ..amqp.publishing import DIRECT_REPLY_PREFIX
from ..amqp.topology import queue_arguments
from ..config import PREFIX, Settings, misspelt_settings
from ..errors import AccessRefusedError, FormatterError, QueueFullError, QueueNotFoundError
from .probes import QueueState, inspect_queue, send_empty_request

_ANSWER_SECONDS = 10
_A_DIRECT_REPLY_ADDRESS = f"{DIRECT_REPLY_PREFIX}g1h2AA5yZXBseQ==.c2FtcGxl"


class Finding(NamedTuple):
    verdict: Literal["ok", "FAIL", "unknown"]
    subject: str
    text: str


async def examine(settings: Settings) -> AsyncIterator[Finding]:
    misspelt = misspelt_settings()
    for name, nearest in misspelt.items():
        yield Finding("FAIL", "settings", f"{name} is not a setting; rename it to {nearest}")
    if not misspelt:
        yield Finding("ok", "settings", "valid")

    reachable = []
    for url in settings.urls:
        yield (finding := await _connection(url))
        if finding.verdict == "ok":
            reachable.append(url)
    if len(reachable) > 1 and _allows_direct_replies(settings):
        verdicts = await asyncio.gather(*(_takes_requests(url, settings) for url in reachable))
        # If no node takes them, none is the odd one, and the checks below name the cause.
        if serving := list(itertools.compress(reachable, verdicts)):
            for url in reachable:
                yield _node(settings, url, serving)
            reachable = serving
    if not reachable:
        return
    try:
        async with await BrokerConnection.open(reachable, "doctor") as broker:
            with translated_errors():
                async for finding in _on_the_broker(settings, broker):
                    yield finding
    except FormatterError as error:
        yield Finding("FAIL", "connection", f"{error}; see the broker's log")


async def _connection(url: URL) -> Finding:
    setting = f"{PREFIX}AMQP_URL"
    try:
        async with await BrokerConnection.open([url], "doctor"):
            return Finding("ok", "connection", f"{address(url)}, as {url.user or 'guest'}")
    except AccessRefusedError as error:
        return Finding("FAIL", "connection", f"{error}; correct {setting}, or the broker's users")
    except FormatterError as error:
        return Finding("FAIL", "connection", f"{error}; start it, or correct {setting}")


async def _takes_requests(url: URL, settings: Settings) -> bool:
    """Only a confirm shows this: a node that is cut from its peers still reports on the queue."""
    try:
        async with await BrokerConnection.open([url], "doctor") as broker:
            with translated_errors():
                await asyncio.wait_for(send_empty_request(broker, settings.queue), _ANSWER_SECONDS)
    except (FormatterError, TimeoutError):
        return False
    return True


def _node(settings: Settings, url: URL, serving: list[URL]) -> Finding:
    if url in serving:
        return Finding("ok", "node", f"{address(url)} takes requests")
    problem = (
        f"{address(url)} takes no request for {settings.queue}, but {address(serving[0])} does"
    )
    remedy = "it may be cut from its peers: see `rabbitmqctl cluster_status` there"
    return Finding("FAIL", "node", f"{problem}; {remedy}")


def _allows_direct_replies(settings: Settings) -> bool:
    pattern = settings.reply_to_pattern
    return not pattern or bool(pattern.fullmatch(_A_DIRECT_REPLY_ADDRESS))


async def _on_the_broker(settings: Settings, broker: BrokerConnection) -> AsyncIterator[Finding]:
    queues: dict[str, QueueState] = {}
    for name, arguments in reversed(queue_arguments(settings).items()):
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                queues[name] = await inspect_queue(broker, name, arguments)
        except TimeoutError:
            problem = f"{name} did not answer in {_ANSWER_SECONDS} s; check that its nodes are up"
            yield Finding("FAIL", "queue", problem)
            return
        yield _queue(settings, name, queues[name])

    try:  # after the queues, since an alarm blocks this connection once it has published
        await DryRun(broker).check_access_now()
        may_publish = True
    except AccessRefusedError:
        may_publish = False
    except FormatterError:
        if not await broker.is_blocked():
            raise
        yield Finding("FAIL", "publishing", f"{ALARM}; free memory or disk space on its nodes")
        return
    for finding in _permissions(settings, queues, may_publish):
        yield finding
    yield await _round_trip(settings, broker, queues[settings.queue], may_publish)


def _queue(settings: Settings, name: str, state: QueueState) -> Finding:
    if state.exists is None:
        return Finding("unknown", "queue", f"{name}: this user may not look it up")
    if not state.exists:
        remedy = "start a worker, which declares it" if settings.declare else "create it"
        return Finding("FAIL", "queue", f"{name} does not exist, or its node is down; {remedy}")
    summary = f"{name}: {state.messages:,} ready, {state.consumers:,} consuming"
    if settings.declare and state.has_our_arguments is False:
        remedy = f"check {PREFIX}QUEUE_TYPE, or set {PREFIX}DECLARE=false to use it as it is"
        return Finding("FAIL", "queue", f"{summary}, but it has other arguments; {remedy}")
    if name == settings.queue and not state.consumers:
        return Finding("FAIL", "queue", f"{summary}; start a worker, or see why in its log")
    return Finding("ok", "queue", summary)


def _permissions(
    settings: Settings, queues: dict[str, QueueState], may_publish: bool
) -> Iterator[Finding]:
    """We cannot know what a user is for, so the queues that it may read decide what it needs."""
    readable = [name for name, state in queues.items() if state.may_read]
    configurable = [name for name, state in queues.items() if state.may_configure]
    yield Finding(
        "ok",
        "permissions",
        f"may {'' if may_publish else 'not '}publish; may read {', '.join(readable) or 'no queue'};"
        f" may configure {', '.join(configurable) or 'no queue that exists'}",
    )
    for name, role in {settings.queue: "a worker", settings.dead_queue: "dlq"}.items():
        if name in readable and not may_publish:
            problem = f"this user may read {name}, as {role} does, but may not publish"
            remedy = "grant write on amq.default, or withdraw read"
            yield Finding("FAIL", "permissions", f"{problem}; {remedy}")
    refused = ", ".join(name for name, state in queues.items() if state.may_configure is False)
    if refused and settings.declare and settings.queue in readable and may_publish:
        remedy = f"grant configure, or set {PREFIX}DECLARE=false"
        yield Finding("FAIL", "permissions", f"a worker could not declare {refused}; {remedy}")
    elif refused and settings.declare:
        yield Finding("unknown", "arguments", f"this user may not check those of {refused}")


async def _round_trip(
    settings: Settings, broker: BrokerConnection, requests: QueueState, may_publish: bool
) -> Finding:
    if not may_publish:
        return Finding("unknown", "round trip", "this user may not publish")
    if not _allows_direct_replies(settings):
        return Finding("unknown", "round trip", f"{PREFIX}REPLY_TO_PATTERN forbids direct reply-to")
    if requests.exists is False or requests.consumers == 0:
        return Finding("unknown", "round trip", "not tried, since no worker is consuming")
    started = time.monotonic()
    try:
        async with asyncio.timeout(_ANSWER_SECONDS):
            replies = await send_empty_request(broker, settings.queue)
            await replies.get()
    except QueueFullError:
        problem = (
            f"{settings.queue} is full, or its node is down; if few requests are ready there,"
            f" {settings.dead_queue} is full too: run `dlq purge --yes --reason expired`"
        )
    except QueueNotFoundError as error:
        problem = f"{error}; start a worker, which declares it"
    except TimeoutError:
        problem = (
            f"no reply in {_ANSWER_SECONDS} s; add workers if requests are waiting,"
            " or else see the workers' logs"
        )
    else:
        seconds = time.monotonic() - started
        return Finding("ok", "round trip", f"a worker answered in {seconds * 1000:,.0f} ms")
    return Finding("FAIL", "round trip", problem)
