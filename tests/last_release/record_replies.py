"""Replace each reply in replies.jsonl with that of the installed version."""

import json
import subprocess
from pathlib import Path

from harness.process import FORMATTER, environment

FILE = Path(__file__).with_name("replies.jsonl")

cases = [json.loads(line) for line in FILE.read_bytes().splitlines()]
requests = json.dumps([case["request"] for case in cases]).encode()
command = [*FORMATTER, "format", "--json", "-"]
done = subprocess.run(command, input=requests, env=environment({}), stdout=subprocess.PIPE)
for case, reply in zip(cases, done.stdout.splitlines(), strict=True):
    case["reply"] = json.loads(reply)
FILE.write_text("".join(json.dumps(case, separators=(",", ":")) + "\n" for case in cases))
