"""Short stand-ins for long runs of base64, which formatting never changes and so need not see.

A stand-in is base64 too, and a hash of its run, so a turn is known by it as well as by the run.
"""

import hashlib
import re

_SHORTEST_RUN = 1024
_RUN = re.compile(rb'([",])([A-Za-z0-9+/_=-]{%d,}+)' % _SHORTEST_RUN)  # in JSON, or a data URL
_STAND_IN = re.compile(rb"ibexMedia[0-9a-f]{32}")


def without_media(text: bytes, runs: dict[bytes, bytes]) -> bytes:
    """Each run is put in `runs`, under its stand-in."""
    if len(text) <= _SHORTEST_RUN:
        return text

    def replaced(found: re.Match[bytes]) -> bytes:
        run = found[2]
        stand_in = b"ibexMedia" + hashlib.sha256(run).hexdigest()[:32].encode()
        runs[stand_in] = run
        return found[1] + stand_in

    return _RUN.sub(replaced, text)


def with_media(text: bytes, runs: dict[bytes, bytes]) -> bytes:
    return _STAND_IN.sub(lambda found: runs.get(found[0], found[0]), text) if runs else text
