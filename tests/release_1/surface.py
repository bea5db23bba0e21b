"""How the pins of every release look at the formatter from outside."""

import json
import re
import subprocess
import sys

from harness.process import environment
from tests.support.stage import get, run_command


def output_of(program, settings):
    command = [sys.executable, "-m", program]
    return subprocess.check_output(command, env=environment(settings), text=True).splitlines()


def words_in_help(command):
    return set(re.findall(r"[\w-]+", run_command(*command.split(), "--help").stdout.decode()))


def series_of(worker):
    return set(re.findall(r"^ibex_formatter_(\S+)", get(worker, "/metrics")[1], re.MULTILINE))


def replies_to(json_lines, **settings):
    done = run_command("format", "--json", "-", stdin=json_lines.encode(), **settings)
    return done.stdout.splitlines()


def comparable(reply_line, recorded_line):
    """Both replies, less what a later release may add or reword. What is left must be equal."""
    reply, recorded = json.loads(reply_line), json.loads(recorded_line)
    for either in (reply, recorded):
        if error := either.get("error"):
            either["error"] = error["code"], [detail["path"] for detail in error["details"]]
        either["warnings"] = {(w["code"], w.get("path")) for w in either.get("warnings", ())}
        either["metadata"] = json.dumps(either.get("metadata", {}))  # which may gain no field
    reply["warnings"] &= recorded["warnings"]
    return _without_new_fields(reply, recorded), recorded


def _without_new_fields(value, recorded):
    if type(value) is type(recorded) is dict:
        return {k: _without_new_fields(value[k], recorded[k]) for k in recorded if k in value}
    if type(value) is type(recorded) is list and len(value) == len(recorded):
        return list(map(_without_new_fields, value, recorded))
    return value
