import http.client

import click

from .. import config
from .exits import Exit, Failure
from .output import write_line

_LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@click.command("health")
def command() -> Exit:
    """Exit 0 if the worker on this host is ready, else say why not and exit 1.

    For container health checks. It asks /readyz, so it needs the worker's HTTP_PORT setting.
    """
    settings = config.load(config.HttpSettings)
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
