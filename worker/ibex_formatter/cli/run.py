import gc
import os
import sys

import click

from .. import config
from ..errors import AccessRefusedError
from ..observe.logs import log, sink
from ..observe.redaction import describe_bug
from ..service.main import SHARE_FOR_LOG, serve
from .exits import Exit, Failure
from .on_broker import prepare_process

# Requests create no reference cycles, so collect less often than one prefetch window allocates.
_OBJECTS_BETWEEN_COLLECTIONS = 5000


@click.command("run")
def command() -> None:
    """Run a worker. Start more of them to handle more requests.

    It declares its queues, waits for the broker if need be, and logs to standard error. SIGTERM or
    Ctrl-C finishes the requests in hand and exits 0; a second signal exits at once.

    \b
    Example, with /healthz, /readyz and /metrics:
      export IBEX_CONTEXT_FORMATTER_AMQP_URL=amqp://user:password@host/vhost
      IBEX_CONTEXT_FORMATTER_HTTP_PORT=8080 ibex-formatter run
    """
    if sys.platform == "win32":
        raise Failure("a worker needs Linux or macOS; on Windows, use the image", Exit.USAGE)
    import uvloop  # which is not installed on Windows

    settings = config.load(config.Settings)
    prepare_process(settings)
    gc.freeze()  # so that no later collection pauses to walk the imported modules
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        drained = uvloop.new_event_loop().run_until_complete(serve(settings))
        code = Exit.OK if drained else Exit.INCOMPLETE
    except config.SettingsError as error:
        log.critical("worker.misconfigured", cause=str(error))
        code = Exit.USAGE
    except AccessRefusedError as error:
        log.critical("broker.refused", cause=str(error))
        code = Exit.BROKER
    except BaseException as bug:
        log.critical("worker.crashed", **describe_bug(bug))
        code = Exit.BUG
    sink().flush(settings.shutdown_timeout * SHARE_FOR_LOG)
    # An orderly exit would wait for blocked sockets and busy threads, past SHUTDOWN_TIMEOUT.
    os._exit(code)
