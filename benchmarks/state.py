"""What the costliest states of 2 MB take to read or refuse, and a long conversation's state."""

import argparse
import base64
import json
import random
import re
import resource
import subprocess
import sys
import time
import zlib
from pathlib import Path

from benchmarks.support.tables import header, row
from benchmarks.support.workloads import writer
from ibex_formatter.client import BlockingFormatterClient, RequestRefusedError

_STATE_BYTES, _CAP_BYTES = 2_000_000, 200_000_000
_TURNS, _TURNS_KEPT, _NEW_BYTES_A_TURN = 1000, 10, 60_000
_MEMORY = '[null,null,"a",[]]'
_TEXT_START, _TEXT_END = '["N",1,[[null,null,"🙂', '",[]]],[["","","",[0]]]]'

# The start of the JSON, an item that is repeated, and its end.
_CRAFTED = {
    "Bad items": ('["N",0,[', "0", "],[]]"),
    "Empty lists": ('["N",0,[', "[]", "],[]]"),
    "Deep lists": ('["N",0,[', "[" * 150 + "]" * 150, "],[]]"),
    "Objects": ('["N",0,[', '{"a":{"a":{}}}', "],[]]"),
    "Strings": ('["N",0,[', '"ab"', "],[]]"),
    "Memories": ('["N",0,[', '["ab","ab","ab",[]]', "],[]]"),
    "Attributes": ('["N",0,[[null,null,"a",[', '["ab","ab"]', "]]],[]]"),
    "Turns": (f'["N",0,[{_MEMORY}],[', '["ab","ab","ab",[0]]', "]]"),
    "Present turns": (f'["N",9999999,[{_MEMORY}],[', '["ab","ab","ab",[0]]', "]]"),
    "Mentions": (f'["N",1,[{_MEMORY}],[["","","",[', "0", "]]]]"),
    "Letters and an emoji": (_TEXT_START, "a" * 999, _TEXT_END),
    "Angle brackets": (_TEXT_START, "<" * 9, _TEXT_END),
    "Hidden characters": (_TEXT_START, "a\x7f" * 9, _TEXT_END),
    "Control tokens": (_TEXT_START, "]~b]" * 9, _TEXT_END),
}


def crafted(start: str, item: str, end: str, count: int) -> str:
    """Padded to 2 MB, since what a state may unpack to depends on its size."""
    stored = (start + ",".join([item] * count) + end).encode()
    packer = zlib.compressobj()
    packed = packer.compress(stored) + packer.flush()
    padded = packed.ljust(_STATE_BYTES * 3 // 4, b"\0")
    return "v1." + base64.urlsafe_b64encode(padded).decode()


def read_under_the_cap() -> None:
    """Runs in a process of its own, with the state on standard input."""
    resource.setrlimit(resource.RLIMIT_DATA, (_CAP_BYTES, _CAP_BYTES))
    state = sys.stdin.read()
    began = time.process_time()
    try:
        BlockingFormatterClient.local().view([{"role": "user", "content": "a"}], state=state)
        outcome = "read"
    except RequestRefusedError as error:
        outcome = error.code
    peak = int(re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[0])
    print(json.dumps([peak / 1000, time.process_time() - began, outcome]))


def costliest(start: str, item: str, end: str) -> tuple[float, float, str]:
    """Over several numbers of items, since the largest are refused before they are parsed."""
    most = (_STATE_BYTES * 6 - 100) // (len(item) + 1)  # what the limit on expansion allows
    runs = []
    for count in {
        most * percent // 100 for percent in (100, 60, 47, 40, 30, 24, 20, 17, 14, 12, 10, 8)
    }:
        program = "from benchmarks.state import read_under_the_cap as read; read()"
        printed = subprocess.check_output(
            [sys.executable, "-c", program], input=crafted(start, item, end, count).encode()
        )
        runs.append(tuple(json.loads(printed)))
    if any(outcome == "internal_error" for *_, outcome in runs):
        raise SystemExit("a state was neither read nor refused under the cap")
    return max(runs)


def long_conversation() -> int:
    """Return the size of the largest state."""
    formatter = BlockingFormatterClient.local()
    text = writer(random.Random(1))
    history: list[dict] = []
    state, largest = None, 0
    for turn in range(_TURNS):
        history = [*history[-2 * _TURNS_KEPT :], {"role": "user", "content": f"Question {turn}?"}]
        found = [
            {"id": f"{turn}-{n}", "text": text(2000)[: _NEW_BYTES_A_TURN // 10]} for n in range(10)
        ]
        state = formatter.view(history, memories=found, state=state).state
        largest = max(largest, len(state))
        history.append({"role": "assistant", "content": f"Answer {turn}."})
    return largest


def main() -> None:
    argparse.ArgumentParser("scripts/benchmark state", description=__doc__).parse_args()
    header("A state of 2 MB, full of", "Peak of the process", "CPU", "Outcome")
    for name, pieces in _CRAFTED.items():
        peak, seconds, outcome = costliest(*pieces)
        row(name, f"{peak:.0f} MB", f"{seconds:.1f} s", outcome)
    largest = long_conversation()
    print(f"\n{_TURNS:,} turns were answered; the largest state was {largest / 1000:,.0f} kB")
