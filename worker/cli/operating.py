"""`run`, `health` and `schema`."""

import gc
import http.client
import os

import click
import orjson

from worker import config
from worker.cli.exits import Exit, Failure
from worker.cli.output import write_line
from worker.observe.redaction import describe_bug
from worker.wire import schemas

_LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}
# More than a window of requests holds. Those leave no cycles, so walking them would be for nothing.
_OBJECTS_BETWEEN_COLLECTIONS = 5000


@click.command()
def run() -> None:
    """Run a worker. Start more of them to handle more requests.

    It declares its queues, waits for the broker if need be, and logs to standard error. SIGTERM or
    Ctrl-C finishes the requests in hand and exits 0; a second signal exits at once.

    \b
    Example, with /healthz, /readyz and /metrics:
      export IBEX_CONTEXT_FORMATTER_AMQP_URL=amqp://user:password@host/vhost
      IBEX_CONTEXT_FORMATTER_HTTP_PORT=8080 ibex-formatter run
    """
    import uvloop

    from worker.broker.errors import AccessRefusedError
    from worker.cli.on_broker import prepare_process
    from worker.observe.logs import log
    from worker.observe.tracing import TracingError
    from worker.service import serve

    settings = config.load(config.Settings)
    prepare_process(settings)
    gc.freeze()  # so that no later collection pauses to walk the imported modules
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        drained = uvloop.new_event_loop().run_until_complete(serve(settings))
        code = Exit.OK if drained else Exit.INCOMPLETE
    except (config.SettingsError, TracingError) as error:
        log.critical("worker.misconfigured", cause=str(error))
        code = Exit.USAGE
    except AccessRefusedError as error:
        log.critical("broker.refused", cause=str(error))
        code = Exit.BROKER
    except BaseException as bug:
        log.critical("worker.crashed", **describe_bug(bug))
        code = Exit.BUG
    # An orderly exit would wait for blocked sockets and busy threads, past SHUTDOWN_TIMEOUT.
    os._exit(code)


@click.command()
def health() -> Exit:
    """Exit 0 if the worker on this host is ready, else say why not and exit 1.

    For container health checks. It asks /readyz, so it needs the worker's HTTP_PORT setting.
    """
    settings = config.load(config.Settings)
    if not settings.http_port:
        raise Failure(f"set {config.PREFIX}HTTP_PORT, for the worker too", Exit.USAGE)
    host = _LOOPBACK_FOR.get(settings.http_host, settings.http_host)
    connection = http.client.HTTPConnection(host, settings.http_port, timeout=3)
    try:
        connection.request("GET", "/readyz")
        response = connection.getresponse()
        reason = response.read(1000).strip()
    except (OSError, http.client.HTTPException):
        raise Failure(f"no worker answers on port {settings.http_port}", Exit.INCOMPLETE) from None
    write_line(reason)
    return Exit.OK if response.status == http.HTTPStatus.OK else Exit.INCOMPLETE


@click.command()
@click.argument("document", type=click.Choice(["request", "reply", "asyncapi"]))
def schema(document: str) -> None:
    """Print the JSON Schema of a request or a reply, or the AsyncAPI 3 document.

    \b
    Example:
      ibex-formatter schema request > request.schema.json
    """
    if document == "asyncapi":
        settings = config.load(config.Settings)
        contract = schemas.asyncapi(settings.queue, settings.reply_queue)
    else:
        contract = schemas.request_schema() if document == "request" else schemas.reply_schema()
    write_line(orjson.dumps(contract, option=orjson.OPT_INDENT_2))
