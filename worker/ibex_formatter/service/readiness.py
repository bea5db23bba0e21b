"""Notice when work is held up, and name the cause."""

import asyncio
import time
from collections.abc import Callable

from ..amqp.connection import BrokerConnection
from ..amqp.dry_run import DryRun
from ..amqp.errors import ALARM
from ..observe.logs import log
from ..observe.monitor import Monitor
from .acks import Acks
from .node_watch import NodeWatch

_PROBE_SECONDS = 1
_CHECK_SECONDS = 0.25
_STALL_SECONDS = 10
_STALLED = f"the broker has not confirmed a reply or dead letter for {_STALL_SECONDS} s"

_Report = Callable[[str | None], None]


async def keep_probing(dry_run: DryRun) -> None:
    """The broker reports an alarm only to those who publish, so an idle worker must probe."""
    while True:
        await asyncio.sleep(_PROBE_SECONDS)
        await dry_run.check_access()


async def report_obstacles(
    outbound: BrokerConnection, acks: Acks, node: NodeWatch, monitor: Monitor, report: _Report
) -> None:
    """Report what holds work up, and None once it clears. No obstacle ends the session."""
    reported, settled = None, acks.settled
    stalled_since = busy_since = time.monotonic()
    while True:
        await asyncio.sleep(_CHECK_SECONDS)
        now = time.monotonic()
        if not monitor.being_formatted:
            busy_since = now
        elif now - busy_since > _STALL_SECONDS:
            busy_since = now
            log.warning("worker.busy", large_requests=monitor.being_formatted)

        if settled != acks.settled or len(acks) <= monitor.being_formatted:
            settled, stalled_since = acks.settled, now
        stalled = _STALLED if now - stalled_since > _STALL_SECONDS else None
        obstacle = ALARM if await outbound.is_blocked() else node.problem() or stalled
        if obstacle != reported:
            reported = obstacle
            report(obstacle)
            if obstacle:
                log.warning("broker.blocked", cause=obstacle)
            else:
                log.info("broker.unblocked")
