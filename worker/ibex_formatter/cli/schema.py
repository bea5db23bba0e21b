import click
import orjson

from .. import config, schemas
from .output import write_line


@click.command("schema")
@click.argument("document", type=click.Choice(["request", "reply", "asyncapi"]))
def command(document: str) -> None:
    """Print the JSON Schema of a request or a reply, or the AsyncAPI 3 document.

    \b
    Example:
      ibex-formatter schema request > request.schema.json
    """
    if document == "asyncapi":
        settings = config.load(config.QueueNames)
        contract = schemas.asyncapi(settings.queue, settings.reply_queue)
    else:
        contract = schemas.request_schema() if document == "request" else schemas.reply_schema()
    write_line(orjson.dumps(contract, option=orjson.OPT_INDENT_2))
